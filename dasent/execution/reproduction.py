"""Running a grid of notebooks, and reporting on a user's own method or file."""

import json
from typing import Any

from dasent._utils import paths
from dasent.datasets.registry import DATASETS
from dasent.execution import grid
from dasent.execution.jobs import Job
from dasent.methods.registry import BASELINE, METHODS
from dasent.report import captions, tables
from dasent.report.comparison import Comparison
from dasent.report.selection import Columns, Results, match_columns
from dasent.study import defaults
from dasent.study.records import make_slug
from dasent.study.store import get_store
from dasent.study.study import Study


def reproduce_jobs(jobs: list[Job], job_count: int, scheduler: Any = None, is_default_grid: bool = False) -> None:
    """Execute the jobs. A custom method then gets a table, and a user's file an HTML report."""
    # An error in a user's file is reported once, before any notebook starts.
    file_jobs = {job.dataset: job for job in jobs if job.dataset not in DATASETS}
    studies = {path: defaults.instantiate_class(Study, job.values()) for path, job in file_jobs.items()}
    for study in studies.values():
        study.check_splits()
    outputs, failure = grid.run_jobs(jobs, job_count, scheduler)
    for dataset in dict.fromkeys(job.dataset for job in jobs):
        by_job = [(job, runs) for job, runs in outputs if job.dataset == dataset and runs]
        custom_runs = [run for job, runs in by_job if job.method not in METHODS for run in runs]
        custom_columns = captions.label_variants(custom_runs)
        for runs in custom_columns.values():
            tables.run_references(runs)
        if dataset in studies and by_job:
            columns = {job.method: runs for name in METHODS for job, runs in by_job if job.method == name}
            parameters = sorted(map(str, (job for job in jobs if job.dataset == dataset)))
            suffix = "" if is_default_grid else f"-{paths.hash_text(json.dumps(parameters))[:8]}"
            _write_report(studies[dataset], columns | custom_columns, suffix)
        if custom_columns:
            print(tables.tabulate_beside_study(custom_columns))
    if failure:
        raise failure


def _write_report(study: Study, columns: Columns, suffix: str) -> None:
    """Write the report on `columns`, with the SVM and the stored custom methods that have the same pairs and seeds."""
    identity, results = next(iter(columns.values()))[0].identity, Results()
    custom_methods = {path.parent.name for path in get_store().list_paths(study.name)} - METHODS.keys()
    stored = {name: results.select_like(identity, name) for name in [BASELINE, *sorted(custom_methods)]}
    columns = match_columns(columns, stored)
    titles = {key: captions.get_method_title(key, columns[key]) for key in [*METHODS, *columns] if key in columns}
    baseline = titles.get(BASELINE) or next(iter(titles.values()))
    comparison = Comparison({title: columns[label] for label, title in titles.items()}, baseline)
    path = get_store().output_directory / f"{make_slug(study.name)}{suffix}.html"
    paths.write_atomically(path, comparison.render_html(study).encode())
    print(f"The report: {path}")
