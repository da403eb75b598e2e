"""Two experiments whose runs are not those of a notebook. Their records have names of their own."""

from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize

from dasent import DARL, MSDA, SVM, FineTune, Study
from dasent.methods.pretrained import LABSE
from dasent.study.runner import make_runner
from dasent.study.store import get_store
from dasent.text import arabic, lexicon
from dasent.text.ngrams import Ngrams

_DATASETS = ("marsa", "lamd-semeval")
#: mSDA's cost grows with the columns, so it and its rivals get this many of self-training's most frequent features.
FEATURE_CAP = 10_000
IN_DOMAIN_ENCODER = "in-domain-finetune"


class SelfTrainingFeatures(BaseEstimator):
    """Self-training's n-grams and, with `lexicon`, its two counts of polar words, as rows for any method."""

    def __init__(self, lexicon: bool = True, max_features: int | None = None) -> None:
        self.lexicon, self.max_features = lexicon, max_features

    def fit_pair(self, X: Any, X_target: Any) -> tuple[Any, Any]:
        # The texts are sorted, so that both directions of a pair get the same features and can share mSDA's layers.
        self.ngrams_ = Ngrams()
        rows = self.ngrams_.fit_transform(sorted(_extract_terms([*X, *X_target])), True)
        self.columns_ = np.sort(np.argsort(-rows.getnnz(axis=0), kind="stable")[: self.max_features])
        return self.transform(X), self.transform(X_target)

    def transform(self, X: Any) -> Any:
        rows = normalize(self.ngrams_.transform(_extract_terms(X))[:, self.columns_])
        counts = lexicon.extract_features(_preprocess_texts(X))
        return sparse.hstack([rows, counts], format="csr") if self.lexicon else rows


def _preprocess_texts(texts: Any) -> list[str]:
    return [arabic.strip_hashtags(arabic.normalize_message(text)) for text in texts]


def _extract_terms(texts: Any) -> list[str]:
    return list(map(arabic.extract_terms, _preprocess_texts(texts)))


def run_same_features() -> None:
    """Run the SVM, mSDA and DARL on self-training's features."""
    for dataset in _DATASETS:
        for has_lexicon in (False, True):
            Study(dataset, seeds=list(range(5))).run("same-features-svm", SVM(), SelfTrainingFeatures(has_lexicon))
        features = SelfTrainingFeatures(max_features=FEATURE_CAP)
        for seed, domains in product(range(3), combinations(Study(dataset).domains, 2)):
            study = Study(dataset, list(domains), list(domains), seed)
            source, target = (study.split(domain, seed).train for domain in domains)
            X, X_target = features.fit_pair(source.X, target.X)
            layers = MSDA().fit(X, source.y, X_target=X_target)  # while this is alive, the runs below reuse its layers
            for name, model in {"svm": SVM("auto"), "msda": MSDA(C="auto"), "darl": DARL()}.items():
                study.run(f"same-features-{name}", model, features)
            del layers


def run_in_domain_finetuning(encoder: str = LABSE, seed_count: int = 3) -> None:
    """Fine-tune on each domain's own labels. As for the in-domain SVM, one run is stored for each of its sources."""
    runner, store = make_runner("finetune", FineTune(encoder), None), get_store()
    for study in (Study(dataset, seeds=list(range(seed_count))) for dataset in _DATASETS):
        identities = study.list_identities(runner)
        for seed, domain in product(study.seeds, study.domains):
            copies = [replace(i, method=IN_DOMAIN_ENCODER) for i in identities if (i.target, i.seed) == (domain, seed)]
            if not all(map(store.find, copies)):
                [run] = study.compute([replace(copies[0], source=domain)], runner)
                for identity in copies:
                    store.save(replace(run, identity=identity))
