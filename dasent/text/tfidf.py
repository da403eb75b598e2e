"""TF-IDF features for a source and a target."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dasent._utils.constraints import allow_value, require_choice, require_integer
from dasent._utils.errors import DasentError
from dasent._utils.validation import Matrix, ValidatedEstimator, count_rows, unwrap_rows, validate_texts
from dasent.text import arabic, morphology


@dataclass(eq=False, repr=False)
class Tfidf(TransformerMixin, ValidatedEstimator):
    """Clean texts, count their unigrams and bigrams, and weight the counts as scikit-learn does.

    This is the paper's section 3.2. Rows that are counts already, as Amazon's are, are only weighted.

    Args:
        max_features: How many of the most frequent n-grams are kept. None keeps all.
        vocabulary: `both` or `source`: the domains whose training texts select the n-grams and give the IDF.
        tokens: `words`, their light `stems`, or `chars`, which are character 2- to 5-grams.
        stop_words: `keep`, `remove`, `remove-but-negators` or `remove-negators`, for the paper's two stop lists.
        weighting: `tfidf`, which also scales each row to length 1, or `counts`.

    Attributes:
        columns_: Which of all the n-grams were kept.

    >>> source = ["اكل لذيذ"]
    >>> target = ["فندق نظيف"]
    >>> X, X_target = Tfidf().fit_pair(source, target)
    >>> X.shape
    (1, 6)
    """

    max_features: int | None = 5000
    _: KW_ONLY
    vocabulary: str = "both"
    tokens: str = "words"
    stop_words: str = "keep"
    weighting: str = "tfidf"

    constraints = {
        "max_features": allow_value(require_integer(1), None),
        "vocabulary": require_choice("both", "source"),
        "tokens": require_choice("words", "stems", "chars"),
        "stop_words": require_choice("keep", "remove", "remove-but-negators", "remove-negators"),
        "weighting": require_choice("tfidf", "counts"),
    }
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"X_target": True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags

    def fit(self, X: Any, y: Any = None, *, X_target: Any = None) -> Self:
        """Fit on the source's training texts and, if they are given, the target's."""
        self.fit_pair(X, X_target)
        return self

    def fit_pair(self, X: Any, X_target: Any = None) -> tuple[Matrix, Matrix]:
        """Fit on the training texts, and give the source's rows and the target's."""
        self.check_parameters()
        X_target = unwrap_rows(X_target)
        shared = X_target is not None and self.vocabulary == "both"
        if sparse.issparse(X):
            if (self.tokens, self.stop_words) != ("words", "keep"):
                raise DasentError("These rows are counts with no text, so tokens and stop_words do not apply.")
            counts = sparse.vstack([X, X_target], format="csr") if shared else X
        else:
            chars = self.tokens == "chars"
            self.counter_ = CountVectorizer(
                analyzer="char_wb" if chars else "word", ngram_range=(2, 5) if chars else (1, 2), lowercase=False
            )
            texts = self._preprocess(X) + (self._preprocess(X_target) if shared else [])
            if not any(map(self.counter_.build_analyzer(), texts)):
                raise DasentError("Cleaning left no words: the texts must be in Arabic script.")
            counts = self.counter_.fit_transform(texts)
        # A stable sort, because scikit-learn's own cap breaks ties in an order that depends on the processor.
        frequent = np.argsort(-np.asarray(counts.sum(axis=0)).ravel(), kind="stable")
        self.columns_ = np.sort(frequent[: self.max_features])
        self.idf_ = TfidfTransformer().fit(counts[:, self.columns_])
        rows, n = self._apply_weights(counts), count_rows(X)
        if not sparse.issparse(X):  # so that a saved model has neither the other n-grams nor the texts' word order
            kept = set(self.columns_.tolist())
            names = sorted(name for name, index in self.counter_.vocabulary_.items() if index in kept)
            self.counter_.vocabulary_ = {name: index for index, name in enumerate(names)}
        if shared:
            return rows[:n], rows[n:]
        return rows, None if X_target is None else self.transform(X_target)

    def transform(self, X: Any) -> Matrix:
        """The rows of new texts."""
        check_is_fitted(self)
        X = unwrap_rows(X)
        return self._apply_weights(X if sparse.issparse(X) else self.counter_.transform(self._preprocess(X)))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The n-gram of each column."""
        check_is_fitted(self)
        if not hasattr(self, "counter_"):
            raise DasentError("These features were fitted on counts with no text, so their n-grams are not known.")
        return self._select_columns(self.counter_.get_feature_names_out())

    def _preprocess(self, X: Any) -> list[str]:
        removed = morphology.get_stop_words(self.stop_words)
        if not removed and self.tokens != "stems":
            return list(map(arabic.clean, validate_texts(X)))
        form = morphology.stem_word if self.tokens == "stems" else str
        return [" ".join(form(w) for w in arabic.clean(text).split() if w not in removed) for text in validate_texts(X)]

    def _select_columns(self, values: Matrix) -> Matrix:
        return values if values.shape[-1] == len(self.columns_) else values[..., self.columns_]

    def _apply_weights(self, counts: Matrix) -> Matrix:
        counts = self._select_columns(counts).astype(float).sorted_indices()
        return self.idf_.transform(counts) if self.weighting == "tfidf" else counts
