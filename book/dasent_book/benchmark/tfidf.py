"""The TF-IDF methods beside their dense originals and beside skada, on one pair of MARSA."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from dasent._utils.errors import import_optional
from dasent._utils.validation import Array
from dasent.methods._solvers.autoencoder import Stack
from dasent.methods.dann import DANN, sample_glorot
from dasent.methods.darl import DARL
from dasent.methods.msda import MSDA
from dasent.study.store import read_record
from dasent.study.study import Study
from dasent.text.tfidf import Tfidf
from dasent_book.benchmark import dense
from dasent_book.benchmark.measure import Measurement, make_row, run_in_subprocess, time_call, time_command

#: The learning rate and epochs after which both sides' accuracies are compared.
_SHORT = {"dann": (0.1, 10), "darl": (0.01, 2)}
_TRAINING_ROWS = 1440


def load_pair(
    dataset: str = "marsa", source: str = "SOC", target: str = "POL", cap: int | None = 5000
) -> tuple[Any, ...]:
    """X, y, X_target, X_test and y_test of seed 0."""
    study, features = Study(dataset), Tfidf(cap)
    a, b = study.split(source, 0), study.split(target, 0)
    X, X_target = features.fit_pair(a.train.X, b.train.X)
    return X, a.train.y, X_target, features.transform(b.test.X), b.test.y


def _compute_accuracy(predicted: Array, y: Array) -> float:
    return 100 * float(np.mean(predicted == y))


def _time_dense_epoch(method: str) -> Measurement:
    X, y, X_target, X_test, y_test = load_pair()
    encode = MSDA().fit(X, y, X_target=X_target).transform if method == "darl" else lambda rows: rows.toarray()
    X, X_target, X_test = (encode(rows).astype(float) for rows in (X[:_TRAINING_ROWS], X_target, X_test))
    (rate, epochs), random = _SHORT[method], np.random.RandomState(0)
    network = dense.DANN(sample_glorot(random, X.shape[1], 50).T, sample_glorot(random, 2, 50), rate, 1)
    seconds = sum(
        time_call(lambda: network.epoch(X, y[: len(X)], X_target, random.randint(len(X_target), size=len(X))))[0]
        for _ in range(epochs)
    )
    return {"seconds": seconds / epochs, "accuracy": _compute_accuracy(network.probabilities(X_test).argmax(1), y_test)}


def _time_our_epoch(method: str) -> Measurement:
    """An epoch's share of a fit of 200, set-up included. The first fit leaves DARL's layers and the compiled code."""
    X, y, X_target, X_test, y_test = load_pair()
    rate, epochs = _SHORT[method]
    model = (DARL if method == "darl" else DANN)(learning_rate=rate, epochs=epochs)
    # Each row is a text of its own, as in the study. So the last tenth is held out, and both sides train on the rest.
    fit = partial(model.fit, X, y, X_target=X_target, groups=np.arange(len(y)))
    accuracy = 100 * fit().score(X_test, y_test)
    model.set_params(learning_rate=rate / 100, epochs=200)
    seconds, _ = time_call(fit)
    return {"seconds": seconds / len(model.curves_["sentiment loss"]), "accuracy": accuracy}


def _time_dense_msda() -> Measurement:
    X, y, X_target, X_test, y_test = load_pair()
    rows = np.vstack([X.toarray(), X_target.toarray()])
    layers, (train, test) = time_call(lambda: dense.msda(rows, X_test.toarray()))
    svm, predicted = time_call(lambda: LinearSVC(random_state=0).fit(train[: len(y)], y).predict(test))
    return {"seconds": layers, "with svm": layers + svm, "accuracy": _compute_accuracy(predicted, y_test)}


def _time_our_msda(precision: str) -> Measurement:
    X, y, X_target, X_test, y_test = load_pair()
    rows = [part.astype(precision) for part in (X, X_target, X_test)]
    layers, _ = time_call(lambda: list(Stack(rows[:2], 5, 0.5).fit().encode(rows[2])))
    with_svm, predicted = time_call(lambda: MSDA(precision=precision).fit(X, y, X_target=X_target).predict(X_test))
    return {"seconds": layers, "with svm": with_svm, "accuracy": _compute_accuracy(predicted, y_test)}


def _time_one_seed() -> Measurement:
    with tempfile.TemporaryDirectory() as directory:
        measure = time_command(
            ["reproduce", "marsa", "lamd-semeval", "--method", "tfidf", "--seeds", "0"], results=directory
        )
        for method in _SHORT:
            runs = filter(None, map(read_record, Path(directory).glob(f"*/{method}/*.json")))
            measure[f"{method} epochs"] = sum(len(run.curves["sentiment loss"]) for run in runs)
    return measure


def benchmark_originals() -> list[dict[str, Any]]:
    epochs = {method: run_in_subprocess(_time_dense_epoch, method) for method in _SHORT}
    msda, single, double = (
        run_in_subprocess(_time_dense_msda),
        run_in_subprocess(_time_our_msda, "float32"),
        run_in_subprocess(_time_our_msda, "float64"),
    )
    study = run_in_subprocess(_time_one_seed)
    # Twelve pairs: the epochs that really ran, mSDA with its SVM, and mSDA's layers again for DARL.
    projected = sum(study[f"{m} epochs"] * epochs[m]["seconds"] for m in _SHORT) + 12 * (
        msda["with svm"] + msda["seconds"]
    )
    with_svm = [side | {"seconds": side["with svm"]} for side in (single, msda)]
    return [
        *(
            make_row(f"{m.upper()}, one epoch", run_in_subprocess(_time_our_epoch, m), "dense original", epochs[m])
            for m in _SHORT
        ),
        make_row("mSDA's five layers, float32", single, "dense original", msda),
        make_row("mSDA's five layers, float64", double, "dense original", msda),
        make_row("mSDA with its SVM", with_svm[0], "dense original, LinearSVC", with_svm[1]),
        make_row("One seed of the TF-IDF study", study, "originals, projected", {"seconds": projected}),
    ]


def _fit_skada(X: Array, y: Array, X_target: Array, rate: float, epochs: int) -> Any:
    torch, deep = import_optional("torch", "benchmark"), import_optional("skada.deep", "benchmark")
    nn = torch.nn

    class Network(nn.Module):  # type: ignore[name-defined]
        def __init__(self) -> None:
            super().__init__()
            self.hidden, self.output = nn.Sequential(nn.Linear(X.shape[1], 50), nn.Sigmoid()), nn.Linear(50, 2)

        def forward(self, rows: Any, sample_weight: Any = None) -> Any:
            return self.output(self.hidden(rows))

        def predict(self, rows: Array) -> Array:
            return self(torch.from_numpy(rows)).argmax(1).numpy()

    torch.manual_seed(0)
    discriminator = deep.modules.DomainClassifier(50)
    discriminator.classifier = nn.Sequential(nn.Linear(50, 1), nn.Sigmoid())  # the same network as ours
    options = {"batch_size": 64, "max_epochs": epochs, "train_split": None, "verbose": 0, "optimizer": torch.optim.Adam}
    model = deep.DANN(Network(), "hidden", domain_classifier=discriminator, lr=rate, **options)
    domains = np.r_[np.ones(len(X)), -np.ones(len(X_target))].astype(int)
    return model.fit(np.vstack([X, X_target]), np.r_[y, np.zeros(len(X_target), dtype=int)], sample_domain=domains)


def _time_to_accuracy(peer: bool) -> Measurement:
    """The quickest fit, over a grid, that reaches the accuracy of DANN with the paper's settings."""
    X, y, X_target, X_test, y_test = load_pair()
    target_accuracy = 100 * DANN().fit(X, y, X_target=X_target).score(X_test, y_test)
    if peer:
        X, X_target, X_test = (rows.toarray().astype(np.float32) for rows in (X, X_target, X_test))

    def fit(rate: float, epochs: int) -> Any:
        if peer:
            return _fit_skada(X, y, X_target, rate, epochs)
        return DANN(learning_rate=rate, epochs=epochs).fit(X, y, X_target=X_target)

    fit(0.1, 1)  # imports and compilation are not timed
    attempts = []
    for rate in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3):
        for epochs in (1, 2, 4, 8, 16):
            seconds, model = time_call(lambda: fit(rate, epochs))  # noqa: B023
            predicted = model.module_.base_module_.predict(X_test) if peer else model.predict(X_test)
            attempts.append({"seconds": seconds, "accuracy": _compute_accuracy(predicted, y_test)})
    return min(attempts, key=lambda attempt: (max(0, target_accuracy - attempt["accuracy"]), attempt["seconds"]))


def benchmark_peer() -> list[dict[str, Any]]:
    return [
        make_row(
            "DANN to the same accuracy",
            run_in_subprocess(_time_to_accuracy, False),
            "skada",
            run_in_subprocess(_time_to_accuracy, True),
        )
    ]
