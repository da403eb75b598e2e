import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from dasent import DasentError, Tfidf, clean
from dasent.text import arabic
from dasent.text.ngrams import Ngrams

LETTERS = "".join(map(chr, range(0x621, 0x63B))) + "".join(map(chr, range(0x641, 0x64B)))
messy = st.text(st.sampled_from(LETTERS + " _#.a1٣\u0640\u064e\u0651\u200f\ufefb\ufe70") | st.characters(), max_size=40)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("أكل إلى آخر مرة", "اكل الى اخر مره"),
        ("جمــيلٌ مُمْتَاز", "جميل ممتاز"),
        ("حلو،لذيذ_جدا", "حلو لذيذ جدا"),
        ("\ufefb \ufea3\ufee0\ufeee", "لا حلو"),
        ("ج\ufe76ميل", "جميل"),
        ("حلووووو", "حلوو"),
        ("حلو https://example.org/سيء 12 ٣٤ good", "حلو"),
        ("", ""),
    ],
)
def test_cleaning(text, expected):
    assert clean(text) == expected


@given(messy)
def test_cleaning_twice_changes_nothing(text):
    assert clean(clean(text)) == clean(text)


@given(st.text(LETTERS, min_size=1), st.integers(0, 9), st.sampled_from("\u0640\u064e\u0651\u200c"))
def test_a_mark_never_breaks_a_word(word, at, mark):
    assert clean(word[:at] + mark + word[at:]) == clean(word)


@given(st.text(LETTERS, min_size=1), st.text(LETTERS, min_size=1), st.sampled_from("_.,،؟!-/1a\n"))
def test_punctuation_never_joins_words(first, second, between):
    assert clean(first + between + second) == f"{clean(first)} {clean(second)}"


def test_uncapped_features_are_scikit_learns(reviews):
    texts = reviews.text.tolist()
    X, X_target = Tfidf(None).fit_pair(texts[:60], texts[60:])
    expected = TfidfVectorizer(ngram_range=(1, 2), preprocessor=clean).fit_transform(texts).toarray()
    np.testing.assert_allclose(np.vstack([X.toarray(), X_target.toarray()]), expected)


def test_the_cap_keeps_the_most_frequent_and_breaks_ties_by_spelling():
    features = Tfidf(2)
    features.fit_pair(["يد", "يد", "جو", "بر"])
    assert list(features.get_feature_names_out()) == ["بر", "يد"]


def test_a_source_vocabulary_ignores_the_target():
    X, X_target = Tfidf(vocabulary="source").fit_pair(["اكل لذيذ"], ["فندق نظيف"])
    assert X.shape == (1, 3) and X_target.nnz == 0


def test_texts_with_no_arabic_are_refused():
    with pytest.raises(DasentError, match="Arabic"):
        Tfidf().fit_pair(["good", "bad"])


@pytest.mark.parametrize(
    ("setting", "left"), [("remove", {"لذيذ"}), ("remove-but-negators", {"غير", "لذيذ", "غير لذيذ"})]
)
def test_stop_lists(corpora, setting, left):
    features = Tfidf(stop_words=setting)
    features.fit_pair(["هذا غير لذيذ"])
    assert set(features.get_feature_names_out()) == left


@pytest.mark.parametrize("new", [["b a c", "", "a b z a b", "zb"], [""]])
def test_self_trainings_features_are_those_that_scikit_learn_counts(new):
    texts = ["a b a", "b a", "", "a b c", "c ab", "ab", "جميل ❤ 😍", "😍 جميله ❤"]
    parts = []
    for share, options in (
        (0.6, {"token_pattern": r"\S+", "ngram_range": (1, 2)}),
        (1, {"analyzer": "char_wb", "ngram_range": (2, 5)}),
    ):
        peer = TfidfVectorizer(min_df=2, sublinear_tf=True, **options).fit(texts)
        peer.idf_ = peer.idf_**1.5
        parts.append(share * peer.transform(texts + new).toarray())
    ngrams = Ngrams()
    ours = np.vstack([ngrams.fit_transform(texts, letters=True).toarray(), ngrams.transform(new).toarray()])
    np.testing.assert_allclose(ours, normalize(np.hstack(parts)), atol=1e-12)
    assert ngrams.vocabularies[0].tolist() == ["a", "a b", "ab", "b", "b a", "c", "❤", "😍"]


@pytest.mark.parametrize(
    ("function", "argument", "expected"),
    [
        (arabic.normalize_message, r"good\n&amp; cheap", "good & cheap"),
        (arabic.strip_metadata, "RT @someone: so good https://example.org/1", "so good"),
        (arabic.strip_hashtags, "so good #new_phone", "so good"),
        (arabic.strip_hashtags, "#so_good", "so good"),
        (arabic.extract_terms, "@someone Sooooo GOOD, 3jebni 10/10", "soo good 3jebni"),
        (arabic.deduplicate_texts, ["so good", "RT @someone: so good!", "bad"], ["bad", "so good"]),
    ],
)
def test_message_preprocessing(function, argument, expected):
    assert function(argument) == expected
