import weakref

import numpy as np
import pytest
from factories import compute_records
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.svm import LinearSVC

from dasent import DANN, DARL, MSDA, SVM, DasentError, SelfTrain, Study, Tfidf
from dasent.methods import dann, msda, self_train
from dasent.methods._solvers import sgd, threads
from dasent.methods._solvers.autoencoder import DualLayer, PrimalLayer
from dasent.methods._solvers.gram_svm import solve_on_gram
from dasent.methods._solvers.row_svm import solve_on_rows
from dasent.methods.dann import sample_glorot
from dasent_book.benchmark import dense

EXACT = {"atol": 1e-8, "rtol": 0}
each_matrix_type = pytest.mark.parametrize("matrix_type", [np.array, sparse.csr_matrix])
each_layer_type = pytest.mark.parametrize("layer", [PrimalLayer, DualLayer])


def make_rows(seed, n, d):
    random = np.random.RandomState(seed)
    return random.rand(n, d) * (random.rand(n, d) < 0.4)


@pytest.fixture(scope="module")
def pair():
    study, features = Study("demo", per_class=100), Tfidf(300)
    a, b = study.split("food", 0), study.split("hotels", 0)
    X, X_target = features.fit_pair(a.train.X, b.train.X)
    return X, a.train.y, X_target, b.train.y


@each_matrix_type
@pytest.mark.parametrize("case", [0, 1])
def test_msda_matches_reference_implementation(reference, case, matrix_type):
    case_data = reference("msda")[case]
    X, X_target, X_test = (matrix_type(case_data[name]) for name in ("X_source", "X_target", "X_test"))
    model = MSDA(precision="float64").fit(X, np.arange(X.shape[0]) % 2, X_target=X_target)
    assert type(model.stack_.layers[0]) is [DualLayer, PrimalLayer][case]
    np.testing.assert_allclose(model.transform(X), case_data["expected_source"], **EXACT)
    np.testing.assert_allclose(model.transform(X_test), case_data["expected_test"], **EXACT)
    _, oracle = dense.msda(np.vstack([case_data["X_source"], case_data["X_target"]]), case_data["X_test"])
    np.testing.assert_allclose(oracle, case_data["expected_test"], **EXACT)


@each_matrix_type
@each_layer_type
@given(seed=st.integers(0, 999), n=st.integers(2, 25), d=st.integers(1, 25), noise=st.floats(0.05, 0.95))
def test_primal_and_dual_layers_match_dense_layer(matrix_type, layer, seed, n, d, noise):
    X, X_new = make_rows(seed, n, d), make_rows(seed + 1, 3, d)
    fitted, (train, new) = layer(matrix_type(X), noise), dense.msda(X, X_new, 1, noise)
    np.testing.assert_allclose(fitted.output, train[:, d:], **EXACT)
    np.testing.assert_allclose(fitted(matrix_type(X_new)), new[:, d:], **EXACT)


@pytest.mark.parametrize("columns", [280, 300])
def test_single_precision_matches_in_primal_and_dual_form(pair, columns):
    X, y, X_target, _ = pair
    X, X_target = X[:, :columns], X_target[:130, :columns]
    expected = dense.msda(sparse.vstack([X, X_target]).toarray(), X[:5].toarray())[1]
    np.testing.assert_allclose(MSDA().fit(X, y, X_target=X_target).transform(X[:5]), expected, atol=2e-4)


def test_msda_reuses_layers_only_for_reversed_pair(pair):
    X, y, X_target, y_target = pair
    model = MSDA().fit(X, y, X_target=X_target)
    layers = model.stack_.layers
    reverse = model.fit(X_target, y_target, X_target=X).decision_function(X)
    assert model.stack_.layers is layers
    assert model.set_params(noise=0.3).fit(X, y, X_target=X_target).stack_.layers is not layers
    np.testing.assert_array_equal(reverse, MSDA().fit(X_target, y_target, X_target=X).decision_function(X))


@given(st.integers(0, 999), st.sampled_from([0.01, 1, 30]), st.integers(2, 60))
def test_gram_solver_matches_linear_svc(seed, C, d):
    X, y = make_rows(seed, 30, d), np.arange(30) % 2
    svm, a = LinearSVC(C=C, tol=1e-11, max_iter=10**6, dual=True).fit(X, y), solve_on_gram(X @ X.T, y, C)
    np.testing.assert_allclose(np.r_[X.T @ a, a.sum()], np.r_[svm.coef_[0], svm.intercept_], atol=1e-6)


@given(st.integers(0, 999), st.sampled_from([1e-5, 0.01, 1, 30]), st.integers(1, 30))
def test_row_solver_matches_gram_solver(seed, C, d):
    X, y, used = make_rows(seed, 40, 2 * d), np.arange(40) % 2, np.arange(5, 35)
    a = solve_on_rows([sparse.csr_matrix(X[:, :d]), X[:, d:]], y, C, used)
    expected = solve_on_gram(X[used] @ X[used].T, y[used], C)
    assert not np.delete(a, used).any()
    np.testing.assert_allclose((X @ X.T + 1) @ a, (X @ X[used].T + 1) @ expected, atol=2e-3 * min(C, 1))


@pytest.mark.parametrize("C", [1, "auto"])
def test_msda_scores_match_beyond_gram_row_limit(pair, monkeypatch, C):
    X, y, X_target, _ = pair
    expected = MSDA(C=C).fit(X, y, X_target=X_target).decision_function(X_target)
    monkeypatch.setattr(msda, "MAX_GRAM_ROWS", 0)
    monkeypatch.setattr(msda, "solve_on_gram", None)
    np.testing.assert_allclose(MSDA(C=C).fit(X, y, X_target=X_target).decision_function(X_target), expected, atol=2e-3)


@pytest.mark.parametrize("model", [MSDA(), DARL()])
def test_memory_limit_allows_40000_rows_per_domain(model):
    model.check_size(40_000, 40_000, 5000)
    with pytest.raises(DasentError, match="limit of 12 GB"):
        model.check_size(60_000, 60_000, 5000)


def test_shared_stack_is_freed_with_last_estimator(pair):
    X, y, X_target, y_target = pair
    first, second = MSDA(4).fit(X, y, X_target=X_target), DARL(epochs=1, layers=4).fit(X_target, y_target, X_target=X)
    assert first.stack_ is second.stack_
    scores = first.decision_function(X[:5])
    assert not np.allclose(first.decision_function(X[5:10]), scores)
    np.testing.assert_allclose(first.decision_function(X[:10])[:5], scores, atol=1e-4)
    stack = weakref.ref(first.stack_)
    del first, second
    assert stack() is None


def test_parallel_training_matches_sequential(monkeypatch):
    study, outputs = Study("demo", per_class=40), []
    for count in (1, 2):
        monkeypatch.setattr(threads, "get_thread_limit", lambda count=count: count)
        runs = compute_records(study, "darl", DARL(epochs=5, learning_rate=0.01), Tfidf(200))
        outputs.append({run.identity.path: (run.predictions, run.curves) for run in runs})
    assert len(outputs[0]) == 6 and outputs[0] == outputs[1]


@pytest.mark.parametrize("backend", [sgd.SparseWeights, sgd.GramWeights, sgd.DenseWeights])
def test_dann_matches_reference_implementation(reference, backend):
    case_data = reference("dann")
    X, X_target, epochs = np.array(case_data["X_source"]), np.array(case_data["X_target"]), case_data["epochs"]
    layer = backend([np.vstack([X, X_target])], np.array(case_data["W_initial"]).T.copy())
    head = sgd.Head(np.zeros(4), np.array(case_data["V_initial"]), np.zeros(2), np.zeros(4), np.zeros(1))
    steps = np.column_stack([np.tile(np.arange(len(X)), epochs), len(X) + np.array(case_data["target_draws"])])
    layer.descend(
        steps, np.tile(case_data["y_source"], epochs), head, case_data["learning_rate"], case_data["adaptation"]
    )
    for name, value in ({"W": layer.compute_weights().T} | head._asdict()).items():
        np.testing.assert_allclose(value, case_data["expected"][name], **EXACT)


@pytest.mark.parametrize("case", ["sparse", "dense", "darl"])
@pytest.mark.parametrize("max_gram_rows", [0, 16_000])
def test_fit_matches_dense_algorithm(pair, case, max_gram_rows, monkeypatch):
    monkeypatch.setattr(dann, "MAX_GRAM_ROWS", max_gram_rows)
    X, y, X_target, _ = pair
    if case == "dense":
        X, X_target = X.toarray() + 0.01, X_target.toarray() + 0.01
    options = {"learning_rate": 0.05, "epochs": 3, "validation": 0}
    model = DARL(7, precision="float64", **options) if case == "darl" else DANN(7, **options)
    scores = model.fit(X, y, X_target=X_target).decision_function(X_target)
    X, X_target = (sparse.csr_matrix(part).toarray() for part in (X, X_target))
    if case == "darl":
        X, X_target = np.split(dense.msda(np.vstack([X, X_target]), X[:1])[0], 2)
    random = np.random.RandomState(0)
    oracle = dense.DANN(sample_glorot(random, X.shape[1], 7).T, sample_glorot(random, 2, 7), 0.05, 1)
    for _ in range(3):
        oracle.epoch(X, y, X_target, random.randint(len(X_target), size=len(X)))
    np.testing.assert_allclose(1 / (1 + np.exp(-scores)), oracle.probabilities(X_target)[:, 1], **EXACT)


def test_dann_stops_early_and_keeps_best_epoch(pair):
    X, y, X_target, _ = pair
    noisy = np.where(np.random.RandomState(0).rand(len(y)) < 0.3, 1 - y, y)
    model = DANN(learning_rate=0.1).fit(X, noisy, X_target=X_target)
    errors = model.curves_["validation error"]
    assert model.best_epoch_ == len(errors) - np.argmin(errors[::-1])
    assert len(errors) == int(max(30, 1.5 * model.best_epoch_)) + 1 < 200
    assert 100 * (1 - model.score(X[-16:], noisy[-16:])) == pytest.approx(min(errors))


@pytest.mark.parametrize("model", [SVM("auto"), MSDA(C="auto"), DANN(learning_rate=0.1), DARL(learning_rate=0.01)])
def test_estimators_learn_with_any_label_values(pair, model):
    X, y, X_target, _ = pair
    labels = np.where(y, 1, -1)
    assert clone(model).fit(X, labels, X_target=X_target).score(X, labels) > 0.8


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        (MSDA(noise=1), {}, "noise must be"),
        (SVM(), {"y": np.zeros(160)}, "two classes"),
        (SVM(), {"y": [0, 1]}, "160 rows but 2 labels"),
        (DANN(), {"X_target": []}, "X_target is empty"),
        (SelfTrain(rounds=10**9), {}, "from 0 to 100,"),
        *((cls(learning_rate=rate), {}, "diverged") for cls in (DANN, DARL) for rate in (100, 1e6, 1e300)),
        (DANN(adaptation=1e9), {}, "diverged"),
        (DARL(), {"X_target": np.ones((3, 2))}, "2 features, but the source has 300"),
        (MSDA(), {"X_target": sparse.csr_matrix((3_000_000, 300))}, "limit of 12 GB. Lower max_features"),
        (DARL(), {"X_target": sparse.csr_matrix((3_000_000, 300))}, "limit of 12 GB"),
        (SelfTrain(), {"X_target": ["نص"]}, "list of texts"),
    ],
)
def test_invalid_input_error_names_cause(pair, model, change, message):
    with pytest.raises(DasentError, match=message):
        model.fit(**dict(zip(("X", "y", "X_target"), pair, strict=False)) | change)


def test_self_training_iterations_improve_demo_accuracy():
    def compute_accuracy(rounds):
        return np.mean([run.accuracy for run in Study("demo", per_class=200).run("self-train", SelfTrain(rounds))])

    assert compute_accuracy(5) > compute_accuracy(0)


def test_self_training_handles_unbalanced_source_and_sampled_target(monkeypatch):
    monkeypatch.setattr(self_train, "MAX_TARGET_TEXTS", 100)
    study = Study("demo")
    source, target = study.split("food", 0).train, study.split("food", 0).test
    kept = (source.y == 1) | (np.arange(len(source.y)) % 5 == 0)
    predicted = SelfTrain().fit(source.X[kept], source.y[kept], X_target=target.X).predict(target.X)
    assert min(np.mean(predicted[target.y == label] == label) for label in (0, 1)) > 0.7


def test_self_training_score_is_finite_and_independent_of_batch(reviews):
    model = SelfTrain().fit(reviews.text[:60], reviews.label[:60], X_target=reviews.text[60:61])
    texts = ["", "#وسم_فقط", *reviews.text[100:103]]
    np.testing.assert_allclose(model.decision_function(texts), [model.decision_function([text])[0] for text in texts])
    assert np.isfinite(model.decision_function(texts)).all()
