import dataclasses
import errno
import json
import os
from types import SimpleNamespace

import numpy as np
import pytest
from factories import compute_records, flip_labels
from threadpoolctl import threadpool_info, threadpool_limits

from dasent import DANN, DARL, SVM, DasentError, Study, Tfidf
from dasent._utils import paths
from dasent.methods._solvers import blocks, threads
from dasent.methods.pretrained import ARABERT, LABSE, MINILM
from dasent.methods.registry import METHODS, TFIDF
from dasent.report.listing import format_results
from dasent.report.selection import Results
from dasent.study import defaults
from dasent.study.store import get_store, read_record
from dasent_book.verification import verify_records


def run_svm(model=None, dataset="demo", **protocol):
    [record] = Study(dataset, "food", "hotels", **protocol).run("svm", model or SVM(), Tfidf())
    return record


def test_record_is_reused_and_contains_no_text(results, capsys):
    assert run_svm() == run_svm(SVM(C=1))
    assert capsys.readouterr().out.splitlines()[1] == "Reused 1 stored records and computed 0."
    [path] = results.rglob("*.json")
    assert path.read_bytes().isascii()


def test_key_covers_parameters_data_and_version(tmp_path, reviews, monkeypatch):
    paths = [
        run_svm().identity.path,
        run_svm(SVM(C=2)).identity.path,
        run_svm(per_class=50).identity.path,
        run_svm(seeds=1).identity.path,
    ]
    for rows in (reviews, reviews[1:]):
        rows.to_csv(tmp_path / "my.csv")
        paths.append(run_svm(dataset=tmp_path / "my.csv").identity.path)
    monkeypatch.setitem(METHODS, "svm", dataclasses.replace(METHODS["svm"], version=99))
    assert not Results().select("demo", "svm")
    assert len({*paths, run_svm().identity.path}) == 7


@pytest.mark.parametrize("method", ["svm", "dann", "msda", "darl", "self-train"])
def test_predictions_are_deterministic_and_ignore_target_labels(method):
    def predict(flip):
        study = Study("demo", "food", "hotels", per_class=40)
        if flip:
            flip_labels(study, "hotels")
        [record] = compute_records(study, method, *defaults.build_estimator(method, {}))
        return record.predictions, record.curves

    assert predict(False) == predict(False) == predict(True)


def test_earlier_method_version_is_listed_on_request(monkeypatch):
    record = run_svm()
    monkeypatch.setitem(METHODS, "svm", dataclasses.replace(METHODS["svm"], version=99))
    assert format_results() == "There are no records yet."
    assert f"version=1 1 {record.accuracy:.1f}" in " ".join(format_results(include_all=True).split())


def test_study_method_name_rejects_other_estimator():
    with pytest.raises(DasentError, match="estimator SVM"):
        Study("demo").run("svm", DANN(), Tfidf())


@pytest.mark.parametrize("length", [0, 1, 300, -4])
def test_truncated_record_is_reported_and_recomputed(results, capsys, length):
    first = run_svm()
    path = results / first.identity.path
    path.write_bytes(path.read_bytes()[:length])
    assert run_svm().predictions == first.predictions == read_record(path).predictions
    assert f"{path} is damaged" in capsys.readouterr().err


def test_newer_format_is_rejected_and_kept(results):
    path = results / run_svm().identity.path
    path.write_text('{"format": 2}')
    with pytest.raises(DasentError, match=r"format 2.*Upgrade"):
        run_svm()
    assert path.read_text() == '{"format": 2}'


def test_format_1_record_is_readable(reference, tmp_path):
    (tmp_path / "record.json").write_text(json.dumps(reference("record-format-1")))
    record = read_record(tmp_path / "record.json")
    assert (record.accuracy, record.macro_f1) == (75, pytest.approx(100 * (2 / 3 + 4 / 5) / 2))
    assert {"format": 1} | dataclasses.asdict(record) == reference("record-format-1")


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_unwritable_disk_fails_before_training(results, monkeypatch, code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    monkeypatch.setattr(SVM, "fit", None)
    with pytest.raises(DasentError, match=f"Cannot write .*{os.strerror(code)}"):
        run_svm()
    assert not list(results.iterdir())


def test_verify_detects_changed_prediction():
    record = run_svm()
    assert verify_records(["demo"], TFIDF) == []
    get_store().save(
        dataclasses.replace(record, predictions=str(1 - int(record.predictions[0])) + record.predictions[1:])
    )
    assert "1 predictions differ" in verify_records(["demo"], TFIDF)[0]


@pytest.mark.parametrize(
    ("dataset", "method"),
    [
        *((d, m) for d in ("marsa", "lamd-semeval") for m in ("in-domain", "svm", "dann", "self-train")),
        *[("marsa", "darl"), ("lamd-semeval", "msda"), ("amazon", "svm"), ("amazon", "dann")],
    ],
)
def test_stored_record_sample_is_reproducible(corpora, stored, dataset, method):
    assert verify_records([dataset], [method], sample=1 if method in ("msda", "darl") else 2) == []


@pytest.mark.parametrize(
    ("field", "value"), [("predictions", "x" * 164), ("labels", "2" * 164), ("curves", {"a": ["b"]})]
)
def test_invalid_record_is_recomputed(results, capsys, field, value):
    first = run_svm()
    assert len(first.labels) == len(value) or field == "curves"
    path = results / first.identity.path
    path.write_text(json.dumps(json.loads(path.read_text()) | {field: value}))
    assert run_svm().accuracy == first.accuracy and "is damaged" in capsys.readouterr().err


def test_misnamed_record_and_unrelated_file_are_ignored(results, capsys):
    first, second = run_svm(), run_svm(SVM(C=0.001))
    (results / first.identity.path).write_bytes((results / second.identity.path).read_bytes())
    (results / "demo" / "svm" / "notes.json").write_text("[]")
    assert run_svm().identity == first.identity and len(get_store().read_all()) == 2 and not capsys.readouterr().err


def test_later_parameter_is_keyed_only_if_changed():
    assert "word_list" not in defaults.build_key_parameters("self-train", "demo", {})
    assert defaults.build_key_parameters("self-train", "demo", {"word_list": False})["word_list"] is False


def test_key_resolves_automatic_pooling():
    pooling = {
        name: defaults.build_key_parameters("finetune", "marsa", {"encoder": name})["pooling"]
        for name in (ARABERT, MINILM, LABSE)
    }
    assert pooling == {ARABERT: "auto", MINILM: "auto", LABSE: "pooler"}


def test_target_prevalence_applies_only_to_targets():
    study = Study("demo", ["food", "hotels"], "hotels", target_positive=0.9)
    prevalences = [
        study.split(*arguments).test.y.mean() for arguments in (("hotels", 0), ("hotels", 0, "source"), ("food", 0))
    ]
    assert prevalences == pytest.approx([0.9, 0.5, 0.5], abs=0.01)


@pytest.mark.parametrize(
    "values", [{"per_class": 10**9}, {"seeds": range(10**9)}, {"epochs": 10**9}, {"layers": 10**9}]
)
def test_excessive_size_is_rejected(values):
    with pytest.raises(DasentError, match=r"1000000000|1,000,000,000"):
        defaults.check_parameters("darl", values)


@pytest.mark.parametrize("model", [DANN(epochs=2), DARL(epochs=2)])
def test_small_products_use_one_thread(model, monkeypatch):
    def count_threads(*arguments):
        counts.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return compute_inner_products(*arguments)

    counts, compute_inner_products = set(), blocks.compute_inner_products
    monkeypatch.setattr(blocks, "compute_inner_products", count_threads)
    with threadpool_limits(2):
        X = np.random.RandomState(0).rand(40, 60)
        model.fit(X, np.arange(40) % 2, X_target=X).predict(X)
    assert counts == {1}


def test_atomic_write_keeps_permissions(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    paths.write_atomically(path, b"new")
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (0o600, b"new")


@pytest.mark.parametrize(("free", "allowed", "expected"), [(1, 2, 1), (8, 2, 2), (8, 1, 1)])
def test_large_products_use_free_cores_up_to_user_limit(monkeypatch, free, allowed, expected):
    readings = iter([0, free * threads._SAMPLE_SECONDS])
    monkeypatch.setattr(threads.psutil, "cpu_times", lambda: SimpleNamespace(idle=next(readings)))
    monkeypatch.setattr(threads.time, "process_time", lambda: 0)
    with threadpool_limits(allowed), threads.limit_blas_threads(1e12):
        assert threads.get_thread_limit() == expected
