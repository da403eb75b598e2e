"""Input validation for the features and the estimators."""

import inspect
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from dasent._utils.constraints import Constraint, check_values
from dasent._utils.errors import DasentError

Array = NDArray[Any]
#: A dense array or a SciPy sparse matrix.
Matrix = Any


@cache
def get_default_parameters(cls: type) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}


class ValidatedEstimator(BaseEstimator):
    """An estimator that declares a constraint for each of its parameters."""

    constraints: ClassVar[dict[str, Constraint]] = {}

    def check_parameters(self) -> None:
        check_values(self.constraints, self.get_params(deep=False))


@dataclass(frozen=True)
class Whole:
    """Wraps `X_target`, given as `rows`, so that scikit-learn's cross-validation passes all of it to every fold.

    Otherwise a target with as many rows as the source is split into folds with the source.
    """

    rows: Any


def unwrap_rows(X: Any) -> Any:
    return X.rows if isinstance(X, Whole) else X


def count_rows(X: Any) -> int:
    return int(X.shape[0] if hasattr(X, "shape") else len(X))


def validate_texts(X: Any) -> list[str]:
    """Return the texts of a list, an array, a Series, or a table of one column."""
    X = unwrap_rows(X)
    if sparse.issparse(X) or isinstance(X, str | dict):
        raise DasentError(f"X must be a list of texts; got {type(X).__name__}.")
    if getattr(X, "ndim", 1) == 2:
        if X.shape[1] != 1:
            raise DasentError(f"X must be a list of texts; got a table of {X.shape[1]} columns. Pass the text column.")
        X = np.asarray(X)[:, 0]
    for index, text in enumerate(texts := list(X)):
        if not isinstance(text, str):
            raise DasentError(f"X must be a list of texts; got {str(text)[:40]} at index {index}.")
    return texts
