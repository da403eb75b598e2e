"""A user's own notebook under the commands."""

import subprocess
import sys

import nbformat
import papermill
import pytest

from dasent.execution import execute, sources
from dasent.execution.jobs import Job
from dasent.execution.kernels import Kernel
from dasent.study.store import get_store

HEADER = '# %% tags=["parameters"]\ndataset: str = "demo"\nridge: float = 0.01\n\n'


def test_annotated_parameter_own_parameters_cell_and_sibling_module_work(dasent, tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "helper.py").write_text("factor = 2")
    cells = "# %%\n# Parameters\nalpha = 3\n\n# %%\nimport helper\nfrom dasent.notebook import open_study\n"
    (tmp_path / "code" / "mine.py").write_text(
        f"{HEADER}{cells}open_study('mine', globals())\nprint(ridge * helper.factor)"
    )
    assert dasent("run", "code/mine.py", "demo", "-p", "ridge", "4").splitlines()[0] == "8"


def test_sys_exit_fails_one_notebook_and_the_grid_continues(dasent, tmp_path):
    (tmp_path / "quits.py").write_text(f"{HEADER}# %%\nimport sys\nsys.exit(0)\n\n# %%\nprint(1)")
    assert "called sys.exit()" in dasent("reproduce", "demo", "-m", "quits.py,svm", "--jobs", "1", status=1)
    assert len(get_store().read_all("demo", "svm")) == 6


@pytest.mark.parametrize("error", [RuntimeError("Kernel didn't respond in 60 seconds"), TimeoutError("IOPub")])
def test_kernel_timeout_is_reported_and_the_kernel_is_replaced(monkeypatch, error):
    def time_out(*_, **__):
        raise error

    notebook = sources.parse_notebook("# %%\nprint(1)")
    with Kernel(1) as kernel:
        with monkeypatch.context() as patch:
            patch.setattr(papermill, "execute_notebook", time_out)
            assert "did not respond" in execute.execute_notebook(notebook, kernel, get_store()).error
        assert execute.extract_output(execute.execute_notebook(notebook, kernel, get_store()).notebook) == "1"


def test_edited_notebook_is_not_overwritten():
    job = Job("svm", "demo")
    first, second = (execute.save_job_notebook(job, execute.build_notebook(job)) for _ in range(2))
    edited = nbformat.read(first, 4)
    edited.cells[0].source += " My note."
    nbformat.write(edited, first)
    assert first == second != execute.save_job_notebook(job, execute.build_notebook(job))
    assert "My note." in first.read_text(encoding="utf-8")


def test_papermill_help_shows_types(tmp_path):
    execute.save_notebook(execute.build_notebook(Job("svm", "demo")), tmp_path / "svm.ipynb")
    text = subprocess.check_output(
        [sys.executable, "-m", "papermill", "--help-notebook", tmp_path / "svm.ipynb"], text=True
    )
    assert "per_class: int" in text and "Unknown type" not in text
