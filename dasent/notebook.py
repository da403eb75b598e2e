"""The call with which every method's notebook opens its study."""

import ast
import difflib
import re
from itertools import pairwise
from typing import Any

from dasent._utils.errors import make_choice_error
from dasent.methods.registry import METHODS
from dasent.study import defaults
from dasent.study.study import Study

_LATER_PARAMETERS = ("domains", "sampling", "target_labels")


def find_assignments(code: str) -> dict[str, ast.expr]:
    """Return the value of each statement of the form `name = value` or `name: type = value`."""
    assignments: dict[str, ast.expr] = {}
    for node in ast.parse(code).body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            assignments |= {target.id: node.value} if isinstance(target, ast.Name) else {}
    return assignments


def _check_injected_names(cells: list[str]) -> None:
    """Refuse a misspelt parameter, of which papermill only warns.

    Papermill sets the parameters in a cell that begins `# Parameters`, right after the notebook's. A user's own cell
    may look the same, so a name is refused only if no cell reads it and it resembles a declared one.
    """
    for declaration, cell in pairwise(cells):
        if cell.startswith("# Parameters\n") and re.search(r"(?m)^dataset\b", declaration):
            declared = find_assignments(declaration)
            for name in find_assignments(cell).keys() - declared.keys():
                is_read = re.search(rf"(?m)^[^#\n]*\b{name}\b(?!\s*=[^=])", "\n".join(cells))
                if not is_read and difflib.get_close_matches(name, declared, cutoff=0.75):
                    raise make_choice_error("parameter", name, declared)


def open_study(method: str, namespace: dict[str, Any]) -> Study:
    """Validate a notebook's parameters, and build the study that they describe.

    Args:
        method: The name of the notebook's method, which may be one of your own.
        namespace: The notebook's `globals()`.
    """
    cells = namespace.get("In", [])
    _check_injected_names(cells)
    # A notebook that predates a parameter may use its name for a variable of its own.
    declaration = next((cell for cell in cells if re.search(r"(?m)^dataset\b", cell)), "")
    undeclared = {name for name in _LATER_PARAMETERS if cells and not re.search(rf"(?m)^{name}\b", declaration)}
    parameters = {name: value for name, value in namespace.items() if name not in undeclared}
    if method in METHODS:
        defaults.check_parameters(method, defaults.filter_parameters(method, parameters))
    return defaults.instantiate_class(Study, parameters)
