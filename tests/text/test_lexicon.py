import pytest

from dasent import clean
from dasent.text import arabic, lexicon

POSITIVE, NEGATIVE = (1, 0), (0, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ماعجبنيش", NEGATIVE),
        ("ما عجبنيش الفندق", NEGATIVE),
        ("معجبنيش", NEGATIVE),
        ("ماحبيت", NEGATIVE),
        ("مانيش راضي", NEGATIVE),
        ("ما أنصح به", NEGATIVE),
        ("ما أسوأ الخدمة", NEGATIVE),
        ("ما أجملها", POSITIVE),
        ("ماأروع المكان", POSITIVE),
        ("ماتش رائع", POSITIVE),
        ("لا، رائع", POSITIVE),
        ("لا أدري. ممتاز", POSITIVE),
        ("ما شاء الله 😍", POSITIVE),
    ],
)
def test_negation_scope(text, expected):
    assert lexicon.count_polar_words(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"good\r\nclean\troom", "good  clean room"),
        ("good<br/>&quot;room&quot;_x000D_", 'good "room" '),
        ("a&b=1&copy=2", "a&b=1&copy=2"),
        ("ہذہ سیئۃ", "هذه سيئة"),
        ("\ufefb ج\ufe76ميل", "لا جميل"),
    ],
)
def test_normalize_message(text, expected):
    assert arabic.normalize_message(text) == expected


def test_study_cleaning_ignores_message_normalization():
    assert clean("ہذہ") == "ہذہ" and arabic.extract_terms(r"a\nb") == "a nb"
