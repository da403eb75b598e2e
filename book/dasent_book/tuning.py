"""The exhibits of the chapter on equal tuning."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from dasent.methods.registry import BASELINE, METHODS, TFIDF
from dasent.methods.tuning import CANDIDATE_SCORES
from dasent.report import stats, tables
from dasent.report.frames import Table, make_table
from dasent.report.selection import compute_mean, match_runs
from dasent.study.records import Record
from dasent_book.experiments import RULES, TUNING_SEEDS
from dasent_book.results import ENGLISH, SUBSTITUTE_REVIEWS, BookResults, get_panel_title
from dasent_book.verdicts import Variation

SEEDS = list(range(TUNING_SEEDS))
#: Each way of selecting a candidate. The last reads the test labels, and is not a result.
SELECTIONS = {
    "default": "Untuned",
    "source": "Tuned by source accuracy",
    "reverse": "Tuned by reverse validation",
    "test": "Upper bound, by test score",
}


def make_variation(rule: str) -> Variation:
    """Return the variation that tunes each TF-IDF method on the Arabic datasets."""

    def get_parameters(dataset: str, method: str) -> dict[str, Any]:
        return METHODS[method].candidates | {"rule": rule} if method in TFIDF and dataset != ENGLISH else {}

    return get_parameters


def select_runs(results: BookResults, dataset: str, method: str, selection: str) -> list[Record]:
    """Return a method's runs on the tuning's seeds, with its candidate selected in one of the `SELECTIONS`."""
    if selection != "test":
        parameters = make_variation(selection)(dataset, method) if selection in RULES else {}
        return results.select(dataset, method, seeds=SEEDS, **parameters)
    [(name, values)] = METHODS[method].candidates.items()
    variants: list[dict[str, Any]] = [{name: value, "seeds": SEEDS} for value in values]
    candidates = match_runs(*(results.select(dataset, method, **variant) for variant in variants))
    best_runs = [max(rivals, key=lambda run: run.accuracy) for rivals in zip(*candidates, strict=True)]
    # The oracle is one method, so its runs take the identities of one variant.
    return [replace(best, identity=first.identity) for best, first in zip(best_runs, candidates[0], strict=True)]


def get_reviews(results: BookResults) -> str:
    """Return the leading review dataset once it has tuned runs, and else the substitute."""
    return results.reviews if select_runs(results, results.reviews, BASELINE, "source") else SUBSTITUTE_REVIEWS


def estimate_lead(results: BookResults, dataset: str, method: str, rival: str, selection: str) -> stats.Estimate:
    """Estimate how far one method is ahead of another when both are tuned in the same way."""
    runs, rival_runs = (select_runs(results, dataset, name, selection) for name in (method, rival))
    return stats.estimate_difference(runs, rival_runs)


def tabulate_candidates() -> Table:
    rows = [
        [METHODS[m].title, name, ", ".join(map(str, v))] for m in TFIDF for name, v in METHODS[m].candidates.items()
    ]
    return make_table(["Method", "Hyperparameter", "Candidates, with the default first"], rows, kind="prose")


def tabulate_pairs(results: BookResults, dataset: str, selection: str) -> Table:
    """Return the TF-IDF columns of Table 2 or 3, with each method's candidate selected in one way."""
    columns = {method: select_runs(results, dataset, method, selection) for method in TFIDF}
    table = tables.tabulate_pairs(columns, f"{get_panel_title(dataset)}: {SELECTIONS[selection].lower()}")
    table.attrs["note"] = f"Accuracy in per cent, on {TUNING_SEEDS} seeds. ▾ marks negative transfer."
    return table


def tabulate_averages(results: BookResults, dataset: str) -> Table:
    """Return each method's average under each selection, after that of Table 2 or 3, which has more seeds."""
    rows = [
        [f"Untuned, {len(results.list_seeds(dataset, BASELINE))} seeds", *(results.get_mean(dataset, m) for m in TFIDF)]
    ]
    rows += [
        [f"{title}, {TUNING_SEEDS} seeds", *(compute_mean(select_runs(results, dataset, m, selection)) for m in TFIDF)]
        for selection, title in SELECTIONS.items()
    ]
    note = "Mean accuracy in per cent. The first row is the average of Table 2 or 3. The last reads test labels."
    return make_table(["", *(METHODS[m].title for m in TFIDF)], rows, get_panel_title(dataset), note, missing="not run")


def tabulate_choices(results: BookResults, datasets: list[str]) -> Table:
    """Return how often each rule selects each candidate."""
    rows = []
    for method in TFIDF:
        [(name, values)] = METHODS[method].candidates.items()
        row = [f"{METHODS[method].title}, {name}"]
        for rule in RULES:
            runs = [run for dataset in datasets for run in select_runs(results, dataset, method, rule)]
            counts = Counter(int(np.argmax(run.curves[CANDIDATE_SCORES])) for run in runs)
            row.append(", ".join(f"{value} ({counts[index]})" for index, value in enumerate(values) if counts[index]))
        rows.append(row)
    caption = "Each selected candidate, with the number of runs on reviews† and tweets that selected it"
    return make_table(["Method", *(SELECTIONS[rule] for rule in RULES)], rows, caption, kind="prose")
