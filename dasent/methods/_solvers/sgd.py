"""Algorithm 1 of Ganin et al. 2016, in three exact forms that avoid a dense update at each step."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy import linalg, sparse
from sklearn.utils import gen_batches

from dasent._utils.validation import Array, Matrix
from dasent.methods._solvers import blocks

_jit_compile = njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy", nogil=True)


class Head(NamedTuple):
    """Every weight but W, named as in the paper. `d` holds one number."""

    b: Array
    V: Array
    c: Array
    u: Array
    d: Array


@_jit_compile
def _update_head(values: Array, label: int, head: Head, rate: float, adaptation: float, totals: Array) -> None:
    """Update the head from W x of a source row and a target row, and overwrite `values` with each row's update.

    `totals` accumulates the label loss and the discriminator's correct predictions.
    """
    b, V, c, u, d = head
    margin, source_score, target_score = c[1] - c[0], d[0], d[0]
    for k in range(len(b)):
        values[0, k] = 1 / (1 + np.exp(-values[0, k] - b[k]))
        values[1, k] = 1 / (1 + np.exp(-values[1, k] - b[k]))
    for k in range(len(b)):
        margin += (V[1, k] - V[0, k]) * values[0, k]
        source_score += u[k] * values[0, k]
        target_score += u[k] * values[1, k]
    error = 1 / (1 + np.exp(-margin)) - label  # a softmax over two classes
    source_gradient = adaptation / (1 + np.exp(source_score))
    target_gradient = -adaptation / (1 + np.exp(-target_score))
    totals[0] += np.logaddexp(0.0, -margin if label else margin)
    totals[1] += int(source_score > 0) + int(target_score <= 0)
    for k in range(len(b)):
        h, g = values[0, k], values[1, k]
        values[0, k] = -rate * (error * (V[1, k] - V[0, k]) + source_gradient * u[k]) * h * (1 - h)
        values[1, k] = -rate * target_gradient * u[k] * g * (1 - g)
        b[k] += values[0, k] + values[1, k]
        V[0, k] += rate * error * h
        V[1, k] -= rate * error * h
        u[k] += rate * (source_gradient * h + target_gradient * g)
    c[0] += rate * error
    c[1] -= rate * error
    d[0] += rate * (source_gradient + target_gradient)


@_jit_compile
def _run_sparse_steps(csr: Any, W: Array, rows: Array, y: Array, head: Head, rate: float, adaptation: float) -> Array:
    starts, columns, data = csr
    values, totals = np.empty((2, W.shape[1])), np.zeros(2)
    for step in range(len(y)):
        values[:] = 0
        for side in range(2):
            for index in range(starts[rows[step, side]], starts[rows[step, side] + 1]):
                x, column = data[index], columns[index]
                for k in range(W.shape[1]):
                    values[side, k] += x * W[column, k]
        _update_head(values, y[step], head, rate, adaptation, totals)
        for side in range(2):
            for index in range(starts[rows[step, side]], starts[rows[step, side] + 1]):
                x, column = data[index], columns[index]
                for k in range(W.shape[1]):
                    W[column, k] += x * values[side, k]
    return totals


@_jit_compile
def _run_gram_steps(gram: Array, rows: Array, values: Array, y: Array, head: Head, rate: float, weight: float) -> Array:
    """`values` holds W x as of the first step, and is overwritten with the updates. `gram` has these rows only."""
    totals = np.zeros(2)
    for step in range(len(y)):
        current = values[2 * step : 2 * step + 2]
        for earlier in range(2 * step):
            first, second = gram[2 * step, rows[earlier]], gram[2 * step + 1, rows[earlier]]
            for k in range(values.shape[1]):
                current[0, k] += first * values[earlier, k]
                current[1, k] += second * values[earlier, k]
        _update_head(current, y[step], head, rate, weight, totals)
    return totals


@_jit_compile
def _add_rows(state: Array, rows: Array, values: Array) -> None:
    """`np.add.at`, which is many times slower."""
    for index in range(len(rows)):
        for k in range(state.shape[1]):
            state[rows[index], k] += values[index, k]


class SparseWeights:
    """W itself, with one row for each feature. A step touches only the features in its two rows."""

    def __init__(self, X: list[Matrix], W: Array) -> None:
        self.X = sparse.hstack([sparse.csr_matrix(block) for block in X], format="csr", dtype=np.float64)
        self.state = W

    def descend(self, rows: Array, y: Array, head: Head, rate: float, adaptation: float) -> Array:
        """Take a step for each source row and target row in `rows`. Return the totals of `_update_head`."""
        csr = self.X.indptr, self.X.indices, self.X.data
        return _run_sparse_steps(csr, self.state, rows, y, head, rate, adaptation)

    def multiply_rows(self, rows: slice | Array) -> Array:
        return self.X[rows] @ self.state

    def compute_weights(self) -> Array:
        return self.state


class GramWeights:
    """W as its initial value plus a combination of the training rows, whose coefficients are `state`."""

    def __init__(self, X: list[Matrix], W: Array, gram: Array | None = None) -> None:
        self.X, self.initial, self.initial_products = X, W, blocks.multiply_blocks(X, W)
        self.gram = blocks.compute_gram(X) if gram is None else gram
        self.state = np.zeros_like(self.initial_products, dtype=self.gram.dtype)

    def descend(self, rows: Array, y: Array, head: Head, rate: float, adaptation: float) -> Array:
        totals = np.zeros(2)
        for steps in gen_batches(len(y), 64):  # one matrix product serves 64 steps
            batch = rows[steps].ravel()
            gram = self.gram[batch]
            values = self.initial_products[batch] + gram @ self.state
            totals += _run_gram_steps(gram, batch, values, y[steps], head, rate, adaptation)
            _add_rows(self.state, batch, values.astype(self.state.dtype))
        return totals

    def multiply_rows(self, rows: slice | Array) -> Array:
        return self.initial_products[rows] + self.gram[rows] @ self.state

    def compute_weights(self) -> Array:
        return self.initial + blocks.combine_rows(self.X, self.state)


class DenseWeights:
    """W as its initial value plus `state`, which is updated every few steps. The cost is linear in the rows."""

    def __init__(self, X: list[Matrix], W: Array) -> None:
        self.X = [block if sparse.issparse(block) else blocks.densify_block(block) for block in X]
        self.initial, self.initial_products = W, blocks.multiply_blocks(X, W)
        self.state = np.zeros_like(W, dtype=X[0].dtype)

    def descend(self, rows: Array, y: Array, head: Head, rate: float, adaptation: float) -> Array:
        totals, multiply_add = np.zeros(2), linalg.get_blas_funcs("gemm", [self.state])
        states = np.split(self.state, np.cumsum([block.shape[1] for block in self.X[:-1]], dtype=int))
        for steps in gen_batches(len(y), 16):
            batch = rows[steps].ravel()
            X = [blocks.densify_block(block[batch]) for block in self.X]
            values = self.initial_products[batch] + blocks.multiply_blocks(X, self.state)
            gram = blocks.compute_gram(X)
            totals += _run_gram_steps(gram, np.arange(len(batch)), values, y[steps], head, rate, adaptation)
            for block, state in zip(X, states, strict=True):  # state += block.T @ values, with no array in between
                multiply_add(1, values.T, block.T, 1, state.T, trans_b=True, overwrite_c=True)
        return totals

    def multiply_rows(self, rows: slice | Array) -> Array:
        return self.initial_products[rows] + blocks.multiply_blocks((block[rows] for block in self.X), self.state)

    def compute_weights(self) -> Array:
        return self.initial + self.state


def select_weight_backend(X: list[Matrix], W: Array, get_gram: Callable[[], Array] | None) -> Any:
    """Return W in the fastest form for these rows. `get_gram` is None if their Gram matrix would be too large."""
    dense_width = sum(block.shape[1] for block in X if not sparse.issparse(block))
    if dense_width < 50:
        return SparseWeights(X, W)
    return GramWeights(X, W, get_gram()) if get_gram and X[0].shape[0] < 8 * dense_width else DenseWeights(X, W)
