"""Validation splits that keep all copies of a text on one side, so that they do not reward memorization."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from dasent._utils.errors import DasentError
from dasent._utils.validation import Array


def get_group_ids(X: Any, y: Array, groups: Any = None) -> Array:
    """Return an id for each row, which copies of a text share. With no `groups`, copies are equal rows of a class."""
    if groups is not None and len(groups) != len(y):
        raise DasentError(f"There are {len(y)} rows but {len(groups)} groups.")
    keys = X if groups is None else groups
    if groups is None and not isinstance(X, list):
        rows = sparse.csr_matrix(X).sorted_indices()
        spans = map(slice, rows.indptr[:-1], rows.indptr[1:])
        # Empty rows are equal, but that does not make them one text.
        keys = [rows.indices[span].tobytes() + rows.data[span].tobytes() or index for index, span in enumerate(spans)]
    ids: dict[Any, int] = {}
    return np.array([ids.setdefault(key, len(ids)) for key in zip(keys, y, strict=True)])


def split_folds(y: Array, groups: Array, count: int) -> list[tuple[Array, Array]]:
    """Return the training rows and the held-out rows of each of `count` stratified folds."""
    if (minimum := min(len(set(groups[y == label])) for label in (0, 1))) < count:
        raise DasentError(f"Model selection needs {count} distinct source texts of each class; got {minimum}.")
    if len(set(groups)) == len(groups):
        return list(StratifiedKFold(count).split(y, y))
    return list(StratifiedGroupKFold(count).split(y, y, groups))


def split_validation_tail(y: Array, groups: Array, fraction: float) -> tuple[Array, Array]:
    """Return the training rows, and a `fraction` of each class held out from the end, in whole groups."""
    remaining = np.bincount(y[len(y) - int(fraction * len(y)) :], minlength=2)
    sizes, selected = Counter(groups), set()
    for group, label in zip(groups[::-1], y[::-1], strict=True):
        if group not in selected and sizes[group] <= remaining[label]:
            selected.add(group)
            remaining[label] -= sizes[group]
    is_held_out = np.isin(groups, list(selected))
    return np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
