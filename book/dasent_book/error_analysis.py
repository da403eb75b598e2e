"""Where the methods fail: the stored predictions, grouped by properties of the test texts.

The groups need the corpora, so their accuracies are stored, and the book is built from those.
"""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dasent import SVM, SelfTrain, Study, Tfidf
from dasent.report import captions
from dasent.report.frames import Table, make_table
from dasent.report.selection import match_runs
from dasent.study.store import get_store
from dasent.text.morphology import NEGATORS
from dasent_book.metadata import read_metadata
from dasent_book.results import SUBSTITUTE_REVIEWS, TWEETS, BookResults, get_panel_title

_FILE = "measures/errors.json"
_METHODS = ("in-domain", "svm", "dann", "msda", "darl", "finetune", "self-train")
#: Each property's groups, in order.
GROUPS = {
    "negation": ["No negator, positive", "No negator, negative", "Negator, positive", "Negator, negative"],
    "length": ["Shortest third", "Middle third", "Longest third"],
    "unknown words": ["Fewest unknown", "Middle third", "Most unknown"],
}


def _assign_thirds(values: Any) -> Any:
    return pd.qcut(pd.Series(values).rank(method="first"), 3, labels=False).to_numpy()


def assign_groups(texts: list[str], labels: Any, source_words: set[str]) -> dict[str, Any]:
    """Return each cleaned test text's index in each list of `GROUPS`. Thirds are taken within the test set."""
    words = [text.split() for text in texts]
    return {
        "negation": 2 * np.array([not NEGATORS.isdisjoint(text) for text in words]) + 1 - labels,
        "length": _assign_thirds(list(map(len, words))),
        "unknown words": _assign_thirds([np.mean([word not in source_words for word in text]) for text in words]),
    }


def _compute_accuracies(dataset: str) -> Iterator[dict[str, Any]]:
    study, results = Study(dataset), BookResults()
    columns = match_runs(*(results.select(dataset, method) for method in _METHODS))
    titles = [captions.get_method_title(method, runs) for method, runs in zip(_METHODS, columns, strict=True)]
    cleaned, frames = study.corpus.rows.clean, []
    for runs in zip(*columns, strict=True):
        source, target, seed = runs[0].identity.cell
        source_words = set(" ".join(cleaned.iloc[study.split(source, seed).train.items]).split())
        test = study.split(target, seed).test
        groups = assign_groups(cleaned.iloc[test.items].tolist(), test.y, source_words)
        frames.append(pd.DataFrame(groups | {title: run.is_correct for title, run in zip(titles, runs, strict=True)}))
    predictions, seed_count = pd.concat(frames), len({run.identity.seed for run in columns[0]})
    for name, labels in GROUPS.items():
        for index, part in predictions.groupby(name):
            row = {"dataset": dataset, "property": name, "group": labels[index], "seeds": seed_count}
            yield row | {"Texts (%)": 100 * len(part) / len(predictions)} | (100 * part[titles].mean()).to_dict()


def _predict_examples() -> list[dict[str, Any]]:
    """Classify the model-written examples, with restaurants as the source and products as the target."""
    with Path(__file__).with_name("error_examples.csv").open(encoding="utf-8") as file:
        examples = list(csv.DictReader(file))
    study, features, texts = Study(SUBSTITUTE_REVIEWS), Tfidf(), [example["text"] for example in examples]
    source, target = study.split("RES", 0).train, study.split("PRO", 0).train
    svm = SVM().fit(features.fit_pair(source.X, target.X)[0], source.y).predict(features.transform(texts))
    self_training = SelfTrain().fit(source.X, source.y, X_target=target.X).predict(texts)
    classes = "negative", "positive"
    return [
        example | {"SVM": classes[first], "Self-training": classes[second]}
        for example, first, second in zip(examples, svm, self_training, strict=True)
    ]


def store_analysis() -> None:
    rows = [row for dataset in (SUBSTITUTE_REVIEWS, TWEETS) for row in _compute_accuracies(dataset)]
    get_store().write_file(_FILE, {"rows": rows, "examples": _predict_examples()})


def get_accuracy(dataset: str, name: str, group: str, column: str) -> float:
    rows = read_metadata(_FILE).get("rows", [])
    return next(
        (row[column] for row in rows if (row["dataset"], row["property"], row["group"]) == (dataset, name, group)),
        np.nan,
    )


def tabulate_groups(dataset: str, name: str) -> Table:
    rows = [row for row in read_metadata(_FILE).get("rows", []) if (row["dataset"], row["property"]) == (dataset, name)]
    columns = list(rows[0])[4:] if rows else []
    caption = f"{get_panel_title(dataset)}: accuracy by {name}" + (f", on {rows[0]['seeds']} seeds" if rows else "")
    return make_table(
        ["Test texts", *columns], [[row["group"], *map(row.get, columns)] for row in rows], caption, kind="groups"
    )


def tabulate_examples() -> Table:
    rows = [
        [
            row["kind"],
            row["text"],
            row["gloss"],
            row["label"],
            *("right" if row[m] == row["label"] else "wrong" for m in ("SVM", "Self-training")),
        ]
        for row in read_metadata(_FILE).get("examples", [])
    ]
    header = ["Kind", "Text", "Gloss", "Label", "SVM", "Self-training"]
    note = "The texts, glosses and labels are model-written. The models are those of RES → PRO on seed 0."
    return make_table(header, rows, "Model-written product reviews", note, kind="prose")
