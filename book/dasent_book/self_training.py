"""The exhibits that separate self-training's adaptation from its features and its lexicon."""

from itertools import pairwise

from dasent.report import stats
from dasent.report.frames import Table, make_table
from dasent.report.selection import Columns, compute_mean
from dasent_book.procedures import FEATURE_CAP
from dasent_book.results import SUBSTITUTE_REVIEWS, TWEETS, BookResults

SEEDS = list(range(5))
DATASETS = {SUBSTITUTE_REVIEWS: "Reviews†", TWEETS: "Tweets"}


def select_steps(results: BookResults, dataset: str) -> Columns:
    """Return the runs of each step from the study's SVM to self-training."""
    return {
        "The study's SVM": results.select(dataset, "svm", seeds=SEEDS),
        "With self-training's features": results.select(dataset, "same-features-svm", lexicon=False),
        "With the lexicon too": results.select(dataset, "same-features-svm", lexicon=True, max_features=None),
        "The ensemble, with no iteration": results.select(dataset, "self-train", rounds=0),
        "Self-training": results.select(dataset, "self-train", seeds=SEEDS),
    }


def compute_adaptation_fraction(results: BookResults, dataset: str) -> float:
    """Return the percentage of the gain over the study's SVM that the iterations give."""
    baseline, *_, no_iterations, full = map(compute_mean, select_steps(results, dataset).values())
    return 100 * (full - no_iterations) / (full - baseline)


def _tabulate(cells: list[dict[str, tuple[float, str]]], column: str, caption: str, note: str = "") -> Table:
    header = [(title, name) for title in DATASETS.values() for name in ("Accuracy", column)]
    return make_table(
        ["", *header], [[name, *(x for part in cells for x in part[name])] for name in cells[0]], caption, note
    )


def tabulate_steps(results: BookResults) -> Table:
    cells = []
    for dataset in DATASETS:
        steps = select_steps(results, dataset)
        gains = ["", *(str(stats.estimate_difference(after, before)) for before, after in pairwise(steps.values()))]
        cells.append(
            {name: (compute_mean(runs), gain) for (name, runs), gain in zip(steps.items(), gains, strict=True)}
        )
    return _tabulate(cells, "Added", f"From the SVM to self-training, one step at a time, on {len(SEEDS)} seeds")


def select_same_features(results: BookResults, dataset: str) -> Columns:
    titles = {"svm": "SVM", "msda": "mSDA", "darl": "DARL"}
    return {
        title: results.select(dataset, f"same-features-{m}", max_features=FEATURE_CAP) for m, title in titles.items()
    }


def tabulate_same_features(results: BookResults) -> Table:
    cells = []
    for dataset in DATASETS:
        columns = select_same_features(results, dataset)
        seeds = sorted({run.identity.seed for run in columns["SVM"]}) or SEEDS
        columns["Self-training"] = results.select(dataset, "self-train", seeds=seeds)
        cells.append(
            {
                name: (compute_mean(runs), str(stats.estimate_difference(runs, columns["SVM"])) * (name != "SVM"))
                for name, runs in columns.items()
            }
        )
    note = f"The first three have the lexicon and the {FEATURE_CAP:,} most frequent n-grams. Self-training has all."
    return _tabulate(cells, "Gain over this SVM", f"On self-training's features, on {len(seeds)} seeds", note)
