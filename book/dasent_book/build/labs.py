"""The student's version of a lab, made from its solution."""

import re
from pathlib import Path

from dasent._utils.errors import DasentError

#: The entry of `_toc.yml` that lists the solved labs.
SOLUTIONS_TOC_ENTRY = {"glob": "book/solutions/*"}
_SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION: (.*)\n(?:.*\n)*? *# END SOLUTION\n", re.MULTILINE)
_MARKERS = re.compile(r"^ *# (BEGIN SOLUTION:.*|END SOLUTION)\n", re.MULTILINE)
_DISCUSSION = re.compile(r'^# %% \[markdown\] tags=\["solution"\]\n(?:#.*\n)*\n?', re.MULTILINE)


def list_labs(project_directory: Path) -> list[Path]:
    return sorted((project_directory / "book" / "labs").glob("*.py"))


def strip_solutions(source: str) -> str:
    """Replace each solution by the placeholder after `# BEGIN SOLUTION:`, and remove the cells tagged `solution`.

    >>> print(strip_solutions("# BEGIN SOLUTION: answer = None\\nanswer = 42\\n# END SOLUTION\\n"))
    answer = None  # your answer here
    """
    unsolved = _DISCUSSION.sub("", _SOLUTION.sub(r"\1\2  # your answer here\n", f"{source}\n")).rstrip()
    if marker := re.search(r"#\s*(BEGIN|END) SOLUTION.*", unsolved, re.IGNORECASE):
        raise DasentError(
            f"A lab has the line {marker[0]!r}, which would leave its answer in view. "
            "Put each answer between `# BEGIN SOLUTION: placeholder` and `# END SOLUTION`."
        )
    return unsolved


def strip_markers(source: str) -> str:
    return re.sub(r"^(# # .*)$", r"\1, solved", _MARKERS.sub("", source), count=1, flags=re.MULTILINE)
