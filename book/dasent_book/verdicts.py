"""The rule that turns records into a verdict on a claim."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from scipy.stats import false_discovery_control

from dasent.datasets.registry import DATASETS
from dasent.report import published, stats
from dasent.report.captions import HOTELS, list_substitutes
from dasent.report.selection import compute_mean, group_by_pair, match_runs
from dasent.report.stats import Estimate
from dasent.study.records import Pair, Record
from dasent_book.results import SUBSTITUTE_REVIEWS, BookResults

HOLDS, FAILS, INCONCLUSIVE, UNTESTABLE = "holds", "does not hold", "inconclusive", "not testable here"
#: A difference of under this many points is equivalent to none. It is four texts of one test set.
EQUIVALENCE_MARGIN = 1.0
WITHOUT_HOTELS: tuple[Pair, ...] = (("RES", "PRO"), ("PRO", "RES"))
#: Returns the parameters, other than the study's own, under which a method is judged on a dataset.
Variation = Callable[[str, str], dict[str, Any]]


@dataclass(frozen=True)
class Term:
    """A weight on a method's mean accuracy over `pairs`, or over all. `lamd` means the leading review dataset."""

    weight: float
    dataset: str
    method: str
    pairs: tuple[Pair, ...] | None = None
    parameters: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    """A sum of terms and an allowance, which the claim says is above zero."""

    label: str
    terms: list[Term]
    allowance: float = 0


@dataclass(frozen=True)
class Claim:
    """`required_count` of the `parts` must be true, or all of them. A part is true if each of its comparisons is."""

    section: str
    text: str
    parts: list[list[Comparison]]
    required_count: int | None = None
    #: True for a claim about the level of AraBERT's accuracy, which no substitute can test.
    needs_paper_encoder: bool = False

    @property
    def terms(self) -> list[Term]:
        return [term for part in self.parts for comparison in part for term in comparison.terms]


@dataclass(frozen=True)
class Finding:
    """One comparison's estimate, and what it was computed from."""

    comparison: Comparison
    estimate: Estimate
    substitutes: list[str] = field(default_factory=list)
    #: Each term's mean accuracy on the matched seeds, and the fewest seeds that a term has.
    means: list[float] = field(default_factory=list)
    seed_count: int = 0

    @property
    def is_run(self) -> bool:
        return not math.isnan(self.estimate.value)

    @property
    def p_for(self) -> float:
        """The one-sided p-value that the comparison is above zero."""
        return self.estimate.test_above(0) if self.is_run else 1

    @property
    def p_against(self) -> float:
        """The one-sided p-value that it is negative or equivalent to zero. An allowance replaces the margin."""
        bound = 0 if self.comparison.allowance else EQUIVALENCE_MARGIN
        return 1 - self.estimate.test_above(bound) if self.is_run else 1


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    outcome: str
    #: The substitutes without which there would be no such outcome. It is empty if the paper's own data decide.
    substitutes: list[str]
    #: The findings of each part.
    findings: list[list[Finding]]
    #: The finding on which the outcome turns, unless none has been run.
    deciding: Finding | None
    #: For a claim on reviews, the outcome on the two pairs that have no substitute hotels.
    without_hotels: str | None = None


def get_published_value(comparison: Comparison) -> float:
    """Return the comparison's value in the published tables, or NaN if they do not give it."""
    values = (
        math.nan
        if term.parameters.keys() - {"sampling"}
        else term.weight * published.get_mean(term.dataset, term.method, list(term.pairs) if term.pairs else None)
        for term in comparison.terms
    )
    return round(sum(values) + comparison.allowance, 6)


def measure_comparison(comparison: Comparison, results: BookResults, variation: Variation) -> Finding:
    """Estimate one comparison. Its terms on one dataset are matched on pairs and seeds."""
    # The controlled experiments stay on the substitute, whichever review dataset leads.
    is_experiment = any(term.parameters for term in comparison.terms if term.dataset == "lamd")
    reviews = SUBSTITUTE_REVIEWS if is_experiment else results.reviews
    datasets = {term.dataset: reviews if term.dataset == "lamd" else term.dataset for term in comparison.terms}
    config = results.list_configs(*datasets.values())[0]  # one encoder and recipe on every dataset
    groups: list[tuple[float, list[Record]]] = []
    for name, dataset in datasets.items():
        terms = [term for term in comparison.terms if term.dataset == name]
        selected = [
            results.select(
                dataset, t.method, **config.get_parameters(t.method) | variation(dataset, t.method) | t.parameters
            )
            for t in terms
        ]
        for term, runs in zip(terms, match_runs(*selected), strict=True):
            runs = [run for run in runs if term.pairs is None or run.identity.pair in term.pairs]
            # An average over some of its pairs is not the average that the claim is about.
            pair_count = len(term.pairs) if term.pairs else math.perm(len(DATASETS[dataset].domains), 2)
            groups.append((term.weight, runs if len(group_by_pair(runs)) == pair_count else []))
    estimate = stats.estimate_contrast(groups)
    if math.isnan(estimate.value):
        return Finding(comparison, estimate)
    return Finding(
        comparison,
        replace(estimate, value=estimate.value + comparison.allowance),
        list_substitutes(run for _, runs in groups for run in runs),
        [compute_mean(runs) for _, runs in groups],
        min(len({run.identity.seed for run in runs}) for _, runs in groups),
    )


def _combine_p_values(tests: list[tuple[float, Finding]], count: int) -> tuple[float, Finding]:
    """Return the p-value that at least `count` of the alternatives are true, and the finding that gives it.

    This is Bonferroni's partial conjunction test. If all must be true it is the intersection-union test, whose p-value
    is the largest, with no correction.
    """
    p_value, finding = sorted(tests, key=lambda test: (test[0], not test[1].is_run))[count - 1]
    return min(1, p_value * (len(tests) - count + 1)), finding


@dataclass(frozen=True)
class ClaimTest:
    """The stronger of the tests for and against a claim, with its two-sided p-value."""

    outcome: str
    p_value: float
    finding: Finding


def run_claim_test(claim: Claim, parts: list[list[Finding]], use_substitutes: bool = True) -> ClaimTest:
    def get_p_value(finding: Finding, p_value: float) -> tuple[float, Finding]:
        return p_value if use_substitutes or not finding.substitutes else 1, finding

    required_count = claim.required_count or len(parts)
    tests_for = [_combine_p_values([get_p_value(f, f.p_for) for f in part], len(part)) for part in parts]
    tests_against = [_combine_p_values([get_p_value(f, f.p_against) for f in part], 1) for part in parts]
    p_for, finding_for = _combine_p_values(tests_for, required_count)
    p_against, finding_against = _combine_p_values(tests_against, len(parts) - required_count + 1)
    # A difference that is clearly above zero supports the claim, even if it is within the margin.
    if p_for <= max(p_against, stats.ALPHA / 2):
        return ClaimTest(HOLDS, min(1, 2 * p_for), finding_for)
    return ClaimTest(FAILS, min(1, 2 * p_against), finding_against)


def decide_outcomes(tests: list[ClaimTest]) -> list[str]:
    """Return each test's outcome if it passes with the false discovery rate held at 5%, and else `INCONCLUSIVE`."""
    adjusted = false_discovery_control([float(test.p_value) for test in tests]) if tests else []
    return [test.outcome if p < stats.ALPHA else INCONCLUSIVE for test, p in zip(tests, adjusted, strict=True)]


def judge_claims(
    claims: list[Claim], results: BookResults, variation: Variation = lambda dataset, method: {}
) -> list[Verdict]:
    """Judge each claim on the paper's own data, then with the substitutes, and then without the substitute hotels.

    Each of the three is a family of tests of its own, so that no substitute can move a verdict on the paper's data.
    """
    cache: dict[str, Finding] = {}

    def measure_claim(claim: Claim) -> list[list[Finding]]:
        for comparison in (c for part in claim.parts for c in part if repr(c) not in cache):
            cache[repr(comparison)] = measure_comparison(comparison, results, variation)
        return [[cache[repr(comparison)] for comparison in part] for part in claim.parts]

    measured = list(map(measure_claim, claims))
    substitutes = [sorted({name for part in parts for f in part for name in f.substitutes}) for parts in measured]
    own_tests, all_tests = (
        [run_claim_test(*both, use) for both in zip(claims, measured, strict=True)] for use in (False, True)
    )
    narrowed = {
        i: narrow for i, claim in enumerate(claims) if HOTELS in substitutes[i] and (narrow := drop_hotels(claim))
    }
    narrowed_outcomes = decide_outcomes([run_claim_test(claim, measure_claim(claim)) for claim in narrowed.values()])
    without_hotels = dict(zip(narrowed, narrowed_outcomes, strict=True))

    verdicts = []
    for index, (own_outcome, outcome) in enumerate(zip(*map(decide_outcomes, (own_tests, all_tests)), strict=True)):
        claim, test, used = claims[index], all_tests[index], substitutes[index]
        if own_outcome != INCONCLUSIVE or not used:
            outcome, test, used = own_outcome, own_tests[index], []
        if claim.needs_paper_encoder and set(substitutes[index]) - {HOTELS}:
            outcome = UNTESTABLE
        run_findings = (finding for finding in chain([test.finding], *measured[index]) if finding.is_run)
        verdicts.append(
            Verdict(claim, outcome, used, measured[index], next(run_findings, None), without_hotels.get(index))
        )
    return verdicts


def drop_hotels(claim: Claim) -> Claim | None:
    """Return the claim on the two pairs of reviews that have no hotels. It requires the same fraction of its parts."""

    def narrow_comparison(comparison: Comparison) -> Comparison:
        terms = [
            replace(t, pairs=WITHOUT_HOTELS) if t.dataset == "lamd" and not t.pairs else t for t in comparison.terms
        ]
        return replace(comparison, terms=terms)

    parts = [
        list(map(narrow_comparison, part))
        for part in claim.parts
        if not any("HOT" in pair for comparison in part for term in comparison.terms for pair in term.pairs or ())
    ]
    required_count = claim.required_count and math.ceil(claim.required_count * len(parts) / len(claim.parts))
    return replace(claim, parts=parts, required_count=required_count) if parts else None
