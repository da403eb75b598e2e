"""Reading a notebook's source, and writing values into its `parameters` cell."""

from pathlib import Path
from typing import Any

import jupytext
import nbformat

from dasent._utils.errors import DasentError
from dasent.notebook import find_assignments

Notebook = Any
SUFFIXES = (".py", ".ipynb")
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def parse_notebook(text: str, notebook_format: str = "py:percent") -> Notebook:
    notebook = jupytext.reads(text, notebook_format)
    notebook.metadata = nbformat.from_dict({"kernelspec": _KERNEL, "language_info": {"name": "python"}})
    # A cell that an earlier run of papermill injected would override the `parameters` cell above it.
    notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "injected-parameters")]
    return notebook


def read_notebook(path: Path) -> Notebook:
    """Read a notebook, which must have a `parameters` cell of valid Python."""
    try:
        notebook = parse_notebook(path.read_text("utf-8-sig"), "ipynb" if path.suffix == ".ipynb" else "py:percent")
        cell = find_parameters_cell(notebook)
        names = find_assignments(cell.source) if cell else {}
    except (OSError, ValueError, SyntaxError) as error:
        raise DasentError(f"Cannot read the notebook {path}: {error}") from error
    if "dataset" not in names:
        raise DasentError(f"{path} needs a cell that is tagged `parameters` and sets `dataset`, as the template has.")
    return notebook


def has_tag(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def find_parameters_cell(notebook: Notebook) -> Any:
    return next((cell for cell in notebook.cells if has_tag(cell, "parameters")), None)


def set_parameters(notebook: Notebook, values: dict[str, Any]) -> None:
    """Write the values into the `parameters` cell itself, keeping its comments, so that a later edit to it holds."""
    cell = find_parameters_cell(notebook)
    for name, value in values.items():
        if name not in (assignments := find_assignments(cell.source)):
            cell.source += f"\n{name} = {value!r}"
            continue
        node, lines = assignments[name], cell.source.encode().splitlines(keepends=True)  # ast counts bytes
        start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
        end = sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
        source = b"".join(lines)
        if source[start:end].decode().replace('"', "'") != repr(value):
            cell.source = f"{source[:start].decode()}{value!r}{source[end:].decode()}"
