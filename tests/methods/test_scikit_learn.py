"""The estimators in scikit-learn's own checks and tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from dasent import DANN, DARL, MSDA, SVM, BertALDA, BertDANN, DasentError, FineTune, SelfTrain, Tfidf, Tuned, Whole
from dasent.methods.base import Adapter


@pytest.fixture
def texts(reviews):
    return reviews.text[:60].tolist(), reviews.label[:60].to_numpy(), reviews.text[60:120].tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model", [SVM(), DANN(), MSDA(), DARL(), MSDA(precision="float64"), DARL(precision="float64")], ids=repr
)
def test_check_estimator_passes(model):
    expected_failures = {}
    if getattr(model, "precision", "") == "float32":
        reason = "it asks for 1e-7, and single precision rounds by a row's index in its batch"
        expected_failures = {f"check_methods_{name}_invariance": reason for name in ("subset", "sample_order")}
    results = check_estimator(model, on_fail=None, expected_failed_checks=expected_failures)
    assert len(results) > 40 and not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


@pytest.mark.parametrize("cls", [Tfidf, SelfTrain, FineTune, BertDANN, BertALDA])
def test_text_estimator_declares_tags_and_follows_conventions(cls):
    """scikit-learn's checks make rows of numbers, so they skip these."""
    tags = cls().__sklearn_tags__().input_tags
    assert tags.string and not tags.two_d_array and vars(clone(cls())) == cls().get_params()
    with pytest.raises(NotFittedError):
        getattr(cls(), "transform" if cls is Tfidf else "predict")(["حلو"])


def test_pipeline_routes_target_to_both_steps(texts):
    source, y, target = texts
    X, X_target = Tfidf().fit_pair(source, target)
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(Tfidf(), MSDA(1), transform_input=["X_target"]).fit(source, y, X_target=target)
        scores = pipeline.decision_function(target)
    np.testing.assert_allclose(scores, MSDA(1).fit(X, y, X_target=X_target).decision_function(X_target), atol=1e-5)
    assert make_pipeline(Tfidf(), SVM()).fit(source, y).score(source, y) == 1


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_search_passes_whole_target_to_each_fold(texts, monkeypatch, in_pipeline):
    source, y, target = texts
    sizes, validate_target = [], Adapter._validate_target
    monkeypatch.setattr(
        Adapter,
        "_validate_target",
        lambda *arguments: sizes.append(arguments[2].shape[0]) or validate_target(*arguments),
    )
    with config_context(enable_metadata_routing=in_pipeline):
        if in_pipeline:
            search = GridSearchCV(
                make_pipeline(Tfidf(), MSDA(1), transform_input=["X_target"]), {"msda__C": [0.1, 1]}, cv=2
            )
        else:
            search, (source, target) = GridSearchCV(MSDA(1), {"C": [0.1, 1]}, cv=2), Tfidf().fit_pair(source, target)
        search.fit(source, y, X_target=Whole(target))
    assert sizes == [60] * 5


def test_missing_target_warns(texts):
    with pytest.warns(UserWarning, match="no X_target"):
        make_pipeline(Tfidf(), MSDA(1)).fit(*texts[:2])


@pytest.mark.parametrize(
    "model", [SVM(), DANN(), MSDA(2), DARL(epochs=5), Tuned(SVM(), {"C": [0.1, 1]}), SelfTrain()], ids=repr
)
def test_fitted_model_round_trips_through_joblib(texts, in_new_process, model):
    source, y, target = texts
    if model.reads == "features":
        features = Tfidf()
        X, X_target = features.fit_pair(source, target)
        model = make_pipeline(features, model.fit(X, y, X_target=X_target))
    else:
        model.fit(source, y, X_target=target)
    np.testing.assert_allclose(in_new_process(model, target), model.decision_function(target), atol=1e-6)


def test_single_column_table_is_read_as_texts(texts):
    source, y, target = texts
    frame = pd.DataFrame({"text": target})
    plain, framed = (SelfTrain().fit(source, y, X_target=arguments) for arguments in (target, frame))
    np.testing.assert_array_equal(framed.decision_function(frame), plain.decision_function(target))
    assert Tfidf().fit_pair(source, frame)[1].shape[0] == 60
    for call in (
        lambda: SelfTrain().fit(source, y, X_target=frame.assign(id="a")),
        lambda: plain.predict(frame.assign(id="a")),
    ):
        with pytest.raises(DasentError, match="got a table of 2 columns"):
            call()


def test_column_vector_and_sorted_labels_are_accepted(texts):
    source, y, target = texts
    X, X_target = Tfidf().fit_pair(source, target)
    with pytest.warns(DataConversionWarning):
        column = DANN(epochs=3).fit(X, y[:, None], X_target=X_target)
    np.testing.assert_array_equal(column.W_, DANN(epochs=3).fit(X, y, X_target=X_target).W_)
    order = np.argsort(y)
    assert DANN(learning_rate=0.3).fit(X[order], y[order], X_target=X_target).score(X, y) > 0.85
