"""Pipelines, searches and tuned estimators in a study."""

import numpy as np
import pytest
from factories import compute_records
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from dasent import DANN, MSDA, SVM, DasentError, Study, Tfidf, Tuned
from dasent.report import figures


class ForwardingWrapper(BaseEstimator):
    def fit(self, X, y, **kwargs):
        self.model_ = MSDA().fit(X, y, **kwargs)

    def predict(self, X):
        return self.model_.predict(X)


class SourceOnlyWrapper(ForwardingWrapper):
    def __init__(self, inner):
        self.inner = inner

    def fit(self, X, y):
        self.model_ = self.inner.fit(X, y)


@pytest.fixture
def study():
    return Study("demo", "food", "hotels", seeds=3, per_class=50)


@pytest.mark.filterwarnings("error:There is no X_target")
@pytest.mark.parametrize(
    ("model", "features"),
    [
        (make_pipeline(MSDA()), Tfidf(200)),
        (make_pipeline(Tfidf(200), MSDA()), None),
        (ForwardingWrapper(), Tfidf(200)),
        (GridSearchCV(MSDA(), {"C": [1.0]}, cv=2), Tfidf(200)),
    ],
)
def test_target_reaches_nested_adapter(study, model, features):
    assert study.run("mine", model, features)[0].predictions == study.run("msda", MSDA(), Tfidf(200))[0].predictions


def test_wrapper_that_cannot_pass_target_is_refused(study):
    with pytest.raises(DasentError, match=r"MSDA needs X_target, but SourceOnlyWrapper\.fit"):
        study.run("mine", SourceOnlyWrapper(MSDA()), Tfidf(200))


def test_search_over_source_only_classifier_runs(study):
    assert study.run("mine", GridSearchCV(LinearSVC(), {"C": [1, 10]}, cv=2), Tfidf())[0].accuracy > 50


def test_nested_estimator_is_seeded(study):
    def predict(model):
        return compute_records(study, "forest", model, Tfidf())[0].predictions

    assert {predict(make_pipeline(RandomForestClassifier(1))) for _ in range(3)} == {predict(RandomForestClassifier(1))}


def test_callers_random_state_is_unchanged(study):
    model = DANN(epochs=2, random_state=77)
    study.run("dann", model, Tfidf())
    assert model.random_state == 77


@pytest.mark.parametrize("candidates", [(1, 0.1), np.logspace(0, -1, 2)])
def test_any_sequence_of_candidates_reuses_the_lists_record(study, capsys, candidates):
    expected = study.run("svm", SVM([1, 0.1]), Tfidf())
    for model in (SVM(candidates), Tuned(SVM(), {"C": candidates})):
        assert study.run("svm", model, Tfidf()) == expected
    assert capsys.readouterr().out.count("computed 0") == 2


def test_candidates_of_custom_tuned_estimator_are_plotted(study):
    runs = study.run("mine", Tuned(LinearSVC(), {"C": np.logspace(-1, 1, 3)}), Tfidf())
    assert "food → hotels: C " in figures.candidates(runs).alt
