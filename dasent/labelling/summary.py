"""The tables and the chart that summarize a labelled file. `rows` has the columns that `Labeller` computes."""

import io
import re

import numpy as np
import pandas as pd

from dasent._utils.errors import DasentError, make_choice_error
from dasent.labelling import checking
from dasent.labelling.checking import Calibration, estimate_proportion
from dasent.tabular.spreadsheets import Sheet, format_cell, normalize_cell
from dasent.tabular.userfiles import NEUTRAL

MAX_GROUPS = 400
_TIME_OF_DAY = re.compile(r"(?<=\d)[ T]\d\d?:\d\d[\d:.]*( ?[AP]M)?(Z| ?[+-]\d\d:?\d\d)?")
_INTERVAL = ["95% low", "95% high"]


def read_groups(sheet: Sheet, by: str) -> pd.Series:
    """Return each row's value in the column `by`, without any time of day, and in one spelling for each value."""
    if normalize_cell(by) not in (header := list(map(normalize_cell, sheet.header))):
        raise make_choice_error("column", by, map(format_cell, sheet.header))
    index = header.index(normalize_cell(by))
    groups = pd.Series([_TIME_OF_DAY.sub("", format_cell(row[index])) or "(blank)" for row in sheet.rows])
    groups = groups.groupby(groups.map({name: normalize_cell(name) for name in set(groups)})).transform("first")
    if groups.nunique() > MAX_GROUPS:
        raise DasentError(f"by={by} gives {groups.nunique():,} groups, past the limit of {MAX_GROUPS}.")
    return groups


def tabulate_prevalence(rows: pd.DataFrame, spelling: dict[int, str], calibration: Calibration | None) -> pd.DataFrame:
    """Return each class's prevalence among the distinct texts, in all and for each value of any column `group`."""
    lines, names = [], ({NEUTRAL: "neutral"} if calibration and NEUTRAL in calibration.y else {}) | spelling
    for group, part in [("(all)", rows), *(rows.groupby("group") if "group" in rows else [])]:
        texts = part.drop_duplicates("clean")
        predicted, checked = texts.predicted.to_numpy(int), texts.dropna(subset="checked")
        intervals = [estimate_proportion(predicted == label) for label in range(3)]
        if calibration:
            inside = checking.count_confusions(checked.checked.to_numpy(), checked.predicted.to_numpy())
            intervals = checking.estimate_prevalence(predicted, inside, (calibration.confusion - inside).clip(0))
        for label, name in sorted(names.items()):
            predicted_percentage = 100 * np.mean(part.predicted == label)
            lines.append([group, name, len(part), predicted_percentage, len(texts), *intervals[label]])
    columns = ["group", "class", "rows", "predicted % of rows", "distinct texts", "prevalence %", *_INTERVAL]
    return pd.DataFrame(lines, columns=columns).round(1)


def tabulate_accuracy(rows: pd.DataFrame, calibration: Calibration) -> pd.DataFrame:
    """Return the accuracy on subsets of the checked texts, and the percentage of `rows` that each subset stands for."""
    subsets = [("all, any neutral included", calibration.y >= 0, 100.0)]
    if NEUTRAL in calibration.y:
        subsets.append(("truly positive or negative", calibration.y != NEUTRAL, np.nan))
    for minimum in (0.6, 0.7, 0.8, 0.9):
        coverage = 100 * np.mean(rows.probability >= minimum)
        subsets.append((f"probability from {minimum}", calibration.probabilities >= minimum, coverage))
    lines = [
        [name, coverage, mask.sum(), *estimate_proportion(calibration.is_correct[mask])]
        for name, mask, coverage in subsets
        if mask.any()
    ]
    return pd.DataFrame(lines, columns=["subset", "coverage % of rows", "checked", "accuracy %", *_INTERVAL]).round(1)


def plot_prevalence(table: pd.DataFrame, label: str) -> bytes:
    """Return a PNG chart of `tabulate_prevalence`'s table."""
    from matplotlib.figure import Figure

    groups = [name[:40] for name in table.group[:: table["class"].nunique()]]
    figure = Figure((7, 1.5 + 0.3 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for index, (name, part) in enumerate(table.groupby("class", sort=False)):
        errors = part[_INTERVAL].sub(part["prevalence %"], axis=0).abs().T
        axes.errorbar(part["prevalence %"], np.arange(len(part)) + index / 6, xerr=errors, fmt="sod"[index], label=name)
    axes.set_yticks(range(len(groups)), groups, parse_math=False)
    axes.set(xlim=(0, 100), ylim=(len(groups) - 0.4, -0.6), xlabel=label)
    figure.legend(loc="outside upper center", ncols=3)
    figure.savefig(output := io.BytesIO(), format="png")
    return output.getvalue()
