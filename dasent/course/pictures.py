"""A toy adaptation problem in the plane, and its figure."""

from typing import Any

import numpy as np
from sklearn.datasets import make_moons

from dasent._utils.validation import Array
from dasent.report.pictures import BLUE, GREY, ORANGE, Picture, create_figure


def moons(degrees: float = 30, size: int = 300) -> tuple[Array, Array, Array, Array]:
    """Return two half-moons and their labels as the source, then a rotated copy and its labels as the target."""
    (X, y), (X_target, y_target) = (make_moons(size, noise=0.08, random_state=seed) for seed in (0, 1))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    centre = X.mean(axis=0)
    return 2 * (X - centre), y, 2 * (X_target - centre) @ np.array([[cos, sin], [-sin, cos]]), y_target


def boundaries(models: dict[str, Any], X: Array, y: Array, X_target: Array, y_target: Array) -> Picture:
    """Plot each fitted model's decision boundary over points in the plane, with its accuracy on the target."""
    figure, axes = create_figure(len(models), 3.3, sharey=True)
    x1, x2 = np.meshgrid(np.linspace(-3.8, 3.8, 120), np.linspace(-3, 3, 120))
    titles = [f"{name}: {100 * model.score(X_target, y_target):.0f}% on the target" for name, model in models.items()]
    for ax, title, model in zip(axes, titles, models.values(), strict=True):
        scores = model.decision_function(np.column_stack([x1.ravel(), x2.ravel()])).reshape(x1.shape)
        ax.contour(x1, x2, scores, [0], colors="black")
        ax.plot(*X[y == 1].T, "o", ms=3, color=BLUE, label="Source, positive")
        ax.plot(*X[y == 0].T, "s", ms=3, color=ORANGE, label="Source, negative")
        ax.plot(*X_target.T, "x", ms=3, color=GREY, label="Target, unlabelled")
        ax.set(title=title, xticks=[], yticks=[])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return Picture(figure, f"Two half-moons, a rotated copy of them, and decision boundaries. {'. '.join(titles)}.")
