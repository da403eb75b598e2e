"""The members of self-training's ensemble. Each scores a text above zero for the second class."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from dasent._utils.validation import Array, Matrix

#: The soft threshold on Naive Bayes's weights. Small ones mostly encode the source's style, and cause prevalence bias.
SHRINKAGE = 0.3


@dataclass(frozen=True)
class Features:
    """The members' inputs, with one row of each for a text. With no encoder, `embeddings` has no columns."""

    ngrams: Matrix
    lexicon_counts: Array
    embeddings: Array

    def __getitem__(self, rows: Array | slice) -> "Features":
        return Features(self.ngrams[rows], self.lexicon_counts[rows], self.embeddings[rows])


class Voters:
    """Those of `bayes`, `ridge`, `list` (the lexicon) and `encoder` that are in `names`, fitted on balanced classes.

    The first three have no intercept, so a text with no known feature scores zero.
    """

    def __init__(self, names: list[str], features: Features, y: Array, weights: Array) -> None:
        self.names = names
        totals = [features.ngrams.T @ (weights * (y == label)) for label in (0, 1)]
        # Both classes are scaled to one total before smoothing, so that an n-gram which neither has gets no weight.
        mean_total = np.mean([total.sum() for total in totals])
        negative, positive = (np.log(mean_total * normalize([total], "l1")[0] + 0.1) for total in totals)
        self.log_ratio = np.sign(positive - negative) * np.maximum(np.abs(positive - negative) - SHRINKAGE, 0)
        ridges = {
            "ridge": Ridge(2, fit_intercept=False, solver="sparse_cg", tol=1e-3),
            "list": Ridge(1, fit_intercept=False),
            "encoder": Ridge(5),
        }
        self.ridges = {name: ridge for name, ridge in ridges.items() if name in names}
        for name, ridge in self.ridges.items():
            ridge.fit(self._get_input(name, features), 2 * y - 1, weights)

    def _get_input(self, name: str, features: Features) -> Matrix:
        if name != "ridge":
            return features.lexicon_counts if name == "list" else features.embeddings
        scaled = features.ngrams.copy()
        scaled.data *= np.sqrt(np.abs(self.log_ratio))[scaled.indices]
        return normalize(scaled, copy=False)

    def compute_scores(self, features: Features) -> Array:
        """Return one column for each member."""
        scores = {name: ridge.predict(self._get_input(name, features)) for name, ridge in self.ridges.items()}
        scores["bayes"] = features.ngrams @ self.log_ratio
        return np.column_stack([scores[name] for name in self.names])
