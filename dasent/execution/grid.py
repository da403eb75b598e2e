"""Executing several notebooks at a time."""

import sys
from collections.abc import Iterator

from dasent._utils import paths
from dasent._utils.errors import DasentError
from dasent._utils.progress import show_progress
from dasent.execution import execute, shared_training
from dasent.execution.cluster import run_on_cluster
from dasent.execution.execute import ExecutionResult
from dasent.execution.jobs import Job
from dasent.execution.kernels import Kernel, KernelPool
from dasent.methods.registry import METHODS, TRANSFORMERS
from dasent.study.records import Record
from dasent.study.store import get_store

JobRuns = list[tuple[Job, list[Record]]]


def execute_job(job: Job, kernel: Kernel) -> ExecutionResult:
    paths.check_writable(get_store().output_directory)
    import_path = "" if job.method in METHODS else str(job.source.parent.absolute())
    result = execute.execute_notebook(execute.build_notebook(job), kernel, get_store(), import_path)
    # Custom code may have changed any state, and an encoder's memory is never freed.
    kernel.is_stale |= job.method not in METHODS or bool(job.values().get("encoder"))
    return result


def _run_locally(jobs: list[Job], job_count: int) -> Iterator[tuple[Job, ExecutionResult]]:
    tasks = shared_training.list_tasks(jobs)
    with KernelPool(min(job_count, len(jobs))) as pool:
        for _ in show_progress(pool.map(shared_training.run_in_kernel, tasks), "Shared layers", len(tasks)):
            pass
        yield from pool.map(execute_job, jobs)


def run_jobs(jobs: list[Job], job_count: int, scheduler: str | None = None) -> tuple[JobRuns, DasentError | None]:
    """Execute and save every notebook. Return each job with its method's runs, and an error if any job failed."""
    paths.check_writable(get_store().output_directory)
    # The longest go first, so that none is left running alone at the end. The paper's later columns take longer.
    order = [*TRANSFORMERS, *reversed(METHODS)]
    queue = sorted(jobs, key=lambda job: order.index(job.method) if job.method in METHODS else 0)
    results = run_on_cluster(queue, scheduler) if scheduler else _run_locally(queue, job_count)
    outputs, failed_jobs = [], []
    for job, result in show_progress(results, "Notebooks", len(jobs)):
        path = execute.save_job_notebook(job, result.notebook)
        if result.error:
            print(f"FAILED {job}: {result.error}\n  {path}", file=sys.stderr)
            failed_jobs.append(str(job))
            continue
        print(f"done {job}: {path}")
        runs = filter(None, map(get_store().read, dict.fromkeys(result.record_paths)))
        # A notebook may run one of the study's methods as its baseline.
        outputs.append((job, [run for run in runs if run.identity.method not in METHODS.keys() - {job.method}]))
    message = f"{len(failed_jobs)} of {len(jobs)} notebooks failed: {'; '.join(failed_jobs)}."
    return sorted(outputs, key=lambda output: jobs.index(output[0])), DasentError(message) if failed_jobs else None
