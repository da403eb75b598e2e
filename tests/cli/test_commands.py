import io
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner

from dasent import DasentError, Study, __version__
from dasent.cli import cli
from dasent.execution import grid, shared_training
from dasent.execution.jobs import Job, plan_jobs
from dasent.execution.reproduction import reproduce_jobs
from dasent.methods._solvers.autoencoder import DualLayer
from dasent.methods.registry import METHODS, TFIDF
from dasent.report.listing import format_results
from dasent.study import defaults
from dasent.study.runner import make_runner
from dasent.study.store import get_store


def test_run_prints_scores_and_saves_notebook_for_papermill(dasent, tmp_path):
    output = dasent("run", "svm", "demo", "-p", "sources", "food", "-p", "C", "0.5")
    assert "food → hotels" in output and "model-written" in output and "computed 2" in output
    papermill = [sys.executable, "-m", "papermill", output.splitlines()[-1], tmp_path / "again.ipynb", "-p"]
    subprocess.run([*papermill, "seeds", "1,2"], check=True, capture_output=True)
    identities = [record.identity for record in get_store().read_all()]
    assert {(i.dataset, i.source, i.parameters["C"]) for i in identities} == {("demo", "food", 0.5)}
    assert sorted(i.seed for i in identities) == [0, 0, 1, 1, 2, 2]
    misspelt = subprocess.run([*papermill, "seed", "3"], capture_output=True, text=True)
    assert misspelt.returncode and "Did you mean 'seeds'" in misspelt.stderr
    assert len(format_results("csv").splitlines()) == 1
    assert len(CliRunner().invoke(cli, ["results", "--format", "csv", "--all"]).stdout.splitlines()) == 7


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run dan demo", "Did you mean 'dann'?"),
        ("run svm marssa", "Did you mean 'marsa'?"),
        ("run dann demo -p lerning_rate 1", "Did you mean 'learning_rate'?"),
        ("run template demo -p rigde 1", "Did you mean 'ridge'?"),
        ("run svm marsa -p sources HOT", "Choose from: POL, SOC, SPO"),
        ("run svm marsa -p sources POL -p targets POL", "must differ"),
        ("run msda demo -p noise 1.5", "from 0 to below 1, not 1.5"),
        ("run svm demo -p seeds -1", "seed must be"),
        ("reproduce demo --method svm -p noise 0.1", "Unknown parameter 'noise'"),
        ("reproduce --experiment adversery", "Did you mean 'adversary'?"),
        ("predict svm nothing.csv nothing.csv -o out.csv", "Cannot read nothing.csv"),
    ],
)
def test_invalid_arguments_fail_before_any_output(results, line, message):
    with pytest.raises(DasentError) as error:
        CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert message in str(error.value)
    assert not results.exists()


def test_default_grid_has_paper_methods():
    jobs = plan_jobs(["lamd", "marsa", "amazon"], [], {}, None)
    assert [job.method for job in jobs if job.dataset == "lamd"] == list(METHODS)
    assert [job.method for job in jobs if job.dataset == "amazon"] == TFIDF
    assert not any(job.parameters for job in jobs)


def test_stored_study_is_read_only_and_needs_no_corpus(dasent, stored, tmp_path):
    assert "Reused 30 stored records and computed 0" in dasent("run", "darl", "marsa")
    assert [path.name for path in tmp_path.rglob("*.*")] == ["darl-marsa.ipynb"]
    rows = pd.read_csv(io.StringIO(format_results("csv")), keep_default_na=False)
    assert len(rows.query("dataset != 'amazon' and method in @TFIDF and seed < 5")) == 300
    assert not rows.duplicated(["dataset", "method", "encoder", "parameters", "source", "target", "seed"]).any()


def test_failed_notebook_is_saved_and_grid_continues(dasent, results):
    line = ["reproduce", "demo", "--method", "finetune,svm", "--encoder", "./missing/directory", "--jobs", "1"]
    assert "1 of 2 notebooks failed: finetune demo" in dasent(*line, status=1)
    [path] = results.glob("notebooks/finetune*")
    assert any(out.get("traceback") for cell in nbformat.read(path, 4).cells for out in cell.get("outputs", []))
    assert len(get_store().read_all("demo", "svm")) == 6


def test_help_and_record_reading_skip_slow_imports():
    code = (
        "import sys, dasent.cli; assert not {'numpy', 'pandas'} & set(sys.modules);"
        "from dasent import BertALDA, DARL, SelfTrain, lesson, notebook; from dasent.execution import reproduction;"
        "assert not {'torch', 'transformers', 'numba'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_msda_and_darl_share_stack_only_with_equal_parameters(monkeypatch):
    values = {"per_class": 40, "max_features": 200, "seeds": [0, 1], "targets": ["food", "hotels"]}
    jobs = [Job("msda", "demo", values | {"C": 0.1}), Job("darl", "demo", values | {"epochs": 2})]
    assert not shared_training.list_tasks([jobs[0], Job("darl", "demo", values | {"noise": 0.3})])
    fitted, initialize = [], DualLayer.__init__
    monkeypatch.setattr(DualLayer, "__init__", lambda *arguments: fitted.append(1) or initialize(*arguments))
    assert not shared_training.list_tasks([Job(job.method, "amazon", {"per_class": 40}) for job in jobs])
    for task in shared_training.list_tasks(jobs):
        shared_training.train_together(*task)
    assert len(fitted) == 2 * 3 * 5  # seeds, unordered pairs, layers
    for job in jobs:
        runner = make_runner(job.method, *defaults.build_estimator(job.method, job.values()))
        expected = defaults.instantiate_class(Study, job.values()).list_identities(runner)
        assert len(expected) == 8 and all(map(get_store().find, expected))


def test_version_help_and_completion(dasent, monkeypatch):
    assert dasent("--version") == f"dasent {__version__}\n" and "reproduce" in dasent("-h")
    assert "noise: float = 0.5" in dasent("run", "msda", "--help")
    for name, value in {"_DASENT_COMPLETE": "bash_complete", "COMP_WORDS": "dasent rep", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    assert dasent().split() == ["plain,reproduce"]


def test_piped_output_has_no_progress_bar(start):
    _, error_output = start("reproduce", "demo", "-m", "svm").communicate()
    assert error_output == ""


def test_report_is_replaced_only_by_a_run_with_the_same_parameters(reviews, tmp_path, results, monkeypatch):
    def run_in_process(jobs, *_):
        return [(job, defaults.run_method(job.method, job.dataset, job.parameters)) for job in jobs], None

    reviews[:120].to_csv(tmp_path / "my.csv")
    monkeypatch.setattr(grid, "run_jobs", run_in_process)
    for parameters in ({}, {"C": 2}, {"seeds": 1}, {"C": 2}):
        reproduce_jobs(plan_jobs([str(tmp_path / "my.csv")], ["svm"], parameters, None), 1, None, not parameters)
    assert len(list(results.glob("*.html"))) == 3 and (results / "my.csv.html").exists()
