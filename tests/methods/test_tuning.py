"""Model selection without target labels, and validation splits that keep a repeated text on one side."""

import numpy as np
import pytest
from factories import compute_records, flip_labels
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.svm import LinearSVC

from dasent import DANN, DARL, MSDA, SVM, DasentError, SelfTrain, Study, Tfidf, Tuned
from dasent.datasets.registry import DATASETS
from dasent.methods import folds
from dasent.methods._solvers import sgd
from dasent.methods._solvers.autoencoder import get_shared_stack
from dasent.report import figures
from dasent.report.selection import Results
from dasent.study import defaults


@pytest.fixture(scope="module")
def pair():
    """The first 40 source rows occur again at the end."""
    study = Study("demo", per_class=100)
    a, b = study.split("food", 0).train, study.split("hotels", 0).train
    rows = np.r_[np.arange(160), np.arange(40)]
    X, X_target = Tfidf(300).fit_pair(a.X[rows], b.X)
    return X, a.y[rows], X_target, rows


@given(st.lists(st.integers(0, 60), min_size=60, max_size=200), st.floats(0, 0.5))
def test_validation_splits_keep_groups_disjoint(texts, fraction):
    texts = np.array([*range(10), *texts])
    y = texts % 2
    for train, held_out in [*folds.split_folds(y, texts, 3), folds.split_validation_tail(y, texts, fraction)]:
        assert set(texts[train]).isdisjoint(texts[held_out]) and len(train) + len(held_out) == len(y)
    assert len(held_out) <= fraction * len(y)


def test_validation_tail_without_duplicates_is_last_rows():
    y = np.random.RandomState(0).randint(2, size=100)
    assert folds.split_validation_tail(y, np.arange(100), 0.1)[1].tolist() == list(range(90, 100))


@pytest.mark.parametrize("cls", [DANN, DARL])
def test_dann_excludes_copies_of_validation_rows(pair, monkeypatch, cls):
    X, y, X_target, rows = pair
    seen = {}
    for layer in (sgd.SparseWeights, sgd.GramWeights):
        monkeypatch.setattr(layer, "descend", lambda self, steps, *_: seen.update(train=steps[:, 0]) or np.ones(2))
    cls(epochs=1).fit(X, y, X_target=X_target)
    source = get_shared_stack(X.astype("f"), X_target.astype("f"), 5, 0.5)[1] if cls is DARL else slice(0, 200)
    trained = seen["train"] - source.start
    held_out = np.setdiff1d(np.arange(200), trained)
    assert len(held_out) >= 18 and set(rows[trained]).isdisjoint(rows[held_out])


@pytest.mark.parametrize("model", [SVM("auto"), MSDA(1, C="auto")])
def test_duplicate_rows_do_not_bias_c_selection(model):
    """The labels are noise but for one weak feature, so only a leak can make a large C look good."""
    random = np.random.RandomState(0)
    y = np.arange(120) % 2
    X = np.column_stack([4 * y + random.randn(120) * 4, random.randn(120, 150) * 0.4])
    X, y = np.vstack([X] * 3), np.tile(y, 3)
    by_text, by_row = (model.fit(X, y, X_target=X, groups=groups).C_ for groups in (None, range(360)))
    assert by_text < by_row


def test_key_has_folds_only_if_texts_may_repeat():
    assert "folds" not in defaults.build_key_parameters("dann", "marsa", {}) | defaults.build_key_parameters(
        "svm", "lamd", {}
    )
    for method, dataset, values in (
        ("darl", "lamd", {}),
        ("svm", "my.csv", {"C": "auto"}),
        ("dann", "marsa", {"per_class": 3000}),
    ):
        assert defaults.build_key_parameters(method, dataset, values)["folds"] == "by-text"


@pytest.mark.parametrize("name", [name for name, dataset in DATASETS.items() if dataset.never_short])
def test_never_short_datasets_have_no_duplicates(corpora, name):
    study = Study(name)
    for items in (study.split(domain, 0).train.items for domain in study.domains):
        assert len(set(items)) == len(items)


class DomainSpecific(BaseEstimator):
    """Correct on its training domain if `in_domain`, and on the other if `cross_domain`. X[:, -1] is the domain."""

    def __init__(self, in_domain=True, cross_domain=True):
        self.in_domain, self.cross_domain = in_domain, cross_domain

    def fit(self, X, y, *, X_target):
        self.domain_, self.svm_ = X[0, -1], LinearSVC().fit(X[:, :-1], y)
        return self

    def predict(self, X):
        is_good = self.in_domain if X[0, -1] == self.domain_ else self.cross_domain
        return self.svm_.predict(X[:, :-1]) if is_good else np.arange(len(X)) // 2 % 2


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("source", {"in_domain": True, "cross_domain": False}), ("reverse", {"in_domain": False, "cross_domain": True})],
)
def test_each_rule_selects_expected_candidate(rule, expected):
    y = np.arange(100) % 2
    X, X_target = (np.column_stack([y + np.linspace(0, 0.1, 100), np.full(100, domain)]) for domain in (0, 1))
    model = Tuned(DomainSpecific(), {"in_domain": [False, True], "cross_domain": [False, True]}, rule).fit(
        X, y, X_target=X_target
    )
    assert model.best_params_ == expected and max(model.curves_["candidate score"]) == 100


def test_failed_candidate_scores_zero(pair):
    X, y, X_target, _ = pair
    model = Tuned(DANN(epochs=20), {"learning_rate": [1e6, 0.1]}).fit(X, np.where(y, "pos", "neg"), X_target=X_target)
    assert model.curves_["candidate score"][0] == 0 and model.score(X, np.where(y, "pos", "neg")) > 0.8


@pytest.mark.parametrize("rule", ["source", "reverse"])
def test_parameter_list_is_tuned_without_target_labels(rule):
    study = Study("demo", "food", "hotels", per_class=60, rule=rule)
    tuned, from_text, selected = (
        study.run("dann", DANN(learning_rate=rates, epochs=30), Tfidf())[0]
        for rates in ([1e-6, 0.3], "1e-6, 0.3", [0.3])
    )
    stored = Results().select("demo", "dann", learning_rate=[1e-6, 0.3], epochs=30, rule=rule, per_class=60)
    assert [tuned] == [from_text] == stored
    flip_labels(study, "hotels")
    [flipped] = compute_records(study, "dann", Tuned(DANN(epochs=30), {"learning_rate": [1e-6, 0.3]}, rule), Tfidf())
    assert tuned.predictions == flipped.predictions == selected.predictions
    assert figures.candidates([tuned]).alt.endswith("food → hotels: learning_rate 0.3.")


def test_text_method_is_tuned():
    [run] = Study("demo", "food", "hotels", per_class=40).run("self-train", SelfTrain(rounds=[0, 1]))
    assert len(run.curves["candidate score"]) == 2 and run.identity.parameters["rounds"] == [0, 1]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"noise": [0.5, 2]}, "noise must be .* not 2"),
        ({"C": []}, "empty list"),
        ({"C": list(range(1, 102))}, "1 to 100 candidates"),
        ({"rule": "test"}, "rule must be one of source, reverse"),
        ({"max_features": [10, 20]}, "max_features must be"),
    ],
)
def test_invalid_candidates_are_rejected(values, message):
    with pytest.raises(DasentError, match=message):
        defaults.check_parameters("msda", values)
