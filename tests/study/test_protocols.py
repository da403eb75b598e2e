"""Pooled sources, labelled target texts, grouped and resampled splits, and tables in memory."""

import numpy as np
import pandas as pd
import pytest

from dasent import SVM, DasentError, Study, Tfidf, compare
from dasent.report import tables
from dasent.text.arabic import find_hashtags


def test_pooled_source_has_both_domains_and_the_same_test_texts():
    study = Study("demo", "hotels+food", per_class=50)
    assert study.pairs == [("food+hotels", "phones")] == Study("demo", "pooled", "phones").pairs
    expected = [*study.split("food", 0).train.X, *study.split("hotels", 0).train.X]
    assert sorted(study.get_labelled_part("food+hotels", "phones", 0).X) == sorted(expected)
    [pooled], [single] = (s.run("svm", SVM(), Tfidf()) for s in (study, Study("demo", "food", "phones", per_class=50)))
    assert compare([pooled], [single]).value == pytest.approx(pooled.accuracy - single.accuracy)


def test_target_labels_come_from_the_training_part_and_are_marked():
    study = Study("demo", "food", "hotels", per_class=50, target_labels=7)
    texts, target = set(study.get_labelled_part("food", "hotels", 0).X), study.split("hotels", 0)
    assert (len(texts & set(target.train.X)), len(texts & set(target.test.X))) == (7, 0)
    runs = study.run("svm", SVM(), Tfidf())
    assert runs[0].identity.parameters["target_labels"] == 7 and "target_labels=7" in repr(tables.scores(runs))
    with pytest.raises(DasentError, match="target_labels is 81, but hotels has 80"):
        Study("demo", "food", "hotels", per_class=50, target_labels=81).check_splits()


def test_split_by_hashtag_shares_no_hashtag(corpora):
    def count_shared(sampling):
        split = Study("marsa", sampling=sampling).split("SOC", 0)
        train, test = ({tag for text in part.X for tag in find_hashtags(text)} for part in (split.train, split.test))
        assert (len(set(split.train.items)), split.train.y.mean(), split.test.y.mean()) == (1600, 0.5, 0.5)
        return len(train & test)

    assert count_shared("by-hashtag") == 0 < count_shared("standard")


def test_resampled_amazon_differs_by_seed_and_repeats_no_row(corpora):
    study = Study("amazon", sampling="resampled")
    first, second = study.split("dvd", 0), study.split("dvd", 1)
    assert len({row.indices.tobytes() for part in (first.train, first.test) for row in part.X}) == 3000
    assert not np.array_equal(np.sort(first.train.items), np.sort(second.train.items))


def test_dataframe_with_label_dict_equals_its_file(reviews, tmp_path):
    reviews.to_csv(tmp_path / "my.csv")
    frame = reviews.assign(label=reviews.label.map({0: "bad", 1: "good"}))
    study = Study(frame, labels={"bad": "negative", "good": "positive"})
    assert study.dataset.fingerprint == Study(tmp_path / "my.csv").dataset.fingerprint
    assert len(study.run("svm", SVM(), Tfidf())) == 6


def test_error_for_a_small_domain_names_a_filter_that_works(reviews):
    frame = pd.concat([reviews, pd.DataFrame({"domain": ["stray"], "text": ["نص غريب"], "label": [1]})])
    with pytest.raises(DasentError, match=r"'stray' has too few.*-p domains food,hotels,phones$"):
        Study(frame).check_splits()
    assert Study(frame, domains="food,hotels,phones").dataset.fingerprint == Study(reviews).dataset.fingerprint


def test_missing_file_error_has_the_absolute_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DasentError, match=str(tmp_path / "my.csv")):
        Study("my.csv")
