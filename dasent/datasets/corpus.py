"""A dataset's texts as one table, without the rows that the protocol cannot use."""

from dataclasses import dataclass

import pandas as pd

from dasent.text import arabic


@dataclass(frozen=True)
class Corpus:
    """`rows` has the columns domain, text, clean and label (1 or 0). `counts` says what was dropped, by domain."""

    rows: pd.DataFrame
    counts: pd.DataFrame


def add_clean_column(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(clean=[arabic.clean(text) for text in rows.text])


def build_corpus(rows: pd.DataFrame) -> Corpus:
    """Drop the rows that the protocol cannot use from a table of domain, text, clean and label (missing if neutral).

    A text that two domains share is dropped too, or it could be in one's training set and the other's test set.
    """
    counts = {"read": rows.groupby("domain", sort=False).size()}
    filters = {
        "neutral": lambda: rows.label.isna(),
        "empty": lambda: rows.clean == "",
        "conflicting": lambda: rows.groupby(["domain", "clean"]).label.transform("nunique") > 1,
        "duplicate": lambda: rows.duplicated(["domain", "clean"]),
        "in two domains": lambda: rows.duplicated("clean", keep=False),
    }
    for reason, select_rows in filters.items():
        is_dropped = select_rows()
        counts[reason] = rows[is_dropped].groupby("domain").size()
        rows = rows[~is_dropped]
    counts["positive"] = rows[rows.label == 1].groupby("domain").size()
    counts["negative"] = rows[rows.label == 0].groupby("domain").size()
    # Sorted, so that the order of a file's rows has no bearing on any result.
    rows = rows.astype({"label": int}).sort_values(["domain", "clean"], ignore_index=True)
    return Corpus(rows, pd.DataFrame(counts).reindex(counts["read"].index).fillna(0).astype(int))
