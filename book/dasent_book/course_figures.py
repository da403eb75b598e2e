"""The course's figures and numbers. Results come from the report's own functions, so the two cannot differ."""

from typing import Any

import numpy as np

from dasent._utils.validation import Array
from dasent.report import stats
from dasent.report.frames import Table, make_table
from dasent.report.pictures import COLOURS, Picture, create_figure
from dasent.report.selection import compute_mean, match_runs
from dasent_book import label_curve, self_training
from dasent_book.corpus import get_statistic, plot_adaptation, plot_polar_words
from dasent_book.results import TWEETS, get_results

__all__ = ["get_results", "get_statistic", "label_curve", "plot_adaptation", "plot_polar_words", "self_training"]


def plot_lines(x: Any, series: dict[str, Any], xlabel: str, ylabel: str, alt: str) -> Picture:
    """Plot a line for each of `series` over `x`."""
    figure, [ax] = create_figure(1, 2.8)
    for index, (name, values) in enumerate(series.items()):
        ax.plot(x, values, ["-", "--", ":", "-."][index % 4], color=COLOURS[index], label=name, linewidth=2)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.legend()
    return Picture(figure, alt)


def plot_heatmap(values: Array, rows: list[str], columns: list[str], alt: str, caption: str = "") -> Picture:
    """Plot a small matrix, with each value printed in its cell."""
    import seaborn

    figure, [ax] = create_figure(1, 1.2 + 0.42 * len(rows))
    seaborn.heatmap(
        values, ax=ax, annot=True, fmt=".2f", cmap="Blues", cbar=False, xticklabels=columns, yticklabels=rows
    )
    ax.tick_params(rotation=0)
    return Picture(figure, alt, caption)


def plot_prevalence_estimates(rates: dict[str, tuple[float, float]]) -> Picture:
    """Plot classify and count against the true prevalence, for classifiers with these true and false positive rates."""
    prevalence = np.linspace(0, 1, 11)
    series = {"The truth": 100 * prevalence}
    series |= {name: 100 * (tpr * prevalence + fpr * (1 - prevalence)) for name, (tpr, fpr) in rates.items()}
    alt = "Straight lines. Each classifier's line is flatter than the truth, and crosses it at one prevalence."
    return plot_lines(100 * prevalence, series, "True positive prevalence (%)", "Predicted positive (%)", alt)


def tabulate_hashtag_splits() -> Table:
    rows = []
    for title, sampling in (("Random", "standard"), ("Grouped by hashtag", "by-hashtag")):
        in_domain, transferred = match_runs(
            *(get_results().select(TWEETS, method, sampling=sampling) for method in ("in-domain", "svm"))
        )
        loss = stats.estimate_difference(in_domain, transferred)
        rows.append([title, compute_mean(in_domain), compute_mean(transferred), str(loss)])
    header = ["Split", "In-domain SVM", "Transferred SVM", "Transfer loss"]
    return make_table(header, rows, "Accuracy on MARSA's tweets under two splits", "Brackets give 95% intervals.")
