"""The `results` command."""

from pathlib import Path

import click

from dasent.cli.options import datasets_argument


@click.command("results")
@datasets_argument
@click.option("--format", "output_format", type=click.Choice(["table", "csv", "latex"]), default="table")
@click.option("--all", "include_all", is_flag=True, help="Add other parameters and method versions.")
def command(datasets: list[str], output_format: str, include_all: bool) -> None:
    """Print the stored results on DATASETS, or on all. csv has a row for each record, and latex booktabs tables."""
    from dasent.report.listing import format_results

    print(format_results(output_format, include_all, [Path(name).name for name in datasets]))
