"""The marginalised stacked denoising autoencoder of Chen et al. 2012, solved on whichever side is smaller.

A layer is ridge regression from qX to X, with an intercept and the penalty pq sum(X_j^2) + RIDGE on feature j.
"""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from dasent._utils.errors import DasentError
from dasent._utils.validation import Array, Matrix
from dasent.methods._solvers import blocks, threads
from dasent.methods.base import check_memory

RIDGE = 1e-5
#: New rows of up to this many values keep their representation, since the next model is often tested on the same.
_MAX_CACHED_VALUES = 2**22


def _compute_penalty(X: Matrix, noise: float) -> Array:
    return (noise * (1 - noise) * row_norms(X.T, squared=True) + RIDGE).astype(X.dtype)


def _invert_symmetric(matrix: Array, diagonal: Array | float) -> Array:
    """Return the inverse of a symmetric `matrix` with `diagonal` added. The matrix is overwritten."""
    matrix.flat[:: len(matrix) + 1] += diagonal
    factor, failed = linalg.get_lapack_funcs("potrf", [matrix])(matrix.T, overwrite_a=True)
    if failed:
        raise DasentError("mSDA's equations are singular at this precision: raise noise, or set precision to float64.")
    upper, _ = linalg.get_lapack_funcs("potri", [factor])(factor, overwrite_c=True)
    for band in gen_batches(len(upper), 256):  # mirrored in bands that fit the processor's cache
        upper[band, : band.start] = upper[: band.start, band].T
        upper[band, band] += np.triu(upper[band, band], 1).T
    return upper.T


class PrimalLayer:
    """One features-by-features system. `output` is the layer applied to its training rows."""

    def __init__(self, X: Matrix, noise: float) -> None:
        q, penalty = 1 - noise, _compute_penalty(X, noise)
        mean = np.asarray(X.mean(axis=0, dtype=np.float64), dtype=X.dtype).ravel()
        scatter = blocks.compute_gram([X.T])
        scatter -= np.outer(X.shape[0] * mean, mean)
        scatter *= q * q
        # With Q = q^2 S + D, the weights Q^-1 q S equal (I - Q^-1 D) / q, which needs no further product.
        self.weights = _invert_symmetric(scatter, penalty)
        self.weights *= -penalty / q
        self.weights.flat[:: len(mean) + 1] += 1 / q
        self.bias = mean - q * mean @ self.weights
        self.output = self(X)

    def __call__(self, X: Matrix) -> Array:
        values = X @ self.weights
        values += self.bias
        return np.tanh(values, out=values)


class DualLayer:
    """The same layer from one rows-by-rows system: each reconstruction is a mixture of the training rows."""

    def __init__(self, X: Matrix, noise: float) -> None:
        self.X, self.q, self.weights = X, 1 - noise, 1 / _compute_penalty(X, noise)
        kernel = blocks.compute_weighted_gram(X, self.weights)
        self.centre = kernel.mean(axis=1)
        centred = self.centre - self.centre.mean()
        kernel -= self.centre[:, None]
        kernel -= centred
        kernel *= self.q**2
        self.inverse = _invert_symmetric(kernel, 1)
        # A training row's mixture is its row of K (K + I)^-1, where K is the kernel. That equals I - (K + I)^-1, so
        # it needs no product with the kernel, as a new row's mixture does in __call__.
        mixture = self.inverse * (-1 / self.q)
        mixture.flat[:: len(mixture) + 1] += 1 / self.q
        mixture += noise * self.q * centred @ self.inverse + 1 / len(mixture)
        self.output = self._mix_rows(mixture)

    def __call__(self, X: Matrix) -> Array:
        kernel = blocks.compute_inner_products(blocks.scale_columns(X, self.weights), self.X) - self.q * self.centre
        kernel -= kernel.mean(axis=1, keepdims=True)
        return self._mix_rows(self.q * kernel @ self.inverse + 1 / len(self.inverse))

    def _mix_rows(self, mixture: Array) -> Array:
        values = safe_sparse_dot(mixture, self.X)
        return np.tanh(values, out=values)


def _hash_matrix(X: Matrix) -> bytes:
    digest = hashlib.sha256(repr((X.shape, X.dtype)).encode())
    for part in (X.indptr, X.indices, X.data) if sparse.issparse(X) else (X,):
        digest.update(np.ascontiguousarray(part).data)
    return digest.digest()


class Stack:
    """The layers on two domains' rows. `blocks` holds those rows and, once fitted, each layer's output for them."""

    def __init__(self, parts: list[Matrix], depth: int, noise: float) -> None:
        self.depth, self.noise = depth, noise
        self.layers: list[PrimalLayer | DualLayer] = []
        self.blocks = [sparse.vstack(parts, format="csr") if any(map(sparse.issparse, parts)) else np.vstack(parts)]
        self._boundary = parts[0].shape[0]
        self._gram: Array | None = None
        self._domain_grams: dict[int, Array] = {}
        self._last_encoded: tuple[bytes, list[Matrix]] = b"", []

    def fit(self) -> Self:
        """Fit the layers, unless that has been done."""
        if not self.layers:
            X, layers = self.blocks[0], []
            with self.limit_threads(X.shape[0]):
                for _ in range(self.depth):
                    layers.append((DualLayer if X.shape[0] < X.shape[1] else PrimalLayer)(X, self.noise))
                    X = layers[-1].output
            self.blocks, self.layers = [self.blocks[0], *(layer.output for layer in layers)], layers
        return self

    def get_domain_gram(self, rows: slice) -> Array:
        """Return the Gram matrix of one domain's representation, which mSDA and DARL both need."""
        if rows.start not in self._domain_grams:
            self._domain_grams[rows.start] = blocks.compute_gram(block[rows] for block in self.blocks)
        return self._domain_grams[rows.start]

    def get_gram(self) -> Array:
        """Return the Gram matrix of both domains' representation, which is cached for the other direction."""
        if self._gram is None:
            first, second = slice(0, self._boundary), slice(self._boundary, None)
            cross: Any = sum(blocks.compute_inner_products(block[first], block[second]) for block in self.blocks)
            self._gram = np.block([[self.get_domain_gram(first), cross], [cross.T, self.get_domain_gram(second)]])
            self._domain_grams = {rows.start: self._gram[rows, rows] for rows in (first, second)}  # views, not copies
        return self._gram

    def limit_threads(self, row_count: int) -> AbstractContextManager[Any]:
        return threads.limit_blas_threads(row_count * self.blocks[0].shape[1] * min(self.blocks[0].shape))

    def encode(self, X: Matrix) -> Iterator[Matrix]:
        """Yield the blocks of new rows."""
        yield X
        for layer in self.layers:
            X = layer(X)
            yield X

    def multiply(self, X: Matrix, weights: Array) -> Array:
        """Return the representation of new rows times `weights`, computed in batches of bounded size."""
        with self.limit_threads(X.shape[0]):
            if X.shape[0] * X.shape[1] <= _MAX_CACHED_VALUES:
                cached, digest = self._last_encoded, _hash_matrix(X)
                self._last_encoded = cached = cached if cached[0] == digest else (digest, list(self.encode(X.copy())))
                return blocks.multiply_blocks(cached[1], weights)
            batches = gen_batches(X.shape[0], max(1, 2**25 // X.shape[1]))
            return np.concatenate([blocks.multiply_blocks(self.encode(X[rows]), weights) for rows in batches])

    def compute_domain_gaps(self, source: slice, target: slice) -> list[float]:
        """Return, for each block, the distance between the domains' means in standard deviations of the rows."""
        gaps = []
        for block in self.blocks:
            first, second, both = (np.asarray(block[rows].mean(axis=0)) for rows in (source, target, slice(None)))
            variance = row_norms(block, squared=True).mean() - np.sum(both**2)
            gaps.append(float(np.linalg.norm(first - second) / np.sqrt(max(variance, 1e-30))))
        return gaps


_STACK_CACHE: WeakValueDictionary[tuple[Any, ...], Stack] = WeakValueDictionary()


def get_shared_stack(X: Matrix, X_target: Matrix, layers: int, noise: float) -> tuple[Stack, slice, slice]:
    """Return the stack on these two domains, and its rows that are the source and the target.

    A stack that any estimator holds is shared. A new one is not yet fitted, so that the caller can first free its last.
    """
    # The domains go in an order fixed by their content, so A to B and B to A agree to the last bit.
    digests = [_hash_matrix(X), _hash_matrix(X_target)]
    order = -1 if digests[1] < digests[0] else 1
    parts = [X, X_target][::order]
    stack = _STACK_CACHE.setdefault((*sorted(digests), layers, noise), Stack(parts, layers, float(noise)))
    source, target = [slice(0, parts[0].shape[0]), slice(parts[0].shape[0], stack.blocks[0].shape[0])][::order]
    return stack, source, target


def check_stack_size(method: str, rows: int, columns: int, layers: int, precision: str, other_bytes: float) -> None:
    """`other_bytes` is what the classifier on top of the stack needs."""
    floats = (layers * rows * columns + (layers + 2) * min(rows, columns) ** 2) * np.dtype(precision).itemsize
    job = f"{rows:,} rows and {columns:,} features"
    check_memory(method, floats + other_bytes, job, "Lower max_features or layers, or use fewer rows.")
