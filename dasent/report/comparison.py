"""Comparing methods for a paper: means on matched seeds, tests against a baseline, and one HTML report of them."""

import math
from typing import Any

import pandas as pd
from markupsafe import escape

from dasent._utils import paths
from dasent.methods.registry import IN_DOMAIN
from dasent.report import captions, figures, stats, tables
from dasent.report.frames import Table, format_number, make_table
from dasent.report.pictures import Exhibits, Picture
from dasent.report.selection import Columns, compute_mean, match_columns
from dasent.study.defaults import expand_defaults
from dasent.study.study import Study

METRIC_TITLES = {"accuracy": "Accuracy", "macro_f1": "Macro-F1"}


class Comparison:
    """`columns` on their shared pairs and seeds, each tested against the column `baseline`."""

    def __init__(self, columns: Columns, baseline: str, metric: str = "accuracy") -> None:
        self.columns, self.baseline, self.metric = match_columns(columns), baseline, metric
        self.runs = [run for runs in self.columns.values() for run in runs]
        self.title = captions.get_dataset_title(self.runs[0].identity.dataset)
        for runs in self.columns.values():
            stats.check_same_test_sets(runs, self.columns[baseline])
        rows = tables.list_rows(self.runs)
        #: One row for each pair and column, and then one for each column's average.
        self.summary = pd.DataFrame(self._summarize(row, rows[row], label) for row in rows for label in columns)
        # The averages are one family of tests, and the single pairs are another.
        tested = self.summary[self.summary.column != baseline]
        self.summary["p_holm"] = tested.groupby(tested.pair == "Average").p.transform(stats.adjust_holm)

    def _summarize(self, row: str, pairs: list[Any], label: str) -> dict[str, Any]:
        runs, baseline_runs = (tables.filter_pairs(self.columns[name], pairs) for name in (label, self.baseline))
        gain = stats.estimate_difference(runs, baseline_runs if label != self.baseline else [], self.metric)
        return {
            "pair": row,
            "column": label,
            "method": runs[0].identity.method,
            "version": runs[0].identity.version,
            "metric": self.metric,
            "mean": compute_mean(runs, self.metric),
            "sd": tables.compute_standard_deviation(runs, self.metric),
            "seeds": len({run.identity.seed for run in runs}),
            "test_items": min(len(run.labels) for run in runs),
            "target_labels": runs[0].identity.parameters.get("target_labels", 0),
            "substitute": "; ".join(captions.list_substitutes(runs)),
            **dict(zip(("gain", "low", "high", "p"), (gain.value, *gain.interval, gain.p), strict=True)),
        }

    def tabulate(self) -> Table:
        row_pairs, marks, bold = tables.list_rows(self.runs), {}, set()
        for cell in self.summary.itertuples():
            deviation = "" if math.isnan(cell.sd) else f" ± {format_number(cell.sd)}"
            substitute = tables.get_marks(tables.filter_pairs(self.columns[cell.column], row_pairs[cell.pair]))
            marks[cell.pair, cell.column] = deviation + "*" * (cell.p_holm < stats.ALPHA) + substitute
        for row, cells in self.summary[self.summary.method != IN_DOMAIN].groupby("pair"):
            bold |= {(row, label) for label in cells.column[cells["mean"].round(1) == cells["mean"].round(1).max()]}
        seed_count = self.summary.seeds.max()
        statistic = f"mean ± standard deviation over {seed_count} seeds" if seed_count > 1 else "one seed"
        note = (
            f"{METRIC_TITLES[self.metric]} in per cent: {statistic}. The best is in bold"
            f"{', apart from the in-domain SVM' * (IN_DOMAIN in set(self.summary.method))}. "
            f"* differs from {self.baseline} at p < {stats.ALPHA}, in a paired test with Holm's correction. "
        )
        rows = [[row, *cells["mean"]] for row, cells in self.summary.groupby("pair", sort=False)]
        note += tables.format_note(self.runs)
        return make_table(["Pair", *self.columns], rows, self.title, note, marks=marks, bold=bold, kind="scores")

    def plot_gains(self) -> Picture:
        labels = [label for label in self.columns if label != self.baseline] or [self.baseline]
        gains = [stats.estimate_difference(self.columns[k], self.columns[self.baseline], self.metric) for k in labels]
        panels: figures.Panels = {self.title + captions.get_substitute_mark(self.runs): (labels, {"Gain": gains})}
        axis = f"{METRIC_TITLES[self.metric]} gain over {self.baseline}, in points"
        caption = f"Means over the pairs, with uncorrected 95% intervals. {captions.format_caveats(self.runs)}"
        return figures.plot_dot_panels(panels, axis, caption)

    def _tabulate_parameters(self, study: Study) -> Table:
        rows, shared = [], study.protocol | {"pooled": False}
        for label, runs in self.columns.items():
            parameters = expand_defaults(runs[0].identity.method, runs[0].identity.parameters)
            specific = ", ".join(f"{k}={v}" for k, v in parameters.items() if k not in shared or v != shared[k])
            rows.append([label, ", ".join(map(str, sorted({run.identity.seed for run in runs}))), specific])
        note = f"For all: {', '.join(f'{name}={value}' for name, value in study.protocol.items())}."
        return make_table(["Method", "Seeds", "Parameters"], rows, "The parameters", note, kind="prose")

    def render_html(self, study: Study) -> str:
        """Return a page that needs no other file. A user's table also gets the sizes of its splits."""
        exhibits = [self.tabulate(), self.plot_gains(), self._tabulate_parameters(study)]
        if study.dataset.origin:
            splits = {domain: study.split(domain, study.seeds[0]) for domain in study.domains}
            sizes = [[name, len(s.train.y), len(s.test.y), int(s.test.y.sum())] for name, s in splits.items()]
            exhibits += [make_table(["Domain", "Training", "Test", "Positive test"], sizes, "Texts in each split")]
            row_counts = study.corpus.counts.to_dict("index")
            exhibits += [tables.tabulate_row_counts(row_counts, f"Rows of {study.dataset.origin['file']}")]
        style = (paths.PROJECT_DIRECTORY / "book" / "_static" / "dasent.css").read_text(encoding="utf-8")
        template = (paths.RESOURCE_DIRECTORY / "comparison.html").read_text(encoding="utf-8")
        return template.format(title=escape(self.title), style=style, body=Exhibits(exhibits)._repr_html_())
