"""The `data` command."""

import click

from dasent._utils.errors import DasentError, make_choice_error
from dasent.cli.options import datasets_argument


@click.command("data")
@datasets_argument
def command(datasets: list[str]) -> None:
    """Download and check the corpora of DATASETS, or all corpora."""
    from dasent._utils import downloads
    from dasent.datasets.registry import DATASETS

    for name in set(datasets) - DATASETS.keys():
        raise make_choice_error("dataset", name, DATASETS)
    errors, files = [], [file for name in datasets for file in DATASETS[name].files]
    for file in dict.fromkeys(files if datasets else downloads.read_manifest()):
        try:
            print(f"ok {downloads.fetch_file(file)}")
        except DasentError as error:
            errors.append(str(error))
    if errors:
        raise DasentError("\n".join(errors))
