"""Each lab's checks: on its solution, unsolved, in any order, and on the answers in lab_answers.toml."""

import contextlib
import copy
import dataclasses
import hashlib
import io
import os
import random
import re
import textwrap
import tomllib
from pathlib import Path

import numpy as np
import pytest

from dasent._utils import downloads, paths
from dasent.course import check, lab3
from dasent.datasets import registry as datasets
from dasent.datasets.readers import read_demo
from dasent.execution import sources
from dasent.execution.kernels import Kernel
from dasent_book.build import labs

ANSWERS = tomllib.loads(Path(__file__).with_name("lab_answers.toml").read_text(encoding="utf-8"))
LABS = {path.stem: path.read_text(encoding="utf-8") for path in labs.list_labs(paths.PROJECT_DIRECTORY)}
every_lab = pytest.mark.parametrize("name", LABS)


def parse_code_cells(source, dataset="demo"):
    notebook = sources.parse_notebook(source.replace('dataset = "demo"', f"dataset = {dataset!r}"))
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def run_check(code, namespace):
    """Return the check's message: "Correct." or a hint."""
    try:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(code, namespace)
    except AssertionError as error:
        return str(error)
    return output.getvalue().splitlines()[0]


def run_cells(cells, namespace):
    """Return the message of each check. Any other cell must not raise."""
    messages = []
    for cell in cells:
        if sources.has_tag(cell, "check"):
            messages.append(run_check(cell.source, namespace))
        else:
            exec(cell.source, namespace)
    return messages


def replace_solution(code, answer):
    return re.sub(r"(?ms)^( *)# BEGIN SOLUTION.*# END SOLUTION", lambda match: textwrap.indent(answer, match[1]), code)


def check_answer(answer, exercise_code, check_code, namespace):
    """Return the check's message when `answer` replaces the solution. `namespace` is not changed."""
    namespace = {name: copy.copy(v) if isinstance(v, np.ndarray | dict) else v for name, v in namespace.items()}
    with np.errstate(all="ignore"):
        exec(replace_solution(exercise_code, answer), namespace)
    return run_check(check_code, namespace)


@every_lab
def test_correct_answers_pass_and_each_mistake_gets_its_own_hint(name):
    cells, namespace, exercises = parse_code_cells(LABS[name]), {}, list(ANSWERS[name].values())
    assert len(exercises) == LABS[name].count("## Exercise") >= 3
    for cell, next_cell in zip(cells, [*cells[1:], None], strict=True):
        if "BEGIN SOLUTION" in cell.source:
            answers, context = exercises.pop(0), (cell.source, next_cell.source, namespace)
            assert {check_answer(answer, *context) for answer in answers["right"]} == {"Correct."}
            hints = {phrase: check_answer(answer, *context) for phrase, answer in answers["wrong"].items()}
            assert len(hints) >= 3
            for phrase, hint in hints.items():
                assert [other for other in hints if other in hint] == [phrase], hint
        assert set(run_cells([cell], namespace)) <= {"Correct."}
    assert not exercises


@every_lab
def test_lab_passes_with_cells_repeated_and_out_of_order(name):
    """The exercises run last to first with each cell twice, and then all cells run again in a random order."""
    setup, *sections = re.split(r"(?m)^(?=# %% \[markdown\]\n# ## )", LABS[name])
    sections.reverse()
    sections.sort(key=lambda section: "## Exercise" not in section)  # a section that combines exercises comes last
    cells, namespace = parse_code_cells("".join([setup, *sections])), {}
    messages = run_cells([cell for cell in cells for _ in range(2)], namespace)
    messages += run_cells(random.Random(0).sample(cells, len(cells)), namespace)
    assert len(messages) >= 9 and set(messages) == {"Correct."}


@every_lab
def test_unsolved_lab_runs_and_fails_each_check(name):
    messages = run_cells(parse_code_cells(labs.strip_solutions(LABS[name])), {})
    assert len(messages) >= LABS[name].count("## Exercise")
    assert all(message.startswith("Not yet") and "wrong form" not in message for message in messages)


@every_lab
def test_lab_passes_on_small_file_with_two_domains(name, reviews, tmp_path):
    reviews[reviews.domain != "phones"].to_csv(tmp_path / "two.csv", index=False)
    assert set(run_cells(parse_code_cells(LABS[name], str(tmp_path / "two.csv")), {})) == {"Correct."}


@every_lab
def test_exercise_cell_has_its_number_and_is_followed_by_its_check(name):
    cells = parse_code_cells(LABS[name])
    indices = [index for index, cell in enumerate(cells) if "BEGIN SOLUTION" in cell.source]
    assert indices and "proxy_a_distance" not in LABS[name]
    for number, index in enumerate(indices, 1):
        assert cells[index].source.startswith(f"# Exercise {number}\n")
        assert re.match(rf"check\.exercise_{number}\([\w, ]+\)(\n|$)", cells[index + 1].source)


def test_check_rejects_variables_of_an_earlier_run():
    """A kernel keeps the earlier value of `reported` after a cell that raises, or that cannot be parsed."""
    *_, exercise_cell, check_cell = parse_code_cells(LABS["6-judging"])
    setup = "import numpy as np\nfrom dasent.course import lab6 as check"
    failing = [replace_solution(exercise_cell.source, answer) for answer in ("reported = 1 / 0", "reported = (")]
    with Kernel(1) as kernel:
        client = kernel.blocking_client()
        client.start_channels(hb=False)
        client.wait_for_ready(120)

        def execute(code):
            return client.execute_interactive(code, output_hook=lambda message: None, stop_on_error=False)["content"]

        execute(setup)
        for code in failing:
            execute(exercise_cell.source)
            assert execute(check_cell.source)["status"] == "ok"
            execute(code)
            execute("1 + 1")
            assert "ended in an error" in execute(check_cell.source)["evalue"]
        client.stop_channels()


def test_check_of_array_answer_ignores_later_changes_to_scatter(capsys):
    """Release 0.4's lab passes `Q` to the second check, after a correct answer may have added the ridge to it."""
    X1, q = np.column_stack([np.random.default_rng(0).random((9, 2)), np.ones(9)]), np.array([0.5, 0.5, 1])
    S = X1.T @ X1
    Q = S * np.where(np.eye(3), q, np.outer(q, q)) + np.diag([1e-5, 1e-5, 0])
    lab3.exercise_2(np.tanh(X1 @ np.linalg.solve(Q, (S[:-1] * q).T)), Q, X1, q)
    assert capsys.readouterr().out == "Correct.\n"


def test_lab_6_methods_differ_in_accuracy():
    namespace = {}
    run_cells(parse_code_cells(LABS["6-judging"]), namespace)
    assert abs(namespace["first"].mean() - namespace["second"].mean()) > 0.01


def test_custom_check_prints_correct_or_raises_hint(capsys):
    check(lambda: 2 + 2 == 4, "Count again.")
    assert capsys.readouterr().out == "Correct.\n"
    with pytest.raises(AssertionError, match=r"^Not yet\. Count again"):
        check(lambda: 2 + 2 == 5, "Count again.")
    with pytest.raises(AssertionError, match=r"wrong form .* Count again"):
        check(lambda: None + 2 == 4, "Count again.")


@pytest.fixture
def synthetic_hotels(corpora, tmp_path, monkeypatch):
    """LAMD's own restaurants and products, with the demo's hotel reviews as its hotel file."""
    directory = tmp_path / "data" / "lamd"
    directory.mkdir(parents=True)
    for name in ("RES1.csv", "RES2.csv", "PROD.csv"):
        (directory / name).symlink_to(Path(os.environ["DASENT_DATA"], "lamd", name))
    hotels = read_demo().query("domain == 'hotels'")
    content = hotels.assign(polarity=2 * hotels.label - 1)[["text", "polarity"]].to_csv(index=False).encode()
    (directory / "HTL.csv").write_bytes(content)
    git_hash = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    monkeypatch.setitem(downloads.read_manifest()["lamd/HTL.csv"], "git_blob_sha1", git_hash)
    monkeypatch.setitem(datasets.DATASETS, "lamd", dataclasses.replace(datasets.DATASETS["lamd"]))
    monkeypatch.setenv("DASENT_DATA", str(directory.parent))


@pytest.mark.corpus
@pytest.mark.parametrize("dataset", ["marsa", "lamd"])
def test_solutions_pass_on_corpora(request, dataset):
    request.getfixturevalue("synthetic_hotels" if dataset == "lamd" else "corpora")
    for name, source in LABS.items():
        assert set(run_cells(parse_code_cells(source, dataset), {})) == {"Correct."}, name
