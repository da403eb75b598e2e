"""No table averages two versions of a file or two methods, or sets them side by side on different seeds."""

import pytest
from factories import make_records

from dasent import DANN, SVM, DasentError, Study, Tfidf
from dasent.report import figures, tables
from dasent.report.listing import format_results
from dasent.report.selection import compute_mean


@pytest.mark.parametrize("change", ["edit", "directory", "column"])
def test_versions_of_a_file_are_listed_apart(reviews, tmp_path, change):
    rows = reviews[:120].assign(topic=["food", "food", "hotels", "hotels"] * 30)
    paths = [tmp_path / "a" / "my.csv", tmp_path / ("b" if change == "directory" else "a") / "my.csv"]
    for index, path in enumerate(paths):
        path.parent.mkdir(exist_ok=True)
        rows[10 * index * (change != "column") :].to_csv(path)
        Study(path, columns="domain=topic" if index and change == "column" else None).run("svm", SVM(), Tfidf())
    latex, summary = format_results("latex"), format_results()
    assert latex.count("Seeds: 1.") == latex.count(r"\toprule") == 2
    assert len({line.partition("/my.csv")[2] for line in summary.splitlines()[1:]}) == 2
    assert {"edit": "a/my.csv of 2", "directory": "b/my.csv", "column": "domain=topic"}[change] in summary


@pytest.mark.parametrize("tabulate", [tables.scores, tables.beside_the_paper])
def test_two_methods_get_two_columns(tabulate):
    study = Study("demo", "food", "hotels", per_class=50)
    first, second = study.run("a", SVM(), Tfidf()), study.run("b", DANN(epochs=1), Tfidf())
    assert tabulate(first + second).loc["Average", "Yours"].tolist() == [first[0].accuracy, second[0].accuracy]


@pytest.mark.parametrize("function", [compute_mean, figures.recalls])
def test_mixed_runs_are_refused_where_one_method_is_expected(function):
    with pytest.raises(DasentError, match="one method"):
        function(make_records("marsa", "svm", 70) + make_records("marsa", "svm", 70, C=2))


def test_custom_method_is_set_against_baselines_on_its_own_seeds():
    Study("demo", seeds=[0, 1, 2]).run("svm", SVM(), Tfidf())
    runs = Study("demo", "food", seeds=1).run("mine", SVM(), Tfidf())
    table = tables.beside_the_paper(runs)
    assert table["No adapt.", "SVM"].tolist() == table["Yours", "mine"].tolist()
    assert ("In-domain", "SVM") in table and "▾" not in "".join(table.attrs["marks"].values())
    assert format_results("latex").count("Seeds: 1.") == 1


def test_most_recently_run_code_is_marked_current():
    study = Study("demo", "food", "hotels", per_class=20)
    first, _, again = (study.run("mine", SVM(C), Tfidf())[0] for C in (1, 2, 1))
    [line] = [line for line in format_results(include_all=True).splitlines() if "(current)" in line]
    assert first == again and first.identity.version in line
