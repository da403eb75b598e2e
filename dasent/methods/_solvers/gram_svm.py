"""`LinearSVC`'s objective, solved on a Gram matrix. On wide dense rows that is many times faster."""

import numpy as np
from scipy import linalg

from dasent._utils.validation import Array


def solve_on_gram(gram: Array, y: Array, C: float) -> Array:
    """Return the `a` that minimises `LinearSVC`'s objective: the weights are `X.T @ a`, the intercept `a.sum()`.

    Given the support vectors, the squared hinge makes this a linear system. Block principal pivoting finds them:
    it swaps all the infeasible rows while their count falls, and else only the last, which guarantees termination.
    """
    signs = 2.0 * y - 1
    system = gram + np.float64(1)  # the intercept is a constant feature, penalised like the others
    system.flat[:: len(y) + 1] += 1 / (2 * C)
    support = np.ones(len(y), dtype=bool)
    min_count, retries = len(y) + 1, 3
    while True:
        a = np.zeros(len(y))
        factor = linalg.cho_factor(system[np.ix_(support, support)].T, overwrite_a=True, check_finite=False)
        a[support] = linalg.cho_solve(factor, signs[support], check_finite=False)
        infeasible = np.flatnonzero(np.where(support, signs * a < 0, signs * (system @ a) < 1 - 1e-9))
        if not len(infeasible):
            return a
        min_count, retries = (len(infeasible), 3) if len(infeasible) < min_count else (min_count, retries - 1)
        support[infeasible if retries >= 0 else infeasible[-1:]] ^= True
