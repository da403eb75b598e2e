"""The checks of lab 2: measure a shift."""

import numpy as np
from scipy import sparse

from dasent.course.checking import Function, Hint, exercise, require_number, select_hint
from dasent.datasets.splits import Split
from dasent.methods.svm import SVM
from dasent.text.tfidf import Tfidf


@exercise
def exercise_1(loss: float, source: Split, target: Split) -> Hint:
    loss, features = require_number(loss), Tfidf()
    X, X_target = features.fit_pair(source.train.X, target.train.X)
    models = SVM().fit(X, source.train.y), SVM().fit(X_target, target.train.y)
    transferred, in_domain = (100 * model.score(features.transform(target.test.X), target.test.y) for model in models)
    training_accuracy = 100 * models[1].score(X_target, target.train.y)
    mistakes = {
        "The sign is wrong. The loss is positive when transfer hurts.": transferred - in_domain,
        "That is a fraction. A point is one per cent of accuracy.": (in_domain - transferred) / 100,
        "You scored the target's SVM on its training texts.": training_accuracy - transferred,
    }
    return select_hint(loss, in_domain - transferred, 0.051, mistakes, "Score both models on the target's test set.")


@exercise
def exercise_2(compute_distance: Function) -> Hint:
    """One feature gives the domain, but for `error_count` rows in 20. The others let a classifier memorise rows."""
    index, actual = np.arange(700), []
    for error_count in (1, 4):
        feature = (index >= 300) ^ (index % 20 < error_count)
        rows = sparse.csr_matrix(np.column_stack([feature, ~feature, np.eye(700)]))
        actual.append(require_number(compute_distance(rows[:300], rows[300:])))
    mistakes = {
        "Separable domains come out negative. You have an accuracy, and need an error.": [-1.8, -1.2],
        "Every pair gets the maximum. Score the classifier on held-out rows.": [2, 2],
        "A factor is missing. A classifier that never errs must give 2.": [0.9, 0.6],
        "Chance accuracy must give 0. Try your formula on an error of one half.": [1.9, 1.6],
    }
    return select_hint(actual, [1.8, 1.2], 0.05, mistakes, "Label each row by the argument that it came from.")


@exercise
def exercise_3(predicted_distance: float) -> Hint:
    mistakes = {"Which labels does the distance read?": 2, "A negative distance needs accuracy below chance.": -2}
    default = "Work in two steps. How often would a classifier name the wrong half, and what does that error give?"
    return select_hint(require_number(predicted_distance), 0, 0.49, mistakes, default)
