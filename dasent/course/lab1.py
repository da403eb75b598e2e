"""The checks of lab 1: from text to numbers."""

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from dasent.course.checking import Function, Hint, exercise, is_close, require_answer, require_number, select_hint


@exercise
def exercise_1(strip_marks: Function) -> Hint:
    word, tatweel = "أنيقة", "\u0640"  # "elegant"
    vowel_marks = [chr(code) for code in range(0x64B, 0x653)]
    actual = {require_answer(strip_marks(mark.join(word))) for mark in ["", tatweel, *vowel_marks]}
    characters = set("".join(actual))
    if " " in characters:
        return "The word has been split. A mark is inside a word, so replace it by nothing."
    if tatweel in characters:
        return "The tatweel is still there. It lies outside the range of the vowel marks."
    if characters & set(vowel_marks):
        return "Some vowel marks are still there. There are eight: the two that are named, and all between them."
    return None if actual == {word} else "A letter was lost or changed. Keep every letter, with its hamza."


@exercise
def exercise_2(compute_tfidf: Function) -> Hint:
    counts = np.array([[5.0, 1, 0], [1, 0, 0], [2, 1, 1], [1, 0, 0], [0, 0, 0]])
    with np.errstate(all="ignore"):
        actual = np.asarray(require_answer(compute_tfidf(counts.copy())), dtype=float)
    if actual.shape != counts.shape:
        return "Return a row for each text and a column for each n-gram, as the counts have."
    if not np.isfinite(actual).all():
        return "A text with none of the n-grams has norm 0, and you divide by it."
    if not is_close(np.linalg.norm(actual[:-1], axis=1), np.ones(4)):
        return "The rows do not have norm 1. Normalise last, by the square root of each row's sum of squares."
    if is_close(actual, normalize(counts * (np.log(6 / (1 + counts.sum(axis=0))) + 1))):
        return "IDF counts the texts that have an n-gram, and you count its occurrences."
    expected = TfidfTransformer().fit_transform(counts).toarray()
    return None if is_close(actual, expected) else "The weights are off. Use a natural logarithm, and add 1 thrice."


@exercise
def exercise_3(best_accuracy: float) -> Hint:
    mistakes = {"Give it in per cent.": 0.5, "Even a constant prediction does better than that.": 0}
    return select_hint(require_number(best_accuracy), 50, 0.01, mistakes, "Write out what is left of each review.")
