"""Executing the book's chapters as notebooks, so that Sphinx only has to render them.

MyST-NB can run a chapter's `{eval}` expressions itself, but only one chapter at a time, each in a new kernel. So each
expression becomes a hidden output, which a `{glue}` then inserts at the expression's position.
"""

import hashlib
import re
from pathlib import Path
from typing import Any

import nbformat
from myst_nb.core.read import read_myst_markdown_notebook

from dasent.execution.sources import Notebook

_EVAL = re.compile(r"\{eval\}`(?P<role>[^`]+)`|^```\{eval\} (?P<directive>.+)$", re.MULTILINE)


def has_code(text: str) -> bool:
    return bool(re.search(r"^```\{code-cell\}", text, re.MULTILINE))


def convert_to_notebook(text: str) -> Notebook:
    """Return the chapter, with a hidden cell before each Markdown cell that evaluates that cell's expressions."""
    notebook = read_myst_markdown_notebook(text, add_source_map=True)
    cells: list[Any] = []
    line_numbers: list[int] = []
    statements: list[str] = []

    def replace_with_glue(match: re.Match[str]) -> str:
        key = f"value-{len(cells)}-{len(statements)}"
        metadata = {"scrapbook": {"name": key}, "strip_text_quotes": True}
        statements.append(f"display(({match['role'] or match['directive']}), metadata={metadata})")
        return f"{{glue}}`{key}`" if match["role"] else f"```{{glue}} {key}"

    for cell, line_number in zip(notebook.cells, notebook.metadata.source_map, strict=True):
        if cell.cell_type == "markdown":
            cell.source = _EVAL.sub(replace_with_glue, cell.source)
        hidden_cells = (
            [nbformat.v4.new_code_cell("\n".join(statements), metadata={"tags": ["remove-cell"]})] if statements else []
        )
        cells += [*hidden_cells, cell]
        line_numbers += [line_number] * (len(hidden_cells) + 1)
        statements.clear()
    notebook.cells, notebook.metadata.source_map = cells, line_numbers
    return notebook


def convert_without_values(text: str) -> Notebook:
    """Return the chapter as a preview shows it when it is not executed, with an ellipsis for each expression."""
    text = _EVAL.sub(lambda match: "…" if match["role"] else "```text", text)
    notebook = read_myst_markdown_notebook(text, add_source_map=True)
    notebook.metadata["language_info"] = {"name": "python"}  # which a kernel would have added
    return notebook


def get_executed_path(text: str, directory: str | Path) -> Path:
    """Return an executed chapter's path. It is a hash of `text`, since `read_chapter` receives no file name."""
    return Path(directory, f"{hashlib.sha256(text.strip().encode()).hexdigest()}.ipynb")


def read_chapter(text: str, directory: str) -> Notebook:
    """MyST-NB's reader for the book's Markdown files."""
    if has_code(text):
        return nbformat.read(get_executed_path(text, directory), as_version=4)
    return read_myst_markdown_notebook(text, add_source_map=True)
