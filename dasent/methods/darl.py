"""DARL: DANN's network on mSDA's representation."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dasent._utils.validation import Array
from dasent.methods._solvers.autoencoder import check_stack_size, get_shared_stack
from dasent.methods.base import Method
from dasent.methods.dann import DANN, MAX_GRAM_ROWS
from dasent.methods.msda import STACK_CONSTRAINTS


@dataclass(eq=False, repr=False, kw_only=True)
class DARL(DANN):
    """DANN on mSDA's representation, which is how Alqahtani et al. (2023, section 4) built Khaddaj and Hajj's DARL.

    It has the parameters and attributes of `DANN`, with a lower `learning_rate`, and `layers`, `noise` and `precision`
    of `MSDA`. `W_` has a row for each column of the representation.
    """

    learning_rate: float = 0.0001
    layers: int = 5
    noise: float = 0.5
    precision: str = "float32"

    constraints = DANN.constraints | STACK_CONSTRAINTS

    def check_size(self, source_rows: int, target_rows: int, columns: int) -> None:
        rows, width = source_rows + target_rows, (self.layers + 1) * columns
        gram = 2 * rows**2 * np.dtype(self.precision).itemsize if rows <= MAX_GRAM_ROWS else 0
        network = gram + 24 * (width + rows) * self.hidden
        check_stack_size("DARL", rows, columns, self.layers, self.precision, network)

    def fit(self, X: Any, y: Any, *, X_target: Any = None, groups: Any = None) -> Self:
        X, y, X_target = self._validate_fit_input(X, y, X_target, self.precision)
        self.check_size(len(y), *X_target.shape)
        X, y, groups = self._shuffle_sorted(X, y, groups)
        self.stack_, source, target = get_shared_stack(X, X_target, self.layers, self.noise)
        return self._train(self.stack_.fit().blocks, self.stack_.get_gram, y, groups, source, target)

    def _multiply_weights(self, X: Any) -> Array:
        X = self._validate_features(X, self.precision)
        return self.stack_.multiply(X, self.W_)


_CANDIDATES = {"learning_rate": [0.0001, 0.0005, 0.002, 0.01]}
METHOD = Method("darl", "DARL", DARL, "tfidf", shares_layers=True, candidates=_CANDIDATES)
