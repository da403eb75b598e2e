"""The checks of lab 5: inside an encoder's training."""

import numpy as np

from dasent._utils.validation import Array
from dasent.course.checking import Function, Hint, exercise, is_close, require_answer, require_number, select_hint


@exercise
def exercise_1(tokenize: Function, vocabulary: set[str]) -> Hint:
    for word, token_count in {"wabialfunduq": 3, "funduqha": 3, "alfunduq": 1}.items():
        tokens = list(require_answer(tokenize(word)))
        if "".join(tokens).replace("##", "") != word:
            return f"Your tokens of {word!r} are {tokens}, which do not spell it. Continue until nothing is left."
        if [token.startswith("##") for token in tokens] != [False] + [True] * (len(tokens) - 1):
            return "Every token but the first keeps its ##, which distinguishes it from the start of a word."
        if len(tokens) > token_count or not set(tokens) <= vocabulary:
            return f"Your tokens of {word!r} are {tokens}. Each must be the longest match in the vocabulary."
    return None


@exercise
def exercise_2(corrected: Array, probabilities: Array, xi: Array) -> Hint:
    corrected, is_predicted = np.asarray(require_answer(corrected)), probabilities > 0.5
    if corrected.shape != xi.shape or not is_close(corrected.sum(axis=1), np.ones(len(xi))):
        return "Give two probabilities for each text. They must sum to 1."
    if is_close(corrected[is_predicted], xi[is_predicted]):
        return None
    if is_close(corrected[:, 0], xi[is_predicted]):
        return "ξ is always in your first column. It belongs in the column of the predicted class."
    if is_close(corrected.max(axis=1), xi.max(axis=1)):
        return "You let the discriminator choose the class. It is the classifier that predicts."
    return "Only one of the discriminator's two outputs is used, unchanged. The probabilities say which."


@exercise
def exercise_3(compute_padding_fraction: Function) -> Hint:
    lengths = np.array([[5] + [4] * 31, [50] + [10] * 31])
    actual, expected = require_number(compute_padding_fraction(lengths.copy())), (31 + 1240) / (160 + 1600)
    mistakes = {
        "That is the fraction that holds words.": 1 - expected,
        "You pad every text to the longest of all. Each batch has its own longest text.": 1 - lengths.mean() / 50,
        "You average the batches' fractions, but their sizes differ. Add up first.": (31 / 160 + 1240 / 1600) / 2,
    }
    return select_hint(actual, expected, 0.005, mistakes, "Each row is a batch. Divide its padding by its padded size.")
