import dataclasses
import math

import numpy as np
import pytest
from factories import make_records

from dasent import DasentError, Study
from dasent.methods.failures import EMBEDDING_VARIANCE, FIRST_ATTEMPT_PREFIX, PREDICTED_PREVALENCE, is_single_class
from dasent.methods.pretrained import ARABERT, LABSE, MINILM
from dasent.methods.registry import TRANSFORMERS
from dasent.report import tables
from dasent.report.frames import make_table
from dasent.report.selection import compute_mean
from dasent_book import audit, describe, encoders, error_analysis, label_curve, paper_tables
from dasent_book.experiments import EXPERIMENTS
from dasent_book.metadata import read_metadata
from dasent_book.results import BookResults


def tabulate_view(runs, dataset, view="ours"):
    return paper_tables.tabulate_view(BookResults(runs), dataset, "Table", view)


def test_table_marks_substitutes_and_negative_transfer_in_our_view_only():
    runs = make_records("lamd-semeval", "svm", 80) + make_records("lamd-semeval", "dann", 60)
    runs += make_records("lamd-semeval", "finetune", 90, encoder=MINILM)[:2]
    ours, paper = (tabulate_view(runs, "lamd-semeval", view) for view in ("ours", "paper"))
    marks = ours.attrs["marks"]
    assert [marks[pair, ("No adapt.", "SVM")] for pair in ("HOT → RES", "RES → HOT", "RES → PRO")] == ["†", "†", ""]
    assert marks["RES → PRO", ("TF-IDF", "DANN")] == "▾" and marks["Average", ("MiniLM", "Fine-tuning")] == "† (2 of 6)"
    assert paper.loc["Average", ("AraBERT", "Fine-tuning")] == 84.82  # as printed, and not the mean of rounded cells
    assert "substitute" not in repr(paper) and "†" not in repr(paper)


def test_gain_row_uses_the_columns_own_seeds():
    baseline = make_records("marsa", "svm", 60) + make_records("marsa", "svm", 40, [1])
    runs = make_records("marsa", "finetune", 80)
    gain = tabulate_view(baseline + runs, "marsa").loc["Gain over it", ("AraBERT", "Fine-tuning")]
    assert gain == f"{compute_mean(runs) - compute_mean(baseline[:6]):+.1f}"


@pytest.mark.parametrize(
    ("variance", "positive_count", "failure"),
    [(0.4, 200, "collapsed"), (30, 384, "single-class"), (30, 12, "single-class"), (30, 370, "")],
)
def test_table_and_csv_mark_a_failed_training(variance, positive_count, failure):
    first, second = make_records("marsa", "bert-dann", 50)[:2]
    predictions = "1" * positive_count + "0" * (400 - positive_count)
    runs = [
        dataclasses.replace(first, curves={EMBEDDING_VARIANCE: [40, variance]}, predictions=predictions),
        dataclasses.replace(
            second, curves={EMBEDDING_VARIANCE: [40, 30], FIRST_ATTEMPT_PREFIX + EMBEDDING_VARIANCE: [0]}
        ),
    ]
    table = tables.tabulate_pairs({"bert-dann": runs}, "")
    assert ["×" in mark for mark in table.attrs["marks"].values()] == [bool(failure), False, bool(failure)]
    assert "Retrained, in 1 of 2" in table.attrs["note"]
    assert [row[-1] for row in paper_tables.list_csv_rows(BookResults(runs), "marsa")] == [
        "failure",
        failure,
        "",
        failure,
    ]


def test_text_in_a_table_stays_text():
    html = make_table(["<b>", ("<a>", "<b>")], [["<script>x</script>"] * 2], "<i>", "<u>")._repr_html_()
    assert not any(tag in html for tag in ("<b>", "<script>", "<i>", "<u>", "<a>"))


def test_audit_finds_six_impossible_cells():
    assert audit.find_impossible_cells().accuracy.tolist() == [84.60, 92.38, 83.16, 89.40, 90.60, 82.20]


def test_stored_study_has_every_run_of_every_experiment(stored):
    results, missing = BookResults(), []
    for job in (job for jobs in EXPERIMENTS.values() for job in jobs):
        parameters, method = dict(job.parameters), job.source.stem
        values = job.values()
        pair_count = len(Study(job.dataset, values.get("sources"), values.get("targets")).pairs)
        if parameters.get("sources") == "pooled":
            parameters |= {"sources": None, "pooled": True}
        if len(results.select(job.dataset, method, **parameters)) != pair_count * len(parameters["seeds"]):
            missing.append(str(job))
    assert not missing


def test_labse_leads_both_tables_with_every_cell(stored):
    results = BookResults()
    assert [results.list_configs(dataset)[0] for dataset in results.arabic] == [encoders.STABLE] * 2
    assert results.count_cells(encoders.STABLE, results.arabic) == 36


def test_stored_retrained_run_is_as_the_chapter_describes(stored):
    [run] = BookResults().select("lamd-semeval", "bert-dann", encoder=LABSE, sources="PRO", targets="HOT", seeds=0)
    attempts = encoders.split_attempts(run).values()
    assert [is_single_class(attempt.curves[PREDICTED_PREVALENCE][-1]) for attempt in attempts] == [True, False]


def test_stored_figure_1_is_what_the_code_gives(corpora, stored):
    words = read_metadata("lamd-semeval/description.json")["polar words"]["RES"]
    assert describe.find_polar_words(Study("lamd-semeval"), "RES", "PRO") == words


def test_complete_config_leads_and_arabert_leads_at_once():
    def make_columns(encoder, **recipe):
        return [run for method in TRANSFORMERS for run in make_records("marsa", method, 70, encoder=encoder, **recipe)]

    small, large = make_columns(MINILM, recipe="program", epochs=5), make_columns(LABSE)
    assert BookResults(small + large[:-1]).list_configs("marsa") == [encoders.PUBLISHED_MINILM, encoders.STABLE]
    assert BookResults(small + large).list_configs("marsa") == [encoders.STABLE, encoders.PUBLISHED_MINILM]
    leading = BookResults(small + large + make_columns(ARABERT, recipe="program")[-1:]).list_configs("marsa")[0]
    assert leading.get_parameters("bert-dann") == {"encoder": ARABERT, "recipe": "program", "epochs": 10}


@pytest.mark.parametrize(("encoder", "recipe"), [(LABSE, "stable"), (ARABERT, "program")])
def test_published_recipe_leads_on_arabert_and_stable_on_a_substitute(encoder, recipe):
    runs = make_records("marsa", "finetune", 70, encoder=encoder)
    for method in encoders.ADVERSARIES:
        runs += [
            run
            for name in ("program", "stable")
            for run in make_records("marsa", method, 70, encoder=encoder, recipe=name)
        ]
    assert BookResults(runs).list_configs("marsa")[0].recipe == recipe


@pytest.mark.parametrize("parameter", [{"stopwords": "remove"}, {"stop_words": "removed"}, {"noise": 0.3}])
def test_misspelt_parameter_in_a_chapter_is_an_error(parameter):
    with pytest.raises(DasentError, match=next(iter(parameter))):
        BookResults(make_records("marsa", "svm", 70)).estimate_effect("marsa", "svm", **parameter)


def test_seed_that_lacks_pairs_is_excluded_from_the_averages_deviation():
    runs = make_records("marsa", "svm", 80) + make_records("marsa", "svm", 60, seeds=[1])[:2]
    assert np.isnan(tables.compute_standard_deviation(runs))


def test_worth_in_labels_is_interpolated_on_the_curve():
    curve = [60, 62, 64, 66, 68, 70, 72]
    assert [label_curve.interpolate_labels(curve, accuracy) for accuracy in (55, 65, 73)] == [0, 75, math.inf]


def test_error_groups_follow_negators_length_and_unknown_words():
    texts = ["ليس جيد ابدا", "جيد", "منتج سيء"]
    groups = error_analysis.assign_groups(texts, np.array([0, 1, 0]), {"جيد", "ليس"})
    names = {name: [error_analysis.GROUPS[name][index] for index in indices] for name, indices in groups.items()}
    assert names["negation"] == ["Negator, negative", "No negator, positive", "No negator, negative"]
    assert names["length"] == ["Longest third", "Shortest third", "Middle third"]
    assert names["unknown words"] == ["Middle third", "Fewest unknown", "Most unknown"]


def test_a_parameter_of_the_reference_alone_selects_the_reference():
    runs = make_records("marsa", "in-domain", 70) + make_records("marsa", "in-domain", 90, C="auto")
    results = BookResults(runs + make_records("marsa", "dann", 60, adaptation=0.1))
    assert results.estimate_loss("marsa", "dann", adaptation=0.1, C="auto").value == pytest.approx(30, abs=4)
