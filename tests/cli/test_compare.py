"""`compare`, `export` and `import`."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

from dasent import DasentError, Study
from dasent._utils import paths
from dasent.cli import cli
from dasent.report.stats import adjust_holm
from dasent.study.store import get_store


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(cli, line.split(), catch_exceptions=False).stdout


@pytest.fixture
def predictions(invoke, tmp_path):
    """A perfect system's predictions for the exported test files of two seeds."""
    invoke("export demo --seeds 0,1 -o splits")
    rows = pd.concat(map(pd.read_csv, sorted(tmp_path.glob("splits/*-test.csv"))), ignore_index=True)
    assert list(rows) == ["seed", "domain", "id", "text"]
    return rows.assign(prediction=Study("demo").corpus.rows.label[rows.id].to_numpy())


def test_summary_has_matched_means_deviations_and_corrected_tests(invoke):
    line = "compare demo -m svm,Weak=svm:C=0.001,in-domain --seeds 0,1,2 --metric macro-f1 --baseline svm:C=0.001"
    summary = pd.read_csv(io.StringIO(invoke(f"{line.replace('baseline svm', 'baseline Weak=svm')} --format csv")))
    runs = [run for run in get_store().read_all("demo", "svm") if run.identity.parameters["C"] == 1]
    scores = (
        pd.Series(
            [100 * f1_score(list(run.labels), list(run.predictions), average="macro") for run in runs],
            [run.identity.seed for run in runs],
        )
        .groupby(level=0)
        .mean()
    )
    averages = summary.query("pair == 'Average'").set_index("column")
    assert averages.loc["SVM", ["mean", "sd"]].tolist() == pytest.approx([scores.mean(), scores.std()])
    assert averages.gain["SVM"] == pytest.approx(averages["mean"]["SVM"] - averages["mean"]["Weak"])
    assert averages.p_holm.dropna().tolist() == pytest.approx(adjust_holm(averages.p.dropna()))


def test_imported_system_serves_every_source_and_sets_the_seeds(invoke, predictions, tmp_path):
    predictions.to_csv("oracle.csv")
    (tmp_path / "oracle.py").write_text("print('A script of the same name is not a notebook.')")
    assert "12 records" in invoke("import oracle demo oracle.csv")
    rows = json.loads(invoke("compare demo -m svm:tuned,svm:sources=pooled,oracle --format json --figure gains.svg"))
    assert [(row["mean"], row["seeds"]) for row in rows if row["column"] == "oracle"] == [(100, 2)] * 7
    assert "[100.0] ± 0.0*" in invoke("compare demo -m svm,oracle") and (tmp_path / "gains.svg").exists()
    predictions.assign(prediction=1 - predictions.prediction).to_csv("oracle.csv")
    invoke("import oracle demo oracle.csv")
    assert "100.0" not in invoke("compare demo -m svm,oracle")


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda rows: rows.drop(3), "lacks 1 predictions.*row 5 of food-seed0-test.csv"),
        (lambda rows: pd.concat([rows[:4], rows[3:]]), "row 6 repeats"),
        (lambda rows: rows.assign(prediction=rows.prediction.mask(rows.index == 2)), "row 4: prediction must be"),
        (lambda rows: rows.assign(prediction=rows.prediction.mask(rows.index == 2, "maybe")), "row 4: 'maybe'"),
        (lambda rows: rows.assign(id=rows.id.mask(rows.index == 2, 10**6)), "row 4: id 1000000 is in no test set"),
        (lambda rows: rows.assign(source="food"), "row 2: source must be a domain other"),
    ],
)
def test_invalid_prediction_names_its_row_and_stores_nothing(invoke, predictions, corrupt, message):
    corrupt(predictions.astype(object)).to_csv("system.csv")
    with pytest.raises(DasentError, match=message):
        invoke("import system demo system.csv")
    assert not get_store().read_all()


@pytest.mark.slow
def test_latex_compiles_with_special_domain_names(invoke, reviews, tmp_path):
    reviews[:120].assign(domain=reviews.domain.map({"food": "[b]", "hotels": "<a>"})).to_csv("my_file.csv")
    table = invoke("compare my_file.csv -m svm,in-domain,50%_&=dann:epochs=1 --seeds 0,1 --format latex")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
    )
    subprocess.run([shutil.which("pdflatex"), "-halt-on-error", "paper.tex"], check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], text=True)
    assert "[b] → <a>" in text and "<a> → [b]" in text and "Small test set" in " ".join(text.split())


@pytest.mark.slow
def test_manual_example_compiles_one_table_of_all_systems(tmp_path):
    page = (paths.PROJECT_DIRECTORY / "book" / "manual" / "own-method.md").read_text(encoding="utf-8")
    example = page.partition("### A complete example")[2]
    for name, content in re.findall(r"(?s):caption: (\S+)\n\n(.*?)```", example):
        (tmp_path / name).write_text(content, encoding="utf-8")
    (tmp_path / "notebooks").symlink_to(paths.PROJECT_DIRECTORY / "notebooks")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = re.search(r"(?s)```bash\n(.*?)```", example)[1]
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, check=True)
    text = " ".join(subprocess.check_output(["pdftotext", "-layout", tmp_path / "paper.pdf", "-"], text=True).split())
    assert "SVM (tuned) mSDA (tuned) CORAL keywords" in text and "over 2 seeds" in text
    assert re.search(r"Average( \d+\.\d ± \d+\.\d\*?){4}", text)


def test_html_report_states_parameters_and_split_sizes(invoke, reviews):
    reviews[:120].to_csv("my.csv")
    page = invoke("compare my.csv -m svm,dann:epochs=2 --seeds 3 --format html")
    assert all(text in page for text in ("epochs=2", "per_class=1000", "Positive test", "<img alt="))
