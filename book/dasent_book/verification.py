"""The `verify` command: recomputing stored records, to show that they are what the current code gives."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from dasent._utils.errors import DasentError
from dasent.cli.options import datasets_argument, methods_option

if TYPE_CHECKING:  # the command line loads this module at every start, so the scientific libraries are imported late
    from dasent.study.records import Record


@click.command("verify")
@datasets_argument
@methods_option
@click.option("--sample", type=click.IntRange(1), help="Only this many of each dataset and method.")
@click.option("--encoders", is_flag=True, help="Also those that need a pretrained encoder.")
def command(datasets: list[str], methods: list[str], sample: int | None, encoders: bool) -> None:
    """Recompute stored records, and report any that differ."""
    from dasent.execution.jobs import find_methods
    from dasent.methods.registry import METHODS

    if differences := verify_records(datasets, find_methods(methods) or list(METHODS), sample, encoders):
        raise DasentError("\n".join(["These records differ:", *differences]))


def verify_records(
    datasets: list[str], methods: list[str], sample: int | None = None, encoders: bool = False
) -> list[str]:
    """Return one line for each stored record that is damaged, out of date, or different from a new run.

    `sample` limits the check to that many records of each dataset and method. Records that need a pretrained encoder
    take hours without a GPU, and are checked only if `encoders` is True.
    """
    from dasent._utils.progress import show_progress
    from dasent.datasets.registry import DATASETS, load_dataset
    from dasent.study.defaults import get_method
    from dasent.study.store import get_store, read_record

    differences: list[str] = []
    variants: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for dataset in datasets or DATASETS:
        name = load_dataset(dataset).name
        for method in map(get_method, methods):
            by_path = {path: read_record(path) for path in get_store().list_paths(name, method.name)}
            differences += [f"{path}: damaged" for path, record in by_path.items() if record is None]
            runs = [run for run in by_path.values() if run and (encoders or not run.identity.parameters.get("encoder"))]
            for run in random.Random(0).sample(runs, min(sample, len(runs))) if sample else runs:
                variants[dataset, run.identity.variant].append(run)
    if not variants and not differences:
        raise DasentError("There is no stored record to verify for this choice of datasets and methods.")
    for (dataset, _), runs in show_progress(variants.items(), "Variants"):
        differences += _recompute_records(dataset, runs)
    print(f"Recomputed {sum(map(len, variants.values()))} records: {len(differences)} differ.")
    return differences


def _recompute_records(dataset: str, runs: "list[Record]") -> Iterator[str]:
    """Yield the differences among the runs of one variant."""
    from dasent.study import defaults
    from dasent.study.runner import make_runner
    from dasent.study.study import Study

    method, stored = runs[0].identity.method, {run.identity.path: run for run in runs}
    sources, _, seeds = (sorted(set(values)) for values in zip(*(run.identity.cell for run in runs), strict=True))
    parameters = defaults.expand_defaults(method, runs[0].identity.parameters) | {"dataset": dataset, "seeds": seeds}
    study = defaults.instantiate_class(Study, parameters | {"sources": sources if parameters["pooled"] else None})
    runner = make_runner(method, *defaults.build_estimator(method, parameters))
    current = [identity for identity in study.list_identities(runner) if identity.path in stored]
    yield from (f"{path}: made from other data or code" for path, run in stored.items() if run.identity not in current)
    for new in study.compute(current, runner):
        path, old = new.identity.path, stored[new.identity.path]
        if (old.items, old.labels) != (new.items, new.labels):
            yield f"{path}: the test set differs"
        elif changed_count := sum(map(str.__ne__, old.predictions, new.predictions)):
            yield f"{path}: {changed_count} predictions differ (stored {old.accuracy:.2f}, now {new.accuracy:.2f})"
