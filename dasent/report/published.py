"""Published figures, copied with their sources and never computed by us."""

from functools import cache

import pandas as pd

from dasent._utils import paths
from dasent.datasets.registry import get_dataset


@cache
def read_table(dataset: str, averages: bool = False) -> pd.DataFrame:
    """Return the published accuracy in per cent by pair and method or, with `averages`, the printed row of averages."""
    rows = pd.read_csv(paths.RESOURCE_DIRECTORY / "published.csv")
    rows = rows[(rows.dataset == get_dataset(dataset).published_as) & ((rows.source == "Average") == averages)]
    return rows.set_index(["source", "target"]).select_dtypes("number").dropna(axis="columns", how="all")


def get_mean(dataset: str, method: str, pairs: list[tuple[str, str]] | None = None) -> float:
    """Return a published column's mean over `pairs`, or NaN. Over all pairs, it is the printed average."""
    if method not in (values := read_table(dataset)):
        return float("nan")
    if method in (averages := read_table(dataset, averages=True)) and set(pairs or values.index) == set(values.index):
        return float(averages[method].item())
    return float(values[method].reindex(pairs).mean())


def get_source_name(dataset: str) -> str:
    return "Ganin et al." if get_dataset(dataset).published_as == "amazon" else "Paper"
