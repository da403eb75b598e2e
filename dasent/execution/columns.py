"""The columns of `dasent compare`: the runs of a study's method, of a notebook, or of a stored custom method."""

from dataclasses import dataclass
from typing import Any

from dasent._utils.constraints import check_names
from dasent._utils.errors import DasentError
from dasent.execution import grid, jobs
from dasent.methods.registry import BASELINE, GROUPS, METHODS
from dasent.report import captions
from dasent.report.selection import Columns, Results, match_columns
from dasent.study import defaults
from dasent.study.records import Record
from dasent.study.study import Study


@dataclass
class Column:
    """`text` is how the user described the column. An empty `label` is derived from the runs."""

    text: str
    label: str
    method: str
    parameters: dict[str, Any]


def _select_stored(column: Column, study: Study, shared: dict[str, Any]) -> list[Record]:
    """Return the runs of a custom method that was imported or run from Python, or none for a notebook."""
    path = jobs.find_notebook(column.method)  # this may be a plain script that wrote the method's predictions
    is_notebook = path and b'"parameters"' in path.read_bytes()
    if is_notebook or column.method in METHODS or not Results().list_variants(study.name, column.method):
        return []
    parameters = study.protocol | {name: shared.get(name) for name in ("sources", "targets", "seeds")}
    return Results().select(study.name, column.method, study.dataset.fingerprint, **parameters | column.parameters)


def _run_column(column: Column, dataset: str, study: Study, shared: dict[str, Any]) -> list[Record]:
    method, parameters = jobs.find_method(column.method), dict(column.parameters)
    if parameters.pop("tuned", False):
        if method not in METHODS or not METHODS[method].candidates:
            raise DasentError(f"{column.text}: tuned applies to {', '.join(GROUPS['tfidf'])}. Give a list of values.")
        parameters = METHODS[method].candidates | parameters
    parameters = {name: value for name, value in shared.items() if name in jobs.list_parameters(method)} | parameters
    if method in METHODS:
        return defaults.run_method(method, study.dataset, parameters | {"domains": None})
    outputs, failure = grid.run_jobs([jobs.validate_job(jobs.Job(method, dataset, parameters))], 1)
    if failure or not outputs[0][1]:
        raise failure or DasentError(f"{method} must call study.run with a name of its own.")
    return outputs[0][1]


def _make_label(column: Column, runs: list[Record]) -> str:
    identity = runs[0].identity
    if column.label:
        label_count = identity.parameters.get("target_labels")
        return column.label + f" +{label_count} labels" * bool(label_count)
    details = [name if v is True else f"{name}={v}" for name, v in column.parameters.items() if name != "encoder"]
    return captions.get_method_title(identity.method, runs) + f" ({', '.join(details)})" * bool(details)


def collect_columns(columns: list[Column], dataset: str, study: Study, shared: dict[str, Any]) -> Columns:
    """Return each column's runs by its label, computing those that are missing. `shared` applies to every column."""
    stored = [_select_stored(column, study, shared) for column in columns]
    # A stored method cannot be run again, so by default it sets the seeds.
    default_seeds = defaults.get_defaults(BASELINE, study.name)["seeds"]
    if stored_columns := {column.text: runs for column, runs in zip(columns, stored, strict=True) if runs}:
        default_seeds = sorted({run.identity.seed for run in next(iter(match_columns(stored_columns).values()))})
    shared = {"seeds": default_seeds} | shared
    methods = [jobs.find_method(column.method) for column, runs in zip(columns, stored, strict=True) if not runs]
    check_names(shared, {name: None for method in [BASELINE, *methods] for name in jobs.list_parameters(method)})
    collected: Columns = {}
    for column, stored_runs in zip(columns, stored, strict=True):
        runs = stored_runs or _run_column(column, dataset, study, shared)
        variants = captions.label_variants(runs)
        for label, part in variants.items() if len(variants) > 1 else [(_make_label(column, runs), runs)]:
            if label in collected:
                raise DasentError(f"Two columns have the label {label!r}. Name one of them, as in: Other={column.text}")
            collected[label], column.label = part, label
    return collected
