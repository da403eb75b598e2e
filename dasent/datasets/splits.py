"""The paper's protocol: a balanced draw from each domain, 80% to train on and 20% to test on."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dasent._utils.errors import DasentError
from dasent._utils.validation import Array
from dasent.datasets.corpus import Corpus
from dasent.text import arabic

MIN_PER_CLASS = 5


@dataclass(frozen=True)
class Part:
    """Texts (for Amazon, rows of counts), their labels, and each one's row number in the corpus."""

    X: Any
    y: Array
    items: Array

    def take(self, rows: Array | slice) -> "Part":
        return Part(self.X[rows], self.y[rows], self.items[rows])


@dataclass(frozen=True)
class Split:
    train: Part
    test: Part


@dataclass(frozen=True)
class Sampling:
    """The parameters of `Study` that determine a domain's split."""

    per_class: int = 1000
    oversample: str = "after-split"
    max_words: int | None = None
    sampling: str = "standard"


def make_random_state(domain: str, seed: int) -> np.random.RandomState:
    """RandomState's stream is frozen, so a seed gives the same sample under every version of NumPy."""
    return np.random.RandomState([seed, zlib.crc32(domain.encode())])


def sample_stratified(corpus: Corpus, domain: str, seed: int, options: Sampling) -> Split:
    """Draw `per_class` texts of each class, and hold a fifth of them out.

    A short class is oversampled, and `after-split` puts the repeats in the training part alone. A domain whose smaller
    class has under half of `per_class` is sampled at that class's size instead, with no repeats.
    """
    rows = corpus.rows[corpus.rows.domain == domain]
    pools = [rows.index[rows.label == label].to_numpy() for label in (0, 1)]
    if (minority_size := min(map(len, pools))) < MIN_PER_CLASS:
        sizes = pd.crosstab(corpus.rows.domain, corpus.rows.label).reindex(columns=[0, 1], fill_value=0).min(axis=1)
        raise DasentError(
            f"Domain {domain!r} has too few rows: {len(pools[1])} positive and {len(pools[0])} negative texts after "
            f"cleaning. A split needs {MIN_PER_CLASS} of each. To use only the domains that have enough, add: "
            f"-p domains {','.join(sizes.index[sizes >= MIN_PER_CLASS])}"
        )
    size = options.per_class if 2 * minority_size >= options.per_class else minority_size
    test_size, random = size // 5, make_random_state(domain, seed)
    is_grouped = options.sampling == "by-hashtag"
    test_pool, train_pool = _partition_by_hashtag(rows, test_size, random) if is_grouped else ([], [])
    train, test = [], []
    for pool in map(random.permutation, pools):
        if is_grouped:
            pool = np.r_[pool[np.isin(pool, test_pool)][:test_size], pool[np.isin(pool, train_pool)]]
        elif options.oversample == "before-split":
            pool = random.permutation(np.resize(pool[:size], size))
        test.append(pool[:test_size])
        train.append(np.resize(pool[test_size:size], size - test_size))

    items = random.permutation(np.concatenate(train)), np.sort(np.concatenate(test))
    return Split(*(_build_part(corpus, part, options.max_words) for part in items))


def _partition_by_hashtag(rows: pd.DataFrame, test_size: int, random: np.random.RandomState) -> tuple[Any, Any]:
    """Return a test pool and a training pool of row numbers that share no hashtag.

    Hashtags join the test side in random order until it has `test_size` texts, and a fifth, of each class.
    """
    groups = pd.Series([arabic.find_hashtags(text) or [text] for text in rows.text], rows.index).explode()
    codes = pd.factorize(groups)[0]
    ranks = pd.Series(random.permutation(codes.max() + 1)[codes], groups.index).groupby(level=0)
    first_rank, last_rank = ranks.min(), ranks.max()
    cutoff = max(np.sort(part)[max(test_size, len(part) // 5) - 1] for _, part in last_rank.groupby(rows.label))
    if rows.label[first_rank > cutoff].nunique() < 2:
        raise DasentError(f"sampling=by-hashtag leaves no training texts of one class in {rows.domain.iloc[0]}.")
    return rows.index[last_rank <= cutoff], rows.index[first_rank > cutoff]


def merge_parts(parts: list[Part], seed: int) -> Part:
    """Concatenate and shuffle the parts of several domains. A single part is returned unchanged."""
    if len(parts) == 1:
        return parts[0]
    matrices = [part.X for part in parts]
    X = sparse.vstack(matrices, format="csr") if sparse.issparse(matrices[0]) else np.concatenate(matrices)
    # The offset keeps the items apart where each domain has row numbers of its own.
    items = np.concatenate([part.items + (index << 32) for index, part in enumerate(parts)])
    merged = Part(X, np.concatenate([part.y for part in parts]), items)
    return merged.take(np.random.RandomState(seed).permutation(len(items)))


def sample_unstratified(corpus: Corpus, domain: str, max_count: int, max_words: int | None = None) -> Split:
    """Draw one fixed sample of up to `max_count` texts, without regard to their labels.

    It is both parts of the split: as with a user's file, a method adapts to the texts that it predicts.
    """
    pool = np.flatnonzero(corpus.rows.domain == domain)
    items = np.random.RandomState(zlib.crc32(domain.encode())).permutation(pool)[:max_count]
    part = _build_part(corpus, np.sort(items), max_words)
    return Split(part, part)


def _build_part(corpus: Corpus, items: Array, max_words: int | None) -> Part:
    texts = corpus.rows.text.iloc[items].tolist()
    if max_words:
        texts = [" ".join(text.split()[:max_words]) for text in texts]
    return Part(np.array(texts, dtype=object), corpus.rows.label.to_numpy()[items], items)


def set_prevalence(part: Part, prevalence: float) -> Part:
    """Undersample one class of a balanced part until the fraction `prevalence` of it is positive."""
    if prevalence == 0.5:
        return part
    minority = np.flatnonzero(part.y == int(prevalence < 0.5))
    kept_count = max(1, round(len(minority) * min(prevalence, 1 - prevalence) / max(prevalence, 1 - prevalence)))
    dropped = np.random.RandomState(0).permutation(minority)[kept_count:]
    return part.take(np.setdiff1d(np.arange(len(part.y)), dropped))
