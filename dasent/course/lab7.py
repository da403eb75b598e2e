"""The checks of lab 7: adaptation in practice."""

import numpy as np

from dasent.course.checking import Function, Hint, exercise, is_close, require_answer, require_number, select_hint


@exercise
def exercise_1(select_test_rows: Function) -> Hint:
    groups = np.random.RandomState(0).permutation(np.repeat([f"tag_{index}" for index in range(20)], 7))
    is_test = np.asarray(require_answer(select_test_rows(groups.copy())))
    if is_test.shape != groups.shape or is_test.dtype != bool:
        return "Return one boolean for each text: True if it is a test text."
    if set(groups[is_test]) & set(groups[~is_test]):
        return "A hashtag is on both sides. Choose hashtags first, and then take all of their texts."
    return None if is_close(is_test.mean(), 0.2, 0.06) else f"You hold out {is_test.mean():.0%}. Aim for a fifth."


@exercise
def exercise_2(estimate_label_count: Function) -> Hint:
    actual = require_number(estimate_label_count(np.array([0, 50, 100, 200]), np.array([60.0, 70, 74, 76]), 71.0))
    mistakes = {
        "That is a measured point. Interpolate between its two neighbours.": 50 if actual < 60 else 100,
        "That is an accuracy. Read the curve the other way, from accuracy to labels.": 71.68,
    }
    return select_hint(actual, 62.5, 0.51, mistakes, "Use the straight line between the two nearest points.")


@exercise
def exercise_3(select_pseudo_labels: Function) -> Hint:
    scores = np.array([0.1, -2.0, 0.9, -0.3, 1.5, -1.2])
    indices, labels = map(np.asarray, require_answer(select_pseudo_labels(scores.copy(), 3)))
    if sorted(indices) == [0, 2, 4]:
        return "All of those are positive. A very negative score is a confident prediction too."
    if sorted(indices) != [1, 4, 5]:
        return "Return the indices of the `count` scores that are farthest from 0."
    return None if is_close(labels, scores[indices] > 0) else "Label a text 1 if its score is above 0, and else 0."


@exercise
def exercise_4(adjust_prevalence: Function) -> Hint:
    actual = [require_number(adjust_prevalence(fraction, 0.8, 0.3)) for fraction in (0.4, 0.25, 0.9)]
    mistakes = {
        "That is classify and count, with no adjustment.": [0.4, 0.25, 0.9],
        "A prevalence lies between 0 and 1. Clip the estimate.": [0.2, -0.1, 1.2],
    }
    return select_hint(actual, [0.2, 0, 1], 0.001, mistakes, "Write the predicted fraction in terms of π, and solve.")
