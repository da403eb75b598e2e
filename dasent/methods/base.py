"""The estimators' base class, and the declaration of a method."""

import warnings
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from dasent._utils.errors import DasentError
from dasent._utils.validation import Array, Matrix, ValidatedEstimator, count_rows, unwrap_rows, validate_texts

MEMORY_LIMIT_GB = 12


class Adapter(ClassifierMixin, ValidatedEstimator):
    """A two-class estimator with `fit(X, y, *, X_target)`, so that no target label can reach it."""

    reads: ClassVar[Literal["features", "texts"]] = "features"
    #: False for a method that never reads `X_target`.
    adapts: ClassVar[bool] = True
    #: True if two copies may be fitted at once in one process. `LinearSVC`'s would share a random generator.
    thread_safe: ClassVar[bool] = False
    curves_: dict[str, list[float]]
    # With scikit-learn's metadata routing, pipelines and searches then pass X_target on by default.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"X_target": True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = tags.input_tags.two_d_array = self.reads == "features"
        tags.input_tags.string = self.reads == "texts"
        return tags

    @property
    def holds_out(self) -> bool:
        """Whether `fit` validates on a part of the source. It then takes `groups`, which marks the copies of a text."""
        return False

    def decision_function(self, X: Any) -> Array:
        """Return one score for each row, which is above zero for the second of `classes_`."""
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        is_positive = self.decision_function(X) > 0
        return self.classes_[is_positive.astype(int)]

    def check_size(self, source_rows: int, target_rows: int, columns: int) -> None:
        """Raise an error, before any allocation, if input of this size would exceed the memory limit."""

    def _validate_fit_input(self, X: Any, y: Any, X_target: Any, dtype: Any = np.float64) -> tuple[Any, Array, Any]:
        """Return the validated source, its labels as 0 and 1, and the target if the method reads it."""
        self.check_parameters()
        X = validate_texts(X) if self.reads == "texts" else validate_data(self, X, accept_sparse="csr", dtype=dtype)
        codes = self._encode_labels(X, y)
        self.curves_ = {}
        return X, codes, self._validate_target(X, unwrap_rows(X_target), dtype) if self.adapts else None

    def _encode_labels(self, X: Any, y: Any) -> Array:
        """Validate the labels, store their two values in `classes_`, and return them as 0 and 1."""
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        if count_rows(X) != len(y):
            raise DasentError(f"There are {count_rows(X)} rows but {len(y)} labels.")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            actual = "one class" if len(self.classes_) == 1 else self.classes_[:10].tolist()
            raise DasentError(f"Only binary classification is supported: y must have two classes; got {actual}.")
        return codes

    def _validate_target(self, X: Any, X_target: Any, dtype: Any) -> Any:
        if X_target is None:  # scikit-learn's own checks and tools call fit(X, y)
            warnings.warn("There is no X_target to adapt to, so the source is used as its own target.", stacklevel=4)
            return X
        if not count_rows(X_target):
            raise DasentError("X_target is empty. This method needs the target's unlabelled rows.")
        if self.reads == "texts":
            return validate_texts(X_target)
        X_target = check_array(X_target, accept_sparse="csr", dtype=dtype)
        if X_target.shape[1] != X.shape[1]:
            raise DasentError(f"X_target has {X_target.shape[1]} features, but the source has {X.shape[1]}.")
        return X_target

    def _validate_features(self, X: Any, dtype: Any = np.float64) -> Matrix:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, accept_sparse="csr", dtype=dtype)


@dataclass(frozen=True)
class Method:
    """A column of the study. Each method's module holds one, as `METHOD`."""

    name: str
    title: str
    estimator: type[Adapter]
    #: `tfidf` and `transformers` are the paper's two families, and `ours` is any other.
    group: str = "ours"
    #: Part of each record's key. Raise it with any change that alters the method's predictions.
    version: int = 1
    #: How many seeds a study runs unless it is told otherwise.
    seeds: int = 5
    #: True for the in-domain reference, which trains on the target's own labels.
    in_domain: bool = False
    #: Parameters of which every value counts as the study's own, so that `dasent results` always lists it.
    variants: tuple[str, ...] = ()
    #: True if the method fits mSDA's layers, which two such methods can share.
    shares_layers: bool = False
    #: The four values that equal tuning tries, with the default first. They were fixed before any of them was run.
    candidates: dict[str, list[float]] = field(default_factory=dict)


def check_memory(method: str, needed_bytes: float, job: str, remedy: str) -> None:
    if needed_bytes > MEMORY_LIMIT_GB * 1e9:
        requirement = f"{method} on {job} needs about {needed_bytes / 1e9:,.1f} GB"
        raise DasentError(f"{requirement}, past its limit of {MEMORY_LIMIT_GB} GB. {remedy}")
