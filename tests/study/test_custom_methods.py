"""A researcher's own method in the study."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import dasent
from dasent import DARL, SVM, DasentError, SelfTrain, Study, Tfidf, leans_on, mistakes
from dasent._utils import paths
from dasent.report import figures, tables
from dasent.report.listing import format_results
from dasent.study.runner import make_runner
from dasent.study.store import get_store

CODE = """
import numpy as np
WORDS = {"good": ["ممتاز", "نظيف"], "tags": {"a", "b", "c"}}

def contains_any(text, words):
    return any(word in text for word in words)

class Base:
    def fit(self, X, y, *, X_target):
        return self

class Lexicon(Base):
    offset = 0

    def __init__(self, min_count=1):
        self.min_count = min_count

    def predict(self, X):
        return np.array([contains_any(text, WORDS["good"]) + self.offset >= self.min_count for text in X], dtype=int)
"""


@pytest.fixture
def study():
    return Study("demo", "food", "hotels", per_class=50)


def define_estimator(code, **parameters):
    """Return an estimator that is defined as in a notebook's cell, with no source file."""
    namespace = {"__name__": "__main__"}
    exec(code, namespace)
    return namespace["Lexicon"](**parameters)


def get_key(study, model):
    return study.list_identities(make_runner("mine", model, None))[0].path


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (">= self.min_count", "> self.min_count"),
        ("any(", "all("),
        ("نظيف", "واسع"),
        ("offset = 0", "offset = 1"),
        ("return self", "return 1"),
        ("min_count=1", "min_count=2"),
    ],
    ids=["method", "helper", "global", "attribute", "base", "default"],
)
def test_code_edit_changes_record_key(study, old, new):
    assert get_key(study, define_estimator(CODE.replace(old, new))) != get_key(study, define_estimator(CODE))


def test_key_ignores_comments_and_process(study, tmp_path):
    assert get_key(study, define_estimator("# A comment\n\n" + CODE)) == get_key(study, define_estimator(CODE))
    script = "import dasent; study = dasent.Study('demo', 'food', 'hotels', per_class=50)\n"
    script += "from dasent.study.runner import make_runner\n"
    script += "print(study.list_identities(make_runner('mine', Lexicon(), None))[0].path)"
    assert subprocess.check_output([sys.executable, "-c", CODE + script], text=True).strip() == str(
        get_key(study, define_estimator(CODE))
    )


def test_imported_module_edit_changes_record_key(study, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    model, keys = (
        define_estimator(CODE.replace("        return self", "        import my_helpers\n        return self")),
        set(),
    )
    for text in ("x = 1", "x = 22"):
        (tmp_path / "my_helpers.py").write_text(text)
        keys.add(get_key(study, model))
        del sys.modules["my_helpers"]
    assert len(keys) == 2


def test_text_method_is_run_reused_and_listed(study, capsys):
    model = define_estimator(CODE)
    [run] = study.run("mine", model)
    assert run.predictions == "".join(map(str, model.predict(study.split("hotels", 0).test.X)))
    assert study.run("mine", model) == [run] and "Reused 1 stored records and computed 0" in capsys.readouterr().out
    assert f"min_count=1 per_class=50 code={run.identity.version}" in format_results(include_all=True)


def test_scikit_learn_estimator_accepts_any_features(study):
    models = (LogisticRegression(), LogisticRegression(fit_intercept=False))
    runs = [study.run("logistic", model, f)[0] for model in models for f in (Tfidf(), TfidfVectorizer())]
    assert len({run.identity.path for run in runs}) == 4 and min(run.accuracy for run in runs) > 50


def test_subclass_cannot_use_study_method_name(study):
    class SVM(dasent.SVM):
        def predict(self, X):
            return np.zeros(X.shape[0])

    study.run("svm", dasent.SVM(), Tfidf())
    with pytest.raises(DasentError, match="give it a name of your own"):
        study.run("svm", SVM(), Tfidf())
    assert set(study.run("zeros", SVM(), Tfidf())[0].predictions) == {"0"}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("../up", ("", ""), "cannot name a method"),
        ("tfidf", ("", ""), "cannot name a method"),
        ("mine", ("def predict", "def guess"), "needs an estimator"),
        ("mine", ("dtype=int)", "dtype=int) - 0.5"), "must predict 0 or 1"),
        ("mine", ("dtype=int)", "dtype=int)[:3]"), r"each of the 20 test texts.*shape \(3,\)"),
    ],
)
def test_invalid_method_raises_error_and_stores_nothing(study, results, name, change, message):
    with pytest.raises(DasentError, match=message):
        study.run(name, define_estimator(CODE.replace(*change)))
    assert not list(results.rglob("*.json"))


def test_template_copy_is_tabulated_beside_baselines(dasent, tmp_path):
    shutil.copy(paths.PROJECT_DIRECTORY / "notebooks" / "template.py", tmp_path / "coral.py")
    Study("demo").run("svm", SVM(), Tfidf())
    assert " points, p = " in dasent("run", "coral", "demo", "-p", "max_features", "200", "-p", "sources", "food")
    output = dasent("reproduce", "demo", "--method", "coral.py", "-p", "max_features", "200")
    assert "Pair SVM SVM coral" in " ".join(output.split()) and len(get_store().read_all("demo", "coral")) == 6
    latex = format_results("latex")
    assert all(
        part in latex
        for part in (r"\toprule", r"Pair & SVM & SVM & coral \\", r"food $\rightarrow$ hotels", r"\bottomrule")
    )
    assert latex.isascii() and "coral" in format_results()


def test_tables_are_dataframes_and_figures_are_saved(study, tmp_path):
    runs = study.run("svm", SVM(), Tfidf())
    scores = tables.scores(runs)
    assert isinstance(scores, pd.DataFrame) and scores.loc["food → hotels", "Accuracy"] == runs[0].accuracy
    assert "model-written" in repr(scores[["Accuracy"]].head(1))
    for suffix, start in ((".svg", b"<?xml"), (".pdf", b"%PDF")):
        figures.recalls(runs).save(tmp_path / f"figure{suffix}")
        assert (tmp_path / f"figure{suffix}").read_bytes().startswith(start)
    assert "Small test set" in (tmp_path / "figure.svg").read_text()


def test_mistakes_lists_misclassified_texts(study, tmp_path, reviews):
    model, features = SVM(), Tfidf()
    [run], test = study.run("svm", model, features), study.split("hotels", 0).test
    assert mistakes(run).text.tolist() == list(test.X[model.predict(features.transform(test.X)) != test.y]) != []
    reviews.to_csv(tmp_path / "my.csv")
    file_study = Study(tmp_path / "my.csv")
    runs = file_study.run("svm", model, features)
    assert len(mistakes(runs, file_study)) == sum(round((100 - r.accuracy) * len(r.labels) / 100) for r in runs)
    assert len(mistakes(runs)) == len(mistakes(runs, file_study))
    with pytest.raises(DasentError, match="Give the Study"):
        mistakes(runs, study)


@pytest.mark.parametrize("model", [SVM(), DARL(learning_rate=0.1), SelfTrain()], ids=repr)
def test_leans_on_ranks_predictive_ngrams_first(model):
    nouns = "اكل فندق هاتف مطعم غرفه شاشه كتاب سرير شاحن حمام".split()
    texts, y = [f"{noun} {word}" for noun in nouns for word in ("رائع", "سيء")], [1, 0] * 10
    features = Tfidf() if model.reads == "features" else None
    X, X_target = features.fit_pair(texts, texts) if features else (texts, texts)
    weights = leans_on(model.fit(X, y, X_target=X_target), features, most=2)
    assert len(weights) == 4 and "رائع" in weights.index[0] and "سيء" in weights.index[-1]
    if isinstance(model, SVM):
        assert weights.weight.iloc[0] == pytest.approx(model.coef_.max())


@pytest.mark.parametrize("page", ["api", "own-method"])
def test_manual_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = (paths.PROJECT_DIRECTORY / "book" / "manual" / f"{page}.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {"__name__": "__main__"})
    assert ("n-gram" if page == "api" else r"\toprule") in capsys.readouterr().out
