"""Stop words and stems. Both come from optional packages under the GPL, of which nothing is copied here."""

import zipfile
from functools import cache
from typing import Any

from dasent._utils import downloads
from dasent._utils.errors import import_optional
from dasent.text import arabic

#: The negating particles of the standard language and of Gulf dialects, bare and after "and" or "so". Model-written.
NEGATORS = frozenset(
    prefix + word
    for word in ("لا", "لم", "لن", "ما", "ليس", "ليست", "غير", "بدون", "مش", "مو")
    for prefix in ("", "و", "ف")
)


@cache
def get_stop_words(stop_words: str) -> frozenset[str]:
    """Return the cleaned words that this value of `stop_words` removes."""
    if stop_words == "keep":
        return frozenset()
    if stop_words == "remove-negators":
        return NEGATORS
    words = list(import_optional("arabicstopwords.arabicstopwords", "arabic").stopwords_list())
    with zipfile.ZipFile(downloads.fetch_file("nltk/stopwords.zip")) as archive:
        words += archive.read("stopwords/arabic").decode().split()
    cleaned = frozenset(map(arabic.clean, words))
    return cleaned if stop_words == "remove" else cleaned - NEGATORS


@cache
def load_stemmer() -> Any:
    return import_optional("tashaphyne.stemming", "arabic").ArabicLightStemmer()


@cache
def stem_word(word: str) -> str:
    """Return Tashaphyne's light stem: the word without its prefixes and suffixes."""
    return load_stemmer().light_stem(word)
