"""What the build adds to the book's sources: the notebook pages, the CSV tables, and the interactive page's files."""

import json
from pathlib import Path
from typing import Any

from dasent._utils.paths import PROJECT_DIRECTORY, write_atomically
from dasent.execution.jobs import Job
from dasent.methods.registry import METHODS, TFIDF
from dasent.report import captions, published
from dasent.report.selection import get_overrides, group_by_pair
from dasent.study.records import Record
from dasent.tabular.spreadsheets import serialize_table
from dasent_book.experiments import CLASSIC_BASELINES
from dasent_book.paper_tables import list_csv_rows
from dasent_book.results import ENGLISH, SUBSTITUTE_REVIEWS, TWEETS, BookResults, get_results


def list_notebook_jobs() -> dict[str, Job]:
    """Return the job of each notebook page. A page has the seeds and the encoder of the chapters' tables."""
    results, notebooks = get_results(), PROJECT_DIRECTORY / "notebooks"
    jobs = {"notebooks/template": Job(str(notebooks / "template.py"), "demo")}
    for dataset in (*results.arabic, ENGLISH):
        for method in TFIDF if dataset == ENGLISH else METHODS:
            parameters = results.list_configs(dataset)[0].get_parameters(method)
            seeds = results.list_seeds(dataset, method, **parameters)
            jobs[f"notebooks/{method}-{dataset}"] = Job(
                method, dataset, parameters | ({"seeds": seeds} if seeds else {})
            )
    for name in CLASSIC_BASELINES:
        jobs[f"notebooks/{name}-{TWEETS}"] = Job(str(notebooks / f"{name}.py"), TWEETS)
    return jobs


def _describe_variant(runs: list[Record]) -> dict[str, Any]:
    """Return what the interactive page shows of one variant, with the options that reproduce it."""
    identity = runs[0].identity
    overrides = get_overrides(identity) if identity.method in METHODS else {}
    overrides.pop("folds", None)
    if overrides.pop("pooled", False):
        overrides["sources"] = "pooled"
    options = {name: ",".join(map(str, v)) if isinstance(v, list) else str(v) for name, v in overrides.items()}
    return {
        "method": identity.method,
        "title": CLASSIC_BASELINES.get(identity.method) or captions.get_method_title(identity.method, runs),
        "encoder": identity.parameters.get("encoder"),
        "options": options,
        "runs": [[*run.identity.cell, run.accuracy, captions.get_substitute_mark([run])] for run in runs],
    }


def build_explorer_data(results: BookResults) -> dict[str, Any]:
    data = {}
    for dataset in dict.fromkeys([TWEETS, results.reviews, SUBSTITUTE_REVIEWS, ENGLISH]):
        variants = [
            runs for method in (*METHODS, *CLASSIC_BASELINES) for runs in results.list_variants(dataset, method)
        ]
        table = published.read_table(dataset)
        paper = {
            m: {" → ".join(pair): value for pair, value in table[m].items()}
            | {"Average": published.get_mean(dataset, m)}
            for m in table
        }
        data[dataset] = {
            "title": captions.get_dataset_title(dataset),
            "variants": [_describe_variant(runs) for runs in variants if len(group_by_pair(runs)) >= 3],
            "paper": paper,
            "paperName": published.get_source_name(dataset),
        }
    return data


def write_generated_files(book_directory: Path) -> None:
    from plotly.offline import get_plotlyjs

    results = get_results()
    for name, dataset in zip(("table-2.csv", "table-3.csv"), results.arabic, strict=True):
        write_atomically(book_directory / name, serialize_table(list_csv_rows(results, dataset), ".csv"))
    # A page that is opened from disk may not fetch a file, so the data is a script.
    script = f"const EXPLORER_DATA = {json.dumps(build_explorer_data(results))};\n"
    write_atomically(book_directory / "_static" / "explorer-data.js", script.encode())
    write_atomically(book_directory / "_static" / "plotly.min.js", get_plotlyjs().encode())
