"""How a study treats an estimator: what keys its records, and how it is trained and tested."""

import re
from typing import Any

import numpy as np

from dasent._utils.errors import DasentError
from dasent._utils.validation import Array
from dasent.datasets.splits import Part
from dasent.methods.composition import call_fit, copy_estimator
from dasent.methods.registry import GROUPS, METHODS, TRANSFORMERS
from dasent.methods.tuning import Tuned, wrap_candidates
from dasent.study.code_hash import CodeHash
from dasent.study.record_keys import build_estimator_key, describe_parameters
from dasent.text.tfidf import Tfidf

#: The predictions for one test part, and the training curves.
Output = tuple[Array, dict[str, list[float]]]


def check_custom_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,39}", str(name)) or name.lower() in METHODS | GROUPS:
        raise DasentError(f"{name!r} cannot name a method. Use a new name of up to 40 letters, digits and hyphens.")


def make_runner(name: str, estimator: Any, features: Any, rule: str = "source") -> "Runner":
    return StudyRunner(name, estimator, features, rule) if name in METHODS else Runner(name, estimator, features)


class Runner:
    """Runs an estimator and its features under a method's name. Each training gets a fresh copy of both."""

    #: True if the estimator is trained on the target's own labels.
    in_domain = False
    #: True if a training reads nothing of the target, so that one for each source is enough.
    serves_all_targets = False
    #: True if copies may be trained in parallel threads.
    thread_safe = False
    device = "cpu"

    def __init__(self, name: str, estimator: Any, features: Any) -> None:
        check_custom_name(name)
        if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise DasentError("A method needs an estimator: an instance with fit(X, y, *, X_target) and predict(X).")
        if features is not None and not hasattr(features, "transform"):
            raise DasentError("features must be None, for texts, or a transformer such as Tfidf().")
        self.name, self.estimator, self.features = name, estimator, features
        self.code_hash = CodeHash(copy_estimator(estimator, 0), copy_estimator(features, 0))

    def get_version(self) -> int | str:
        return self.code_hash.get_version()

    def build_key(self, may_repeat: bool) -> dict[str, Any]:
        """Return the key's parameters. The code hash covers all, and the scalar ones are listed for a reader."""
        return describe_parameters(self.features) | describe_parameters(self.estimator)

    def train(self, source: Part, X_target: Any, tests: list[Part], seed: int) -> list[Output]:
        """Fit once, and predict each test part."""
        model, features = copy_estimator(self.estimator, seed), copy_estimator(self.features, seed)
        with self.code_hash.monitor_inputs():
            return self._fit_predict(model, features, source, X_target, tests)

    def _fit_predict(self, model: Any, features: Any, source: Part, X_target: Any, tests: list[Part]) -> list[Output]:
        if features is None:  # copies, since the study caches its splits
            X, X_target, X_tests = source.X.copy(), X_target.copy(), [test.X.copy() for test in tests]
        else:
            if hasattr(features, "fit_pair"):
                X, X_target = features.fit_pair(source.X, X_target)
            else:
                features.fit([*source.X, *X_target])
                X, X_target = features.transform(source.X), features.transform(X_target)
            X_tests = [features.transform(test.X) for test in tests]
        options = {"X_watch": np.concatenate(X_tests)} if self.name in TRANSFORMERS else {}
        call_fit(model, X, source.y.copy(), X_target, groups=source.items.copy(), **options)
        fitted = model.best_estimator_ if isinstance(model, Tuned) else model
        self.device, curves = str(getattr(fitted, "device_", "cpu")), getattr(model, "curves_", {})
        if not options:
            return [(self._predict(model, X, len(test.y)), curves) for test, X in zip(tests, X_tests, strict=True)]
        # An encoder's record has the last epoch's predictions, and every epoch's accuracy among its curves.
        by_test = np.split(np.array(fitted.watched_) > 0, np.cumsum([len(test.y) for test in tests[:-1]]), axis=1)
        return [
            (by_epoch[-1], curves | {"test accuracy": list(100 * (by_epoch == test.y).mean(axis=1))})
            for test, by_epoch in zip(tests, by_test, strict=True)
        ]

    def _predict(self, model: Any, X: Any, row_count: int) -> Array:
        predictions = np.asarray(model.predict(X))
        if predictions.shape not in ((row_count,), (row_count, 1)) or not np.isin(predictions, (0, 1)).all():
            raise DasentError(
                f"{self.name} must predict 0 or 1 for each of the {row_count} test texts; got an array of shape "
                f"{predictions.shape} that starts {predictions.ravel()[:3].tolist()}."
            )
        return predictions.ravel()


class StudyRunner(Runner):
    """One of the study's methods. One estimator serves every pair, so that it can cache work that pairs share."""

    def __init__(self, name: str, estimator: Any, features: Any, rule: str) -> None:
        method = METHODS[name]
        needs_features = method.estimator.reads == "features"
        expected_types = method.estimator, Tfidf if needs_features else type(None)
        if (type(unwrap_tuned(estimator)), type(features)) != expected_types:
            raise DasentError(
                f"Records of {name} are made with dasent's own estimator {method.estimator.__name__} and "
                f"{'Tfidf' if needs_features else 'no'} features. To run anything else, give it a name of your own."
            )
        self.name, self.estimator, self.features = name, wrap_candidates(estimator, rule), features
        self.thread_safe = self.estimator.thread_safe
        self.in_domain, self.serves_all_targets = method.in_domain, features is None and not self.estimator.adapts

    def get_version(self) -> int:
        return METHODS[self.name].version

    def build_key(self, may_repeat: bool) -> dict[str, Any]:
        feature_key = build_estimator_key(self.features) if self.features else {}
        return feature_key | build_estimator_key(self.estimator, may_repeat)

    def train(self, source: Part, X_target: Any, tests: list[Part], seed: int) -> list[Output]:
        estimator = unwrap_tuned(self.estimator)
        original = {"random_state": estimator.random_state} if hasattr(estimator, "random_state") else {}
        estimator.set_params(**dict.fromkeys(original, seed))
        try:
            return self._fit_predict(self.estimator, self.features, source, X_target, tests)
        finally:
            estimator.set_params(**original)


def unwrap_tuned(model: Any) -> Any:
    return model.estimator if type(model) is Tuned else model
