"""Links and files for downloading a notebook, and for opening it in Colab or Binder."""

import json
import posixpath
import re
from pathlib import Path

import nbformat

from dasent.execution.sources import Notebook
from dasent.methods.registry import TRANSFORMERS

#: The branch to which the built book is published, and from which Colab and Binder read its notebooks.
PAGES_BRANCH = "gh-pages"
#: The newest that Binder offers. Its default is too old for dasent.
BINDER_PYTHON = "python-3.14"
#: book/_static/download.js replaces this with the book's URL.
_URL_PLACEHOLDER = "ADDRESS-OF-THIS-BOOK"
_PAGE_LINK = re.compile(r"\]\(([\w./-]+)\.(?:md|ipynb)(?=[#)])")


def build_install_cell(page: str, repository: str) -> str:
    """Return code that installs dasent into a running kernel that lacks it.

    It must upgrade nothing that the kernel has already imported, so pyproject.toml asks for no more than Colab has.
    """
    extras = "arabert,arabic" if any(f"/{method}-" in page for method in TRANSFORMERS) else "arabic"
    return (
        "import importlib.util\n\nspec = importlib.util.find_spec('dasent')\n"
        "if not spec or not spec.origin:  # a plain directory of that name has no origin\n"
        f"    %pip install -q 'dasent[{extras}] @ git+{repository}'"
    )


def add_launch_links(notebook: Notebook, page: str, repository: str) -> Notebook:
    """Insert Colab and Binder links, and a cell that installs dasent, if `repository` is set."""
    if repository:
        project, path = repository.removeprefix("https://github.com/"), f"_sources/{page}.ipynb"
        links = (
            f"[Open in Colab](https://colab.research.google.com/github/{project}/blob/{PAGES_BRANCH}/{path}) · "
            f"[Open in Binder](https://mybinder.org/v2/gh/{project}/{PAGES_BRANCH}?labpath={path})"
        )
        notebook.cells[1:1] = [
            nbformat.v4.new_markdown_cell(links),
            nbformat.v4.new_code_cell(build_install_cell(page, repository), metadata={"tags": ["remove-cell"]}),
        ]
    return notebook


def resolve_links(book_url: str, html_directory: Path, path: Path) -> str:
    """Return the JSON of the notebook at `path`, with its relative links to pages resolved against `book_url`."""
    notebook, directory = (
        nbformat.read(path, as_version=4),
        path.parent.relative_to(html_directory / "_sources").as_posix(),
    )
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _PAGE_LINK.sub(
                lambda link: f"]({book_url}/{posixpath.normpath(f'{directory}/{link[1]}')}.html", cell.source
            )
    return nbformat.writes(notebook)


def write_launch_files(html_directory: Path, repository: str) -> None:
    """Write the scripts of the download buttons and, if `repository` is set, the files that Binder reads."""
    owner, _, name = repository.removeprefix("https://github.com/").partition("/")
    for path in (html_directory / "_sources").rglob("*.ipynb"):
        # A page that is opened from disk may not read another file, but it may run it as a script.
        content = resolve_links(_URL_PLACEHOLDER, html_directory, path)
        text = f"replaceLocalLinks({json.dumps(content)}, {json.dumps(_URL_PLACEHOLDER)})"
        call = f"saveNotebook({json.dumps(path.name)}, {text});\n"
        path.with_suffix(".ipynb.js").write_text(call, encoding="utf-8")
        if repository:
            path.write_text(resolve_links(f"https://{owner}.github.io/{name}", html_directory, path), encoding="utf-8")
    if repository:
        (html_directory / "requirements.txt").write_text(f"dasent[arabic] @ git+{repository}\n", encoding="utf-8")
        (html_directory / "runtime.txt").write_text(f"{BINDER_PYTHON}\n", encoding="utf-8")
    (html_directory / ".nojekyll").touch()
