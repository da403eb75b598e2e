"""The algorithms as first published, dense and plain: the benchmark's baselines and the tests' oracles."""

import numpy as np
from scipy.special import expit, softmax

from dasent._utils.validation import Array


def msda(X: Array, X_new: Array, layers: int = 5, noise: float = 0.5) -> tuple[Array, Array]:
    """The representations of the training rows and of new rows."""
    q = np.append(np.full(X.shape[1], 1 - noise), 1)
    ridge = np.diag(np.append(np.full(X.shape[1], 1e-5), 0))
    outputs = [np.vstack([X, X_new])]
    for _ in range(layers):
        rows = np.column_stack([outputs[-1], np.ones(len(outputs[-1]))])
        S = rows[: len(X)].T @ rows[: len(X)]
        Q = S * np.outer(q, q)
        np.fill_diagonal(Q, q * np.diag(S))
        W = np.linalg.solve(Q + ridge, (S[:-1] * q).T).T
        outputs.append(np.tanh(rows @ W.T))
    representation = np.hstack(outputs)
    return representation[: len(X)], representation[len(X) :]


class DANN:
    """Ganin et al.'s Algorithm 1, from the start values W (units by features) and V."""

    def __init__(self, W: Array, V: Array, rate: float, adaptation: float) -> None:
        self.W, self.V, self.rate, self.adaptation = np.array(W, order="C"), np.array(V), rate, adaptation
        self.b, self.c, self.u, self.d = np.zeros(len(W)), np.zeros(2), np.zeros(len(W)), 0.0

    def epoch(self, X: Array, y: Array, X_target: Array, draws: Array) -> None:
        for x, label, draw in zip(X, y, draws, strict=True):
            x_target = X_target[draw]
            h, g = expit(self.W @ x + self.b), expit(self.W @ x_target + self.b)
            error = softmax(self.V @ h + self.c) - np.eye(2)[label]
            source_pull = self.adaptation * (1 - expit(self.u @ h + self.d))
            target_pull = -self.adaptation * expit(self.u @ g + self.d)
            source_delta = (self.V.T @ error + source_pull * self.u) * h * (1 - h)
            target_delta = target_pull * self.u * g * (1 - g)
            self.W -= self.rate * (np.outer(source_delta, x) + np.outer(target_delta, x_target))
            self.b -= self.rate * (source_delta + target_delta)
            self.V -= self.rate * np.outer(error, h)
            self.c -= self.rate * error
            self.u += self.rate * (source_pull * h + target_pull * g)
            self.d += self.rate * (source_pull + target_pull)

    def probabilities(self, X: Array) -> Array:
        return softmax(expit(X @ self.W.T + self.b) @ self.V.T + self.c, axis=1)
