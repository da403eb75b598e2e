"""Sending notebooks to a Dask cluster. Workers share no files with the caller, so the files are sent with each job."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dasent._utils.errors import DasentError, import_optional
from dasent._utils.paths import write_atomically
from dasent.datasets.registry import DATASETS
from dasent.execution import execute, sources
from dasent.execution.execute import ExecutionResult
from dasent.execution.jobs import Job
from dasent.execution.kernels import Kernel
from dasent.methods.registry import METHODS
from dasent.study.store import RecordStore, get_store

#: The content of each record, by its relative path.
Files = dict[str, bytes]


def _execute_on_worker(notebook: Any, dataset: str, stored: Files, table: bytes | None) -> tuple[Any, Files]:
    """Execute a notebook on the caller's records, and return the new ones. `table` is the user's file, if any."""
    with tempfile.TemporaryDirectory() as directory:
        store = RecordStore(Path(directory, "results"))
        for name, content in stored.items():
            write_atomically(store.output_directory / name, content)
        if table is not None:
            write_atomically(table_path := Path(directory, "data", Path(dataset).name), table)
            sources.set_parameters(notebook, {"dataset": str(table_path)})
        with Kernel(thread_count=1) as kernel:  # Dask gives each task one of a worker's threads
            result = execute.execute_notebook(notebook, kernel, store)
        sources.set_parameters(result.notebook, {"dataset": dataset})
        files = _read_files(store.list_paths())
    return result, {name: content for name, content in files.items() if stored.get(name) != content}


def _read_files(record_paths: list[Path]) -> Files:
    return {"/".join(path.parts[-3:]): path.read_bytes() for path in reversed(record_paths)}


def run_on_cluster(jobs: list[Job], scheduler: str) -> Iterator[tuple[Job, ExecutionResult]]:
    """Yield each job's result as it ends, with its records saved here. Dask reruns the job of a worker that dies."""
    distributed, store = import_optional("distributed", "cluster"), get_store()
    try:
        client = distributed.Client(scheduler, timeout=15)
    except (OSError, ValueError) as error:
        raise DasentError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        futures = {}
        for job in jobs:
            # A custom notebook names its method itself, so the records of every custom method are sent with it.
            candidates = store.list_paths(Path(job.dataset).name, job.method if job.method in METHODS else None)
            stored = _read_files([p for p in candidates if job.method in METHODS or p.parent.name not in METHODS])
            table = None if job.dataset in DATASETS else Path(job.dataset).read_bytes()
            arguments = execute.build_notebook(job), job.dataset, stored, table
            futures[client.submit(_execute_on_worker, *arguments, pure=False)] = job
        for future in distributed.as_completed(futures):
            try:
                result, files = future.result()
            except Exception as error:  # whatever ended it on the worker, the other jobs continue
                result, files = ExecutionResult(execute.build_notebook(futures[future]), repr(error)), {}
            for name, content in files.items():
                write_atomically(store.output_directory / name, content)
            yield futures[future], result
