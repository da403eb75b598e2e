"""DANN: a shallow network whose hidden layer is trained against a domain discriminator."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, shuffle

from dasent._utils.constraints import FRACTION, NON_NEGATIVE, POSITIVE, require_integer
from dasent._utils.errors import TrainingError
from dasent._utils.validation import Array, Matrix
from dasent.methods import folds
from dasent.methods._solvers import blocks, threads
from dasent.methods.base import Adapter, Method, check_memory

#: A mean loss above this is a divergence. Chance level is 0.69.
_DIVERGED_LOSS = 10
#: With more rows than this, both domains together, their Gram matrix would take over a gigabyte.
MAX_GRAM_ROWS = 16_000


def sample_glorot(random: np.random.RandomState, rows: int, columns: int) -> Array:
    bound = np.sqrt(6 / (rows + columns))
    return random.uniform(-bound, bound, (rows, columns))


@dataclass(eq=False, repr=False)
class DANN(TransformerMixin, Adapter):
    """The shallow domain-adversarial network of Ganin et al. (2016, Algorithm 1), trained on two rows at a time.

    Source rows are taken in the order given, unless they are sorted by label: then they are shuffled first.

    Args:
        hidden: The number of hidden units.
        learning_rate: The step size of plain SGD.
        adaptation: The paper's lambda: the weight of the domain loss. 0 switches the adversary off.
        epochs: The maximum number of passes over the source.
        validation: The fraction at the source's end that is held out, with the copies of its texts, to select the
            epoch and to stop early. With 0, every epoch runs and the last is kept.
        random_state: The seed of the initial weights and of the sampling of target rows.

    Attributes:
        W_: The weights of the hidden layer, with a row for each feature.
        best_epoch_: The epoch whose weights were kept.
        curves_: `sentiment loss`, `validation error` and `discriminator accuracy`, by epoch.

    >>> X = [[0.0, 1.0], [1.0, 0.0]] * 10
    >>> DANN(learning_rate=0.1).fit(X, [0, 1] * 10, X_target=X).predict([[1.0, 0.0]]).tolist()
    [1]
    """

    hidden: int = 50
    _: KW_ONLY
    learning_rate: float = 0.001
    adaptation: float = 1.0
    epochs: int = 200
    validation: float = 0.1
    random_state: int = 0

    constraints = {
        "hidden": require_integer(1, 4096),
        "learning_rate": POSITIVE,
        "adaptation": NON_NEGATIVE,
        "epochs": require_integer(1, 100_000),
        "validation": FRACTION,
    }
    thread_safe = True

    def check_size(self, source_rows: int, target_rows: int, columns: int) -> None:
        job = f"{columns:,} features and {self.hidden} hidden units"
        check_memory("DANN", 24 * columns * self.hidden, job, "Lower max_features or hidden.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # at the paper's learning rate, a few hundred rows are too few
        return tags

    @property
    def holds_out(self) -> bool:
        return self.validation > 0

    def fit(self, X: Any, y: Any, *, X_target: Any = None, groups: Any = None) -> Self:
        X, y, X_target = self._validate_fit_input(X, y, X_target)
        self.check_size(len(y), *X_target.shape)
        X, y, groups = self._shuffle_sorted(X, y, groups)
        both = sparse.vstack([sparse.csr_matrix(X), sparse.csr_matrix(X_target)], format="csr")
        if 2 * both.nnz > both.shape[0] * both.shape[1]:
            both = both.toarray()
        source, target = slice(0, len(y)), slice(len(y), both.shape[0])
        return self._train([both], lambda: blocks.compute_gram([both]), y, groups, source, target)

    def _shuffle_sorted(self, X: Matrix, y: Array, groups: Any) -> tuple[Matrix, Array, Array]:
        """Return X, y and the group ids, shuffled if y is sorted: SGD would otherwise forget the first class."""
        groups = folds.get_group_ids(X, y, groups)
        is_sorted = len(y) > 20 and np.count_nonzero(np.diff(y)) == 1
        return shuffle(X, y, groups, random_state=self.random_state) if is_sorted else (X, y, groups)

    def _train(self, X: list[Matrix], get_gram: Any, y: Array, groups: Array, source: slice, target: slice) -> Self:
        """Train on column blocks, whose rows are `source` and `target`. `get_gram()` returns their Gram matrix."""
        from dasent.methods._solvers import sgd  # Numba is slow to import, and reading records does not need it

        random = np.random.RandomState(self.random_state)
        W = sample_glorot(random, sum(block.shape[1] for block in X), self.hidden)
        b, u = np.zeros((2, self.hidden))
        head = sgd.Head(b, sample_glorot(random, 2, self.hidden), np.zeros(2), u, np.zeros(1))
        train, held_out = folds.split_validation_tail(y, groups, self.validation)
        n = len(train)
        with threads.limit_blas_threads(X[0].shape[0] ** 2 * X[0].shape[1]):
            layer = sgd.select_weight_backend(X, W, get_gram if X[0].shape[0] <= MAX_GRAM_ROWS else None)
        best_error, best_epoch, log = np.inf, 0, []
        with threads.limit_blas_threads(0), np.errstate(all="ignore"):  # an epoch's products are all small
            for epoch in range(1, self.epochs + 1):
                rows = np.column_stack([source.start + train, random.randint(target.start, target.stop, n)])
                loss, correct = layer.descend(rows, y[train], head, float(self.learning_rate), float(self.adaptation))
                margins = _compute_margin(expit(layer.multiply_rows(source.start + held_out) + head.b), head)
                error = 100 * np.sum((margins > 0) != y[held_out]) / max(1, len(held_out))
                log.append((loss / n, error, 50 * correct / n))
                if error <= best_error:
                    best_error, best_epoch = error, epoch
                    best_state, best_head = layer.state.copy(), sgd.Head(*(part.copy() for part in head))
                elif epoch > max(30, 1.5 * best_epoch):
                    break
            layer.state = best_state
            self._check_converged(log[best_epoch - 1][0], expit(layer.multiply_rows(source) + best_head.b))
            self.W_, self.head_, self.best_epoch_ = layer.compute_weights(), best_head, best_epoch
        names = ("sentiment loss", "validation error", "discriminator accuracy")
        self.curves_ = dict(zip(names, np.transpose(log).tolist(), strict=True))
        return self

    def _check_converged(self, loss: float, hidden: Array) -> None:
        """Raise an error if the loss has exploded, or every unit is saturated for all source rows."""
        is_saturated = (hidden.max(axis=0) < 1e-3) | (hidden.min(axis=0) > 1 - 1e-3)
        if not loss < _DIVERGED_LOSS or not np.isfinite(hidden).all() or is_saturated.all():
            parameters = f"learning_rate {self.learning_rate} and adaptation {self.adaptation}"
            raise TrainingError(f"Training diverged at {parameters}. Lower them.")

    def _multiply_weights(self, X: Any) -> Array:
        return self._validate_features(X) @ self.W_

    def transform(self, X: Any) -> Array:
        """Return the hidden layer's activations."""
        return expit(self._multiply_weights(X) + self.head_.b)

    def decision_function(self, X: Any) -> Array:
        return _compute_margin(self.transform(X), self.head_)


def _compute_margin(hidden: Array, head: Any) -> Array:
    """Return the log-odds of the second class."""
    return hidden @ (head.V[1] - head.V[0]) + head.c[1] - head.c[0]


METHOD = Method("dann", "DANN", DANN, "tfidf", candidates={"learning_rate": [0.001, 0.005, 0.02, 0.1]})
