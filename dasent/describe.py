"""The distance between two domains, measured without sentiment labels."""

import numpy as np
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from dasent._utils.validation import Matrix


def proxy_a_distance(X: Matrix, X_target: Matrix) -> float:
    """Return 2 (1 - 2 e), where e is the cross-validated error of a domain classifier."""
    domain = np.r_[np.zeros(X.shape[0]), np.ones(X_target.shape[0])]
    rows = sparse.vstack([sparse.csr_matrix(X), sparse.csr_matrix(X_target)])
    accuracy = cross_val_score(LinearSVC(random_state=0), rows, domain, cv=5).mean()
    return float(2 * (2 * accuracy - 1))
