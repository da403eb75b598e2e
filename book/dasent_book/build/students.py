"""The students' edition: the book, the labs and a project to install, none of which holds a lab's solution."""

import re
import shutil
from pathlib import Path

import yaml

import dasent_book
from dasent._utils import paths
from dasent.execution import execute, sources
from dasent_book.build import labs, staging, units, website

README = """\
Open html/index.html in your browser to read the book.

To do the labs and the projects, with Python 3.15, run these in this directory:

    python3 -m venv .venv && . .venv/bin/activate && pip install -e './project[lab,arabic]'
    jupyter lab

Then open a notebook in labs/.
"""
#: Replaces the benchmark's plain implementations of mSDA and DANN, which are the answers to labs 3 and 4.
_DENSE_MODULE = """\
from dasent import DasentError

raise DasentError("The students' edition has no benchmark, since its baselines are the answers to two labs.")
"""


def copy_project(destination: Path) -> None:
    """Copy the project with its labs unsolved, and without its tests and its history, which also hold answers."""
    project_directory = paths.PROJECT_DIRECTORY
    # A lecturer's own files in book/labs may hold answers too.
    ignored = shutil.ignore_patterns("__pycache__", "_project", "runs", ".*", "dasent_book", "labs")
    for directory, name in (
        (paths.PACKAGE_DIRECTORY, "dasent"),
        (project_directory / "book", "book"),
        (project_directory / "notebooks", "notebooks"),
        (Path(dasent_book.__file__).parent, "book/dasent_book"),  # in a wheel, it is not under book/
    ):
        shutil.copytree(directory, destination / name, ignore=ignored, copy_function=shutil.copyfile)
    (destination / "book/dasent_book/benchmark/dense.py").write_text(_DENSE_MODULE, encoding="utf-8")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copyfile(project_directory / name, destination / name)
    for path in labs.list_labs(project_directory):
        unsolved = labs.strip_solutions(path.read_text(encoding="utf-8"))
        paths.write_atomically(destination / "book" / "labs" / path.name, f"{unsolved}\n".encode())

    config, toc = (staging.read_yaml(project_directory / name) for name in ("_config.yml", "_toc.yml"))
    config["repository"]["url"] = ""  # its links would lead to a copy that has the solutions
    for entry in staging.list_chapters(toc):
        if labs.SOLUTIONS_TOC_ENTRY in entry.get("sections", []):
            del entry["sections"]
    for name, content in (("_config.yml", config), ("_toc.yml", toc)):
        (destination / name).write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")


def write_labs(project_directory: Path, html_directory: Path, output_directory: Path) -> None:
    """Write the unsolved labs as notebooks, each with a link to its unit in a form that JupyterLab renders."""
    for path in labs.list_labs(project_directory):
        source = labs.strip_solutions(path.read_text(encoding="utf-8"))
        source = re.sub(r"\.\./course/([\w-]+)\.md", r"units/unit-\1.ipynb", source)
        execute.save_notebook(sources.parse_notebook(source), output_directory / f"{path.stem}.ipynb")
    for page in units.list_unit_pages(html_directory):
        execute.save_notebook(units.convert_to_notebook(page), output_directory / f"units/unit-{page.stem}.ipynb")


def write_students_edition(output_directory: Path) -> None:
    """Write the edition into the empty `output_directory`, which can be distributed whole."""
    project_directory, html_directory = output_directory / "project", output_directory / "html"
    copy_project(project_directory)
    website.build_html(project_directory, html_directory)
    write_labs(project_directory, html_directory, output_directory / "labs")
    (output_directory / "README.txt").write_text(README, encoding="utf-8")
