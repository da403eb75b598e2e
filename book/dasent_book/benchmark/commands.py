"""The commands and the Python interface, at the usual size and at ten times it, and beside an earlier release."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from dasent.tabular.spreadsheets import serialize_table
from dasent_book.benchmark.measure import Measurement, make_row, run_in_subprocess, time_call, time_command
from dasent_book.benchmark.scale import synthesize_tweets


def _write_table(path: Path, header: list[str], rows: Iterable[Sequence[Any]]) -> str:
    path.write_bytes(serialize_table([header, *map(list, rows)], path.suffix))
    return str(path)


def _write_unlabelled(path: Path, row_count: int) -> str:
    texts = synthesize_tweets("SPO", row_count)[0]
    return _write_table(path, ["text", "topic"], ((text, f"topic {i % 10}") for i, text in enumerate(texts)))


def benchmark_commands() -> list[dict[str, Any]]:
    """Time the commands that users wait for. If `DASENT_BASELINE` names a checkout, time that too."""
    baseline = os.environ.get("DASENT_BASELINE")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        labelled = _write_table(
            directory / "a.csv", ["text", "label"], zip(*synthesize_tweets("SOC", 20_000), strict=True)
        )
        tasks = {"run darl demo": (["run", "darl", "demo"], 3), "book": (["book"], 1)}
        for suffix in ("csv", "xlsx"):
            arguments = ["predict", "self-train", labelled, _write_unlabelled(directory / f"b.{suffix}", 200_000)]
            tasks[f"predict self-train, 200,000 rows of {suffix}"] = [*arguments, "-o", f"out.{suffix}"], 1
        return [
            make_row(
                f"dasent {task}",
                run_in_subprocess(time_command, arguments, repeats),
                f"Commit {Path(baseline).name}" if baseline else "",
                run_in_subprocess(time_command, arguments, repeats, "", baseline) if baseline else None,
            )
            for task, (arguments, repeats) in tasks.items()
        ]


def _time_script(code: str, results: str) -> Measurement:
    command, environment = [sys.executable, "-c", code], os.environ | {"DASENT_RESULTS": results}
    return {"seconds": time_call(lambda: subprocess.run(command, env=environment, check=True, capture_output=True))[0]}


def _time_features(directory: Path, per_class: int) -> dict[str, Measurement]:
    def run(*arguments: str) -> Measurement:
        return run_in_subprocess(time_command, list(arguments), 1, str(directory / "runs"))

    # A tenth more than is drawn, since cleaning drops a few.
    rows = [
        (*row, d) for d in ("SOC", "SPO") for row in zip(*synthesize_tweets(d, round(2.2 * per_class)), strict=True)
    ]
    dataset = _write_table(directory / "study.csv", ["text", "label", "domain"], rows)
    unlabelled, output = _write_unlabelled(directory / "new.csv", 2 * per_class), str(directory / "out.csv")
    options = "--seeds", "0,1", "-p", "per_class", str(per_class)
    times = {"export": run("export", dataset, "-o", str(directory / "splits"), *options)}
    predictions = pd.concat(map(pd.read_csv, directory.glob("splits/*-test.csv"))).assign(prediction=1)
    predictions.to_csv(directory / "system.csv")
    study = f"from dasent import *\nstudy = Study({dataset!r}, seeds=[0, 1], per_class={per_class})\n"
    comparison = f"{study}compare(*(study.run('svm', SVM(C), Tfidf()) for C in (0.1, 1)))"
    return times | {
        "import": run("import", "system", dataset, str(directory / "system.csv"), *options),
        "compare, training two SVMs": run("compare", dataset, "-m", "svm,svm:C=0.1", *options),
        "compare, from records": run("compare", dataset, "-m", "svm,svm:C=0.1,system", *options),
        "compare in Python, training two SVMs": run_in_subprocess(_time_script, comparison, str(directory / "python")),
        "label": run("label", unlabelled, "-o", output),
        "label --by": run("label", unlabelled, "-o", output, "--by", "topic"),
    }


def benchmark_features() -> list[dict[str, Any]]:
    """Time each feature at 1,000 texts a class, and at ten times that."""
    times = []
    for per_class in (1000, 10_000):
        with tempfile.TemporaryDirectory() as directory:
            times.append(_time_features(Path(directory), per_class))
    return [make_row(task, usual, "At ten times the size", times[1][task]) for task, usual in times[0].items()]
