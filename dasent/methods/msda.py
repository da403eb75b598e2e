"""mSDA: a linear SVM on the autoencoder's representation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from dasent._utils.constraints import FRACTION, require_choice, require_integer
from dasent._utils.validation import Array, Matrix
from dasent.methods import folds
from dasent.methods._solvers import blocks
from dasent.methods._solvers.autoencoder import check_stack_size, get_shared_stack
from dasent.methods._solvers.gram_svm import solve_on_gram
from dasent.methods.base import Adapter, Method
from dasent.methods.svm import SVM, choose_c

STACK_CONSTRAINTS = {
    "layers": require_integer(1, 100),
    "noise": FRACTION,
    "precision": require_choice("float32", "float64"),
}
#: With more labelled rows than this, their Gram matrix costs more than it saves.
MAX_GRAM_ROWS = 5000


def _make_svm_solver(X: list[Matrix], y: Array, get_gram: Callable[[], Array]) -> Callable[[float, Array], Array]:
    """Return a function from `C` and the training rows to the SVM's dual coefficient for every row."""
    if len(y) > MAX_GRAM_ROWS:
        from dasent.methods._solvers.row_svm import solve_on_rows  # only now, since Numba is slow to import

        return lambda C, rows: solve_on_rows(X, y, C, rows)
    gram = get_gram()

    def solve(C: float, rows: Array) -> Array:
        coefficients = np.zeros(len(y))
        coefficients[rows] = solve_on_gram(gram[np.ix_(rows, rows)], y[rows], C)
        return coefficients

    return solve


@dataclass(eq=False, repr=False)
class MSDA(TransformerMixin, Adapter):
    """A linear SVM on the input and the outputs of marginalised denoising layers (Chen et al., 2012).

    While any `MSDA` or `DARL` holds the layers of two domains, a fit on those, in either direction, reuses them.

    Args:
        layers: The number of denoising layers, which are fitted on both domains.
        noise: The probability that a feature is masked.
        C: As for `SVM`.
        precision: `float32` or `float64`: the arithmetic of the layers.

    Attributes:
        coef_: The SVM's weight on each column of the representation.
        C_: The value of `C` that was used.
        curves_: `domain gap`, the distance between the domains' means at the input and after each layer.

    >>> X = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]
    >>> MSDA(layers=2).fit(X, [0, 1], X_target=[[1.0, 0.0, 1.0]]).transform(X).shape
    (2, 9)
    """

    layers: int = 5
    _: KW_ONLY
    noise: float = 0.5
    C: float | str = 1.0
    precision: str = "float32"

    constraints = STACK_CONSTRAINTS | SVM.constraints
    thread_safe = True

    def check_size(self, source_rows: int, target_rows: int, columns: int) -> None:
        svm = 20 * source_rows**2 if source_rows <= MAX_GRAM_ROWS else 8 * source_rows * columns
        check_stack_size("mSDA", source_rows + target_rows, columns, self.layers, self.precision, svm)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = [self.precision]
        return tags

    @property
    def holds_out(self) -> bool:
        return self.C == "auto"

    def fit(self, X: Any, y: Any, *, X_target: Any = None, groups: Any = None) -> Self:
        X, y, X_target = self._validate_fit_input(X, y, X_target, self.precision)
        self.check_size(len(y), *X_target.shape)
        self.stack_, source, target = get_shared_stack(X, X_target, self.layers, self.noise)
        labelled = [block[source] for block in self.stack_.fit().blocks]

        def fit_score(C: float, train: Array, held_out: Array) -> Array:
            a = solve(C, train)
            return blocks.multiply_blocks(labelled, blocks.combine_rows(labelled, a))[held_out] + a.sum()

        with self.stack_.limit_threads(len(y)):
            solve = _make_svm_solver(labelled, y, lambda: self.stack_.get_domain_gram(source))
            self.C_ = choose_c(y, folds.get_group_ids(X, y, groups), fit_score) if self.holds_out else float(self.C)
            coefficients = solve(self.C_, np.arange(len(y)))
            self.coef_, self.intercept_ = blocks.combine_rows(labelled, coefficients), coefficients.sum()
        self.curves_ = {"domain gap": self.stack_.compute_domain_gaps(source, target)}
        return self

    def transform(self, X: Any) -> Array:
        """Return the representation: the input and each layer's output, concatenated."""
        X = self._validate_features(X, self.precision)
        return np.hstack([blocks.densify_block(block) for block in self.stack_.encode(X)])

    def decision_function(self, X: Any) -> Array:
        X = self._validate_features(X, self.precision)
        return self.stack_.multiply(X, self.coef_) + self.intercept_


METHOD = Method("msda", "mSDA", MSDA, "tfidf", shares_layers=True, candidates={"C": [1, 0.1, 0.01, 0.001]})
