"""Differences in a score, with intervals that account for the texts and the trainings that runs share."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from dasent._utils import paths
from dasent._utils.errors import DasentError
from dasent._utils.validation import Array
from dasent.datasets.registry import NOISIEST_DATASET
from dasent.methods.registry import BASELINE, IN_DOMAIN, METHODS, TFIDF
from dasent.report.frames import format_number
from dasent.report.selection import Results, group_by_pair, match_runs
from dasent.study.records import Identity, Record
from dasent.study.store import RecordStore

ALPHA = 0.05
#: If the runs give the seed variance fewer degrees of freedom than this, a prior supplies the rest.
MIN_FREEDOM = 9
#: Groups of runs, each with the weight of its mean score.
Terms = Sequence[tuple[float, list[Record]]]


@dataclass(frozen=True, repr=False)
class Estimate:
    """A difference in accuracy points (`value`), its 95% `interval`, and the two-sided `p` of its being 0."""

    value: float = math.nan
    error: float = math.nan  # the standard error
    freedom: float = math.inf  # its degrees of freedom

    @property
    def margin(self) -> float:
        return self.error * float(stdtrit(self.freedom, 1 - ALPHA / 2))

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin

    @property
    def p(self) -> float:
        return 2 * min(self.test_above(0), 1 - self.test_above(0))

    def test_above(self, bound: float) -> float:
        """Return the one-sided p-value for the alternative that the true value is above `bound`."""
        return float(stdtr(self.freedom, (bound - self.value) / max(self.error, 1e-12)))

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "not run"
        return "{} [{}, {}]".format(*(format_number(value, "+.1f") for value in (self.value, *self.interval)))

    def __repr__(self) -> str:
        return f"{self} points, p = {self.p:.2g}"


def _compute_cluster_variance(residuals: Array, clusters: Array, mean_count: int = 1) -> float:
    """Return the variance of the residuals' sum, if clusters are independent. Each mean costs a degree of freedom."""
    sums = np.bincount(pd.factorize(clusters)[0], residuals)
    return float(sums @ sums) * len(sums) / max(1, len(sums) - mean_count)


def _get_training_sample(identity: Identity) -> tuple[str, str, int]:
    """Identify the labelled texts that a run was trained on. A pooled source is determined by its target."""
    by_target = identity.method == IN_DOMAIN or identity.parameters.get("pooled")
    return identity.dataset, identity.target if by_target else identity.source, identity.seed


def estimate_seed_variance(runs: list[Record]) -> float:
    """Return the variance between seeds of one pair's accuracy, less the binomial variance, averaged over pairs."""
    excess = []
    for part in (part for part in group_by_pair(runs).values() if len(part) >= 3):
        binomial_variance = np.mean([1e4 * run.is_correct.var() / len(run.labels) for run in part])
        excess.append(np.var([run.accuracy for run in part], ddof=1) - binomial_variance)
    return max(0, float(np.mean(excess))) if excess else math.nan


@cache
def impute_seed_variance(dataset: str, method: str) -> float:
    """Return a method's seed variance in the stored study or, failing that, the largest of a TF-IDF method."""
    if method in METHODS:
        stored = Results(RecordStore(paths.STORED_STUDY_DIRECTORY).read_all(dataset, method))
        runs = max(stored.list_variants(dataset, method), key=len, default=[])
        if not math.isnan(variance := estimate_seed_variance(runs)):
            return variance
        if dataset != NOISIEST_DATASET or method in TFIDF:
            return 0 if dataset == NOISIEST_DATASET else impute_seed_variance(NOISIEST_DATASET, method)
    return max(impute_seed_variance(NOISIEST_DATASET, name) for name in TFIDF)


def estimate_contrast(terms: Terms, metric: str = "accuracy") -> Estimate:
    """Estimate the weighted sum of the groups' mean scores, in which a group's pairs have equal weights.

    The variance is clustered in two ways. All predictions for one test text may be correlated, which also pairs the
    comparison. So may all predictions that were learnt from one training sample: one seed's texts of one domain.
    """
    if not all(runs for _, runs in terms):
        return Estimate()
    value, residuals, texts, samples = 0.0, [], [], []
    domain_ids: dict[tuple[str, str], int] = {}
    sample_ids: dict[tuple[str, str, int], int] = {}
    sample_weights: dict[tuple[str, str, str, int], float] = defaultdict(float)
    for weight, runs in terms:
        pairs = group_by_pair(runs)
        for part in pairs.values():
            scores = np.concatenate([r.is_correct if metric == "accuracy" else r.linearize_macro_f1() for r in part])
            value += 100 * weight / len(pairs) * scores.mean()
            residuals.append(100 * weight / len(pairs) * (scores - scores.mean()) / len(scores))
            for run in part:
                identity = run.identity
                domain_id = domain_ids.setdefault((identity.dataset, identity.target), len(domain_ids))
                sample_id = sample_ids.setdefault(_get_training_sample(identity), len(sample_ids))
                texts.append(run.item_ids + (domain_id << 32))
                samples.append(np.full(len(run.labels), sample_id))
                weight_key = identity.dataset, identity.method, identity.variant, sample_id
                sample_weights[weight_key] += weight / len(pairs) / len(part)
    residual, text, sample = np.concatenate(residuals), pd.factorize(np.concatenate(texts))[0], np.concatenate(samples)
    domain_count = len({key[:2] for key in sample_ids})
    freedom, text_variance = len(sample_ids) - domain_count, _compute_cluster_variance(residual, text)
    # Both clusterings count one text under one training sample, so that part is subtracted once.
    shared_texts = max(0, text_variance - _compute_cluster_variance(residual, (text << 32) + sample))
    variance = max(_compute_cluster_variance(residual, sample, domain_count) + shared_texts, text_variance)
    if freedom < MIN_FREEDOM:
        prior = text_variance + sum(w**2 * impute_seed_variance(*key[:2]) for key, w in sample_weights.items())
        variance = (freedom * variance + (MIN_FREEDOM - freedom) * prior) / MIN_FREEDOM
    return Estimate(value, math.sqrt(variance), max(freedom, MIN_FREEDOM))


def estimate_difference(runs: list[Record], baseline: list[Record], metric: str = "accuracy") -> Estimate:
    """Estimate how many points `runs` score above `baseline`, on the pairs and seeds that both have."""
    runs, baseline = match_runs(runs, baseline)
    return estimate_contrast([(1, runs), (-1, baseline)], metric)


def check_same_test_sets(runs: list[Record], baseline: list[Record]) -> None:
    for first, second in zip(*match_runs(runs, baseline), strict=True):
        if (first.identity.data, first.items) != (second.identity.data, second.items):
            names = f"{first.identity.method} and {second.identity.method}"
            raise DasentError(f"{names} were tested on different texts. Run both with the same data and protocol.")


def compare(runs: list[Record], baseline: list[Record] | str = BASELINE) -> Estimate:
    """Estimate the accuracy gain of `runs` over `baseline`, paired text by text on the pairs and seeds of both.

    Args:
        runs: What `Study.run` returned for one method.
        baseline: The same for another method, or the name of one of the study's methods, whose stored runs are used.
    """
    if not runs:
        raise DasentError("There are no runs to compare.")
    if isinstance(baseline, str):
        baseline = Results().select_like(runs[0].identity, baseline)
    for group in (runs, baseline):
        if len({run.identity.cell for run in group}) < len(group) or len({run.identity.variant for run in group}) > 1:
            raise DasentError("Each side must be one method's runs, with each pair and seed once.")
    if not match_runs(runs, baseline)[0]:
        raise DasentError("The baseline has no run on any of these pairs and seeds. Run it in the same Study first.")
    check_same_test_sets(runs, baseline)
    return estimate_difference(runs, baseline)


def adjust_holm(p_values: Sequence[float]) -> Array:
    """Apply Holm's correction for the number of comparisons."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def compute_binomial_margin(accuracy: float, item_count: int) -> float:
    """Return half of Wilson's 95% interval for an accuracy in per cent on one test set."""
    z, fraction = ndtri(1 - ALPHA / 2), accuracy / 100
    return float(100 * z * math.sqrt(item_count * fraction * (1 - fraction) + z**2 / 4) / (item_count + z**2))
