"""A wide representation held as a list of column blocks, which are never joined: that would double its memory."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from dasent._utils.validation import Array, Matrix


def compute_inner_products(left: Matrix, right: Matrix) -> Array:
    return safe_sparse_dot(left, right.T, dense_output=True)


def densify_block(block: Matrix) -> Array:
    return np.ascontiguousarray(block.toarray() if sparse.issparse(block) else block)


def scale_columns(X: Matrix, factors: Array) -> Matrix:
    return X @ sparse.diags(factors) if sparse.issparse(X) else X * factors


def compute_gram(blocks: Iterable[Matrix]) -> Array:
    products = (compute_inner_products(block, block) for block in blocks)
    total = next(products)
    for product in products:
        total += product
    return total


def compute_weighted_gram(X: Matrix, weights: Array) -> Array:
    """Return X diag(weights) X', a few thousand columns at a time so that X is never copied whole."""
    roots = np.sqrt(weights)
    width = X.shape[1] if sparse.issparse(X) else 8192
    return compute_gram(scale_columns(X[:, columns], roots[columns]) for columns in gen_batches(X.shape[1], width))


def multiply_blocks(blocks: Iterable[Matrix], weights: Array) -> Array:
    """Return X @ weights, where X is the concatenation of `blocks`."""
    total, start = np.zeros(1), 0
    for block in blocks:
        total = total + block @ weights[start : start + block.shape[1]].astype(block.dtype, copy=False)
        start += block.shape[1]
    return total


def combine_rows(blocks: Iterable[Matrix], coefficients: Array) -> Array:
    """Return X' @ coefficients, where X is the concatenation of `blocks`."""
    return np.concatenate([block.T @ coefficients.astype(block.dtype) for block in blocks])
