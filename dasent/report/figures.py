"""Figures of runs: a notebook's diagnostics, and methods side by side."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import ParameterGrid

from dasent.methods.tuning import CANDIDATE_SCORES
from dasent.report.captions import format_caveats, format_pair, get_substitute_mark
from dasent.report.frames import format_number
from dasent.report.pictures import BLUE, COLOURS, GREY, ORANGE, Picture, create_figure
from dasent.report.selection import group_by_pair
from dasent.report.stats import Estimate
from dasent.study.records import Record, parse_digits

_DASHES = ["-", "--", ":", "-."]
MARKERS = "osD^vP*X"
#: By each panel's title, its rows' labels and each series' value in every row.
Panels = dict[str, tuple[Sequence[str], dict[str, Sequence[Estimate | float]]]]


def curves(runs: list[Record], *names: str, step: str = "Epoch") -> Picture:
    """Plot the first seed's training curves: one panel for each of `names`, and one line for each pair."""
    first_runs = {format_pair(pair) + get_substitute_mark(part): part[0] for pair, part in group_by_pair(runs).items()}
    return plot_curves(first_runs, names, f"The first seed of each pair. {format_caveats(runs)}", step)


def plot_curves(runs: dict[str, Record], names: Sequence[str], caption: str, step: str = "Epoch") -> Picture:
    """Plot one panel for each of the curves `names`, and one labelled line for each run."""
    figure, axes = create_figure(len(names), 3.2)
    for ax, name in zip(axes, names, strict=True):
        for index, (label, run) in enumerate(runs.items()):
            values = run.curves.get(name, [])  # an older record may lack a curve
            steps = np.arange(len(values)) + (step == "Epoch")
            ax.plot(steps, values, _DASHES[index % 4], color=COLOURS[index % 7], label=label)
        ax.set(title=name.capitalize(), xlabel=step)
        ax.locator_params(axis="x", integer=True, nbins=5)
    if 0 < len(runs) <= 12:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    alt = f"Line charts of {', '.join(names)} by {step.lower()}, with one line for each of {len(runs)} runs."
    return Picture(figure, alt, caption)


def candidates(runs: list[Record]) -> Picture | None:
    """Plot each candidate's score on each pair's first seed, and mark the selected one. None if nothing was tuned."""
    if not runs or CANDIDATE_SCORES not in runs[0].curves:
        return None
    values = runs[0].identity.parameters
    grid = ParameterGrid({name: value for name, value in values.items() if isinstance(value, list)})
    names = ["\n".join(f"{name} {value}" for name, value in candidate.items()) for candidate in grid]
    figure, [ax] = create_figure(1, 3.4)
    descriptions = []
    for index, (pair, (run, *_)) in enumerate(group_by_pair(runs).items()):
        scores, label = run.curves[CANDIDATE_SCORES], format_pair(pair) + get_substitute_mark([run])
        best, color = int(np.argmax(scores)), COLOURS[index % 7]
        ax.plot(scores, _DASHES[index % 4], marker=".", color=color, label=label)
        ax.plot(best, scores[best], "o", ms=11, color=color, fillstyle="none", markeredgewidth=1.5)
        descriptions.append(f"{label}: {names[best]}.")
    ax.set_xticks(range(len(names)), names, rotation=90 * (len(names) > 6))
    ax.set_ylabel({"source": "Held-out source accuracy (%)", "reverse": "Reverse validation (%)"}[values["rule"]])
    figure.legend(loc="outside lower center", ncols=3)
    caption = "The first seed of each pair. A ring marks the choice, and a failed training scores 0. "
    caption += format_caveats(runs)
    return Picture(figure, f"Line chart of each candidate's score. The choices are {' '.join(descriptions)}", caption)


def _compute_recall(runs: list[Record], label: int) -> float:
    return 100 * np.concatenate([run.is_correct[parse_digits(run.labels) == label] for run in runs]).mean()


def recalls(runs: list[Record]) -> Picture:
    """Plot the recall of each class on each pair, which shows a prevalence bias."""
    pairs = group_by_pair(runs)
    figure, [ax] = create_figure(1, 1.4 + 0.25 * len(pairs))
    for label, name, color, marker in ((1, "Positive texts", BLUE, "o"), (0, "Negative texts", ORANGE, "s")):
        values = [_compute_recall(part, label) for part in pairs.values()]
        ax.plot(values, range(len(pairs)), marker, color=color, label=name)
    ax.set_yticks(range(len(pairs)), [format_pair(pair) + get_substitute_mark(part) for pair, part in pairs.items()])
    ax.set(xlabel="Predicted correctly (%)", xlim=(0, 101), ylim=(len(pairs), -1))
    figure.legend(loc="outside upper center", ncols=2)
    return Picture(figure, "Dot plot of each pair's recall of positive and of negative texts.", format_caveats(runs))


def plot_dot_panels(panels: Panels, axis: str, caption: str) -> Picture:
    """Plot a dot for each row and series, with a 95% interval if it is an `Estimate`. The panels share one scale."""
    height = max(len(rows) * (0.2 + 0.07 * len(series)) for rows, series in panels.values())
    figure, axes = create_figure(len(panels), 1.4 + height, sharex=True)
    descriptions = []
    for ax, (title, (rows, series)) in zip(axes, panels.items(), strict=True):
        for index, (label, estimates) in enumerate(series.items()):
            values = [getattr(estimate, "value", estimate) for estimate in estimates]
            margins = [getattr(estimate, "margin", np.nan) for estimate in estimates]
            heights = np.arange(len(rows)) + (index - (len(series) - 1) / 2) * min(0.25, 0.7 / len(series))
            ax.errorbar(values, heights, xerr=margins, fmt=MARKERS[index], color=COLOURS[index], label=label, ms=5)
            entries = (f"{row} {format_number(value)}" for row, value in zip(rows, values, strict=True))
            descriptions.append(f"{title}, {label}: {', '.join(entries)}.")
        ax.set_yticks(range(len(rows)), rows)
        ax.set(title=title, ylim=(len(rows) - 0.4, -0.6))
        ax.axvline(0, color=GREY, linewidth=1)
    figure.supxlabel(axis, fontsize="medium")
    handles, labels = axes[0].get_legend_handles_labels()
    if len(labels) > 1:
        figure.legend(handles, labels, loc="outside upper center", ncols=len(labels) if len(labels) < 4 else 2)
    return Picture(figure, f"Dot plot of {axis.lower()}. {' '.join(descriptions)}", caption)
