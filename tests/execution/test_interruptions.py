"""Runs that are killed, interrupted, concurrent or distributed give the records of an undisturbed local run."""

import contextlib
import os
import random
import signal
import time

import psutil
import pytest
from factories import compute_records

from dasent import DANN, SVM, Study, Tfidf
from dasent.execution import execute, kernels, sources
from dasent.study.store import get_store, read_record

SEEDS = [0, 1, 2]
ARGUMENTS = ["reproduce", "demo", "--method", "svm,dann", "--seeds", "0,1,2", "-p", "epochs", "60"]


def compute_expected(dataset="demo"):
    study = Study(dataset, seeds=SEEDS)
    svm, dann = compute_records(study, "svm", SVM(), Tfidf()), compute_records(study, "dann", DANN(epochs=60), Tfidf())
    return summarize_runs(svm + dann)


@pytest.fixture(scope="module")
def expected():
    return compute_expected()


def summarize_runs(runs):
    return {run.identity.path: (run.predictions, run.curves) for run in runs}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def filter_running(processes):
    alive = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            alive += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return alive


def test_killed_run_resumes_without_data_loss(start, dasent, expected):
    delays, before = random.Random(0), {}
    for _ in range(2):
        process = psutil.Process(start(*ARGUMENTS).pid)
        wait_until(lambda before=before: len(get_store().list_paths()) > len(before))
        time.sleep(delays.uniform(0, 0.3))
        for member in [*process.children(recursive=True), process]:
            member.kill()
        assert all(map(read_record, get_store().list_paths()))
        assert all(path.read_bytes() == content for path, content in before.items())
        before = {path: path.read_bytes() for path in get_store().list_paths()}
    assert len(before) < len(expected)
    dasent(*ARGUMENTS)
    assert summarize_runs(get_store().read_all()) == expected
    assert all(path.read_bytes() == content for path, content in before.items())


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_signal_terminates_all_kernels(start, signal_number):
    long_training = ["-p", "epochs", "100000", "-p", "validation", "0"]
    process = start(
        *ARGUMENTS, *long_training, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    )
    wait_until(get_store().list_paths)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal_number)
    assert process.wait(30) and children
    wait_until(lambda: not filter_running(children))


def test_concurrent_runs_share_output_directory(start, results, expected):
    processes = [start(*ARGUMENTS, "--jobs", "1") for _ in range(2)]
    assert [(process.communicate(timeout=300), process.returncode)[1] for process in processes] == [0, 0]
    assert summarize_runs(get_store().read_all()) == expected and not list(results.rglob("*.partial"))


def test_cores_are_divided_between_kernels(monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 8)
    for name in ("OMP", "OPENBLAS", "MKL"):
        monkeypatch.delenv(f"{name}_NUM_THREADS", raising=False)
    with kernels.KernelPool(2):
        limits = [child.environ() for child in psutil.Process().children() if "ipykernel_launcher" in child.cmdline()]
    assert [limit[f"{name}_NUM_THREADS"] for limit in limits for name in ("OMP", "OPENBLAS", "MKL")] == ["4"] * 6


def test_kernel_resets_namespace_and_restarts_after_crash():
    def run_code(code):
        result = execute.execute_notebook(sources.parse_notebook(f"# %%\nimport os\n{code}"), kernel, get_store())
        return result.error or execute.extract_output(result.notebook)

    with kernels.Kernel(1) as kernel:
        process = run_code("leftover = 1\nprint(os.getpid())")
        assert run_code("print(os.getpid(), 'leftover' in globals(), len(In))") == f"{process} False 2"
        assert "kernel died" in run_code("os._exit(1)")
        assert run_code("print(os.getpid())").isdecimal()


@pytest.mark.slow
def test_cluster_survives_worker_loss_with_local_predictions(start, tmp_path, results, reviews, expected):
    distributed = pytest.importorskip("distributed")
    reviews.to_csv(tmp_path / "my.csv")
    expected_on_file = compute_expected(tmp_path / "my.csv")
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    options |= {
        "env": {"DASENT_RESULTS": str(tmp_path / "elsewhere")},
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        process = start(*ARGUMENTS, "my.csv", "--scheduler", cluster.scheduler_address)
        worker = psutil.Process(cluster.workers[0].pid)
        for member in [*wait_until(worker.children), worker][::-1]:
            os.kill(member.pid, signal.SIGKILL)
        output = process.communicate(timeout=300)
    assert process.returncode == 0, output
    assert summarize_runs(get_store().read_all()) == expected | expected_on_file
    assert len(list(results.glob("notebooks/*.ipynb"))) == 4 and not (tmp_path / "elsewhere").exists()
