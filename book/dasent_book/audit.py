"""What the published tables say of themselves. Nothing here uses our runs."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import norm

from dasent.methods.registry import METHODS
from dasent.report import published
from dasent.report.frames import Table, format_number, make_table

#: The size of each of the paper's test sets.
TEST_SIZE = 400
_DATASETS = {"lamd": "Table 2", "marsa": "Table 3"}


def list_cells() -> pd.DataFrame:
    """One row for each cell of Tables 2 and 3."""
    both = pd.concat({name: published.read_table(dataset) for dataset, name in _DATASETS.items()}, names=["table"])
    return both.rename_axis(columns="method").stack().rename("accuracy").reset_index()


def is_possible(accuracy: float, item_count: int) -> bool:
    """Whether some whole number of right answers out of `items` gives this figure, to two decimals."""
    return abs(100 * round(accuracy * item_count / 100) / item_count - accuracy) <= 0.005 + 1e-9


def find_impossible_cells() -> pd.DataFrame:
    """The cells that cannot be one run's accuracy on the stated test set."""
    all_cells = list_cells()
    return all_cells[[not is_possible(accuracy, TEST_SIZE) for accuracy in all_cells.accuracy]]


def tabulate_impossible_cells() -> Table:
    test_size = TEST_SIZE
    rows = [
        [
            f"{row.table}, {row.source} → {row.target}: {METHODS[row.method].title}",
            *(format_number(row.accuracy, ".2f"), format_number(row.accuracy * test_size / 100, ".2f")),
            *("yes" if is_possible(row.accuracy, size * test_size) else "no" for size in (2, 5)),
        ]
        for row in find_impossible_cells().itertuples()
    ]
    header = [
        "Cell",
        "Printed",
        f"Correct answers of {test_size}",
        f"Fits {2 * test_size}?",
        f"Fits {5 * test_size:,}?",
    ]
    return make_table(header, rows, f"Cells that no single run on {test_size} items can give")


def compute_average_errors() -> pd.Series:
    """Each printed average less the mean of its column."""
    errors = {d: published.read_table(d, averages=True).iloc[0] - published.read_table(d).mean() for d in _DATASETS}
    return pd.concat(errors).rename(_DATASETS, level=0)


def compute_margin(first: float, second: float) -> float:
    """How far apart two accuracies on independent test sets of the paper's size must be to differ at 5%."""
    return float(norm.isf(0.025) * np.sqrt((first * (100 - first) + second * (100 - second)) / TEST_SIZE))


def tabulate_noise(band: float = 4) -> Table:
    """How many of the paper's differences between two methods on one pair are within the noise of its test sets."""
    all_cells = pd.concat([published.read_table(dataset) for dataset in _DATASETS])
    tfidf, encoder = ["dann", "msda", "darl"], ["finetune", "bert-alda", "bert-dann"]
    groups = {
        "DANN, mSDA or DARL against the SVM": [(method, "svm") for method in tfidf],
        "DANN, mSDA and DARL against each other": list(combinations(tfidf, 2)),
        "An AraBERT method against the SVM": [(method, "svm") for method in encoder],
        "The AraBERT methods against each other": list(combinations(encoder, 2)),
    }
    rows = []
    for name, methods in (groups | {"All of these": [pair for group in groups.values() for pair in group]}).items():
        both = [values for a, b in methods for values in zip(all_cells[a], all_cells[b], strict=True)]
        within = (sum(abs(a - b) <= band for a, b in both), sum(abs(a - b) <= compute_margin(a, b) for a, b in both))
        rows.append([name, *map(str, (len(both), *within))])
    header = ["Comparison", "Cells", f"Within {band:g} points", "Within an unpaired 95% margin"]
    return make_table(header, rows, "The paper's own differences, pair by pair")


def count_below_baseline(method: str, dataset: str) -> int:
    """On how many pairs the paper's figure for a method is under its SVM's."""
    return int((published.read_table(dataset)[method] < published.read_table(dataset)["svm"]).sum())
