"""The checks of lab 6: find an optimistic bias."""

from collections import Counter

import numpy as np
from scipy.stats import binom

from dasent.course.checking import Function, Hint, exercise, require_answer, require_number, select_hint


@exercise
def exercise_1(split_texts: Function) -> Hint:
    texts = [f"text {index}" for index in range(150)]
    train, test = map(list, require_answer(split_texts(texts.copy())))
    if set(train) & set(test):
        return "Some test texts are still training texts. At which step is a text duplicated?"
    if (len(train), len(test), len(set(test))) != (200, 50, 50):
        return f"You train on {len(train)} texts and test on {len(set(test))} distinct ones. Use 200, and 50 once each."
    if {*train, *test} != set(texts):
        return "Use every text that the function is given, and no other. Then add repeats."
    return None if max(Counter(train).values()) <= 10 else "One text dominates the training set. Spread the repeats."


@exercise
def exercise_2(compute_p_value: Function) -> Hint:
    first, second = np.repeat([[True, False, True, False], [False, True, True, False]], [14, 6, 60, 20], axis=1)
    actual = sorted(require_number(compute_p_value(*pair)) for pair in ((first, second), (second, first)))
    one_tail = binom.cdf(6, 20, 0.5)
    mistakes = {
        "That is one tail. Either method might have won, so the test has two.": [one_tail, binom.sf(5, 20, 0.5)],
        "That is tiny for a small lead. Texts on which the methods agree are not trials.": [0, 0],
    }
    return select_hint(actual, [2 * one_tail] * 2, 0.001, mistakes, "Each text on which they differ is one trial.")


@exercise
def exercise_3(reported: float) -> Hint:
    # The mean of a count is the sum, over each k, of the probability that it is above k.
    expected = np.sum(1 - binom.cdf(np.arange(400), 400, 0.8) ** 10) / 4
    mistakes = {"Give it in per cent.": expected / 100, "That is an average epoch. Keep only the best of ten.": 80}
    default = "Take the best of ten within each simulation, and then average over a thousand or more."
    return select_hint(require_number(reported), expected, 0.3, mistakes, default)
