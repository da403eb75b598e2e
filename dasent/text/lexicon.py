"""Counting the words of a model-written sentiment lexicon, with negation.

Each word is encoded as one character, so that the scope of a negator is a regular expression: `+` and `-` are polar
words, `P` and `N` polar elatives, `n` a negator, `m` the particle ma, `.` the end of a clause and `w` any other word.
"""

import re
from functools import cache, lru_cache

import numpy as np

from dasent._utils import paths
from dasent._utils.validation import Array
from dasent.text import arabic

_PREFIXES = ("", "و", "ال", "وال", "بال", "لل", "يا")
_SUFFIXES = ("", "ه", "ا", "ين", "ون", "ات")
_PRONOUNS = ("", "ه", "ها", "هم", "ك", "كم")
_CLAUSE_END = re.compile("[.!?؟،,؛;:…]+")
#: Dialects attach ma to the verb, add the suffix sh, or do both.
_ATTACHED_NEGATION = re.compile("و?(?:ما(.{3,}?)ش?|م?(.{3,})ش)")
#: Before an elative, ma is an exclamation, as in "how beautiful".
_NEGATION_SCOPE = re.compile("(?:n|m(?!w?[PN]))[^.nm]{1,2}")
_NEGATE = str.maketrans("+-PN", "-+NP")


@cache
def _load_codes() -> dict[str, str]:
    words = {name: arabic.extract_terms(text).split() for name, text in paths.read_toml("polar-words").items()}
    signs = dict.fromkeys(words["positive"], "+") | dict.fromkeys(words["negative"], "-")
    codes = {start + word + end: sign for word, sign in signs.items() for start in _PREFIXES for end in _SUFFIXES}
    codes |= {word: "." * bool(arabic.find_emoji(word)) + sign for word, sign in signs.items()}
    codes |= {word + end: "P" if signs[word] == "+" else "N" for word in words["elatives"] for end in _PRONOUNS}
    return codes | dict.fromkeys(words["negators"], "n") | dict.fromkeys(words["exclamatives"], "m")


def _encode_word(word: str) -> str:
    codes = _load_codes()
    if word in codes or not (match := _ATTACHED_NEGATION.fullmatch(word)):
        return codes.get(word, "w")
    return f"m{codes[stem]}." if (stem := match[1] or match[2]) in codes else "w"


@lru_cache(arabic.CACHE_SIZE)
def _encode_token(token: str) -> str:
    clauses = _CLAUSE_END.split(token)
    return ".".join("".join(map(_encode_word, arabic.extract_terms(clause).split())) for clause in clauses)


def count_polar_words(text: str) -> tuple[int, int]:
    """Return the numbers of positive and negative words. A negator reverses the next two words of its clause.

    >>> count_polar_words("excellent, the best"), count_polar_words("not good"), count_polar_words("no, good")
    ((2, 0), (0, 1), (1, 0))
    """
    codes = "".join(map(_encode_token, text.split()))
    if "n" in codes or "m" in codes:
        codes = _NEGATION_SCOPE.sub(lambda scope: scope[0].translate(_NEGATE), codes)
    return codes.count("+") + codes.count("P"), codes.count("-") + codes.count("N")


def extract_features(texts: list[str]) -> Array:
    """Return each text's two counts, divided by the square root of their sum to damp the effect of its length."""
    counts = np.array(list(map(count_polar_words, texts)), dtype=float)
    return counts / np.sqrt(np.maximum(counts.sum(axis=1, keepdims=True), 1))
