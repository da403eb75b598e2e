"""Preparing Sphinx's source directory: a copy of the book, with its pages executed on the stored records."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib
import yaml

from dasent._utils.errors import DasentError
from dasent._utils.progress import show_progress
from dasent.execution import execute, sources
from dasent.execution.kernels import Kernel, KernelPool
from dasent.execution.sources import Notebook
from dasent.study.store import get_store
from dasent_book.build import chapter, labs, launch

#: The subdirectory of the staged sources that holds the executed chapters.
EXECUTED_DIRECTORY = ".executed"
_MAX_KERNEL_COUNT = 8


def read_yaml(path: Path) -> dict[str, Any]:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def list_chapters(toc: dict[str, Any]) -> list[dict[str, Any]]:
    """Return each chapter's entry in `_toc.yml`."""
    return [entry for part in toc["parts"] for entry in part["chapters"]]


def get_repository_url(project_directory: Path) -> str:
    return (read_yaml(project_directory / "_config.yml")["repository"]["url"] or "").rstrip("/").removesuffix(".git")


def _copy_sources(project_directory: Path, source_directory: Path) -> None:
    ignored = shutil.ignore_patterns("results", "dasent_book", "*.py", "__pycache__", ".*")
    shutil.copytree(
        project_directory / "book", source_directory / "book", ignore=ignored, copy_function=shutil.copyfile
    )
    for name in ("_config.yml", "_toc.yml"):
        shutil.copyfile(project_directory / name, source_directory / name)


def _read_labs(project_directory: Path) -> dict[str, Notebook]:
    """Return the unsolved labs by page name, and the solved labs if `_toc.yml` lists them."""
    chapters = list_chapters(read_yaml(project_directory / "_toc.yml"))
    versions = {"labs": labs.strip_solutions}
    if any(labs.SOLUTIONS_TOC_ENTRY in entry.get("sections", []) for entry in chapters):
        versions["solutions"] = labs.strip_markers
    return {
        f"book/{directory}/{path.stem}": sources.parse_notebook(convert(path.read_text(encoding="utf-8")))
        for directory, convert in versions.items()
        for path in labs.list_labs(project_directory)
    }


def _estimate_cost(page: str, notebook: Notebook) -> tuple[bool, int]:
    """Return a sort key. Chapters read the most records, and a page's time grows with the length of its code."""
    code_length = sum(len(cell.source) for cell in notebook.cells if cell.cell_type == "code")
    return page.startswith(("book/index", "book/report/")), code_length


def _execute_pages(notebooks: dict[str, Notebook], kernels: KernelPool) -> Iterator[tuple[str, Notebook]]:
    """Execute every page, slowest first, and then raise one error that lists those that failed."""
    store, errors = replace(get_store(), read_only=True), {}

    def execute_page(page: str, kernel: Kernel) -> execute.ExecutionResult:
        return execute.execute_notebook(notebooks[page], kernel, store)

    order = sorted(notebooks, key=lambda page: _estimate_cost(page, notebooks[page]), reverse=True)
    for page, result in show_progress(kernels.map(execute_page, order), "Pages", len(order)):
        if result.error:
            errors[page] = result.error
        yield page, result.notebook
    if errors:
        lines = "".join(f"\n  {page}: {error}" for page, error in sorted(errors.items()))
        raise DasentError(f"{len(errors)} of {len(order)} pages failed:{lines}")


def stage_sources(project_directory: Path, source_directory: Path, page_filters: Sequence[str] = ()) -> None:
    """Fill `source_directory`. With `page_filters`, execute only the pages whose names contain one of them."""
    if matplotlib.__version_info__ < (3, 11):
        raise DasentError("The Arabic in the book's figures needs matplotlib 3.11. Run: pip install -U matplotlib")
    with KernelPool(min(os.process_cpu_count() or 1, _MAX_KERNEL_COUNT)) as kernels:
        from dasent_book import pages  # imported while the kernels start

        _copy_sources(project_directory, source_directory)
        pages.write_generated_files(source_directory / "book")
        texts = {
            path.relative_to(source_directory).with_suffix("").as_posix(): text
            for path in sorted(source_directory.rglob("*.md"))
            if chapter.has_code(text := path.read_text(encoding="utf-8"))
        }
        notebooks = {page: chapter.convert_to_notebook(text) for page, text in texts.items()}
        notebooks |= _read_labs(project_directory)
        notebooks |= {page: execute.build_notebook(job) for page, job in pages.list_notebook_jobs().items()}
        selected = {
            page: notebook
            for page, notebook in notebooks.items()
            if not page.startswith("book/labs/") and any(text in page for text in page_filters or [""])
        }
        if page_filters and not selected:
            raise DasentError(f"No page with code has a name that contains {' or '.join(map(repr, page_filters))}.")
        notebooks |= {page: chapter.convert_without_values(texts[page]) for page in texts.keys() - selected.keys()}
        notebooks |= _execute_pages(selected, kernels)

    repository = get_repository_url(project_directory)
    for page, notebook in notebooks.items():
        if page in texts:
            path = chapter.get_executed_path(texts[page], source_directory / EXECUTED_DIRECTORY)
            execute.save_notebook(notebook, path)
        else:
            path = source_directory / f"{page}.ipynb"
            execute.save_notebook(launch.add_launch_links(notebook, page, repository), path)
