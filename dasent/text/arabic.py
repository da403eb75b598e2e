"""Cleaning Arabic text as the paper's section 3.2 describes, and reading what that cleaning drops."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

_URL = re.compile(r"(?:https?://|www\.)\S+", re.IGNORECASE)
# Diacritics, tatweel and invisible joiners occur inside words, so they are deleted and never become a space.
_MARKS = re.compile(
    "[\u0610-\u061a\u061c\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u08d3-\u08ff\ufc5e-\ufc63\ufe70-\ufe7f"
    "\u00ad\u200c-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]+"
)
# Wasla and the Persian keyboard's yeh and kaf join the paper's four replacements.
_LETTER_REPLACEMENTS = {"آ": "ا", "أ": "ا", "إ": "ا", "ٱ": "ا", "ة": "ه", "ی": "ي", "ک": "ك"}
_WORD = re.compile("[\u0621-\u064a\u066e-\u06d3]+")
_ELONGATION = re.compile(r"(.)\1\1+")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]")
# Arabizi spells some Arabic letters with digits, so a word may hold those too.
_LATIN_WORD = re.compile("[a-z0-9\u00df-\u00f6\u00f8-\u00ff]+")
_MENTION = re.compile(r"(?:\bRT\s+)?(?<!\w)@\w+:?")
#: Line breaks and tabs as exports escape them, and as HTML spells them.
_ESCAPED_SPACE = re.compile(r"\\+[nrt]|_x000[9AD]_|<br\s*/?>")
_ENTITY = re.compile(r"&#?\w+;")
#: The letters that Persian, Urdu and Sindhi keyboards type for Arabic ones.
_KEYBOARD_LETTERS = str.maketrans("ۃہھەۀۂیےېۓکڪٲٳ", "ةهههههيييئككأإ")
_VARIANT_LETTERS = re.compile("[\u0672-\u06d5\ufb50-\ufdff\ufe70-\ufefc]+")
#: The size of each cache of tokens or texts. Labelling a file reads each text several times.
CACHE_SIZE = 2**19


def clean(text: str) -> str:
    """Keep a text's Arabic words, normalised, with one space between them.

    >>> clean("رااااائعةٌ!! 10/10 #أكل_لذيذ")
    'راائعه اكل لذيذ'
    """
    return " ".join(filter(None, map(_clean_token, text.split())))


@lru_cache(CACHE_SIZE)
def _clean_token(text: str) -> str:
    # Marks go before NFKC too, which would put a space before a diacritic's presentation form.
    text = _MARKS.sub("", unicodedata.normalize("NFC", _URL.sub(" ", text)))
    text = _MARKS.sub("", unicodedata.normalize("NFKC", text))
    for letter, plain in _LETTER_REPLACEMENTS.items():
        text = text.replace(letter, plain)
    return _ELONGATION.sub(r"\1\1", " ".join(_WORD.findall(text)))


@lru_cache(CACHE_SIZE)
def normalize_message(text: str) -> str:
    """Decode escapes, and replace presentation forms and other keyboards' letters. The study's `clean` does not."""
    if "\\" in text or "&" in text or "<" in text or "_x" in text:  # these tests are much faster than a search
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), _ESCAPED_SPACE.sub(" ", text))
    return _VARIANT_LETTERS.sub(
        lambda match: unicodedata.normalize("NFKC", _MARKS.sub("", match[0])).translate(_KEYBOARD_LETTERS), text
    )


def find_emoji(text: str) -> list[str]:
    """Return the emoji, which `clean` drops."""
    return _EMOJI.findall(text)


@lru_cache(CACHE_SIZE)
def strip_metadata(text: str) -> str:
    """Remove URLs, mentions and the retweet prefix."""
    text = _URL.sub(" ", text) if "." in text or "/" in text else text
    return " ".join((_MENTION.sub(" ", text) if "@" in text else text).split())


@lru_cache(CACHE_SIZE)
def _extract_token_terms(token: str) -> tuple[str, str, str]:
    latin = [word for word in _LATIN_WORD.findall(unicodedata.normalize("NFKC", token).lower()) if not word.isdigit()]
    return _clean_token(token), _ELONGATION.sub(r"\1\1", " ".join(latin)), " ".join(find_emoji(token))


@lru_cache(CACHE_SIZE)
def extract_terms(text: str) -> str:
    """Return the cleaned Arabic words, Latin-script words and emoji. A change would alter the `outside` sample."""
    by_kind = zip(*map(_extract_token_terms, strip_metadata(text).split()), strict=True)
    return " ".join(filter(None, chain.from_iterable(by_kind)))


def find_hashtags(text: str) -> list[str]:
    """Return a text's hashtags, cleaned. Some corpora have lost the # of each, and keep only its underscores."""
    return [clean(token) or token for token in strip_metadata(text).split() if "#" in token or "_" in token]


def strip_hashtags(text: str) -> str:
    """Remove the hashtags and the metadata. If nothing else is readable, the hashtags' words are kept."""
    text = strip_metadata(text)
    if "#" not in text and "_" not in text:
        return text
    rest = " ".join([token for token in text.split() if "#" not in token and "_" not in token])
    return rest if extract_terms(rest) else " ".join(re.sub("[#_]", " ", text).split())


def deduplicate_texts(texts: list[str], keys: Iterable[str] | None = None) -> list[str]:
    """Return the shortest text of each key, sorted by key. The keys default to `extract_terms`."""
    shortest: dict[str, str] = {}
    for key, text in zip(keys or map(extract_terms, texts), texts, strict=True):
        other = shortest.setdefault(key, text)
        shortest[key] = text if (len(text), text) < (len(other), other) else other
    return [shortest[key] for key in sorted(shortest)]
