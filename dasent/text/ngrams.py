"""The features of self-training: word unigrams and bigrams, and character n-grams.

Character n-grams are encoded once for each distinct word. `CountVectorizer` would build a string for each occurrence.
"""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from dasent._utils.errors import DasentError
from dasent._utils.validation import Array, Matrix

#: A character n-gram's key is a five-digit number in this base, so keys sort as the n-grams do. Models store them.
_BASE = np.uint64(5000)


def _build_counts(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    """Count each pair of a row and a column index. A column index of -1 is skipped."""
    is_known = columns >= 0
    return sparse.csr_matrix((np.ones(is_known.sum()), (rows[is_known], columns[is_known])), shape)


def _encode_characters(text: str) -> Array:
    """Return the code points, with the two blocks of emoji moved below `_BASE`."""
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
    return np.select([codes >= 0x1F300, codes >= 0x2600], [codes - 0x1E900, codes - 0x1E00], codes).astype(np.uint64)


def _extract_character_ngrams(words: Array) -> tuple[Array, Array]:
    """Return the word index and the key of every 2- to 5-gram of the words, each padded with a space on both sides."""
    padded = [f" {word} " for word in words]
    keys = digits = _encode_characters("".join(padded))
    word_indices, parts = np.repeat(np.arange(len(words)), list(map(len, padded))), []
    for offset in range(1, 5):
        keys, is_within_word = keys[:-1] * _BASE + digits[offset:], word_indices[:-offset] == word_indices[offset:]
        parts.append((word_indices[offset:][is_within_word], keys[is_within_word] * _BASE ** (4 - offset)))
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def _count_terms(texts: list[str]) -> tuple[Matrix, list[tuple[Array, Array]]]:
    """Count words and bigrams. Also return which of those columns holds each word n-gram and each character n-gram."""
    tokens = [text.split() for text in texts]
    codes, words = pd.factorize(np.fromiter(chain.from_iterable(tokens), object))
    rows = np.repeat(np.arange(len(texts)), list(map(len, tokens)))
    starts = np.flatnonzero(np.diff(rows) == 0)
    bigram_codes, bigrams = pd.factorize(codes[starts] * len(words) + codes[starts + 1])
    names = np.r_[words, (words + " ")[bigrams // len(words)] + words[bigrams % len(words)]]
    counts = _build_counts(np.r_[rows, rows[starts]], np.r_[codes, len(words) + bigram_codes], (len(texts), len(names)))
    return counts, [(np.arange(len(names)), names), _extract_character_ngrams(words)]


class Ngrams:
    """TF-IDF of word n-grams and of character n-grams, for texts as `arabic.extract_terms` returns them.

    `vocabularies` holds the sorted names of the first and the sorted keys of the second. It has only those that
    occur in two or more texts, so a saved model holds neither a text's rare words nor their order.
    """

    def fit_transform(self, texts: list[str], letters: bool) -> Matrix:
        if not any(texts):
            raise DasentError("Cleaning left no words: the texts must be in Arabic or Latin script.")
        term_counts, ngrams = _count_terms(texts)
        self.vocabularies, self.idf, blocks = [], [], []
        for terms, keys in ngrams[: 1 + letters]:
            columns, vocabulary = pd.factorize(keys)
            counts = term_counts @ _build_counts(terms, columns, (term_counts.shape[1], len(vocabulary)))
            frequencies = counts.getnnz(axis=0)
            kept = np.flatnonzero(frequencies >= min(2, frequencies.max()))
            kept = kept[np.argsort(vocabulary[kept])]
            self.vocabularies.append(vocabulary[kept])
            # IDF to the power 1.5: frequent n-grams indicate a text's domain more than its sentiment.
            self.idf.append((np.log((len(texts) + 1) / (frequencies[kept] + 1)) + 1) ** 1.5)
            blocks.append(counts[:, kept])
        return self._apply_weights(blocks)

    def transform(self, texts: list[str]) -> Matrix:
        (term_counts, ngrams), blocks = _count_terms(texts), []
        for (terms, keys), vocabulary in zip(ngrams, self.vocabularies, strict=False):
            columns = pd.Index(vocabulary, keys.dtype).get_indexer(pd.Index(keys, keys.dtype))
            blocks.append(term_counts @ _build_counts(terms, columns, (term_counts.shape[1], len(vocabulary))))
        return self._apply_weights(blocks)

    def _apply_weights(self, blocks: list[Matrix]) -> Matrix:
        for block, idf, block_weight in zip(blocks, self.idf, (0.6, 1.0), strict=False):
            block.data = (1 + np.log(block.data)) * idf[block.indices]
            normalize(block, copy=False).data *= block_weight
        return normalize(sparse.hstack(blocks, format="csr"), copy=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.idf, self.vocabularies = state["idf"], state.get("vocabularies") or [state["names"]]
        if state.get("runs"):  # release 0.4 kept a CountVectorizer
            names = state["runs"].get_feature_names_out()[state["run_columns"]]
            digits = _encode_characters("".join(name.ljust(5, "\0") for name in names)).reshape(-1, 5)
            self.vocabularies.append(digits @ _BASE ** np.arange(5, dtype=np.uint64)[::-1])
