"""Distinguishing a model that predicts a single class from a file that has a single class, with no target label."""

import numpy as np

from dasent._utils.errors import DasentError
from dasent._utils.validation import Array
from dasent.methods.failures import is_single_class
from dasent.text import lexicon

#: Fewer texts than this may all be of one class by chance.
MIN_TEXTS = 20
MIN_SOURCE_ACCURACY = 0.6
_MESSAGE = "{} has collapsed: {}. No labels were written. Add labelled rows like these texts, or try another method."


def check_source(method: str, scores: Array, y: Array) -> None:
    """Refuse a model whose balanced accuracy on its own training rows is near chance."""
    if (accuracy := (np.mean(scores[y == 1] > 0) + 1 - np.mean(scores[y == 0] > 0)) / 2) < MIN_SOURCE_ACCURACY:
        raise DasentError(_MESSAGE.format(method, f"its accuracy on its own labelled rows is {accuracy:.0%}"))


def check_target(method: str, scores: Array, texts: list[str]) -> None:
    """Refuse scores that are constant, or nearly all of one class where the lexicon disagrees."""
    if len(texts) < MIN_TEXTS or not is_single_class(100 * np.mean(scores > 0)):
        return
    if np.ptp(scores) < 1e-9:
        raise DasentError(_MESSAGE.format(method, "it gives every text the same score"))
    positive, negative = lexicon.extract_features(texts).T
    disagrees = (positive > negative)[positive != negative] != (is_positive := np.mean(scores > 0) > 0.5)
    if len(disagrees) >= MIN_TEXTS and disagrees.mean() > 1 / 3:
        sign = f"it calls nearly every text {'positive' if is_positive else 'negative'}, though {disagrees.mean():.0%}"
        raise DasentError(_MESSAGE.format(method, f"{sign} of those with a lexicon word have the opposite polarity"))
