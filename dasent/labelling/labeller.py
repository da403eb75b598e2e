"""A model that is fitted once, and then labels any number of files."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from dasent._utils import constraints
from dasent._utils.errors import DasentError
from dasent._utils.validation import Array, validate_texts
from dasent.datasets.registry import DATASETS
from dasent.labelling import checking, collapse, files, model_file, sources, summary
from dasent.labelling.models import Neutrality, Polarity
from dasent.study import defaults
from dasent.study.study import Study
from dasent.tabular import userfiles
from dasent.tabular.spreadsheets import Sheet
from dasent.tabular.userfiles import NEUTRAL
from dasent.text import arabic

#: The default source, and the decision threshold that removes its prevalence bias on the development corpora.
BUILT_IN_SOURCE, BUILT_IN_THRESHOLD = "lamd-semeval,marsa", -0.1
#: On a few hundred rows, the paper's learning rates and early stopping learn nothing.
PREDICT_OVERRIDES: dict[str, dict[str, Any]] = {
    "dann": {"learning_rate": [0.005, 0.02, 0.1], "validation": 0},
    "darl": {"learning_rate": [0.0005, 0.002, 0.01], "validation": 0, "epochs": 40},
}
_STUDY_ONLY = ("sources", "targets", "seeds", "domains", *Study.constraints)
Table = str | Path | Sheet


class Labeller:
    """What `dasent label` and `dasent predict` do: fit once, and then label any number of files.

    Args:
        method: Any of the study's methods but `in-domain`.
        neutral: Whether neutral is predicted too, where the labelled file has enough neutral rows.
        **parameters: The method's parameters, and `columns` and `labels`, as on the command line.

    Attributes:
        spelling_: The labelled file's spelling of each predicted class: 0 is negative, 1 positive and 2 neutral.
        accuracy_: Given checked rows, an estimate and its 95% interval, in per cent of all distinct texts.
        positive_share_: The same for the positive prevalence. Both count the neutral texts.
    """

    calibration_: checking.Calibration | None = None
    # The checked texts' labels, which are never saved.
    checked_ = pd.Series(dtype=float)

    def __init__(self, method: str = "self-train", *, neutral: bool = True, **parameters: Any) -> None:
        if defaults.get_method(method).in_domain:
            raise DasentError("in-domain needs the target's labels. To predict with no adaptation, use svm.")
        values = {name: value for name, value in defaults.get_defaults(method).items() if name not in _STUDY_ONLY}
        constraints.check_names(parameters, [*values, "neutral"])
        constraints.check_values({"neutral": constraints.BOOLEAN}, {"neutral": neutral})
        self.method, self.neutral = method, neutral
        self.values = values | PREDICT_OVERRIDES.get(method, {}) | parameters
        defaults.check_parameters(method, self.values)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "checked_"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        inputs = [files.hash_paths(item)[0] if isinstance(item, Path) else item for item in state.get("inputs_", [])]
        vars(self).update(state, inputs_=inputs)  # release 0.4 kept the paths themselves

    def read(self, table: Table, *roles: str, sheet: str | None = None) -> Sheet:
        """Read a table that has a text column and those of `roles`. The result can be given in place of a path."""
        if isinstance(table, Sheet):
            return table
        return userfiles.read_sheet(Path(table), ["text", *roles], self.values["columns"], fallback=True, sheet=sheet)

    def fit(self, labelled: Table | None, unlabelled: Table, checked: Table | None = None) -> Self:
        """Train on `labelled`, which is a file, a dataset's name, or None for the study's corpora pooled.

        The model adapts to the texts of `unlabelled`. With `checked`, it is then calibrated.
        """
        names = str(labelled).split(",") if isinstance(labelled, str | Path) else BUILT_IN_SOURCE.split(",")
        is_file = labelled and (isinstance(labelled, Sheet) or not set(names) <= DATASETS.keys())
        source = self.read(labelled, "label") if labelled and is_file else None
        target, checked = self.read(unlabelled), self.read(checked, "label") if checked else None
        sheets = list(filter(None, [source, target, checked]))
        userfiles.check_names_used(self.values["columns"], sheets)
        polarity, rows = Polarity(self.method, self.values), self._read_rows(target)
        texts = arabic.deduplicate_texts(rows.text[rows.clean != ""].tolist(), filter(None, rows.clean))
        excluded = self._read_checked(checked, rows).index if checked else pd.Index([])
        if source:
            spelling = userfiles.read_labels(source, self.values["labels"])[1]
            rows = sources.select_training_rows(source, self._read_rows(source), self.neutral, excluded)
        else:
            rows, spelling = sources.sample_datasets(names), {1: "positive", 0: "negative"}
            rows = rows[~self._prepare(rows.text.tolist()).clean.isin(excluded).to_numpy()] if checked else rows
            polarity.zero = BUILT_IN_THRESHOLD if labelled is None and polarity.is_self_training else 0.0
        if polarity.features and polarity.features.max_features:
            polarity.model.check_size(len(rows), len(target.rows), polarity.features.max_features)

        polar = rows[rows.label != NEUTRAL]
        polarity.fit(polar.text.tolist(), polar.label.to_numpy(), texts)
        sample = polar.groupby("label").head(200)
        collapse.check_source(self.method, polarity.compute_scores(sample.text.tolist()), sample.label.to_numpy())
        self.models_: list[Polarity | Neutrality] = [polarity]
        if len(polar) < len(rows):
            self.models_.append(Neutrality().fit(rows.text.tolist(), rows.label.to_numpy() == NEUTRAL, texts))
        self.spelling_ = {label: name for label, name in spelling.items() if label in set(rows.label)}
        self.thresholds_, self.inputs_ = np.zeros(len(self.models_)), files.hash_paths(*(s.path for s in sheets))
        self.accuracy_: checking.Interval | None = None
        self.positive_share_: checking.Interval | None = None
        self.calibration_ = None
        return self.calibrate(target, checked) if checked else self

    def calibrate(self, unlabelled: Table, checked: Table) -> Self:
        """Fit the thresholds and `probability` to `checked`, in which a random sample of `unlabelled` has labels."""
        rows, checked = self._read_rows(self.read(unlabelled)), self.read(checked, "label")
        labels = self._read_checked(checked, rows)
        rows = rows[rows.clean != ""].drop_duplicates("clean").sort_values("clean")
        scores, y = self._compute_scores(rows.text.tolist()), rows.clean.map(labels).to_numpy(float)
        scores, y = scores[is_scored := ~np.isnan(scores[:, 0])], y[is_scored]
        calibration = self.calibration_ = checking.Calibration(scores[y >= 0], y[y >= 0].astype(int))
        self.thresholds_, self.checked_ = calibration.thresholds, labels
        self.inputs_ += files.hash_paths(checked.path)
        self.accuracy_ = checking.estimate_proportion(calibration.is_correct)
        predicted = checking.predict_classes(scores - self.thresholds_)
        self.positive_share_ = checking.estimate_prevalence(predicted, calibration.confusion, np.zeros((3, 3)))[1]
        return self

    def predict(self, texts: Any) -> pd.DataFrame:
        """Return each text's `prediction`, `score` and, if calibrated, `probability`. An unreadable text has none."""
        return self._predict_rows(self._prepare(validate_texts(texts))).filter(["prediction", "score", "probability"])

    def label(self, unlabelled: Table, output: str | Path, by: str | None = None) -> pd.DataFrame:
        """Write `unlabelled` with predictions to a .csv or .xlsx file. Return the prevalence, also by a column `by`."""
        self._check_fitted()
        files.check_output(Path(output), target := self.read(unlabelled), self.inputs_)
        all_rows = self._read_rows(target).assign(**{"group": summary.read_groups(target, by)} if by else {})
        all_rows = self._predict_rows(all_rows).assign(checked=all_rows.clean.map(self.checked_))
        if (rows := all_rows.dropna(subset="score")).empty:
            raise DasentError(f"The model knows no feature of any text in {target.path}.")
        if not self.calibration_:  # a measured accuracy is better evidence than this heuristic
            distinct = rows.drop_duplicates("clean")
            collapse.check_target(self.method, distinct.score.to_numpy(), distinct.text.tolist())

        prevalence = summary.tabulate_prevalence(rows, self.spelling_, self.calibration_)
        basis = "corrected by checked texts" if self.calibration_ else "not corrected for the model's errors"
        tables = {(title := f"Prevalence in % of the distinct texts with a prediction, {basis}"): prevalence}
        if self.calibration_:
            origin = "this file" if rows.checked.notna().any() else "an earlier run"
            tables[f"Accuracy on checked texts of {origin}"] = summary.tabulate_accuracy(rows, self.calibration_)
        settings = {"method": self.method, **self.values, "by": by}
        settings = {"Settings": pd.DataFrame({"parameter": list(settings), "value": map(str, settings.values())})}
        added = all_rows.filter(["prediction", "score", "probability"]).round({"probability": 3})
        added["score"] = [float(f"{score:.4g}") for score in added.score]
        chart = summary.plot_prevalence(prevalence, title.replace(", ", ",\n")) if by else b""
        files.write_output(Path(output), target, added, tables | settings, chart)
        for name, table in tables.items():
            print(f"\n{name}\n{table.to_string(index=False, na_rep='')}")
        return prevalence

    def save(self, path: str | Path) -> None:
        """Write a model file, which holds the features in use and their weights, and only the name of an encoder."""
        model_file.check_supported(self.method, self.values)
        self._check_fitted()
        files.check_destination(Path(path), self.inputs_)
        model_file.write_model(Path(path), self.__getstate__())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model file. No code in it is run."""
        vars(labeller := cls()).update(model_file.read_model(Path(path)))
        labeller.spelling_ = {int(label): name for label, name in labeller.spelling_.items()}
        if labeller.accuracy_ and labeller.positive_share_:
            labeller.accuracy_ = checking.Interval(*labeller.accuracy_)
            labeller.positive_share_ = checking.Interval(*labeller.positive_share_)
        return labeller

    def _check_fitted(self) -> None:
        if not hasattr(self, "thresholds_"):
            raise DasentError("This Labeller has not been fitted. Call fit first.")

    def _prepare(self, texts: list[str]) -> pd.DataFrame:
        return sources.prepare_texts(texts, latin=self.method == "self-train")

    def _read_rows(self, sheet: Sheet) -> pd.DataFrame:
        rows = self._prepare(sheet.get_column("text"))
        userfiles.check_readable(sheet, rows, latin=self.method == "self-train")
        if "label" in sheet.indices:
            rows["label"] = np.array(userfiles.read_labels(sheet, self.values["labels"])[0], float)
        return rows

    def _read_checked(self, sheet: Sheet, target_rows: pd.DataFrame) -> pd.Series:
        """Return the label of each checked text that the target has, indexed by `clean`."""
        labels = self._read_rows(sheet).query("clean != ''").dropna().groupby("clean").label.first()
        found = labels[labels.index.isin(target_rows.clean)]
        if (count := sum(found != NEUTRAL)) < checking.MIN_CHECKED:
            raise DasentError(
                f"checked needs {checking.MIN_CHECKED} distinct positive or negative texts from the file to label, and "
                f"{sheet.path} has {count}. {len(labels) - len(found)} of its texts are not in that file."
            )
        return found

    def _compute_scores(self, texts: list[str]) -> Array:
        self._check_fitted()
        return np.column_stack([model.compute_scores(texts) if texts else [] for model in self.models_])

    def _predict_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        texts = rows.text[rows.clean != ""].unique()
        scores = self._compute_scores(texts.tolist()) - self.thresholds_
        scores, texts = scores[is_scored := ~np.isnan(scores[:, 0])], texts[is_scored]
        results = pd.DataFrame({"predicted": checking.predict_classes(scores), "score": scores[:, 0]}, texts)
        results["prediction"] = results.predicted.map(self.spelling_)
        if self.calibration_:
            results["probability"] = self.calibration_.predict_probability(scores) if len(scores) else []
        return rows.join(results, on="text")
