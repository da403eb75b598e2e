"""What checked rows give: thresholds, calibrated probabilities, and estimates of accuracy and prevalence.

`scores` has a column for polarity and, if neutral is predicted, a second for that.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from dasent._utils.validation import Array
from dasent.tabular.userfiles import NEUTRAL, POSITIVE

MIN_CHECKED = 20
#: For each predicted class, the checked rows outside a group count as at most this many inside it.
_PRIOR_STRENGTH = 8


class Interval(NamedTuple):
    """An estimate and the ends of its 95% interval, in per cent."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1f}% (95% interval: {self.low:.1f} to {self.high:.1f})"


def estimate_proportion(outcomes: Array) -> Interval:
    """Return the mean of some booleans with its Wilson interval."""
    test = stats.binomtest(int(outcomes.sum()), len(outcomes))
    return Interval(*(100 * float(value) for value in (test.statistic, *test.proportion_ci(method="wilson"))))


def predict_classes(scores: Array) -> Array:
    return np.where((scores[:, 1:] > 0).any(axis=1), NEUTRAL, scores[:, 0] > 0)


def _fit_threshold(scores: Array, is_above: Array) -> float:
    """Return the score at which a logistic fit gives one half. With few rows, its penalty keeps that near zero."""
    if len(set(is_above)) < 2 or not scores.std():
        return 0.0
    columns = np.column_stack([scores / scores.std(), np.full(len(scores), 0.5)])
    slope, offset = LogisticRegression(fit_intercept=False).fit(columns, is_above).coef_[0]
    return float(np.clip(-0.5 * offset / slope * scores.std(), scores.min(), scores.max())) if slope > 0 else 0.0


def fit_thresholds(scores: Array, y: Array) -> Array:
    polarity = _fit_threshold(scores[y != NEUTRAL, 0], y[y != NEUTRAL] == POSITIVE)
    return np.array([polarity, *(_fit_threshold(column, y == NEUTRAL) for column in scores.T[1:])])


class Calibration:
    """Thresholds, and Platt scaling of the probability that a prediction is correct.

    `is_correct` and `probabilities` are the checked rows' values under ten-fold cross-validation.
    """

    def __init__(self, scores: Array, y: Array) -> None:
        folds = list(KFold(10, shuffle=True, random_state=0).split(y))
        held_out, self.probabilities = np.zeros_like(scores), np.zeros(len(y))
        for train, test in folds:
            held_out[test] = scores[test] - fit_thresholds(scores[train], y[train])
        self.y, self.is_correct, self.scale = y, predict_classes(held_out) == y, scores.std(axis=0) + 1e-9
        for train, test in folds:
            self._fit_probability(held_out[train], self.is_correct[train])
            self.probabilities[test] = self.predict_probability(held_out[test])
        self._fit_probability(held_out, self.is_correct)
        self.thresholds = fit_thresholds(scores, y)
        self.confusion = count_confusions(y, predict_classes(scores - self.thresholds))

    def _build_features(self, scores: Array) -> Array:
        classes, margins = np.eye(3)[predict_classes(scores)], 2 * np.abs(scores) / self.scale
        return np.c_[classes, margins[:, 0] * (1 - classes[:, NEUTRAL]), margins[:, 1:]]

    def _fit_probability(self, scores: Array, is_correct: Array) -> None:
        # Platt's soft targets keep the fit finite when every prediction is correct.
        targets = np.where(is_correct, 1 - 1 / (is_correct.sum() + 2), 1 / ((~is_correct).sum() + 2))
        X, y = np.tile(self._build_features(scores), (2, 1)), np.repeat([1, 0], len(scores))
        self.model = LogisticRegression(fit_intercept=False).fit(X, y, np.r_[targets, 1 - targets])

    def predict_probability(self, scores: Array) -> Array:
        return self.model.predict_proba(self._build_features(scores))[:, 1]


def count_confusions(y: Array, predicted: Array) -> Array:
    """Return the counts by true class (rows) and predicted class (columns)."""
    return np.bincount(3 * y.astype(int) + predicted.astype(int), minlength=9).reshape(3, 3)


def estimate_prevalence(predicted: Array, inside: Array, outside: Array) -> list[Interval]:
    """Return each true class's prevalence in a group, from its `predicted` classes and two confusion matrices.

    The checked rows `inside` the group give P(true | predicted). Its Dirichlet prior comes from those `outside`, by
    expectation maximization under label shift (Saerens et al., 2002). The interval is that of 4,000 posterior draws.
    """
    random, counts = np.random.default_rng(0), np.bincount(predicted, minlength=3)

    def draw_dirichlet(concentration: Array, axis: int) -> Array:
        draws = random.gamma(np.broadcast_to(concentration, (4000, *concentration.shape[-2:]))) + 1e-30
        return draws / draws.sum(axis, keepdims=True)

    is_predicted = (inside + outside).sum(axis=0) + counts > 0
    is_possible = (inside + outside).sum(axis=1, keepdims=True) + np.c_[[1, 1, is_predicted[NEUTRAL]]] > 0
    fractions, likelihood = draw_dirichlet(counts[None], 2), draw_dirichlet(outside + is_predicted / 2, 2)
    prevalence = draw_dirichlet(outside.sum(axis=1, keepdims=True) + is_possible / 2, 1)
    for _ in range(20):
        prior = prevalence * likelihood / np.einsum("dtx,dtp->dp", prevalence, likelihood)[:, None]
        prevalence = np.einsum("dtp,dxp->dtx", prior, fractions)
    strength = min(outside.sum(), _PRIOR_STRENGTH)
    draws = 100 * (draw_dirichlet(inside + strength * prior + is_possible / (2 + strength), 1) * fractions).sum(axis=2)
    return [Interval(float(column.mean()), *np.quantile(column, [0.025, 0.975]).tolist()) for column in draws.T]
