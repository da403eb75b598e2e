"""The method notebooks, and how the commands treat them."""

import ast
import json
import shutil
import zipfile
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import nbformat
import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_selection import mutual_info_classif

from dasent import SVM, Study
from dasent._utils import paths
from dasent.execution import execute, jobs, kernels, sources
from dasent.methods.pretrained import MINILM
from dasent.methods.registry import METHODS, TRANSFORMERS
from dasent.notebook import find_assignments
from dasent.report.listing import format_results
from dasent.study import defaults, store
from dasent.study.store import get_store

every_method = pytest.mark.parametrize("method", METHODS)
BASELINE_NOTEBOOKS = ["scl", "tri-training"]
OTHER_VALUES = [True, False, 0.25, 7]
OTHER_VALUES += "mean program chars remove counts source reverse float64 keep bayes before-split by-hashtag".split()


def list_code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def run_cells(cells, namespace=None):
    namespace = {"__name__": "__main__"} if namespace is None else namespace
    for cell in cells:
        exec(cell.source, namespace)
    return namespace


@every_method
def test_notebook_declares_all_method_parameters(method):
    assert set(jobs.list_parameters(str(jobs.Job(method, "demo").source))) == set(defaults.get_defaults(method))


@every_method
def test_notebook_forwards_each_parameter(method, monkeypatch):
    def find_other_value(name, default):
        constraints = (
            Study.constraints
            | defaults.Tuned.constraints
            | defaults.Tfidf.constraints
            | METHODS[method].estimator.constraints
        )
        return next(value for value in OTHER_VALUES if value != default and constraints[name].accepts(value))

    class Called(Exception):
        pass

    def run(*arguments):
        raise Called(*arguments)

    values = {"sources": "food", "targets": "hotels", "seeds": [3]}
    values |= {
        n: find_other_value(n, v)
        for n, v in defaults.get_defaults(method).items()
        if n not in (*values, "columns", "labels", "domains")
    }
    cells = list_code_cells(execute.build_notebook(jobs.Job(method, "demo", values)))
    imports = [line for cell in cells for line in cell.source.splitlines() if line.startswith("from dasent")]
    namespace = run_cells([nbformat.v4.new_code_cell("\n".join(imports)), *cells[:2]])
    monkeypatch.setattr(Study, "run", run)
    with pytest.raises(Called) as call:
        run_cells([cell for cell in cells if sources.has_tag(cell, "scores")], namespace)
    study, name, *parts = call.value.args
    assert (name, study.name, study.pairs, study.seeds) == (method, "demo", [("food", "hotels")], [3])
    values_set = study.protocol | {"rule": study.rule} | {k: v for part in parts for k, v in part.get_params().items()}
    assert {name: values_set[name] for name in list(values)[3:]} == {name: values[name] for name in list(values)[3:]}


@pytest.mark.parametrize("method", [*METHODS, *BASELINE_NOTEBOOKS])
def test_notebook_runs_on_stored_study_without_corpus(method, stored, monkeypatch):
    monkeypatch.setattr(store, "_active_store", replace(get_store(), read_only=True))
    values = {"encoder": MINILM} if method in TRANSFORMERS else {}
    values |= {"recipe": "program", "epochs": 5} if method in ("bert-dann", "bert-alda") else {}
    notebook = execute.build_notebook(jobs.Job(jobs.find_method(method), "marsa", values))
    assert len(run_cells(list_code_cells(notebook))["runs"]) >= (30 if method in BASELINE_NOTEBOOKS else 6)


def load_definitions(method):
    """Execute a baseline's notebook up to its lesson, and return the namespace."""
    cells = list_code_cells(sources.read_notebook(jobs.find_notebook(method)))
    return run_cells(takewhile(lambda cell: not cell.source.startswith("demo = "), cells))


def test_scl_ranks_pivots_by_mutual_information_and_transfers_target_features():
    random, namespace = np.random.RandomState(0), load_definitions("scl")
    y = np.arange(400) % 2
    polar = np.column_stack([y, 1 - y])
    shared = [polar * (random.rand(400, 1) < 0.4) for _ in range(2)]
    noise, zeros = random.rand(400, 4) < 0.3, np.zeros((400, 2))
    X = sparse.csr_matrix(np.hstack([shared[0], noise, polar, zeros]))
    X_target = sparse.csr_matrix(np.hstack([shared[1], noise, zeros, polar]))
    information = mutual_info_classif(X[:, :6], y)
    assert namespace["select_pivots"](X, y, X_target, 10).tolist() == np.argsort(-information).tolist()
    assert namespace["SCL"](2, 2).fit(X, y, X_target=X_target).score(X_target, y) > 0.95
    assert SVM().fit(X, y).score(X_target, y) < 0.8


@pytest.mark.parametrize(
    ("available", "error", "last_error", "last_count", "expected"),
    [
        (1000, 0.125, 0.5, 0, 3),
        (1000, 0.125, 0.25, 100, 199),
        (150, 0.125, 0.25, 100, 150),
        (1000, 0, 0.25, 100, 1000),
        (1000, 0.25, 0.25, 100, 0),
        (100, 0.125, 0.25, 100, 0),
    ],
)
def test_tri_training_count_satisfies_its_inequalities(available, error, last_error, last_count, expected):
    count_pseudo_labels = load_definitions("tri-training")["count_pseudo_labels"]
    assert count_pseudo_labels(available, error, last_error, last_count) == expected


@pytest.mark.parametrize("method", BASELINE_NOTEBOOKS)
def test_stored_baseline_record_is_reproducible(method, corpora):
    [expected] = [
        run
        for run in store.RecordStore(paths.STORED_STUDY_DIRECTORY).read_all("marsa", method)
        if run.identity.cell == ("SOC", "POL", 0)
    ]
    values = {"sources": "SOC", "targets": "POL", "seeds": 0}
    notebook = execute.build_notebook(jobs.Job(jobs.find_method(method), "marsa", values))
    [run] = run_cells(list_code_cells(notebook))["runs"]
    assert run.identity.parameters == expected.identity.parameters
    assert sum(map(str.__ne__, run.predictions, expected.predictions)) <= 2  # rounding depends on the processor


@pytest.mark.parametrize("method", TRANSFORMERS)
def test_encoder_lesson_trains_on_request(method, tiny_bert):
    cells = list_code_cells(sources.read_notebook(jobs.Job(method, "demo").source))[2:4]
    cells[1].source = cells[1].source.replace("train_here = False", "train_here = True").replace(MINILM, tiny_bert)
    cells[1].source = cells[1].source.replace(
        "print(small.score(test.X, test.y))", ""
    )  # so small an encoder predicts a single class
    assert len(run_cells(cells)["small"].curves_["sentiment loss"]) == 5


def test_edited_parameters_cell_does_not_affect_commands(tmp_path, monkeypatch):
    Study("demo").run("svm", *defaults.build_estimator("svm", {}))
    before, cell = format_results(), execute.build_notebook(jobs.Job("svm", "demo")).cells[3].source
    path = Path(shutil.copytree(paths.PROJECT_DIRECTORY / "notebooks", tmp_path / "notebooks"), "svm.py")
    edited = path.read_text().replace("] = 1.0", "] = (\n    0.1\n)").replace("[0, 1, 2, 3, 4]", "range(2)")
    path.write_text(edited)
    monkeypatch.setattr(paths, "PROJECT_DIRECTORY", tmp_path)
    assert format_results() == before and "svm" in before
    after = execute.build_notebook(jobs.Job("svm", "demo")).cells[3]
    assert ast.dump(ast.parse(after.source)) == ast.dump(ast.parse(cell))


def test_run_uses_own_interpreter_and_writes_parameters_in_place(dasent, tmp_path, monkeypatch):
    kernel = tmp_path / "jupyter" / "kernels" / "python3" / "kernel.json"
    kernel.parent.mkdir(parents=True)
    kernel.write_text(json.dumps({"argv": ["false"], "display_name": "Another", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    written = nbformat.read(dasent("run", "svm", "demo", "-p", "C", "0.5").splitlines()[-1], 4)
    setting_c = [cell for cell in list_code_cells(written) if "C" in find_assignments(cell.source)]
    assert len(setting_c) == 1 and "] = 0.5  # inverse" in setting_c[0].source


@pytest.mark.parametrize("directory", ["notebooks", "runs/notebooks", "book/labs"])
def test_notebook_directory_uses_parent_results_directory(stored, tmp_path, monkeypatch, directory):
    (tmp_path / directory).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / directory)
    [run] = Study("demo", "food", "hotels").run("svm", *defaults.build_estimator("svm", {}))
    assert (tmp_path / "runs" / run.identity.path).exists()


@pytest.mark.parametrize(
    ("values_set", "limits"), [({}, (4, 4)), ({"OMP": "1"}, (1, 1)), ({"OMP": "64", "MKL": "2"}, (4, 2))]
)
def test_user_thread_limit_is_respected(monkeypatch, values_set, limits):
    for name in ("OMP", "OPENBLAS", "MKL"):
        monkeypatch.setenv(f"{name}_NUM_THREADS", values_set.get(name, ""))
    actual = kernels.get_thread_limits(4)
    assert (int(actual["OPENBLAS_NUM_THREADS"]), int(actual["MKL_NUM_THREADS"])) == limits


def extract_release(version, directory):
    """Extract the notebooks, the labs and a results directory of an earlier release."""
    zipfile.ZipFile(Path(__file__).parents[1] / "reference" / f"release-{version}.zip").extractall(directory)
    return directory


def test_records_of_release_0_4_are_listed_and_reused(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DASENT_RESULTS", str(extract_release("0.4", tmp_path) / "runs"))
    assert len(format_results("csv", include_all=True).splitlines()) - 1 == 5
    for method, parameters in (("svm", {"C": [1, 0.1]}), ("dann", {}), ("darl", {"per_class": 50})):
        defaults.run_method(method, "demo", parameters | {"sources": "food", "targets": "hotels"})
    assert capsys.readouterr().out.count("Reused 1 stored records and computed 0") == 3


def test_records_of_release_0_2_are_listed_and_reused(tmp_path, monkeypatch, capsys):
    release_directory = extract_release("0.2", tmp_path)
    monkeypatch.setenv("DASENT_RESULTS", str(release_directory / "runs"))
    files = list(release_directory.glob("runs/*/*/*.json"))
    assert (
        len(format_results("csv", include_all=True).splitlines()) - 1 == len(files) == len(get_store().read_all()) > 8
    )
    for method in METHODS.keys() - {"self-train"}:
        values = (
            {"encoder": MINILM, "recipe": "program", "epochs": 5, "per_class": 20} if method in TRANSFORMERS else {}
        )
        defaults.instantiate_class(Study, values | {"dataset": "demo", "sources": "food", "targets": "hotels"}).run(
            method, *defaults.build_estimator(method, values)
        )
        assert "Reused 1 stored records and computed 0" in capsys.readouterr().out


@pytest.mark.parametrize(("version", "count"), [("0.2", 15), ("0.4", 16)])
def test_notebooks_and_labs_of_earlier_release_run(tmp_path, stored, monkeypatch, version, count):
    monkeypatch.setattr(store, "_active_store", replace(get_store(), read_only=True))
    paths = sorted(extract_release(version, tmp_path / "release").glob("*/*.py"))
    assert len(paths) == count
    for path in paths:
        run_cells(list_code_cells(sources.parse_notebook(path.read_text(encoding="utf-8"))))
