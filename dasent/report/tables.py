"""Tables of accuracy by pair: one method's, and several methods' in the paper's layout."""

import math
from collections.abc import Iterable
from contextlib import redirect_stdout
from operator import attrgetter
from typing import Any

import numpy as np

from dasent.datasets.registry import find_loaded_dataset, get_dataset
from dasent.methods.pretrained import get_display_name
from dasent.methods.registry import BASELINE, IN_DOMAIN, METHODS, TFIDF, TRANSFORMERS
from dasent.report import captions, published, selection, stats
from dasent.report.frames import Table, make_table
from dasent.report.selection import Columns, Results, compute_mean, group_by_pair, match_columns, match_runs
from dasent.study.defaults import run_method
from dasent.study.records import Pair, Record

SPREAD_DEFINITION = "the standard deviation over seeds or, for a single run, half of its 95% binomial interval"


def compute_standard_deviation(runs: list[Record], metric: str = "accuracy") -> float:
    """Return the standard deviation over seeds of the mean score. A seed that lacks some pairs is excluded."""
    pair_count, by_seed = len(group_by_pair(runs)), selection.group_runs(runs, attrgetter("seed"))
    means = [compute_mean(part, metric) for part in by_seed.values() if len(part) == pair_count]
    return float(np.std(means, ddof=1)) if len(means) > 1 else math.nan


def compute_spread(runs: list[Record]) -> float:
    if len(runs) == 1:
        return stats.compute_binomial_margin(runs[0].accuracy, len(runs[0].labels))
    return compute_standard_deviation(runs)


def list_rows(runs: list[Record]) -> dict[str, list[Pair]]:
    """Return each row's label and pairs: one row for each pair, in the paper's order, and then the average."""
    order = {name: index for run in runs[:1] for index, name in enumerate(get_dataset(run.identity.dataset).domains)}
    pairs = sorted({run.identity.pair for run in runs}, key=lambda pair: [(order.get(name, 0), name) for name in pair])
    return {captions.format_pair(pair): [pair] for pair in pairs} | {"Average": pairs}


def filter_pairs(runs: list[Record], pairs: Iterable[Pair]) -> list[Record]:
    return [run for run in runs if run.identity.pair in pairs]


def get_marks(runs: list[Record]) -> str:
    return captions.get_substitute_mark(runs) + "×" * any(map(captions.get_failure, runs))


def format_note(runs: list[Record]) -> str:
    return "× marks a mean with a failed training in it. " * ("×" in get_marks(runs)) + captions.format_caveats(runs)


def format_seed_counts(columns: Columns) -> str:
    """Return a sentence on the number of seeds behind each column."""
    titles: dict[str, list[str]] = {}
    for label, runs in columns.items():
        if counts := [len(part) for part in group_by_pair(runs).values()]:
            count = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else str(counts[0])
            titles.setdefault(count, []).append(captions.get_method_title(label, []))
    phrases = [f"{count} for {', '.join(names)}" if len(titles) > 1 else count for count, names in titles.items()]
    return f"Seeds: {'; '.join(phrases)}." if phrases else ""


def scores(runs: list[Record]) -> Table:
    """Tabulate one method's accuracy on each pair, beside any published figure. Several methods get a column each."""
    if not runs:
        return make_table(["Pair"], [], "No run with these parameters is stored.")
    dataset, method = runs[0].identity.dataset, runs[0].identity.method
    if len(columns := captions.label_variants(runs)) > 1:
        return tabulate_pairs(match_columns(columns), captions.get_dataset_title(dataset))
    paper = published.get_source_name(dataset) + " (AraBERT)" * (method in TRANSFORMERS)
    rows, marks = [], {}
    for label, pairs in list_rows(runs).items():
        part, reference = filter_pairs(runs, pairs), published.get_mean(dataset, method, pairs)
        accuracy, macro_f1 = compute_mean(part), compute_mean(part, "macro_f1")
        rows.append([label, accuracy, compute_spread(part), macro_f1, len(part), reference, accuracy - reference])
        marks[label, "Accuracy"] = get_marks(part)
    header = ["Pair", "Accuracy", "Spread", "Macro-F1", "Runs", paper, "Difference"]
    caption = f"{captions.get_method_title(method, runs)} on {captions.get_dataset_title(dataset)}, in per cent"
    note = f"The spread is {SPREAD_DEFINITION}. {format_note(runs)}"
    table = make_table(header, rows, caption, note, formats={paper: ".2f", "Difference": "+.1f"}, marks=marks)
    return table.drop(columns=[paper, "Difference"]) if table[paper].isna().all() else table


def get_heading(label: str, runs: list[Record]) -> tuple[str, str]:
    """Return a column's group and name, as the paper heads it."""
    if label not in METHODS:
        return "" if runs[0].identity.method in METHODS else "Yours", label
    parameters, method = runs[0].identity.parameters if runs else {}, METHODS[label]
    if label in (IN_DOMAIN, BASELINE):
        return "In-domain" if method.in_domain else "No adapt.", METHODS[BASELINE].title
    if label in TRANSFORMERS:
        return get_display_name(parameters.get("encoder", "Encoder")), method.title.removeprefix("BERT-")
    features = "Counts" if parameters.get("weighting") == "counts" else "TF-IDF"
    return features if label in TFIDF else "Ours", captions.get_method_title(label, runs)


def tabulate_pairs(columns: Columns, caption: str) -> Table:
    """Tabulate each column's accuracy on each pair. Negative transfer is judged on the seeds that the SVM has too."""
    all_runs = [run for runs in columns.values() for run in runs]
    headings = {label: get_heading(label, runs) for label, runs in columns.items()}
    rows = []
    marks: dict[Any, str] = {}
    for row, pairs in list_rows(all_runs).items():
        parts = {label: filter_pairs(runs, pairs) for label, runs in columns.items()}
        rows.append([row, *map(compute_mean, parts.values())])
        for label, runs in parts.items():
            accuracy, baseline_accuracy = map(compute_mean, match_runs(runs, parts.get(BASELINE, [])))
            is_negative = label != IN_DOMAIN and accuracy < baseline_accuracy - 1e-9
            pair_count = len(group_by_pair(runs))
            coverage = f" ({pair_count} of {len(pairs)})" * (pair_count < len(pairs))
            marks[row, headings[label]] = "▾" * is_negative + get_marks(runs) + coverage
    note = "Accuracy in per cent. ▾ marks negative transfer: a mean below the SVM's on the same seeds."
    note = f"{note} {format_seed_counts(columns)} {format_note(all_runs)}"
    return make_table(["Pair", *headings.values()], rows, caption, note, marks=marks, kind="scores", missing="not run")


def tabulate_beside_study(columns: Columns, methods: Iterable[str] = METHODS, caption: str = "") -> Table:
    """Tabulate `columns` after those of the study's `methods` that are stored for the same pairs and seeds."""
    identity, results = next(iter(columns.values()))[0].identity, Results()
    stored = {method: results.select_like(identity, method) for method in methods}
    return tabulate_pairs(match_columns(columns, stored), caption or captions.get_dataset_title(identity.dataset))


def run_references(runs: list[Record]) -> None:
    """Run the SVM and the in-domain SVM on the data, protocol, pairs and seeds of `runs`, unless they are stored."""
    identity = runs[0].identity
    if dataset := find_loaded_dataset(identity.dataset, identity.data):
        sources, targets, seeds = (sorted({run.identity.cell[index] for run in runs}) for index in range(3))
        parameters = selection.get_protocol(identity) | {"sources": sources, "targets": targets, "seeds": seeds}
        with redirect_stdout(None):
            for method in (IN_DOMAIN, BASELINE):
                run_method(method, dataset, parameters)


def beside_the_paper(runs: list[Record]) -> Table:
    """Tabulate a method's runs as a further column beside the paper's TF-IDF methods, on the same pairs and seeds.

    The two SVMs are run if they are missing. The other methods are shown if they are stored.
    """
    if not runs:
        return scores(runs)
    run_references(runs)
    return tabulate_beside_study(captions.label_variants(runs), TFIDF)


def tabulate_row_counts(by_domain: dict[str, dict[str, int]], caption: str, note: str = "") -> Table:
    """Tabulate how many rows of each domain were read, dropped for each reason, and kept."""
    groups = {"read": "", "positive": "Kept", "negative": "Kept"}
    header = [(groups.get(reason, "Dropped"), reason.capitalize()) for reason in next(iter(by_domain.values()), {})]
    return make_table(["Domain", *header], [[name, *row.values()] for name, row in by_domain.items()], caption, note)
