"""The `reproduce` command."""

from typing import Any

import click

from dasent.cli import options


@click.command("reproduce")
@options.datasets_argument
@options.methods_option
@options.seeds_option
@click.option("--encoder", help="For the transformer methods. Default: AraBERT v02.")
@click.option("--experiment", multiple=True, callback=options.split_names, help="An experiment of the book, or all.")
@options.parameters_option
@click.option("--jobs", type=click.IntRange(1), default=2, help="Notebooks to run at a time.")
@click.option("--scheduler", help="The address of a Dask scheduler.")
def command(datasets: list[str], encoder: str | None, jobs: int, scheduler: str | None, **arguments: Any) -> None:
    """Run the whole grid (lamd, marsa, amazon) or a part. Resumes."""
    from dasent.datasets.registry import PAPER_DATASETS
    from dasent.execution.jobs import find_methods, plan_jobs
    from dasent.execution.reproduction import reproduce_jobs

    methods, parameters = find_methods(arguments["methods"]), arguments["parameters"] | arguments["seeds"]
    if experiments := arguments["experiment"]:
        options.load_plugin("experiments").run_experiments(experiments, datasets, methods, parameters, jobs, scheduler)
        return
    planned_jobs = plan_jobs(datasets or PAPER_DATASETS, methods, parameters, encoder)
    reproduce_jobs(planned_jobs, jobs, scheduler, is_default_grid=not (methods or parameters or encoder))
    if not methods:
        options.load_plugin("experiments").store_descriptions(datasets or PAPER_DATASETS)
