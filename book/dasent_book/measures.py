"""Measurements that are not a study's records: the in-domain reference of self-training, and those of `Labeller`.

Each is a list of rows, stored as one JSON file. None holds any text.
"""

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import cache
from itertools import permutations, product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from dasent import Labeller, SelfTrain, Study
from dasent._utils import downloads
from dasent.datasets import readers
from dasent.datasets.registry import DATASETS
from dasent.labelling import checking
from dasent.study.records import describe_environment
from dasent.study.store import get_store
from dasent.tabular.userfiles import read_sheet
from dasent.text import arabic
from dasent_book.metadata import read_metadata
from dasent_book.outside import DEVELOPMENT, FINAL

Rows = Iterator[dict[str, Any]]
PAIRS = list(permutations(DATASETS["marsa"].domains, 2))


def measure_in_domain_ensemble() -> Rows:
    """Score self-training's ensemble, trained on the target's own labels, on the study's test sets."""
    for study in map(Study, ("lamd-semeval", "marsa")):
        for domain, seed in product(study.domains, range(5)):
            split = study.split(domain, seed)
            # One iteration, on the training texts themselves, gives the members their final ensemble weights.
            model = SelfTrain(rounds=1).fit(split.train.X, split.train.y, X_target=split.train.X)
            yield {"dataset": study.name, "seed": seed, "accuracy": 100 * model.score(split.test.X, split.test.y)}


@cache
def _load_tweets(domain: str) -> pd.DataFrame:
    """Return a MARSA domain's distinct tweets, neutral included, shuffled."""
    rows = pd.concat(readers.read_csv(downloads.fetch_file(name)) for name in DATASETS["marsa"].domains[domain])
    rows = rows.assign(label=rows.label.map({0: "neg", 1: "pos"}).fillna("neutral"), clean=rows.text.map(arabic.clean))
    return rows[rows.clean != ""].drop_duplicates("clean").sample(frac=1, random_state=0)


def _sample_tweets(domain: str, positive: int, negative: int, neutral: int = 0) -> pd.DataFrame:
    rows, sizes = _load_tweets(domain), {"pos": positive, "neg": negative, "neutral": neutral}
    return pd.concat(rows[rows.label == label][:size] for label, size in sizes.items())


def _fit_predict(method: str, source: pd.DataFrame | None, target: pd.DataFrame, **parameters: Any) -> pd.DataFrame:
    with contextlib.redirect_stdout(io.StringIO()):
        labelled = None if source is None else read_sheet(source, ["text", "label"])
        return Labeller(method, **parameters).fit(labelled, read_sheet(target, ["text"])).predict(target.text)


def _compute_metrics(labels: pd.Series, output: pd.DataFrame) -> dict[str, Any]:
    """A text with no prediction counts as an error."""
    y, predicted = labels.to_numpy(), output.prediction.fillna("").to_numpy()
    macro_f1 = f1_score(y, predicted, labels=sorted(set(y)), average="macro", zero_division=0)
    return {"accuracy": 100 * np.mean(y == predicted), "macro_f1": 100 * macro_f1}


def measure_built_in_source() -> Rows:
    """Score `dasent label` on the sample of each outside corpus."""
    study = Study("outside")
    for target in DEVELOPMENT + FINAL:
        part = study.split(target, 0).test
        output = _fit_predict("self-train", None, pd.DataFrame({"text": part.X}))
        bias = 100 * (np.mean(output.prediction.dropna() == "positive") - part.y.mean())
        labels = pd.Series(part.y).map({0: "negative", 1: "positive"})
        yield {"target": target, **_compute_metrics(labels, output), "bias": bias, "absolute_bias": abs(bias)}


def measure_labelled_sizes(methods: tuple[str, ...] = ("svm", "dann", "darl", "self-train")) -> Rows:
    """Score `predict` on each of MARSA's pairs, with labelled files that are imbalanced or small."""
    for (source, target), method, sizes in product(PAIRS, methods, [(500, 500), (800, 200), (200, 200)]):
        texts = _sample_tweets(target, 250, 250)
        output = _fit_predict(method, _sample_tweets(source, *sizes), texts)
        yield {"case": f"{sizes[0]} + {sizes[1]} rows", "method": method, **_compute_metrics(texts.label, output)}


def measure_neutral() -> Rows:
    """Score three classes on each of MARSA's pairs, by the neutral rows in the labelled file and in the target."""
    for (source, target), labelled, prevalence in product(PAIRS, (0, 50, 200), (10, 33, 60)):
        texts = _sample_tweets(target, 5 * (100 - prevalence), 5 * (100 - prevalence), 10 * prevalence)
        output = _fit_predict("self-train", _sample_tweets(source, 200, 200, labelled), texts)
        predicted = 100 * np.mean(output.prediction == "neutral")
        error = abs(predicted - prevalence)
        case = {"labelled": labelled, "prevalence": prevalence, "predicted": predicted, "error": error}
        yield case | {"within 10": 100 * float(error <= 10)} | _compute_metrics(texts.label, output)


def measure_checked() -> Rows:
    """Evaluate 50 checked texts on 1,000 polar tweets, in 25 draws on each of MARSA's pairs."""
    random = np.random.RandomState(0)
    for (source, target), method in product(PAIRS, ("svm", "self-train")):
        texts = _load_tweets(target).query("label != 'neutral'")[:1000]
        scores = _fit_predict(method, _sample_tweets(source, 500, 500), texts)[["score"]].fillna(0).to_numpy()
        y = (texts.label == "pos").to_numpy(dtype=int)
        draws = [_evaluate_calibration(scores, y, *np.split(random.permutation(len(y)), [50])) for _ in range(25)]
        yield {"method": method, **pd.DataFrame(draws).mean().to_dict()}


def _evaluate_calibration(scores: Any, y: Any, checked: Any, rest: Any) -> dict[str, float]:
    calibration = checking.Calibration(scores[checked], y[checked])
    predicted = checking.predict_classes(scores - calibration.thresholds)
    accuracy, interval = 100 * np.mean(predicted[rest] == y[rest]), checking.estimate_proportion(calibration.is_correct)
    prevalence = checking.estimate_prevalence(predicted, calibration.confusion, np.zeros((3, 3)))[1]
    probabilities = calibration.predict_probability(scores[rest] - calibration.thresholds)
    residuals = (probabilities - (predicted == y)[rest])[np.argsort(probabilities)]
    return {
        "before": 100 * np.mean(checking.predict_classes(scores[rest]) == y[rest]),
        "after": accuracy,
        "accuracy covered": 100 * (interval.low <= accuracy <= interval.high),
        "prevalence covered": 100 * (prevalence.low <= 100 * y.mean() <= prevalence.high),
        "prevalence margin": (prevalence.high - prevalence.low) / 2,
        "calibration error": 100 * np.mean([abs(part.mean()) for part in np.array_split(residuals, 5)]),
    }


MEASURES: dict[str, Callable[[], Rows]] = {
    "ceiling": measure_in_domain_ensemble,
    "label": measure_built_in_source,
    "own-files": measure_labelled_sizes,
    "neutral": measure_neutral,
    "checked": measure_checked,
}


def store_measures(names: list[str]) -> None:
    """Compute and store the named measurements, or every one for `all`."""
    for name, measure in MEASURES.items():
        if {name, "all"} & set(names):
            content = {"rows": list(measure()), "environment": describe_environment()}
            get_store().write_file(f"measures/{name}.json", content)


def get_mean(name: str, column: str, **where: Any) -> float:
    """Return a stored column's mean over the rows that have these values, or one of a list. It is NaN with none."""
    allowed = {key: value if isinstance(value, list) else [value] for key, value in where.items()}
    rows = read_metadata(f"measures/{name}.json").get("rows", [])
    values = [row[column] for row in rows if all(row[key] in allowed[key] for key in allowed)]
    return float(np.mean(values)) if values else float("nan")
