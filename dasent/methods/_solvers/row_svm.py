"""`LinearSVC`'s objective, solved a row at a time as `LinearSVC` solves it, so that the cost is linear in the rows.

`LinearSVC` itself would copy the rows into four times their memory, and needs several times as many passes.
"""

import numpy as np
from numba import njit
from sklearn.utils.extmath import row_norms

from dasent._utils.errors import TrainingError
from dasent._utils.validation import Array, Matrix
from dasent.methods._solvers import blocks

#: The stopping tolerance on the gradient. It is `LinearSVC`'s default.
TOLERANCE = 1e-4
#: The maximum fraction of one pass's update that is added to the next.
_MOMENTUM = 0.85
_MAX_PASSES = 20_000


@njit(cache=True, fastmath={"reassoc", "contract"}, nogil=True)
def _run_pass(X: tuple[Array, ...], signs: Array, rows: Array, ridge: float, norms: Array, a: Array, w: Array) -> float:
    """Minimise over each of these rows' `a` in turn. Return the largest gradient."""
    max_gradient = 0.0
    for row in rows:
        score = w[-1, 0]
        for block in range(len(X)):
            x, weights = X[block][row], w[block]
            for k in range(len(x)):
                score += x[k] * weights[k]
        curvature = norms[row] + 1 + ridge
        change = max(-a[row], (1 - signs[row] * score - ridge * a[row]) / curvature)
        if change:
            max_gradient = max(max_gradient, abs(change) * curvature)
            a[row] += change
            step = change * signs[row]
            w[-1, 0] += step
            for block in range(len(X)):
                x, weights = X[block][row], w[block]
                for k in range(len(x)):
                    weights[k] += step * x[k]
    return max_gradient


def solve_on_rows(X: list[Matrix], y: Array, C: float, rows: Array) -> Array:
    """As `solve_on_gram`, trained on these `rows` of blocks of one width. Any other row's coefficient is 0.

    This is coordinate descent on the dual problem, with momentum from one pass to the next.
    """
    dense = tuple(map(blocks.densify_block, X))
    norms = np.sum([row_norms(block, squared=True) for block in dense], axis=0)
    signs, ridge, random = 2.0 * y - 1, 1 / (2 * C), np.random.RandomState(0)
    a, w = np.zeros(len(y)), np.zeros((len(X) + 1, X[0].shape[1]))  # the intercept is first in w's last row
    last_a, last_w, last_objective, streak = a, w, 0.0, 0
    for _ in range(_MAX_PASSES // 10):
        # Most rows lie outside the margin and stay at 0, so only one pass in ten visits those.
        for visits_all in [False] * 9 + [True]:
            momentum = min(_MOMENTUM, streak / (streak + 3))
            a, last_a, w, last_w = a + momentum * (a - last_a), a, w + momentum * (w - last_w), w
            visited = random.permutation(rows if visits_all else a.nonzero()[0])
            max_gradient = _run_pass(dense, signs, visited, ridge, norms, a, w)
            objective = (np.sum(w**2) + ridge * np.sum(a**2)) / 2 - a.sum()
            streak = streak + 1 if objective < last_objective else 0  # momentum restarts if the objective rises
            last_objective = objective
        if max_gradient < TOLERANCE:
            return signs * a
    raise TrainingError(f"The SVM did not converge on {len(rows):,} rows at C = {C}. Lower C.")
