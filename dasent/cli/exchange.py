"""The `export` and `import` commands."""

from pathlib import Path
from typing import Any

import click

from dasent._utils.constraints import check_names
from dasent.cli.options import parameters_option, seeds_option


def _open_study(dataset: str, parameters: dict[str, Any]) -> Any:
    from dasent.study.study import Study

    check_names(parameters, [*Study.constraints.keys() - {"target_labels"}, "seeds", "columns", "labels", "domains"])
    return Study(dataset, **parameters)


@click.command("export")
@click.argument("dataset", type=click.Path())
@click.option("--output", "-o", required=True, type=click.Path(file_okay=False, path_type=Path), help="A directory.")
@seeds_option
@parameters_option
def export_command(dataset: str, output: Path, seeds: dict[str, Any], parameters: dict[str, Any]) -> None:
    """Write each split of DATASET as CSV, for a system outside dasent. Test files have no labels."""
    from dasent.study.exchange import export_splits

    print(*export_splits(_open_study(dataset, parameters | seeds), output), sep="\n")


@click.command("import")
@click.argument("name")
@click.argument("dataset", type=click.Path())
@click.argument("predictions", nargs=-1, required=True, type=click.Path(path_type=Path))
@seeds_option
@parameters_option
def import_command(name: str, dataset: str, predictions: list[Path], seeds: Any, parameters: dict[str, Any]) -> None:
    """Store a system's PREDICTIONS on DATASET under NAME, for `compare`.

    A file has the columns id and prediction, and optionally seed and source. --seeds applies if it has no seed.
    """
    from dasent.study.exchange import import_predictions

    study = _open_study(dataset, parameters | seeds)
    runs = import_predictions(name, study, predictions)
    pairs, run_seeds = {run.identity.pair for run in runs}, sorted({run.identity.seed for run in runs})
    print(f"Stored {len(runs)} records of {name}: {len(pairs)} of {len(study.pairs)} pairs, on seeds {run_seeds}.")
