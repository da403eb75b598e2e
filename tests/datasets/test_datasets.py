import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasent import DasentError, Study, clean
from dasent.datasets import splits
from dasent.datasets.corpus import Corpus, add_clean_column, build_corpus


def test_build_corpus_counts_dropped_rows():
    rows = [
        *[("a", "حلو", 1), ("a", "حلو!", 1), ("a", "عادي", None), ("a", "ok", 1), ("a", "غالي", 1), ("a", "غالي", 0)],
        *[("a", "ممتاز", 1), ("b", "ممتاز", 1), ("b", "سيء", 0)],
    ]
    corpus = build_corpus(add_clean_column(pd.DataFrame(rows, columns=["domain", "text", "label"])))
    assert corpus.rows.text.tolist() == ["حلو", "سيء"]
    assert corpus.counts.loc["a"].tolist() == [7, 1, 1, 2, 1, 1, 1, 0]


def make_corpus(negative, positive):
    labels = [0] * negative + [1] * positive
    return Corpus(pd.DataFrame({"domain": "a", "text": map(str, range(len(labels))), "label": labels}), None)


@given(st.integers(5, 120), st.integers(5, 120), st.integers(5, 100), st.integers(0, 1000))
def test_split_is_balanced_disjoint_and_deterministic(negative, positive, per_class, seed):
    split, repeated = (
        splits.sample_stratified(make_corpus(negative, positive), "a", seed, splits.Sampling(per_class))
        for _ in range(2)
    )
    assert split.train.y.mean() == split.test.y.mean() == 0.5
    assert set(split.train.X).isdisjoint(split.test.X) and len(set(split.test.X)) == len(split.test.X)
    assert len(split.test.y) == 2 * ((len(split.train.y) + len(split.test.y)) // 10)
    assert np.array_equal(split.train.items, repeated.train.items)


def test_oversampling_before_split_leaks():
    split = splits.sample_stratified(make_corpus(600, 2000), "a", 0, splits.Sampling(oversample="before-split"))
    assert len(set(split.train.X) & set(split.test.X)) > 50


@pytest.mark.parametrize("prevalence", [0.15, 0.85])
def test_set_prevalence_reaches_requested_value(prevalence):
    part = splits.sample_stratified(make_corpus(1000, 1000), "a", 0, splits.Sampling()).test
    assert splits.set_prevalence(part, prevalence).y.mean() == pytest.approx(prevalence, abs=0.005)


def test_small_class_raises_error():
    with pytest.raises(DasentError, match="too few rows: 50 positive and 4 negative"):
        splits.sample_stratified(make_corpus(4, 50), "a", 0, splits.Sampling())


@pytest.mark.parametrize("dataset", ["marsa", "lamd-semeval"])
def test_corpus_training_and_test_sets_are_disjoint(corpora, dataset):
    study = Study(dataset)
    domain_splits = [study.split(domain, 0) for domain in study.domains]
    assert {(len(s.train.y), s.train.y.sum(), len(s.test.y), s.test.y.sum()) for s in domain_splits} == {
        (1600, 800, 400, 200)
    }
    assert {clean(t) for s in domain_splits for t in s.train.X}.isdisjoint(
        clean(t) for s in domain_splits for t in s.test.X
    )


def test_substitute_hotel_corpus_has_expected_counts(corpora):
    assert Study("lamd-semeval").corpus.counts.loc["HOT", ["read", "negative"]].tolist() == [2291, 755]
