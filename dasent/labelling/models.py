"""The two classifiers behind a label: one for positive against negative, and one for neutral against both."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.utils import gen_batches
from sklearn.utils.class_weight import compute_sample_weight

from dasent._utils.validation import Array, Matrix
from dasent.methods.dann import DANN
from dasent.methods.self_train import MAX_TARGET_TEXTS, MIN_TARGET_TEXTS, SelfTrain
from dasent.study import defaults
from dasent.text import arabic, lexicon
from dasent.text.ngrams import Ngrams


class Polarity:
    """One of the study's methods with its features. `zero` is the method's score at the decision boundary."""

    def __init__(self, method: str, parameters: dict[str, Any]) -> None:
        self.model, self.features = defaults.build_estimator(method, parameters)
        self.zero = 0.0

    @property
    def is_self_training(self) -> bool:
        return isinstance(getattr(self.model, "estimator", self.model), SelfTrain)

    def fit(self, texts: list[str], y: Array, target: list[str]) -> Self:
        X, X_target = self.features.fit_pair(texts, target) if self.features else (texts, target)
        if (size := np.bincount(y).min()) < len(y) / 2:
            resampling = ", drawn again in each iteration" * self.is_self_training
            print(f"Training on {size:,} positive and {size:,} negative rows{resampling}: the classes must be equal.")
        if not self.is_self_training:
            kept = np.sort(np.concatenate([np.flatnonzero(y == label)[:size] for label in (0, 1)]))
            X, y = X[kept] if self.features else [texts[row] for row in kept], y[kept]
        self.model.fit(X, y, X_target=X_target)
        if isinstance(getattr(self.model, "estimator", self.model), DANN):
            # Each SGD step shifts all scores toward one row's class, so the last few rows leave a bias.
            scores = self.model.decision_function(X)
            self.zero = (scores[y == 0].mean() + scores[y == 1].mean()) / 2
        return self

    def compute_scores(self, texts: list[str]) -> Array:
        """Return scores above zero for positive, and NaN where self-training knows no feature of the text."""
        scores = self.model.decision_function(self.features.transform(texts) if self.features else texts)
        return np.where(self.is_self_training & (scores == 0), np.nan, scores - self.zero)


class Neutrality:
    """Ridge regression on n-grams and lexicon counts, with its intercept matched to the target's neutral prevalence."""

    def fit(self, texts: list[str], is_neutral: Array, target: list[str]) -> Self:
        sample = [target[row] for row in np.random.RandomState(0).permutation(len(target))[:MAX_TARGET_TEXTS]]
        self.ngrams, self.ridge, n = Ngrams(), Ridge(3, solver="sparse_cg", tol=1e-3), len(texts)
        X = self._extract_features(texts + sample, fitting=True)
        y, weights = np.where(is_neutral, 1, -1), compute_sample_weight("balanced", is_neutral)
        folds = KFold(shuffle=True, random_state=0)
        held_out = cross_val_predict(self.ridge, X[:n], y, cv=folds, params={"sample_weight": weights})
        scores = self.ridge.fit(X[:n], y, weights).predict(X[n:])
        # Adjusted counts: where the target's mean lies between the labelled classes' means, for two statistics.
        estimates = [
            np.clip((values[n:].mean() - values[:n][~is_neutral].mean()) / gap, 0, 1)
            for values in (np.r_[held_out, scores], 1.0 * (X[:, -2:].sum(axis=1).A1 == 0))
            if (gap := values[:n][is_neutral].mean() - values[:n][~is_neutral].mean()) > 0.05
        ]
        if estimates and len(sample) >= MIN_TARGET_TEXTS:
            self.ridge.intercept_ -= np.quantile(scores, 1 - np.mean(estimates))
        return self

    def compute_scores(self, texts: list[str]) -> Array:
        batches = (self._extract_features(texts[rows]) for rows in gen_batches(len(texts), 10_000))
        return np.concatenate(list(map(self.ridge.predict, batches)))

    def _extract_features(self, texts: list[str], fitting: bool = False) -> Matrix:
        texts = list(map(arabic.strip_hashtags, texts))
        terms = list(map(arabic.extract_terms, texts))
        ngrams = self.ngrams.fit_transform(terms, letters=True) if fitting else self.ngrams.transform(terms)
        return sparse.hstack([ngrams, 0.5 * lexicon.extract_features(texts)], format="csr")
