"""The confidence intervals, mostly by simulation with a known true difference."""

from dataclasses import replace

import numpy as np
import pytest
from factories import make_records
from scipy.stats import ttest_rel

from dasent import DANN, SVM, DasentError, Study, Tfidf, compare
from dasent.report import stats
from dasent.report.selection import Results
from dasent.study.records import Record

DOMAINS = ("POL", "SOC", "SPO")
IDENTITY = make_records("marsa", "svm", 50)[0].identity


def make_record(method, cell, is_correct, items=None, labels=None):
    items, labels = np.arange(400) if items is None else items, np.ones(400, bool) if labels is None else labels
    digits = [(values.astype(np.uint8) + ord("0")).tobytes().decode() for values in (labels, labels == is_correct)]
    identity = replace(IDENTITY, method=method, **dict(zip(("source", "target", "seed"), cell, strict=True)))
    return Record(identity, *digits, " ".join(map(str, items.tolist())), {}, 0, {})


def simulate_runs(random, seed_count, seed_deviation, pool_size=1500, text_effect=0.1):
    """Return the runs of two methods whose expected accuracies are 55% and 50%.

    Each text has a random effect on both methods, and one of size `text_effect` on each. Seeds draw their test texts
    from one pool, of which 30% is positive. Each training of the first method has the standard deviation
    `seed_deviation`, in points.
    """
    effects = {
        d: 0.05 * random.randn(pool_size) + text_effect * random.choice([-1, 1], (2, pool_size)) for d in DOMAINS
    }
    labels = {domain: random.rand(pool_size) < 0.3 for domain in DOMAINS}
    runs = [], []
    for seed in range(seed_count):
        items = {domain: random.permutation(pool_size)[:400] for domain in DOMAINS}
        for index, (method, mean, deviation) in enumerate([("dann", 0.55, seed_deviation / 100), ("svm", 0.5, 0)]):
            for source in DOMAINS:
                accuracy = mean + deviation * random.randn()
                for target in [domain for domain in DOMAINS if domain != source]:
                    is_correct = random.rand(400) < accuracy + effects[target][index, items[target]]
                    test_labels = labels[target][items[target]]
                    runs[index].append(
                        make_record(method, (source, target, seed), is_correct, items[target], test_labels)
                    )
    return runs


def compute_expected_score(accuracy, metric):
    """Return the score of a classifier that has this recall on both classes, if 30% of the texts are positive."""
    f1_scores = [2 * prevalence * accuracy / (2 * prevalence * accuracy + 1 - accuracy) for prevalence in (0.3, 0.7)]
    return 100 * (accuracy if metric == "accuracy" else np.mean(f1_scores))


def measure_coverage(seed_count, seed_deviation, trial_count=200, select=list, metric="accuracy"):
    random = np.random.RandomState(0)
    expected = compute_expected_score(0.55, metric) - compute_expected_score(0.5, metric)
    trials = (map(select, simulate_runs(random, seed_count, seed_deviation)) for _ in range(trial_count))
    estimates = [stats.estimate_difference(*runs, metric) for runs in trials]
    return np.mean([abs(estimate.value - expected) < estimate.margin for estimate in estimates])


@pytest.fixture
def set_prior(monkeypatch):
    """Replace the stored study's seed variances."""
    return lambda **prior: monkeypatch.setattr(stats, "impute_seed_variance", lambda _, method: prior.get(method, 0))


@pytest.mark.parametrize(
    ("seed_count", "seed_deviation", "metric"),
    [(3, 4, "accuracy"), (5, 0, "accuracy"), (5, 4, "accuracy"), (4, 4, "macro_f1"), (1, 0, "macro_f1")],
)
def test_interval_has_nominal_coverage(set_prior, seed_count, seed_deviation, metric):
    set_prior(dann=seed_deviation**2)
    assert 0.91 <= measure_coverage(seed_count, seed_deviation, metric=metric) <= 0.99


def test_single_seed_coverage_needs_imputed_variance(set_prior):
    variances = map(stats.estimate_seed_variance, simulate_runs(np.random.RandomState(1), 80, 4))
    prior = dict(zip(("dann", "svm"), variances, strict=True))
    assert prior == pytest.approx({"dann": 4**2, "svm": 0}, abs=4.5)  # three standard errors
    set_prior(**prior)
    assert 0.91 <= measure_coverage(1, 4) <= 0.99
    set_prior()
    assert measure_coverage(1, 4, 100) < 0.85


def test_extra_seeds_of_one_source_keep_coverage(set_prior):
    def select_unbalanced(runs):
        return [run for run in runs if run.identity.seed == 0 or run.identity.source == "POL"]

    set_prior(dann=4**2)
    assert 0.91 <= measure_coverage(6, 4, 150, select_unbalanced) <= 0.99


def test_variance_is_sum_of_seed_and_shared_text_components():
    random = np.random.RandomState(0)
    errors = [stats.estimate_difference(*simulate_runs(random, 12, 8, 400, 0.3)).error for _ in range(12)]
    seed_variance, text_variance = 8**2 / (12 * 3), 2 * 30**2 / (400 * 3)
    assert np.mean(np.square(errors)) == pytest.approx(seed_variance + text_variance, rel=0.15)


def test_in_domain_training_counts_once_for_all_sources():
    random = np.random.RandomState(0)
    outcomes = [random.rand(400) < random.uniform(0.6, 0.9) for _ in range(12)]
    first, second = (
        [make_record("in-domain", (source, "POL", seed), is_correct) for seed, is_correct in enumerate(outcomes)]
        for source in ("SOC", "SPO")
    )
    single, both = (stats.estimate_contrast([(1, runs)]) for runs in (first, first + second))
    assert (both.error, both.freedom) == pytest.approx((single.error, 11))


def test_third_seed_does_not_weaken_large_gain_on_one_pair():
    random = np.random.RandomState(0)
    runs, baseline = (
        [make_record(method, ("SOC", "POL", seed), random.permutation(400) < n) for seed, n in enumerate(counts)]
        for method, counts in (("finetune", [344, 332, 356]), ("svm", [256, 260, 252]))
    )
    one, two, three = (stats.estimate_difference(runs[:count], baseline) for count in (1, 2, 3))
    assert (one.value, three.value) == pytest.approx((22, 22))
    assert three.p < two.p < one.p < 0.05 and three.margin < two.margin < one.margin


def test_single_seed_error_matches_stored_darl_deviation(stored):
    darl, svm = (Results().select("marsa", method) for method in ("darl", "svm"))
    seeds = {run.identity.seed for run in darl}
    estimates = [stats.estimate_difference([run for run in darl if run.identity.seed == s], svm) for s in seeds]
    deviation = np.std([estimate.value for estimate in estimates], ddof=1)
    assert np.mean([estimate.error for estimate in estimates]) == pytest.approx(deviation, rel=0.3)


def test_unknown_method_or_dataset_gets_largest_seed_variance():
    largest = stats.impute_seed_variance("marsa", "coral")
    assert largest >= stats.impute_seed_variance("marsa", "darl") > 0
    assert stats.impute_seed_variance("my.csv", "coral") == largest
    assert stats.impute_seed_variance("my.csv", "darl") == stats.impute_seed_variance("marsa", "darl")


def test_seed_variance_needs_three_seeds():
    assert np.isnan(stats.estimate_seed_variance(make_records("marsa", "svm", 80, seeds=range(2))))
    assert stats.estimate_seed_variance(make_records("marsa", "svm", 80, seeds=range(3))) >= 0


def test_run_does_not_differ_from_itself():
    runs = make_records("marsa", "darl", 70)
    assert stats.estimate_difference(runs, runs).interval == pytest.approx((0, 0), abs=1e-9)


def test_single_run_without_seed_variance_has_paired_t_statistic(set_prior):
    set_prior()
    first = make_records("marsa", "svm", 70)[:1]
    second = make_records("marsa", "dann", 62, random=np.random.RandomState(1))[:1]
    expected, estimate = ttest_rel(1.0 * first[0].is_correct, 1.0 * second[0].is_correct), compare(first, second)
    assert estimate.value == pytest.approx(first[0].accuracy - second[0].accuracy)
    assert (estimate.value / estimate.error, estimate.freedom) == pytest.approx((expected.statistic, stats.MIN_FREEDOM))


def test_seeds_with_identical_predictions_do_not_reduce_error(set_prior):
    def repeat_runs(runs):
        return [replace(run, identity=replace(run.identity, seed=seed)) for run in runs for seed in range(5)]

    set_prior()
    groups = make_records("marsa", "svm", 70), make_records("marsa", "dann", 62, random=np.random.RandomState(1))
    expected = stats.estimate_difference(*groups).error
    assert stats.estimate_difference(*map(repeat_runs, groups)).error == pytest.approx(expected)


def test_compare_resolves_baseline_name_and_rejects_mismatch():
    study = Study("demo", "food", "hotels", per_class=50)
    runs = study.run("dann", DANN(learning_rate=0.1), Tfidf())
    with pytest.raises(DasentError, match="no run on any of these pairs"):
        compare(runs, "svm")
    baseline = study.run("svm", SVM(), Tfidf())
    assert compare(runs, "svm") == compare(runs, baseline)
    with pytest.raises(DasentError, match="tested on different texts"):
        compare(runs, Study("demo", "food", "hotels", per_class=60).run("svm", SVM(), Tfidf()))
    with pytest.raises(DasentError, match="each pair and seed once"):
        compare(runs + baseline, baseline)


def test_holm_correction_is_monotonic_in_the_sorted_p_values():
    assert stats.adjust_holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
