"""The build, on a book of a few pages with the real `_config.yml`."""

import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner
from jupyter_book.cli.main import main as jupyter_book

from dasent import DasentError
from dasent._utils import paths
from dasent_book import pages
from dasent_book.build import chapter, website
from dasent_book.cli import build_book

HEADER = "---\nfile_format: mystnb\nkernelspec: {name: python3, display_name: Python 3}\n---\n\n"
TOC = "format: jb-book\nroot: book/index\nparts:\n- caption: A\n  chapters: [{file: book/a}, {file: book/b}]\n"


def write_page(project, name, code):
    text = f"{HEADER}# Page {name}\n\n```{{code-cell}}\n{code}\n```\n\nThe value is {{eval}}`value`.\n"
    (project / "book" / f"{name}.md").write_text(text, encoding="utf-8")


@pytest.fixture
def project(tmp_path, monkeypatch):
    directory = tmp_path / "project"
    shutil.copytree(paths.PROJECT_DIRECTORY / "book" / "_static", directory / "book" / "_static")
    for name in ("_config.yml", "book/references.bib"):
        shutil.copyfile(paths.PROJECT_DIRECTORY / name, directory / name)
    (directory / "_toc.yml").write_text(TOC)
    for name in ("index", "a", "b"):
        write_page(directory, name, "value = 6 * 7")
    monkeypatch.setattr(pages, "list_notebook_jobs", dict)
    monkeypatch.setattr(pages, "write_generated_files", lambda book_directory: None)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    monkeypatch.setattr(paths, "PROJECT_DIRECTORY", directory)
    monkeypatch.chdir(directory)
    return directory


@pytest.mark.slow
def test_jupyter_book_build_executes_pages(project):
    with (project / "book/a.md").open("a") as file:
        file.write("\n(label)=\n## A heading\n\nSee [the heading](a.md#label).\n")
    result = CliRunner().invoke(jupyter_book, ["build", "-W", "."])
    assert result.exit_code == 0, result.output
    html = (project / "_build/html/book/a.html").read_text(encoding="utf-8")
    assert ">42<" in html and "download.js" in html
    assert (project / "_build/html/.nojekyll").exists()


@pytest.mark.slow
def test_failed_build_lists_every_failed_page_and_keeps_previous_book(project):
    paths.write_atomically(project / "_build/html/index.html", b"previous")
    write_page(project, "a", "1 / 0")
    write_page(project, "b", "undefined_name")
    result = CliRunner().invoke(build_book)
    assert isinstance(result.exception, DasentError)
    assert "book/a: ZeroDivisionError" in result.output and "book/b: NameError" in result.output
    assert "Traceback" not in result.output
    assert [path.name for path in (project / "_build").rglob("*")] == ["html", "index.html"]

    result = CliRunner().invoke(build_book, ["--preview", "index"])
    assert result.exit_code == 0, result.output
    assert ">42<" in (project / "_build/preview/html/book/index.html").read_text(encoding="utf-8")
    assert "The value is …" in (project / "_build/preview/html/book/a.html").read_text(encoding="utf-8")
    assert (project / "_build/html/index.html").read_text() == "previous"


def test_concurrent_builds_leave_one_complete_book(tmp_path):
    barrier = threading.Barrier(8)
    paths.write_atomically(tmp_path / "notes.txt", b"the user's")

    def build(index):
        with website.replace_on_success(tmp_path) as directory:
            paths.write_atomically(directory / "html" / "first", str(index).encode())
            barrier.wait()
            paths.write_atomically(directory / "html" / "second", str(index).encode())
            barrier.wait()

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(build, range(8)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["html", "notes.txt"]
    assert (tmp_path / "html/first").read_text() == (tmp_path / "html/second").read_text()


def test_swap_is_retried_if_another_build_finishes_during_it(tmp_path, monkeypatch):
    def replace_after_other_build(new_path, path):
        monkeypatch.undo()
        paths.write_atomically(path / "other", b"")
        try:
            return new_path.replace(path)
        finally:  # a third build moves the second one's book away
            path.rename(tmp_path / "trash")

    with website.replace_on_success(tmp_path) as directory:
        paths.write_atomically(directory / "html" / "ours", b"")
        monkeypatch.setattr(Path, "replace", replace_after_other_build)
    assert [path.name for path in (tmp_path / "html").iterdir()] == ["ours"]


def test_expressions_see_only_preceding_cells():
    cell = "```{{code-cell}}\nx = {}\n```\n\n".format
    text = f"# A\n\n{cell(1)}Is {{eval}}`x +\n1` or {{eval}}`x`.\n\n{cell(5)}```{{eval}} x\n```\n"
    notebook, values = chapter.convert_to_notebook(text), {}
    namespace = {"display": lambda value, metadata: values.update({metadata["scrapbook"]["name"]: value})}
    for code in (cell.source for cell in notebook.cells if cell.cell_type == "code"):
        exec(code, namespace)
    prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert [values[key] for key in re.findall(r"\{glue\}[` ]([\w-]+)", prose)] == [2, 1, 5]
