"""Model selection without target labels."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import ParameterGrid
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from dasent._utils import constraints
from dasent._utils.errors import DasentError, TrainingError
from dasent._utils.validation import Array, unwrap_rows, validate_texts
from dasent.methods import folds
from dasent.methods.base import Adapter
from dasent.methods.composition import call_fit, copy_estimator

MAX_CANDIDATES = 100
#: The curve that holds each candidate's score, in the order of `ParameterGrid`.
CANDIDATE_SCORES = "candidate score"


@dataclass(eq=False, repr=False)
class Tuned(Adapter):
    """An estimator with the best of several candidate hyperparameters, selected without target labels.

    A fifth of the source is held out, with all copies of a text on one side. Each candidate is trained on the rest, and
    is scored by its balanced accuracy on the held-out texts. The best, or the first of equals, is then trained on the
    whole source. A candidate whose training fails scores 0.

    Args:
        estimator: One of dasent's, or your own with `set_params`.
        candidates: A list of values for each parameter to be selected. Every combination is tried.
        rule: With `source`, the candidate itself is scored. With `reverse` (Ganin et al., 2016), it labels the target,
            a second model is trained from that target back to the source, and the second model is scored.

    Attributes:
        best_params_: The selected hyperparameters.
        best_estimator_: The model that predicts.
        curves_: That model's curves, and `candidate score`.

    >>> from dasent import DANN
    >>> X, y = [[i, 30.0 * (i % 2) - 15] for i in range(40)], [0, 1] * 20
    >>> Tuned(DANN(), {"learning_rate": [1e-9, 0.01]}).fit(X, y, X_target=X).best_params_
    {'learning_rate': 0.01}
    """

    estimator: Any
    candidates: dict[str, list[Any]]
    rule: str = "source"

    constraints = {"rule": constraints.require_choice("source", "reverse")}
    holds_out = True

    @property
    def reads(self) -> str:  # type: ignore[override]
        return getattr(self.estimator, "reads", "features")

    @property
    def adapts(self) -> bool:  # type: ignore[override]
        return self.rule == "reverse" or getattr(self.estimator, "adapts", True)

    def check_parameters(self) -> None:
        super().check_parameters()
        constraints.check_names(self.candidates, self.estimator.get_params())
        if not 0 < (count := math.prod(map(len, self.candidates.values()))) <= MAX_CANDIDATES:
            raise DasentError(f"There may be from 1 to {MAX_CANDIDATES} candidates, and these lists give {count:,}.")
        for name, values in self.candidates.items():
            for value in values:
                constraints.check_values(getattr(self.estimator, "constraints", {}), {name: value})

    def make_first_candidate(self) -> Any:
        return copy_estimator(self.estimator).set_params(**ParameterGrid(self.candidates)[0])

    def check_size(self, source_rows: int, target_rows: int, columns: int) -> None:
        self.make_first_candidate().check_size(source_rows, target_rows, columns)

    def fit(self, X: Any, y: Any, *, X_target: Any = None, groups: Any = None, X_watch: Any = None) -> Self:
        self.check_parameters()
        X, X_target = _make_indexable(X), None if X_target is None else _make_indexable(unwrap_rows(X_target))
        y = self._encode_labels(X, y)
        groups = folds.get_group_ids(X, y, groups)
        train, held_out = folds.split_folds(y, groups, 5)[0]
        # One model serves every candidate, so that work which they share, such as mSDA's layers, is done once.
        model, grid, scores = self.make_first_candidate(), ParameterGrid(self.candidates), []
        X_train, X_held_out = _safe_indexing(X, train), _safe_indexing(X, held_out)
        for candidate in grid:
            try:
                self._train(model.set_params(**candidate), X_train, y[train], X_target, groups[train])
                scores.append(100 * balanced_accuracy_score(y[held_out], model.predict(X_held_out)))
            except TrainingError:
                scores.append(0)
        self.best_params_ = list(grid)[int(np.argmax(scores))]
        call_fit(model.set_params(**self.best_params_), X, y, X_target=X_target, groups=groups, X_watch=X_watch)
        self.best_estimator_, self.curves_ = model, getattr(model, "curves_", {}) | {CANDIDATE_SCORES: scores}
        return self

    def _train(self, model: Any, X: Any, y: Array, X_target: Any, groups: Array) -> None:
        """Fit the model that `rule` scores. With no target, as for the in-domain SVM, there is no reverse model."""
        call_fit(model, X, y, X_target=X_target, groups=groups)
        if self.rule == "reverse" and X_target is not None:
            pseudo_labels = np.asarray(model.predict(X_target))
            if len(set(pseudo_labels)) == 1:
                raise TrainingError("Every row of X_target was predicted to be of one class.")
            call_fit(model, X_target, pseudo_labels, X_target=X)

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.best_estimator_.decision_function(X)

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.classes_[np.asarray(self.best_estimator_.predict(X), dtype=int)]


def _make_indexable(X: Any) -> Any:
    """Return features as a matrix, or texts as a list."""
    if sparse.issparse(X):
        return X.tocsr()
    items = np.asarray(X, dtype=None if isinstance(X, np.ndarray) else object)
    return validate_texts(items) if items.size and isinstance(items.flat[0], str) else np.asarray(X)


def wrap_candidates(estimator: Any, rule: str) -> Any:
    """Return one of dasent's estimators unchanged or, if some of its parameters are lists, tuned over those."""
    lists = {}
    for name, value in estimator.get_params(deep=False).items():
        if isinstance(value, str) and "," in value:  # plain papermill can pass a list only in this form
            value = list(map(constraints.parse_literal, constraints.parse_list(value)))
        if isinstance(value, list | tuple | range | np.ndarray) and name not in ("encoder", "device", "random_state"):
            lists[name] = constraints.parse_list(value)
    if not lists:
        return estimator
    first = clone(estimator).set_params(**{name: values[0] for name, values in lists.items()})
    candidates = {name: values for name, values in lists.items() if len(values) > 1}
    return Tuned(first, candidates, rule) if candidates else first
