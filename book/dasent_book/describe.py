"""Facts about a corpus that the book shows, stored beside the records so that it builds without the corpus."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np

from dasent.describe import proxy_a_distance
from dasent.methods.darl import DARL
from dasent.methods.svm import SVM
from dasent.study.store import get_store
from dasent.study.study import Study
from dasent.text import arabic, morphology
from dasent.text.tfidf import Tfidf
from dasent_book.metadata import read_metadata


def _extract_root(word: str) -> str:
    stemmer = morphology.load_stemmer()
    stemmer.light_stem(word)
    return stemmer.get_root()


def _collect_words(texts: Any) -> set[str]:
    return {word for text in texts for word in arabic.clean(text).split()}


def _measure_distances(study: Study) -> list[dict[str, Any]]:
    rows = []
    for pair in combinations(study.domains, 2):
        # Without the repeats of oversampling, which cross-validation would recognise.
        first, second = (list(dict.fromkeys(study.split(domain, 0).train.X)) for domain in pair)
        overlap = len(_collect_words(first) & _collect_words(second)) / len(_collect_words(first + second))
        distance = proxy_a_distance(*Tfidf().fit_pair(first, second))
        rows.append({"pair": list(pair), "distance": round(distance, 4), "overlap": round(100 * overlap, 2)})
    return rows


def find_polar_words(study: Study, domain: str, other: str, count: int = 5) -> list[dict[str, Any]]:
    """The most positive and most negative words of `domain` that say nothing, or the opposite, in `other`.

    A word's score is the z-score of the difference between the shares of positive and negative texts that have it.
    """

    def compute_z_scores(name: str) -> dict[str, float]:
        rows = study.corpus.rows[study.corpus.rows.domain == name]
        negative, positive = (
            Counter(w for text in rows.clean[rows.label == c] for w in set(text.split())) for c in (0, 1)
        )
        negative_count, positive_count = np.bincount(rows.label)
        variance_factor = 1 / negative_count + 1 / positive_count
        frequencies = {word: (positive[word] + negative[word]) / len(rows) for word in sorted(positive | negative)}
        return {
            w: (positive[w] / positive_count - negative[w] / negative_count) / (p * (1 - p) * variance_factor) ** 0.5
            for w, p in frequencies.items()
        }

    domain_scores, other_scores = compute_z_scores(domain), compute_z_scores(other)
    specific_words = sorted(
        (word for word in domain_scores if other_scores.get(word, 0) * np.sign(domain_scores[word]) < 1),
        key=domain_scores.__getitem__,
    )
    selected_words = specific_words[: -count - 1 : -1] + specific_words[:count][::-1]
    return [
        {"word": word, domain: round(domain_scores[word], 2), other: round(other_scores.get(word, 0), 2)}
        for word in selected_words
    ]


def _score_adaptation(study: Study, source: str, target: str) -> dict[str, Any]:
    """Test scores with and without adaptation, by the method that gains most on this pair in the paper."""
    a, b, features = study.split(source, 0), study.split(target, 0), Tfidf()
    X, X_target = features.fit_pair(a.train.X, b.train.X)
    svm, darl = (model.fit(X, a.train.y, X_target=X_target) for model in (SVM(), DARL()))
    panels = {f"SVM on {source}": (svm, a.test), f"SVM on {target}": (svm, b.test), f"DARL on {target}": (darl, b.test)}
    return {
        title: {
            "scores": model.decision_function(features.transform(test.X)).round(4).tolist(),
            "labels": test.y.tolist(),
        }
        for title, (model, test) in panels.items()
    }


def describe_corpus(dataset: str) -> dict[str, Any]:
    """Sizes, vocabulary and distances for seed 0's draw of an Arabic dataset."""
    study, leaky = Study(dataset), Study(dataset, oversample="before-split")
    texts = {d: [*study.split(d, 0).train.X, *study.split(d, 0).test.X] for d in study.domains}
    all_texts = [text for part in texts.values() for text in part]
    words = _collect_words(all_texts)
    vocabularies = {"before cleaning": {word for text in all_texts for word in text.split()}, "after cleaning": words}
    description = {
        "data": study.dataset.fingerprint,
        "counts": study.corpus.counts.to_dict("index"),
        "texts": len(all_texts),
        "words per text": {d: round(float(np.mean([len(t.split()) for t in part])), 2) for d, part in texts.items()},
        "vocabulary": {
            stage: {
                "words": len(stage_words),
                "stems": len(set(map(morphology.stem_word, stage_words))),
                "roots": len(set(map(_extract_root, stage_words))),
            }
            for stage, stage_words in vocabularies.items()
        },
        "leaked": {
            d: 100 * float(np.isin(leaky.split(d, 0).test.items, leaky.split(d, 0).train.items).mean()) for d in texts
        },
        "distances": _measure_distances(study),
    }
    if dataset == "marsa":
        return description | {"adaptation": _score_adaptation(study, "SOC", "POL")}
    first, second = study.domains[-2:]
    return description | {
        "polar words": {first: find_polar_words(study, first, second), second: find_polar_words(study, second, first)}
    }


def store_description(dataset: str) -> None:
    """Describe a dataset, unless its description is stored."""
    name = f"{dataset}/description.json"
    if read_metadata(name).get("data") != Study(dataset).dataset.fingerprint:
        get_store().write_file(name, describe_corpus(dataset))
