"""Choosing which notebooks to execute, and checking them before any training."""

from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from dasent._utils import constraints, paths
from dasent._utils.errors import make_choice_error
from dasent.datasets import registry as datasets
from dasent.datasets.registry import DATASETS
from dasent.execution import sources
from dasent.methods.registry import GROUPS, METHODS, TRANSFORMERS
from dasent.notebook import find_assignments
from dasent.study import defaults
from dasent.study.pairs import select_pairs
from dasent.study.study import Study


@dataclass(frozen=True)
class Job:
    """One execution of a notebook. `parameters` holds only what differs from the study's own."""

    #: The name of one of the study's methods, or the path of a user's notebook.
    method: str
    dataset: str
    parameters: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return " ".join([self.method, self.dataset, *(f"{name}={value}" for name, value in self.parameters.items())])

    @property
    def source(self) -> Path:
        return paths.PROJECT_DIRECTORY / f"notebooks/{self.method}.py" if self.method in METHODS else Path(self.method)

    def values(self) -> dict[str, Any]:
        """Return the values for the `parameters` cell. A study method gets all of them, whatever that cell holds."""
        study_defaults = defaults.get_defaults(self.method, self.dataset) if self.method in METHODS else {}
        return {"dataset": self.dataset} | study_defaults | self.parameters


def list_parameters(method: str) -> list[str]:
    if method in METHODS:
        return list(defaults.get_defaults(method))
    cell = sources.find_parameters_cell(sources.read_notebook(Path(method)))
    return [name for name in find_assignments(cell.source) if name != "dataset"]


def find_notebook(name: str) -> Path | None:
    """Return the notebook that has this path or this name: the user's own, or else one that comes with dasent."""
    directories = ".", "notebooks", paths.PROJECT_DIRECTORY / "notebooks"
    candidates = [Path(name), *(Path(root, name + suffix) for root in directories for suffix in sources.SUFFIXES)]
    return next((path for path in candidates if path.suffix in sources.SUFFIXES and path.is_file()), None)


def find_method(name: str) -> str:
    """Return the name of one of the study's methods, or else the path of a notebook."""
    if name not in METHODS and not find_notebook(name):
        raise make_choice_error("method", name, [*METHODS, "the path of your own notebook"])
    return name if name in METHODS else str(find_notebook(name))


def find_methods(names: list[str]) -> list[str]:
    """Resolve the names of methods, notebooks and groups."""
    return list(dict.fromkeys(method for name in names for method in GROUPS.get(name) or [find_method(name)]))


def validate_job(job: Job) -> Job:
    """Check a job's dataset and parameters. Return the job, with the path of a user's file made absolute."""
    constraints.check_names(job.parameters, list_parameters(job.method))
    constraints.check_values(Study.constraints, job.parameters)
    if job.method in METHODS:
        defaults.check_parameters(job.method, job.parameters)
    datasets.check_dataset_exists(job.dataset)
    if job.dataset not in DATASETS:
        return replace(job, dataset=str(Path(job.dataset).absolute()))
    select_pairs(list(DATASETS[job.dataset].domains), job.parameters.get("sources"), job.parameters.get("targets"))
    return job


def plan_jobs(names: list[str], methods: list[str], parameters: dict[str, Any], encoder: str | None) -> list[Job]:
    """Return a job for each method on each of the datasets `names`, with those `parameters` that its notebook has.

    With no methods named, the transformer methods run on the paper's corpora, and on others only if `encoder` is given.
    """
    jobs = []
    for dataset, method in product(map(datasets.get_dataset, names), methods or METHODS):
        encoder_parameter = {"encoder": encoder} if encoder and method in TRANSFORMERS else {}
        is_requested = methods or encoder_parameter
        if not dataset.has_text and method in METHODS and METHODS[method].estimator.reads == "texts":
            is_skipped = not (is_requested and len(names) == 1)  # if it runs, it fails with the reason
        else:
            is_skipped = method in TRANSFORMERS and not (is_requested or dataset.published_as)
        if not is_skipped:
            accepted = {name: value for name, value in parameters.items() if name in list_parameters(method)}
            jobs.append(validate_job(Job(method, dataset.name, accepted | encoder_parameter)))
    constraints.check_names(parameters, {name: None for job in jobs for name in list_parameters(job.method)})
    return jobs
