"""The `compare` command."""

import re
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from dasent._utils.errors import make_choice_error
from dasent.cli.options import parameters_option, parse_value, seeds_option


def _parse_columns(descriptions: tuple[str, ...]) -> list[Any]:
    """Parse `[LABEL=]METHOD[:NAME[=VALUE]]...`, separated by commas that are outside brackets."""
    from dasent.execution.columns import Column
    from dasent.methods.registry import GROUPS

    columns = []
    for text in map(str.strip, re.split(r",(?![^\[]*\])", ",".join(descriptions))):
        head, *options = re.split(r":(?![\\/])", text)  # the colon of a Windows drive is no separator
        label, _, method = head.rpartition("=")
        assignments = (option.partition("=") for option in options)
        parameters = {name: parse_value(name, value or "true") for name, _, value in assignments}
        columns += [Column(text, label, name, parameters) for name in GROUPS.get(method, [method])]
    return columns


@click.command("compare")
@click.argument("dataset", type=click.Path())
@click.option("--method", "--methods", "-m", "methods", multiple=True, required=True, help="The columns.")
@click.option("--baseline", help="The column that the others are tested against. Default: the first.")
@click.option("--metric", type=click.Choice(["accuracy", "macro-f1"]), default="accuracy")
@click.option("--format", type=click.Choice(["table", "csv", "json", "latex", "html"]), default="table")
@click.option("--figure", type=click.Path(), help="Also save a figure of the gains, as .svg, .pdf or .png.")
@seeds_option
@parameters_option
def command(dataset: str, methods: tuple[str, ...], baseline: str | None, metric: str, **options: Any) -> None:
    """Print a table for a paper: several methods on the same pairs and seeds of DATASET.

    A column is [LABEL=]METHOD[:tuned][:NAME=VALUE]. METHOD is one of the study's, a notebook, or the name of imported
    predictions. Missing runs are computed. For example: -m svm:tuned,msda:C=0.01,Ours=mine.py
    """
    from dasent.execution.columns import collect_columns
    from dasent.report.comparison import Comparison
    from dasent.report.frames import format_frame_as_csv
    from dasent.study.defaults import instantiate_class
    from dasent.study.study import Study

    descriptions, parameters = _parse_columns(methods), options["parameters"] | options["seeds"]
    with redirect_stdout(sys.stderr):  # the standard output holds the table alone
        study = instantiate_class(Study, parameters | {"dataset": dataset})
        columns = collect_columns(descriptions, dataset, study, parameters)
    # The baseline is a label, a description that was given, or the first column of a method.
    labels = {runs[0].identity.method: label for label, runs in reversed(columns.items())}
    labels |= {column.text: column.label for column in descriptions} | {label: label for label in columns}
    if baseline and baseline not in labels:
        raise make_choice_error("baseline", baseline, columns)
    comparison = Comparison(columns, labels[baseline] if baseline else next(iter(columns)), metric.replace("-", "_"))
    formatters = {
        "table": lambda: repr(comparison.tabulate()),
        "csv": lambda: format_frame_as_csv(comparison.summary),
        "json": lambda: comparison.summary.to_json(orient="records", indent=1, force_ascii=False),
        "latex": lambda: comparison.tabulate().latex(),
        "html": lambda: comparison.render_html(study),
    }
    print(formatters[options["format"]]())
    if options["figure"]:
        comparison.plot_gains().save(options["figure"])
