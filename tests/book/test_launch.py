"""Opening a notebook anywhere: from the book on disk, in JupyterLab, in Binder and in Colab."""

import os
import shutil
import subprocess
import sys
import time
import tomllib
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec
from nbclient import NotebookClient
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from papermill.translators import PythonTranslator

from dasent._utils import paths
from dasent.execution import execute, sources
from dasent.execution.kernels import Kernel
from dasent.study.store import get_store
from dasent_book.build import labs, launch, students

BOOK = Path(os.environ.get("DASENT_BOOK", "no book")).absolute()
PROJECT = tomllib.loads((paths.PROJECT_DIRECTORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
REPOSITORY = "https://github.com/owner/project"
#: From pip-freeze.txt in github.com/googlecolab/backend-info: what a Colab kernel has imported before its first cell.
COLAB = {"matplotlib": "3.10.0", "ipykernel": "6.17.1", "ipython": "7.34.0", "jupyter_client": "7.4.9"}
COLAB |= {"numpy": "2.1.3", "pandas": "2.2.3", "psutil": "5.9.5", "scikit-learn": "1.6.1"}
#: From github.com/googlecolab/colabtools/issues/6081.
COLAB_PYTHON = "3.13"

#: The quoted Arabic strings in a page's code, as the top and the left of each one's first letter.
ARABIC_STRINGS = """() => [...document.querySelectorAll("article pre")].flatMap(pre => {
  const nodes = document.createTreeWalker(pre, NodeFilter.SHOW_TEXT), range = new Range(), positions = [];
  while (nodes.nextNode()) {
    for (const word of nodes.currentNode.data.matchAll(/["']\\p{Script=Arabic}/gu)) {
      range.setStart(nodes.currentNode, word.index + 1);
      range.setEnd(nodes.currentNode, word.index + 2);
      positions.push([Math.round(range.getBoundingClientRect().top), range.getBoundingClientRect().left]);
    }
  }
  return positions;
})"""


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


@pytest.mark.browser
@pytest.mark.parametrize("name", ["book/labs/1-text", "notebooks/svm-marsa"])
def test_book_on_disk_downloads_notebook(page, name):
    page.context.set_offline(True)
    page.goto((BOOK / f"{name}.html").as_uri())
    page.get_by_label("Download this page").click()
    with page.expect_download(timeout=10_000) as download:
        page.get_by_role("link", name=".ipynb").first.click()
    assert download.value.suggested_filename == f"{Path(name).name}.ipynb"
    notebook = nbformat.read(download.value.path(), 4)
    nbformat.validate(notebook)
    assert len(notebook.cells) == len(nbformat.read(BOOK / "_sources" / f"{name}.ipynb", 4).cells)
    if "labs" in name:
        assert f" (open `{(BOOK / 'book/course/1-text.html').as_uri()}` in your browser)" in notebook.cells[0].source
        assert [cell.source for cell in notebook.cells if "رائـــعة" in cell.source]


@pytest.mark.browser
def test_arabic_strings_in_code_keep_their_order(page, tmp_path):
    html = (BOOK / "book" / "manual" / "api.html").read_text(encoding="utf-8")
    path = tmp_path / "api.html"
    base = f'<head><base href="{(BOOK / "book" / "manual").as_uri()}/">'
    path.write_text(html.replace("<head>", base).replace("</h1>", '</h1><pre>["رائع", "سيء"]</pre>'), encoding="utf-8")
    page.goto(path.as_uri())
    positions = page.evaluate(ARABIC_STRINGS)
    neighbours = [(left, right) for (y, left), (next_y, right) in pairwise(positions) if y == next_y]
    assert neighbours and all(left < right for left, right in neighbours)


def test_papermill_reads_every_parameters_cell(caplog):
    for path in [*(paths.PROJECT_DIRECTORY / "notebooks").glob("*.py"), *labs.list_labs(paths.PROJECT_DIRECTORY)]:
        [cell] = [cell for cell in sources.read_notebook(path).cells if sources.has_tag(cell, "parameters")]
        assert PythonTranslator.inspect(cell)
    assert "Unable to parse" not in caplog.text


def test_kernel_prints_no_widget_warning():
    with Kernel(1) as kernel:
        notebook = sources.parse_notebook("# %%\nfrom dasent import Study\nimport tqdm.auto")
        result = execute.execute_notebook(notebook, kernel, get_store())
    assert not result.error and not result.notebook.cells[0].outputs


def test_launch_links_appear_only_with_repository_url():
    def render_notebook(repository):
        notebook = launch.add_launch_links(
            sources.parse_notebook("# %% [markdown]\n# # Lab"), "book/labs/1-text", repository
        )
        return "\n".join(cell.source for cell in notebook.cells)

    assert render_notebook("") == "# Lab"
    linked = render_notebook(REPOSITORY)
    assert "colab.research.google.com/github/owner/project/blob/gh-pages/_sources/book/labs/1-text.ipynb" in linked
    assert "mybinder.org/v2/gh/owner/project/gh-pages" in linked and f"git+{REPOSITORY}" in linked


def test_published_book_has_binder_files_and_absolute_links(tmp_path):
    lab = tmp_path / "_sources" / "book" / "labs" / "1-text.ipynb"
    execute.save_notebook(
        sources.parse_notebook("# %% [markdown]\n# [a](../course/1-text.md#cleaning) [b](https://b.org/c.md)"), lab
    )
    launch.write_launch_files(tmp_path, REPOSITORY)
    assert (tmp_path / "runtime.txt").read_text().strip().removeprefix("python-") in SpecifierSet(
        PROJECT["requires-python"]
    )
    assert Requirement((tmp_path / "requirements.txt").read_text().strip()).url == f"git+{REPOSITORY}"
    assert nbformat.read(lab, 4).cells[0].source == (
        "[a](https://owner.github.io/project/book/course/1-text.html#cleaning) [b](https://b.org/c.md)"
    )


def test_no_requirement_upgrades_colab_package():
    requirements = [
        requirement for requirement in map(Requirement, PROJECT["dependencies"]) if requirement.name in COLAB
    ]
    assert requirements and not [str(r) for r in requirements if COLAB[r.name] not in r.specifier]
    assert COLAB_PYTHON in SpecifierSet(PROJECT["requires-python"])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="takes Colab's Python from conda-forge: install micromamba")
def test_colab_kernel_can_plot_after_install_cell(tmp_path, monkeypatch):
    """A new environment has Colab's Python, kernel and libraries. It installs the students' project."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIP_COMPILE", "0")  # few of the modules that are installed get imported
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", tmp_path / "colab", "--channel", "conda-forge"]
    subprocess.run([*create, f"python={COLAB_PYTHON}", "pip"], check=True)
    pins = [f"{name}=={version}" for name, version in COLAB.items()]
    subprocess.run(["colab/bin/python", "-m", "pip", "install", "--quiet", *pins], check=True)
    packages = tmp_path / "colab" / "lib" / f"python{COLAB_PYTHON}" / "site-packages"

    students.copy_project(tmp_path / "project")
    shutil.rmtree(tmp_path / "project" / "book" / "results")  # slow to pack, and no lab reads them
    git = ["git", "-C", "project", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Copy"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)

    cells = [
        "import matplotlib.pyplot, ipykernel\nprint(matplotlib.__version__, ipykernel.__version__)",
        launch.build_install_cell("book/labs/4-adversarial", f"file://localhost{tmp_path}/project"),
        "from dasent import course\nprint(course.__file__)",
        "from dasent import SVM\nfrom dasent.course import lab4\ndata = course.moons()\n"
        "course.boundaries({'SVM': SVM().fit(*data[:2])}, *data)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])

    class Colab(KernelManager):
        kernel_spec = KernelSpec(argv=["colab/bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"])

    NotebookClient(notebook, kernel_manager_class=Colab, allow_errors=True).execute()
    versions, installation, location, figure = (cell.outputs for cell in notebook.cells)
    assert (packages / "dasent").is_dir(), "".join(output.text for output in installation)
    assert versions[-1].text == "3.10.0 6.17.1\n" and location[-1].text.startswith(str(packages))
    assert [output.output_type for output in figure] == ["execute_result"] and "<img" in figure[0].data["text/html"]
    assert [*packages.glob("matplotlib-3.10.0.*")] and [*packages.glob("ipykernel-6.17.1.*")]
    assert not [*(tmp_path / "colab").rglob("overrides.d/*")], "it must not change how JupyterLab opens files"


@pytest.fixture
def jupyterlab(tmp_path):
    """The URL of a JupyterLab that serves `tmp_path`, with none of the user's settings."""
    pytest.importorskip("jupyterlab")
    directories = {f"JUPYTER_{name}_DIR": str(tmp_path / ".jupyter") for name in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.news_url=None"]
    options += [
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=os.environ | directories
    ) as server:
        from jupyter_server.serverapp import list_running_servers

        try:
            while not (running := list(list_running_servers(directories["JUPYTER_RUNTIME_DIR"]))):
                assert server.poll() is None
                time.sleep(0.2)
            yield urlsplit(running[0]["url"])._replace(query=f"token={running[0]['token']}")
        finally:
            server.terminate()


@pytest.mark.browser
def test_lab_in_jupyterlab_shows_only_hint_and_opens_its_unit(jupyterlab, page, tmp_path):
    students.write_labs(paths.PROJECT_DIRECTORY, BOOK, tmp_path)
    page.set_viewport_size({"width": 1200, "height": 3000})
    page.goto(jupyterlab._replace(path="/lab/tree/1-text.ipynb").geturl())
    page.get_by_text("| Idle").wait_for(timeout=60_000)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    errors = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')
    errors.last.wait_for(timeout=60_000)
    [message] = errors.all_inner_texts()
    assert message.startswith("Not yet. There is no answer") and len(message.strip().splitlines()) == 1

    page.get_by_role("link", name="unit 1, Arabic text and TF-IDF").click()
    unit = page.locator(".jp-RenderedMarkdown", has_text="One word, many forms")
    unit.locator("mjx-container[display]").wait_for(timeout=60_000)
    assert "$" not in unit.inner_text() and unit.locator("table").count() == 2
    assert unit.locator("img").evaluate("async image => (await image.decode(), image.naturalWidth)") > 100


def test_cluster_extra_provides_slurm_job():
    from dask_jobqueue.slurm import SLURMJob

    job = SLURMJob("tcp://127.0.0.1:8786", cores=4, processes=4, memory="16GB", walltime="04:00:00")
    assert "#SBATCH --cpus-per-task=4" in job.job_script()
