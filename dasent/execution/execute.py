"""Executing one notebook with papermill, and saving it."""

import logging
import sys
import tempfile
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from dasent._utils import paths
from dasent.execution import sources
from dasent.execution.jobs import Job
from dasent.execution.kernels import Kernel, configure_process
from dasent.execution.sources import Notebook
from dasent.study.records import make_slug
from dasent.study.store import RecordStore, get_store


@dataclass
class ExecutionResult:
    notebook: Notebook
    #: Empty if the notebook ran to its end.
    error: str = ""
    #: The relative paths of the records that its calls of `Study.run` returned.
    record_paths: list[str] = field(default_factory=list)


def build_notebook(job: Job) -> Notebook:
    """Return the job's notebook, with its values in the `parameters` cell and its dataset in the title."""
    notebook = sources.read_notebook(job.source)
    sources.set_parameters(notebook, job.values())
    title, _, rest = notebook.cells[0].source.partition("\n")
    if notebook.cells[0].cell_type == "markdown":
        notebook.cells[0].source = f"{title} on {make_slug(Path(job.dataset).name)}\n{rest}"
    return notebook


def execute_notebook(notebook: Notebook, kernel: Kernel, store: RecordStore, import_path: str = "") -> ExecutionResult:
    """Execute a notebook on `store`. It can import the modules in the directory `import_path`."""
    if kernel.is_stale or not kernel.is_alive():
        kernel.restart_process()
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as directory:
        output_path, log_path, error = Path(directory, "executed.ipynb"), Path(directory, "records.log"), ""
        log_path.touch()
        logging_store = replace(store, log_path=log_path)
        kernel.client().setup_code = kernel.format_call(configure_process, logging_store, import_path)
        stderr = sys.stderr if sys.stderr.isatty() and not store.read_only else None
        options = {"progress_bar": False, "request_save_on_cell_execute": False, "stderr_file": stderr}
        try:
            papermill.execute_notebook(notebook, str(output_path), km=kernel, **options)
        except papermill.PapermillExecutionError as failure:
            error = failure.evalue if failure.ename == "DasentError" else f"{failure.ename}: {failure.evalue}"
        except DeadKernelError:
            return ExecutionResult(notebook, "The kernel died, perhaps for lack of memory.")
        except (RuntimeError, TimeoutError) as failure:  # its start, or its output channel, timed out
            kernel.is_stale = True
            return ExecutionResult(notebook, f"The kernel did not respond: {failure}")
        executed, record_paths = nbformat.read(output_path, as_version=4), log_path.read_text("utf-8").splitlines()
    # After sys.exit(0) or Ctrl-C, papermill returns as though the notebook had finished.
    code_cells = [cell for cell in executed.cells if cell.cell_type == "code"]
    if not error and any(output.get("ename") == "SystemExit" for cell in code_cells for output in cell.outputs):
        error = "The notebook called sys.exit() before its end."
    if not error and any(cell.metadata.papermill.status != "completed" for cell in executed.cells):
        raise KeyboardInterrupt
    executed.metadata.papermill.update(input_path=None, output_path=None)
    for cell in code_cells:
        cell.outputs = [output for output in cell.outputs if not _is_progress_bar(output)]
    return ExecutionResult(executed, error, record_paths)


def _is_progress_bar(output: Any) -> bool:
    return output.get("name") == "stderr" and ("\r" in output.text or not output.text.replace("\x1b[A", "").strip())


def save_notebook(notebook: Notebook, path: Path) -> None:
    paths.write_atomically(path, nbformat.writes(notebook).encode())


def _hash_cells(notebook: Notebook) -> str:
    return paths.hash_text(repr([cell.source for cell in notebook.cells]))


def _is_replaceable(path: Path) -> bool:
    """Whether the path is free, or holds a notebook whose cells are still as a command wrote them."""
    try:
        notebook = nbformat.read(path, as_version=4)
    except (FileNotFoundError, ValueError) as error:
        return isinstance(error, FileNotFoundError)
    return notebook.metadata.get("dasent_cells") == _hash_cells(notebook)


def save_job_notebook(job: Job, notebook: Notebook) -> Path:
    """Save an executed notebook under a name that its parameters give, without replacing one that the user edited."""
    stem = f"{make_slug(job.source.stem)}-{make_slug(Path(job.dataset).name)}"
    stem += f"-{paths.hash_text(str(job))[:8]}" if job.parameters else ""
    names = (f"{stem}{f'-{number}' * (number > 1)}.ipynb" for number in count(1))
    path = next(filter(_is_replaceable, (get_store().output_directory / "notebooks" / name for name in names)))
    notebook.metadata["dasent_cells"] = _hash_cells(notebook)
    save_notebook(notebook, path)
    return path


def extract_output(notebook: Notebook) -> str:
    """Return what an executed notebook printed, and its table of scores."""
    parts = []
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stdout":
                parts.append(output.text.strip())
            elif sources.has_tag(cell, "scores") and "data" in output:
                parts.append(output.data["text/plain"])
    return "\n".join(parts)
