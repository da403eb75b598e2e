"""The exhibits of "What works better": what each method is worth in labelled target texts, and the leaderboard."""

import math
from typing import Any

import numpy as np

from dasent.methods.registry import BASELINE, IN_DOMAIN, METHODS, TRANSFORMERS
from dasent.report import captions, stats
from dasent.report.frames import Table, Text, make_table
from dasent.report.pictures import BLUE, GREY, ORANGE, Picture, create_figure
from dasent.report.selection import Columns, compute_mean
from dasent_book import tuning
from dasent_book.experiments import CLASSIC_BASELINES, TARGET_LABEL_COUNTS
from dasent_book.results import SUBSTITUTE_REVIEWS, TWEETS, BookResults, get_panel_title

LABEL_COUNTS = [0, *TARGET_LABEL_COUNTS]


def select_methods(results: BookResults, dataset: str) -> Columns:
    """Return each method that uses no target label, on the tuning's seeds. The TF-IDF methods are tuned."""
    columns = {
        f"{METHODS[m].title}, tuned": tuning.select_runs(results, dataset, m, "source")
        for m in ("svm", "dann", "msda", "darl")
    }
    columns |= {
        f"{title}, tuned": results.select(dataset, name, seeds=tuning.SEEDS)
        for name, title in CLASSIC_BASELINES.items()
    }
    columns["SVM, two sources pooled"] = results.select(dataset, BASELINE, pooled=True, seeds=tuning.SEEDS)
    for method in (*TRANSFORMERS, "self-train"):
        runs = results.select(dataset, method, seeds=tuning.SEEDS)
        columns[captions.get_method_title(method, runs)] = runs
    return {name: runs for name, runs in columns.items() if runs}


def compute_curve(results: BookResults, dataset: str, seeds: list[int]) -> list[float]:
    """Return the SVM's accuracy with each of `LABEL_COUNTS` labelled target texts added to its source."""
    return [results.get_mean(dataset, BASELINE, target_labels=count, seeds=seeds) for count in LABEL_COUNTS]


def interpolate_labels(curve: list[float], accuracy: float) -> float:
    """Return the label count at which the curve reaches `accuracy`: 0 below its start, and infinity above its end."""
    return float(np.interp(accuracy, np.maximum.accumulate(curve), LABEL_COUNTS, right=math.inf))


def estimate_worth(results: BookResults, dataset: str, name: str) -> float:
    """Return a method's worth in labels, from the curve on that method's own seeds."""
    if not (runs := select_methods(results, dataset).get(name)):
        return math.nan
    return interpolate_labels(
        compute_curve(results, dataset, sorted({run.identity.seed for run in runs})), compute_mean(runs)
    )


def format_worth(count: float) -> Text:
    return Text(
        "n/a" if math.isnan(count) else f"over {LABEL_COUNTS[-1]}" if math.isinf(count) else f"{5 * round(count / 5)}"
    )


def plot_curves(results: BookResults) -> Picture:
    figure, axes = create_figure(2, 5.2)
    descriptions = []
    for ax, dataset in zip(axes, (SUBSTITUTE_REVIEWS, TWEETS), strict=True):
        curve, columns = compute_curve(results, dataset, tuning.SEEDS), select_methods(results, dataset)
        ax.plot(np.sqrt(LABEL_COUNTS), curve, ".-", color=BLUE)
        accuracies = dict(
            sorted(((name, compute_mean(runs)) for name, runs in columns.items()), key=lambda item: item[1])
        )
        span = np.ptp([*curve, *accuracies.values()])
        label_height = -math.inf
        for name, accuracy in accuracies.items():
            position = math.sqrt(min(interpolate_labels(curve, accuracy), LABEL_COUNTS[-1]))
            label_height = max(accuracy, label_height + span / 24)  # so that no two labels overlap
            ax.plot(position, accuracy, "o", color=ORANGE, ms=5)
            line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "relpos": (0, 0.5)}
            ax.annotate(name, (position, accuracy), (31, label_height), size=7, va="center", arrowprops=line)
        ticks = [0, 50, 200, 800]
        ax.set_xticks(np.sqrt(ticks), map(str, ticks))
        ax.set(title=get_panel_title(dataset), xlim=(-2, 62))
        ax.margins(y=0.16)
        descriptions.append(f"{get_panel_title(dataset)}: the curve goes from {curve[0]:.1f}% to {curve[-1]:.1f}%.")
    axes[0].set_ylabel("Accuracy on the target (%)")
    figure.supxlabel("Labelled target texts added to the SVM's source (square-root scale)", fontsize="medium")
    caption = (
        "The line is the SVM with labelled target texts. Each dot is a method with none, placed where the line reaches "
        "its accuracy, or at the line's nearer end."
    )
    return Picture(figure, f"Line charts of accuracy against labelled target texts. {' '.join(descriptions)}", caption)


def tabulate_curve(results: BookResults) -> Table:
    rows = [[get_panel_title(d), *compute_curve(results, d, tuning.SEEDS)] for d in (SUBSTITUTE_REVIEWS, TWEETS)]
    caption = f"The SVM's accuracy by the number of labelled target texts, on {len(tuning.SEEDS)} seeds"
    return make_table(["Labelled target texts", *map(str, LABEL_COUNTS)], rows, caption)


def tabulate_leaderboard(results: BookResults, dataset: str) -> Table:
    columns, baseline = select_methods(results, dataset), tuning.select_runs(results, dataset, BASELINE, "source")
    columns["In-domain SVM, tuned"] = tuning.select_runs(results, dataset, IN_DOMAIN, "source")
    rows: list[list[Any]] = []
    for name, runs in columns.items():
        gain, seed_count = stats.estimate_difference(runs, baseline), len({run.identity.seed for run in runs})
        worth = "" if name.startswith("In-domain") else format_worth(estimate_worth(results, dataset, name))
        rows.append([name, seed_count, compute_mean(runs), str(gain) * (runs != baseline), worth, gain.value])
    rows = [row[:-1] for row in sorted(rows, key=lambda row: -row[-1])]
    header = ["Method", "Seeds", "Accuracy", "Gain over the tuned SVM", "Worth in labels"]
    note = "Ranked by gain, on each method's own seeds. The in-domain SVM has 1,600 target labels and no source."
    return make_table(header, rows, f"Leaderboard: {get_panel_title(dataset)}", note)
