"""A linear support vector machine: the baseline with no adaptation, and the in-domain reference."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.svm import LinearSVC

from dasent._utils.constraints import POSITIVE, allow_value
from dasent._utils.validation import Array
from dasent.methods import folds
from dasent.methods.base import Adapter, Method


def choose_c(y: Array, groups: Array, fit_score: Callable[[float, Array, Array], Array]) -> float:
    """Select a power of ten by three-fold validation. `fit_score(C, train, held_out)` scores the held-out rows."""
    splits = folds.split_folds(y, groups, 3)

    def count_correct(C: float) -> int:
        return sum(np.sum((fit_score(C, train, held_out) > 0) == y[held_out]) for train, held_out in splits)

    return max((1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0), key=count_correct)


@dataclass(eq=False, repr=False)
class SVM(Adapter):
    """The paper's baseline with no adaptation: scikit-learn's `LinearSVC`, which ignores `X_target`.

    Args:
        C: The inverse regularisation strength. `auto` selects a power of ten by cross-validation on the source.

    Attributes:
        coef_: The weight of each feature.
        C_: The value of `C` that was used.

    >>> SVM().fit([[0.0, 1.0], [1.0, 0.0]], ["neg", "pos"]).predict([[2.0, 0.0]]).tolist()
    ['pos']
    """

    C: float | str = 1.0

    adapts = False
    constraints = {"C": allow_value(POSITIVE, "auto")}

    @property
    def holds_out(self) -> bool:
        return self.C == "auto"

    def fit(self, X: Any, y: Any, *, X_target: Any = None, groups: Any = None) -> Self:
        X, y, _ = self._validate_fit_input(X, y, X_target)

        def fit_svm(C: float, rows: Any) -> LinearSVC:
            return LinearSVC(C=C, random_state=0, max_iter=100_000).fit(X[rows], y[rows])

        def fit_score(C: float, train: Array, held_out: Array) -> Array:
            return fit_svm(C, train).decision_function(X[held_out])

        self.C_ = choose_c(y, folds.get_group_ids(X, y, groups), fit_score) if self.holds_out else float(self.C)
        self.svm_ = fit_svm(self.C_, slice(None))
        self.coef_ = self.svm_.coef_[0]
        return self

    def decision_function(self, X: Any) -> Array:
        X = self._validate_features(X)
        return self.svm_.decision_function(X)


METHOD = Method("svm", "SVM", SVM, "tfidf", candidates={"C": [1, 0.1, 0.01, 0.001]})
IN_DOMAIN_METHOD = replace(METHOD, name="in-domain", title="In-domain SVM", in_domain=True)
