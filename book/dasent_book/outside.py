"""The tables and the figure of the chapter on corpora from outside the paper."""

from typing import Any

from dasent.methods.pretrained import LABSE
from dasent.report import captions, figures
from dasent.report.frames import Table, make_table
from dasent.report.pictures import Picture
from dasent.report.selection import Results, compute_mean
from dasent.study.records import Record

#: The corpora on which variants are compared, and those that each version of a method is run on once.
DEVELOPMENT, FINAL = ["AJGT", "ASTD", "ATT", "TEC"], ["ArSarcasm", "ARQ", "ARY"]
#: Each row of the chapter's tables, and the parameters of its runs.
METHODS: dict[str, dict[str, Any]] = {
    "SVM, tuned": {"method": "svm", "C": "auto"},
    "mSDA, tuned": {"method": "msda", "C": "auto"},
    "The lexicon alone": {"method": "self-train", "voters": "none"},
    "Self-training, no lexicon": {"method": "self-train", "word_list": False},
    "Self-training": {"method": "self-train"},
    "Self-training with LaBSE": {"method": "self-train", "encoder": LABSE},
}
MAIN = ["SVM, tuned", "mSDA, tuned", "Self-training", "Self-training with LaBSE"]
_CORPORA = {
    "AJGT": "Jordanian tweets (Alomari et al., 2017)",
    "ASTD": "Egyptian tweets (Nabil et al., 2015)",
    "ATT": "LAMD's reviews of attractions (ElSahar and El-Beltagy, 2015)",
    "TEC": "MARSA's tweets on technology (Alowisheq et al., 2021)",
    "ArSarcasm": "ArSarcasm-v2's test tweets (Abu Farha et al., 2021)",
    "ARQ": "AfriSenti's Algerian tweets (Muhammad et al., 2023)",
    "ARY": "AfriSenti's Moroccan tweets, many in Latin script (Muhammad et al., 2023)",
}
#: Each target's label in tables and figures.
TARGET_LABELS = {target: target + " (final)" * (target in FINAL) for target in DEVELOPMENT + FINAL}


def compute_prevalence(run: Record) -> float:
    return 100 * run.labels.count("1") / len(run.labels)


def compute_bias(runs: list[Record]) -> float:
    """Return the mean of the predicted positive prevalence minus the true one, in points."""
    return compute_mean(runs, lambda run: run.predicted_prevalence - compute_prevalence(run))


def compute_quantification_error(runs: list[Record]) -> float:
    """Return the mean absolute value of each run's prevalence bias."""
    return compute_mean(runs, lambda run: abs(compute_bias([run])))


def select_runs(results: Results, name: str, targets: list[str], sources: list[str] | None = None) -> list[Record]:
    return results.select("outside", **METHODS[name], targets=targets, sources=sources)


def tabulate_corpora(results: Results) -> Table:
    rows = [
        [
            target,
            description,
            compute_mean(select_runs(results, "Self-training", [target]), compute_prevalence),
            "development" if target in DEVELOPMENT else "final run",
        ]
        for target, description in _CORPORA.items()
    ]
    return make_table(["Name", "Texts", "Positive (%)", "Use"], rows, "The seven corpora", kind="prose")


def tabulate_scores(results: Results, targets: list[str], caption: str) -> Table:
    selected = {name: select_runs(results, name, targets) for name in METHODS}
    rows = [
        [
            name,
            compute_mean(runs),
            compute_mean(runs, "macro_f1"),
            compute_bias(runs),
            compute_quantification_error(runs),
        ]
        for name, runs in selected.items()
    ]
    header = ["Method", "Accuracy", "Macro-F1", "Prevalence bias", "Quantification error"]
    note = f"Means over the six sources and {len(targets)} targets. {captions.HOTELS_NOTE}"
    return make_table(header, rows, f"{caption}†", note, formats={"Prevalence bias": "+.1f"})


def tabulate_macro_f1(results: Results) -> Table:
    rows = [
        [label, *(compute_mean(select_runs(results, name, [target]), "macro_f1") for name in MAIN)]
        for target, label in TARGET_LABELS.items()
    ]
    return make_table(["Target", *MAIN], rows, "Macro-F1 on each corpus†", captions.HOTELS_NOTE)


def plot_bias(results: Results) -> Picture:
    biases = {name: [compute_bias(select_runs(results, name, [target])) for target in TARGET_LABELS] for name in MAIN}
    panels: dict[str, Any] = {"Prevalence bias†": (list(TARGET_LABELS.values()), biases)}
    caption = f"Each dot is a mean over the six sources. Zero is the true prevalence. {captions.HOTELS_NOTE}"
    return figures.plot_dot_panels(panels, "Predicted minus true positive prevalence, in points", caption)
