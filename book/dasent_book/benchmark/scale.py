"""The estimators and commands at the study's size and well past it."""

from typing import Any

import numpy as np

from dasent.datasets.registry import DATASETS
from dasent.study import defaults
from dasent_book.benchmark.measure import Measurement, make_row, run_in_subprocess, time_call
from dasent_book.benchmark.tfidf import load_pair


def synthesize_tweets(domain: str, count: int) -> tuple[list[str], Any]:
    """Any number of texts, each the first half of one tweet and the second of another of its class."""
    rows, random = DATASETS["marsa"].corpus.rows, np.random.RandomState(0)
    pools = [[text.split() for text in rows.text[(rows.domain == domain) & (rows.label == c)]] for c in (0, 1)]
    y = np.arange(count) % 2
    halves = ([pools[label][i] for i in random.randint(len(pools[label]), size=2)] for label in y)
    return [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in halves], y


def _time_estimator(method: str, rows: int, columns: int) -> Measurement:
    (X, y), (X_target, _) = synthesize_tweets("SOC", rows), synthesize_tweets("SPO", rows)
    model, features = defaults.build_estimator(method, {"max_features": columns})

    def fit_predict() -> None:
        source, target = features.fit_pair(X, X_target) if features else (X, X_target)
        model.fit(source, y, X_target=target).predict(target[: rows // 4])

    seconds, _ = time_call(fit_predict)
    losses = model.curves_.get("sentiment loss")
    return {"seconds": seconds} | ({"epochs": len(losses)} if losses else {})


def benchmark_scale() -> list[dict[str, Any]]:
    return [
        make_row(f"{method}, {rows:,} texts a domain" + f", {columns:,} features" * (method != "self-train"), measure)
        for method in ("svm", "dann", "msda", "darl", "self-train")
        for rows, columns in [(1600, 5000), (16000, 5000), (1600, 50000)][: 2 if method == "self-train" else 3]
        for measure in [run_in_subprocess(_time_estimator, method, rows, columns)]
    ]


def _time_uncapped(method: str) -> Measurement:
    X, y, X_target, X_test, y_test = load_pair("lamd-semeval", "HOT", "RES", None)
    model, _ = defaults.build_estimator(method, {})
    seconds, accuracy = time_call(lambda: model.fit(X, y, X_target=X_target).score(X_test, y_test))
    return {"seconds": seconds, "accuracy": 100 * accuracy, "features": X.shape[1]}


def benchmark_uncapped() -> list[dict[str, Any]]:
    measures = {method: run_in_subprocess(_time_uncapped, method) for method in ("msda", "darl")}
    return [
        make_row(f"{method}, HOT† → RES, all {m.get('features', 0):,} features", m) for method, m in measures.items()
    ]
