"""Training mSDA and DARL together before their notebooks run, since their denoising layers are most of their cost."""

from contextlib import redirect_stdout, suppress
from itertools import combinations, product
from typing import Any

from dasent._utils.errors import DasentError
from dasent.execution import execute, sources
from dasent.execution.jobs import Job
from dasent.execution.kernels import Kernel
from dasent.methods.registry import METHODS
from dasent.study import defaults
from dasent.study.records import Pair
from dasent.study.store import get_store
from dasent.study.study import Study

#: Each method's parameters, a seed, and the two directions between two domains.
Task = tuple[dict[str, dict[str, Any]], int, list[Pair]]


def list_tasks(jobs: list[Job]) -> list[Task]:
    """Return a task for each seed and two domains on which two of these jobs have the same layers."""
    tasks, sharing_jobs = [], [job for job in jobs if job.method in METHODS and METHODS[job.method].shares_layers]
    for first, second in combinations(sharing_jobs, 2):
        parameters = {job.method: job.values() for job in (first, second)}
        shared_names = first.values().keys() & second.values().keys()
        if len(parameters) == 1 or any(first.values()[name] != second.values()[name] for name in shared_names):
            continue
        with suppress(DasentError), redirect_stdout(None):  # the notebooks will report any error in the data
            study = defaults.instantiate_class(Study, first.values())
            study.check_splits()
            for seed, domains in product(study.seeds, dict.fromkeys(map(frozenset, study.pairs))):
                tasks.append((parameters, seed, [pair for pair in study.pairs if set(pair) == domains]))
    return tasks


def train_together(parameters: dict[str, dict[str, Any]], seed: int, pairs: list[Pair]) -> None:
    """Store each method's records on `pairs`. The estimators share their layers because they are alive together."""
    estimators = {method: defaults.build_estimator(method, own) for method, own in parameters.items()}
    for (source, target), method in product(pairs, parameters):
        cell = {"sources": [source], "targets": [target], "seeds": seed}
        defaults.instantiate_class(Study, parameters[method] | cell).run(method, *estimators[method])


def run_in_kernel(task: Task, kernel: Kernel) -> None:
    """An error is ignored here, since the method's notebook will raise it again."""
    notebook = sources.parse_notebook(f"# %%\n{kernel.format_call(train_together, *task)}")
    execute.execute_notebook(notebook, kernel, get_store())
