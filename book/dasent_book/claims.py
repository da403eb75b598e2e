"""The paper's empirical claims, in our words, by theme."""

from itertools import permutations
from typing import Any

from dasent.datasets.registry import DATASETS
from dasent.methods.registry import METHODS, TRANSFORMERS
from dasent.study.records import Pair
from dasent_book.experiments import RESAMPLED
from dasent_book.verdicts import Claim, Comparison, Term

MSA, DA, ENGLISH = "lamd", "marsa", "amazon"
ARABIC = [MSA, DA]
_DATASET_LABELS = {MSA: "reviews", DA: "tweets", ENGLISH: "English"}
_ADAPTING = ["dann", "msda", "darl"]


def _compare_methods(
    dataset: str, better: str, worse: str, pair: Pair | None = None, allowance: float = 0
) -> Comparison:
    pairs = (pair,) if pair else None
    scope = " → ".join(pair) if pair else _DATASET_LABELS[dataset]
    label = f"{METHODS[better].title} − {METHODS[worse].title}{f' + {allowance}' if allowance else ''}, {scope}"
    parameters = RESAMPLED if dataset == ENGLISH else {}
    terms = [Term(1, dataset, better, pairs, parameters), Term(-1, dataset, worse, pairs, parameters)]
    return Comparison(label, terms, allowance)


def _list_pairs(dataset: str) -> list[Pair]:
    return list(permutations(DATASETS[dataset].domains, 2))


def _compare_each_pair(datasets: list[str], better: list[str], worse: list[str]) -> list[list[Comparison]]:
    return [
        [_compare_methods(d, b, w, pair)] for d in datasets for b in better for w in worse for pair in _list_pairs(d)
    ]


def _compare_averages(
    datasets: list[str], better: list[str], worse: list[str], allowance: float = 0
) -> list[list[Comparison]]:
    return [[_compare_methods(d, b, w, None, allowance)] for d in datasets for b in better for w in worse]


def _make_loss_terms(weight: float, dataset: str, method: str, **parameters: Any) -> list[Term]:
    return [Term(weight, dataset, "in-domain", None, parameters), Term(-weight, dataset, method, None, parameters)]


def _compare_losses(first: str, second: str, methods: list[str]) -> list[list[Comparison]]:
    label = f"loss, {_DATASET_LABELS[first]} − {_DATASET_LABELS[second]}"
    return [
        [Comparison(f"{METHODS[m].title} {label}", _make_loss_terms(1, first, m) + _make_loss_terms(-1, second, m))]
        for m in methods
    ]


def _make_language_terms(method: str, factor: float, sign: float = 1) -> list[Term]:
    return (
        _make_loss_terms(sign / 2, MSA, method)
        + _make_loss_terms(sign / 2, DA, method)
        + _make_loss_terms(-sign * factor, ENGLISH, method, **RESAMPLED)
    )


def _compare_stems(dataset: str) -> list[Comparison]:
    words, stems = (
        _make_loss_terms(w, dataset, "svm", tokens=t, max_features=None) for w, t in ((1, "words"), (-1, "stems"))
    )
    return [Comparison(f"SVM loss, words − stems, {_DATASET_LABELS[dataset]}", words + stems)]


_SHIFT = [
    Claim("§4", "A change of domain lowers accuracy on reviews.", _compare_averages([MSA], ["in-domain"], ["svm"])),
    Claim("§4", "A change of domain lowers accuracy on tweets.", _compare_averages([DA], ["in-domain"], ["svm"])),
    Claim("§4", "The drop is larger on tweets than on reviews.", _compare_losses(DA, MSA, ["svm"])),
    Claim(
        "§4",
        "Reviews may lose less because they are longer.",
        [
            [
                Comparison(
                    "SVM loss, cut − whole reviews",
                    _make_loss_terms(1, MSA, "svm", max_words=14) + _make_loss_terms(-1, MSA, "svm"),
                )
            ]
        ],
    ),
]
_TFIDF = [
    *(
        Claim(
            "§4",
            f"{METHODS[m].title} transfers negatively somewhere: on a pair, or on a dataset's average.",
            _compare_each_pair(ARABIC, ["svm"], [m]) + _compare_averages(ARABIC, ["svm"], [m]),
            required_count=1,
        )
        for m in _ADAPTING
    ),
    Claim("§5.1", "DANN's average is below the baseline's on reviews.", _compare_averages([MSA], ["svm"], ["dann"])),
    Claim("§5.1", "DANN's average is below the baseline's on tweets.", _compare_averages([DA], ["svm"], ["dann"])),
    Claim(
        "§4, §5.1", "DANN transfers negatively on every pair of reviews.", _compare_each_pair([MSA], ["svm"], ["dann"])
    ),
    Claim(
        "§4, §5.1", "DANN transfers negatively on every pair of tweets.", _compare_each_pair([DA], ["svm"], ["dann"])
    ),
    Claim(
        "§4",
        "mSDA beats DANN and DARL on most pairs of reviews.",
        [[_compare_methods(MSA, "msda", rival, pair) for rival in ("dann", "darl")] for pair in _list_pairs(MSA)],
        required_count=4,
    ),
    Claim(
        "§5.1",
        "mSDA is the best adaptation on TF-IDF for reviews.",
        _compare_averages([MSA], ["msda"], ["dann", "darl"]),
    ),
    Claim(
        "§4, §5.1",
        "mSDA is the best adaptation on TF-IDF for tweets.",
        _compare_averages([DA], ["msda"], ["dann", "darl"]),
    ),
    Claim("§4", "DARL is ahead of DANN on tweets.", _compare_averages([DA], ["darl"], ["dann"])),
    Claim("§4, §5.1", "mSDA beats the baseline on every pair of tweets.", _compare_each_pair([DA], ["msda"], ["svm"])),
    Claim(
        "§5.1",
        "mSDA transfers negatively on many pairs of reviews (we ask for half).",
        _compare_each_pair([MSA], ["svm"], ["msda"]),
        required_count=3,
    ),
    Claim(
        "Abstract, §5.1, §6",
        "Every method on TF-IDF adapts better on standard Arabic than on dialect.",
        _compare_losses(DA, MSA, ["svm", *_ADAPTING]),
    ),
]
_ENCODERS = [
    Claim(
        "§4, §5.1", "Fine-tuning beats the baseline on every pair.", _compare_each_pair(ARABIC, ["finetune"], ["svm"])
    ),
    Claim(
        "§4, §5.1",
        "ALDA and DANN on the encoder beat the baseline on every pair.",
        _compare_each_pair(ARABIC, ["bert-alda", "bert-dann"], ["svm"]),
    ),
    Claim(
        "§4",
        "Fine-tuning is competitive with ALDA and BERT-DANN (we allow it two points).",
        _compare_averages(ARABIC, ["finetune"], ["bert-alda", "bert-dann"], allowance=2),
    ),
    Claim(
        "§4, §5.1, §6",
        "Fine-tuning has the best average of all the methods, on both datasets.",
        _compare_averages(ARABIC, ["finetune"], ["bert-alda", "bert-dann", "svm", *_ADAPTING]),
    ),
    Claim(
        "§4, §5.1",
        "On tweets, the encoder methods beat the in-domain SVM.",
        _compare_averages([DA], TRANSFORMERS, ["in-domain"]),
        needs_paper_encoder=True,
    ),
    Claim(
        "Abstract, §5.1",
        "The encoder methods adapt better on dialect than on standard Arabic.",
        _compare_losses(MSA, DA, TRANSFORMERS),
        needs_paper_encoder=True,
    ),
    Claim(
        "§5.1",
        "Only fine-tuning avoids transfer loss on both datasets.",
        _compare_averages(ARABIC, ["finetune"], ["in-domain"])
        + _compare_averages([MSA], ["in-domain"], ["bert-alda", "bert-dann"]),
        needs_paper_encoder=True,
    ),
    Claim(
        "§5.1, §6",
        "DANN does better on the encoder than on TF-IDF.",
        _compare_averages(ARABIC, ["bert-dann"], ["dann"]),
    ),
]
_LANGUAGES = [
    Claim(
        "§5.2",
        "DANN and mSDA work in English (we ask that they beat the baseline).",
        _compare_averages([ENGLISH], ["dann", "msda"], ["svm"]),
    ),
    Claim(
        "Abstract",
        "In Arabic, DANN and mSDA transfer negatively in most cases.",
        _compare_each_pair(ARABIC, ["svm"], ["dann", "msda"]),
        required_count=13,
    ),
    *(
        Claim(
            section,
            text,
            [
                [Comparison(f"{METHODS[m].title} loss, Arabic − {name}", _make_language_terms(m, factor))]
                for m in ("dann", "msda")
            ],
        )
        for section, text, factor, name in [
            ("Abstract, §6", "DANN and mSDA lose more in Arabic than in English.", 1, "English"),
            ("§5.2", "DANN and mSDA lose at least twice as much in Arabic as in English.", 2, "2 × English"),
        ]
    ),
    Claim(
        "§5.2",
        "DANN suffers more from the change of language than mSDA does.",
        [
            [
                Comparison(
                    "Arabic − English loss, DANN − mSDA",
                    _make_language_terms("dann", 1) + _make_language_terms("msda", 1, -1),
                )
            ]
        ],
    ),
    Claim(
        "§5.2, §6",
        "Sparse word forms hinder transfer (we ask that light stems lessen the loss).",
        [_compare_stems(dataset) for dataset in ARABIC],
    ),
]

THEMES = {"shift": _SHIFT, "tfidf": _TFIDF, "encoders": _ENCODERS, "languages": _LANGUAGES}
CLAIMS = [claim for claims in THEMES.values() for claim in claims]
