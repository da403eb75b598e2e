"""The stored records as text, CSV or LaTeX, for the `results` command."""

from operator import attrgetter

import pandas as pd

from dasent._utils.errors import DasentError
from dasent.methods.pretrained import get_display_name
from dasent.methods.registry import METHODS
from dasent.report import captions, selection, tables
from dasent.report.frames import format_frame_as_csv
from dasent.study.records import Record
from dasent.study.store import get_store

_COLUMNS = "dataset method encoder source target seed accuracy macro_f1 test_items stand_in parameters data".split()


def _format_overrides(run: Record) -> str:
    return " ".join(f"{name}={value}" for name, value in selection.get_overrides(run.identity).items())


def _describe_data(run: Record) -> str:
    """Return a dataset's title or, for a user's table, what distinguishes it from others of its name."""
    title = captions.get_dataset_title(run.identity.dataset)
    if title != run.identity.dataset:
        return title
    return f"{run.environment.get('file', title)}, data {run.identity.data[:8]}"


def _format_csv(variants: list[list[Record]]) -> str:
    rows = []
    for runs in variants:
        identity, overrides = runs[0].identity, _format_overrides(runs[0])
        names = identity.dataset, identity.method, identity.parameters.get("encoder")
        for run in sorted(runs, key=attrgetter("identity.cell")):
            scores = round(run.accuracy, 4), round(run.macro_f1, 4), len(run.labels)
            substitutes = "; ".join(captions.list_substitutes([run]))
            rows.append([*names, *run.identity.cell, *scores, substitutes, overrides, identity.data])
    return format_frame_as_csv(pd.DataFrame(rows, columns=_COLUMNS))


def _format_summary(variants: list[list[Record]], all_runs: list[Record]) -> str:
    rows, current_versions = [], {(run.identity.dataset, run.identity.method): run.identity.version for run in all_runs}
    for runs in variants:
        identity = runs[0].identity
        dataset, method, encoder = identity.dataset, identity.method, identity.parameters.get("encoder") or ""
        is_current = method not in METHODS and identity.version == current_versions[dataset, method]
        overrides = _format_overrides(runs[0]) + " (current)" * is_current
        file = _describe_data(runs[0]) if captions.get_dataset_title(dataset) == dataset else ""
        accuracy, substitutes = round(selection.compute_mean(runs), 2), "; ".join(captions.list_substitutes(runs))
        rows.append([dataset, method, get_display_name(encoder), overrides, len(runs), accuracy, substitutes, file])
    summary = pd.DataFrame(rows, columns="dataset method encoder parameters runs accuracy stand_in file".split())
    return summary.drop(columns=[] if summary.file.any() else "file").to_string(index=False)


def _format_latex(runs: list[Record]) -> list[str]:
    """Return a table for each set of pairs and seeds that the custom methods have, or else the study's methods."""
    columns = captions.label_variants([run for run in runs if run.identity.method not in METHODS])
    if not columns:
        results = selection.Results(runs)
        columns = {name: part for name in METHODS if (part := results.select_like(runs[0].identity, name))}
    by_cells: dict[frozenset[object], selection.Columns] = {}
    for label, part in columns.items():
        by_cells.setdefault(frozenset(run.identity.cell for run in part), {})[label] = part
    return [tables.tabulate_beside_study(part, caption=_describe_data(runs[0])).latex() for part in by_cells.values()]


def format_results(output_format: str = "table", include_all: bool = False, datasets: list[str] | None = None) -> str:
    """Format the headline records. `include_all` adds other parameters, and earlier versions of the study's methods."""
    if include_all and output_format == "latex":
        raise DasentError("--all does not apply to --format latex. To choose a table's columns, use dasent compare.")
    stored = (run for name in datasets or [""] for run in get_store().read_all(name))
    runs = [run for run in stored if selection.has_current_fingerprint(run.identity)]
    variants = [v for v in selection.group_by_variant(runs) if include_all or selection.is_headline(v[0].identity)]
    if output_format == "latex":
        by_data = selection.group_runs((run for part in variants for run in part), attrgetter("dataset", "data"))
        latex_tables = [table for _, part in sorted(by_data.items()) for table in _format_latex(part)]
        return "\n".join(latex_tables) or "% There are no records yet."
    variants.sort(key=lambda v: (*attrgetter("dataset", "data", "method")(v[0].identity), _format_overrides(v[0])))
    if output_format == "csv":
        return _format_csv(variants)
    return _format_summary(variants, runs) if variants else "There are no records yet."
