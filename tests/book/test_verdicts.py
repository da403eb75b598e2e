import dataclasses
import math

import pytest
from factories import make_records
from scipy.stats import norm

from dasent import DasentError
from dasent.methods.pretrained import ARABERT, MINILM
from dasent.methods.registry import METHODS, TRANSFORMERS
from dasent.report.captions import HOTELS
from dasent.report.stats import Estimate
from dasent.study.store import get_store
from dasent_book import claims, scorecard, verdicts
from dasent_book.results import BookResults
from dasent_book.verdicts import FAILS, HOLDS, INCONCLUSIVE, UNTESTABLE, Claim, ClaimTest, Comparison, Finding, Term

SEEDS = range(5)
TWEETS_CLAIM = "A change of domain lowers accuracy on tweets."


def get_claim(text):
    [claim] = (claim for claim in claims.CLAIMS if claim.text.startswith(text))
    return claim


def judge_claim(text, runs):
    return verdicts.judge_claims([get_claim(text)], BookResults(runs))[0]


def make_finding(value, error=1.0, substitutes=()):
    return Finding(Comparison("", []), Estimate(value, error), list(substitutes))


def run_test(findings, required_count=None, **options):
    parts = [[finding] for finding in findings]
    return verdicts.run_claim_test(Claim("", "", parts, required_count), parts, **options)


def test_every_pair_is_an_intersection_union_test():
    result = run_test([make_finding(value) for value in (2.1, 3, 4, 5, 6, 7)])
    assert (result.outcome, result.p_value) == (HOLDS, pytest.approx(2 * norm.sf(2.1)))


def test_one_pair_of_six_needs_a_bonferroni_correction():
    result = run_test([make_finding(3), *[make_finding(0, 9)] * 5], required_count=1)
    assert (result.outcome, result.p_value) == (HOLDS, pytest.approx(12 * norm.sf(3)))


@pytest.mark.parametrize(
    ("value", "error", "outcome"), [(0, 0.3, FAILS), (0, 0.7, INCONCLUSIVE), (0.5, 0.1, HOLDS), (-3, 1, FAILS)]
)
def test_equivalence_test_decides_a_precise_zero(value, error, outcome):
    assert verdicts.decide_outcomes([run_test([make_finding(value, error)])]) == [outcome]


def test_correction_is_benjamini_hochberg():
    def decide(*p_values):
        return verdicts.decide_outcomes([ClaimTest(HOLDS, p_value, None) for p_value in p_values])

    assert decide(0.01, 0.02, 0.03, 0.04) == [HOLDS] * 4  # Bonferroni would pass only the first
    assert decide(0.02, *[0.6] * 9) == [INCONCLUSIVE] * 10


def test_substitute_does_not_count_among_the_papers_own_data():
    findings = [make_finding(9, substitutes=[HOTELS])]
    assert run_test(findings, use_substitutes=False).p_value == 1 > 1e6 * run_test(findings).p_value


def test_allowance_is_added_to_the_difference():
    results = BookResults(make_records("marsa", "svm", 70, SEEDS) + make_records("marsa", "dann", 70, SEEDS))
    comparison = Comparison("", [Term(1, "marsa", "svm"), Term(-1, "marsa", "dann")], allowance=2)
    assert verdicts.measure_comparison(comparison, results, lambda *_: {}).estimate.value == pytest.approx(2)
    assert verdicts.get_published_value(comparison) == pytest.approx(64.71 - 56.42 + 2)


def test_required_count_without_hotels_is_rounded_up():
    narrowed = verdicts.drop_hotels(get_claim("mSDA beats DANN and DARL on most pairs"))
    assert (len(narrowed.parts), narrowed.required_count) == (2, 2)


@pytest.mark.parametrize(("darl", "outcome"), [(50, HOLDS), (90, FAILS)])
def test_part_is_as_strong_as_its_weakest_comparison(darl, outcome):
    accuracies = {"msda": 70, "dann": 50, "darl": darl}
    runs = [run for method, accuracy in accuracies.items() for run in make_records("marsa", method, accuracy, SEEDS)]
    assert judge_claim("mSDA is the best adaptation on TF-IDF for tweets", runs).outcome == outcome


def test_changed_records_change_the_verdict(stored):
    runs = get_store().read_all("marsa", "svm") + get_store().read_all("marsa", "in-domain")
    perfect = [
        dataclasses.replace(run, predictions=run.labels) if run.identity.method == "svm" else run for run in runs
    ]
    assert (judge_claim(TWEETS_CLAIM, runs).outcome, judge_claim(TWEETS_CLAIM, perfect).outcome) == (HOLDS, FAILS)


@pytest.mark.parametrize("pair_count", [0, 5])
def test_missing_runs_are_inconclusive(pair_count):
    verdict = judge_claim(
        TWEETS_CLAIM, make_records("marsa", "in-domain", 70) + make_records("marsa", "svm", 10)[:pair_count]
    )
    assert (verdict.outcome, verdict.deciding) == (INCONCLUSIVE, None)


@pytest.mark.parametrize(
    ("encoder", "outcome", "substitutes"), [(MINILM, UNTESTABLE, ["MiniLM"]), (ARABERT, HOLDS, [])]
)
def test_claim_on_araberts_level_needs_arabert(encoder, outcome, substitutes):
    runs = [run for method in TRANSFORMERS for run in make_records("marsa", method, 90, encoder=encoder)]
    verdict = judge_claim("On tweets, the encoder methods beat", runs + make_records("marsa", "in-domain", 60))
    assert (verdict.outcome, verdict.substitutes) == (outcome, substitutes) and verdict.deciding.estimate.value > 20


def test_pairs_without_hotels_can_disagree_and_can_decide_alone():
    runs = make_records("lamd-semeval", "svm", 70, SEEDS)
    runs += [run for run in make_records("lamd-semeval", "dann", 40, SEEDS) if "HOT" in run.identity.pair]
    runs += [run for run in make_records("lamd-semeval", "dann", 85, SEEDS) if "HOT" not in run.identity.pair]
    card = scorecard.Scorecard(BookResults(runs))
    average = card.get_verdict("DANN's average is below the baseline's on reviews")
    every_pair = card.get_verdict("DANN transfers negatively on every pair of reviews")
    assert (average.outcome, average.substitutes, average.without_hotels) == (HOLDS, [HOTELS], FAILS)
    assert (every_pair.outcome, every_pair.substitutes) == (FAILS, [])
    assert "The two pairs without hotels: does not hold." in card.list_notes(average)
    undecided = dataclasses.replace(average, outcome=INCONCLUSIVE, without_hotels=INCONCLUSIVE)
    assert "agree" not in " ".join(card.list_notes(undecided))


def test_verdict_that_an_open_choice_reverses_says_so():
    runs = make_records("marsa", "dann", 60, SEEDS) + make_records("marsa", "svm", 70, SEEDS)
    runs += make_records("marsa", "svm", 50, SEEDS, rule="reverse", **METHODS["svm"].candidates)
    runs += make_records("marsa", "finetune", 90, SEEDS)
    card = scorecard.Scorecard(BookResults(runs))
    notes = card.list_notes(card.get_verdict("DANN's average is below the baseline's on tweets"))
    assert "a choice that the paper leaves open. With C chosen by reverse validation: does not hold" in notes[-1]
    assert len(card.list_notes(card.get_verdict("Fine-tuning beats the baseline"))) == 1  # encoders were not tuned


def test_published_tables_agree_with_each_claim_as_stated():
    for claim in claims.CLAIMS:
        values = [min(map(verdicts.get_published_value, part)) for part in claim.parts]
        true_count = sum(value > 0 for value in values)
        assert any(map(math.isnan, values)) or true_count >= (claim.required_count or len(values)), claim.text


def test_verdicts_are_listed_for_other_parameters():
    for run in make_records("marsa", "in-domain", 90, SEEDS, C=0.1) + make_records("marsa", "svm", 60, SEEDS, C=0.1):
        get_store().save(run)
    assert f"{'not run':18} {TWEETS_CLAIM}" in scorecard.format_verdicts({})
    assert f"{'holds':18} {TWEETS_CLAIM}" in scorecard.format_verdicts({"C": 0.1})
    with pytest.raises(DasentError, match="Did you mean 'stop_words'"):
        scorecard.format_verdicts({"stopwords": "remove"})


def test_extra_and_incomplete_seeds_are_ignored():
    runs = make_records("marsa", "svm", 70, [0, 1, 25]) + make_records("marsa", "svm", 70, [2])[:3]
    assert BookResults(runs).list_seeds("marsa", "svm") == [0, 1]
