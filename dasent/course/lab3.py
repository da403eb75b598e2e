"""The checks of lab 3: write a denoising layer. They take a function, or the arrays that release 0.4's lab passes."""

from typing import Any

import numpy as np

from dasent.course.checking import Function, Hint, exercise, is_close, require_answer, require_number, select_hint

_ROWS = np.column_stack([np.random.RandomState(0).rand(8, 3), np.ones(8)])
_SURVIVAL = np.array([0.7, 0.7, 0.7, 1])


def _compute_scatter(X1: Any, q: Any) -> Any:
    """Return the scatter of the corrupted rows' means, plus their variances."""
    return (X1 * q).T @ (X1 * q) + np.diag((X1**2 * q * (1 - q)).sum(axis=0))


@exercise
def exercise_1(answer: Any, _S: Any = None, X1: Any = _ROWS, q: Any = _SURVIVAL) -> Hint:
    actual = require_answer(answer(X1.T @ X1, q.copy()) if callable(answer) else answer)
    if np.shape(actual) != (len(q), len(q)):
        return "Q has a row and a column for each feature, and for the constant."
    is_wrong = ~np.isclose(actual, _compute_scatter(X1, q))
    if np.triu(is_wrong[:-1, :-1], 1).any():
        return "Look off the diagonal. A product of two different features survives only if both do."
    if is_wrong.diagonal().any():
        return "Look at the diagonal. A feature that survives does so in both factors at once."
    return "Look at the constant's row and column, and use both entries of q." if is_wrong.any() else None


@exercise
def exercise_2(answer: Any, _Q: Any = None, X1: Any = _ROWS, q: Any = _SURVIVAL) -> Hint:
    """A function is given a ridge so large that leaving it out changes the output."""
    Q, ridge = _compute_scatter(X1, q), np.diag((q < 1) * (0.5 if callable(answer) else 1e-5))
    actual = require_answer(answer(X1.copy(), q.copy(), Q.copy(), ridge.copy()) if callable(answer) else answer)
    if np.shape(actual) != X1[:, :-1].shape:
        return "Return a row for each text and a column for each feature. The constant is never reconstructed."

    def reconstruct(survival: Any, penalty: Any) -> Any:
        return X1 @ np.linalg.solve(Q + penalty, (X1 * survival).T @ X1[:, :-1])

    mistakes = {
        "That is the linear map's output. The layer has one more step.": reconstruct(q, ridge),
        "The ridge is missing. Add it to Q before you solve.": np.tanh(reconstruct(q, 0)),
        "Your P has no noise in it. One of its two factors is corrupted.": np.tanh(reconstruct(1, ridge)),
        "Your P masks the constant too. Apply q to P's columns.": np.tanh(reconstruct(q[0], ridge)),
    }
    default = "Look at P and at the solve. `np.linalg.solve(A, B)` solves A Z = B, and you have W Q = P."
    return select_hint(actual, np.tanh(reconstruct(q, ridge)), 1e-3, mistakes, default)


@exercise
def exercise_3(compute_gigabytes: Function) -> Hint:
    actual = np.array([require_number(compute_gigabytes(*size)) for size in ((30_000, 90_000), (200_000, 50_000))])
    ratios = actual / [7.2, 20]
    if is_close(ratios[0], ratios[1], 0.01):
        return None if is_close(ratios[0], 1, 0.01) else "Check the units: 8 bytes a number, and 1e9 bytes a gigabyte."
    if is_close(ratios.min(), 1, 0.01):
        return "You always take the same form. Either can be the smaller."
    return "The matrix that is inverted is square. Find its side in each form, and take the smaller."
