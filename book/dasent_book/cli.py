"""The commands that the book adds to dasent's command line."""

from pathlib import Path
from typing import Any

import click

from dasent._utils import paths
from dasent.cli.options import parameters_option, split_names
from dasent_book import verification


@click.command("book")
@click.option("--pdf", is_flag=True, help="Also print the replication as one PDF. Needs Chromium.")
@click.option("--students", is_flag=True, help="Write _build/students: the book and the labs, with no solution.")
@click.option(
    "--preview",
    "page_filters",
    multiple=True,
    metavar="TEXT",
    help="Execute only the pages whose paths contain TEXT, allow warnings, and write to _build/preview. Repeatable.",
)
def build_book(pdf: bool, students: bool, page_filters: tuple[str, ...]) -> None:
    """Build the book from the stored records, with no network."""
    from dasent_book.build.pdf import find_browser, print_report
    from dasent_book.build.students import write_students_edition
    from dasent_book.build.website import build_html, replace_on_success

    if students and page_filters:
        raise click.UsageError("--students and --preview cannot be combined.")
    browser = find_browser() if pdf else None  # a missing browser is reported before the build, which is slow
    output_directory = Path("_build", "students" if students else "preview" if page_filters else "").absolute()
    with replace_on_success(output_directory) as directory:
        if students:
            write_students_edition(directory)
        else:
            build_html(paths.PROJECT_DIRECTORY, directory / "html", page_filters)
        pdf_path = print_report(directory / "html", browser) if browser else None
    print(output_directory / "html" / "index.html")
    if pdf_path:
        print(output_directory / pdf_path.name)


@click.command("verdicts")
@parameters_option
def print_verdicts(parameters: dict[str, Any]) -> None:
    """Print each claim's verdict, from the records of the study's parameters or of others."""
    from dasent_book.scorecard import format_verdicts

    print(format_verdicts(parameters))


@click.command("benchmark")
@click.argument("parts", nargs=-1, callback=split_names)
def run_benchmark(parts: list[str]) -> None:
    """Time the methods beside their originals and peers. By default, run all PARTS."""
    from dasent_book.benchmark.run import run_parts

    run_parts(parts)


COMMANDS = [verification.command, build_book, print_verdicts, run_benchmark]
