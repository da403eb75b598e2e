"""Self-training with an ensemble of linear classifiers. This method is ours, not the paper's."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted

from dasent._utils.constraints import BOOLEAN, NON_EMPTY_STRING, allow_value, require_choice, require_integer
from dasent._utils.errors import DasentError, import_optional
from dasent._utils.progress import show_progress
from dasent._utils.validation import Array, validate_texts
from dasent.methods.base import Adapter, Method, check_memory
from dasent.methods.finetune import FineTune
from dasent.methods.voters import Features, Voters
from dasent.text import arabic, lexicon
from dasent.text.ngrams import Ngrams

#: A larger target is sampled down to this many texts for training. All of it can still be predicted.
MAX_TARGET_TEXTS = 20_000
#: A smaller target gets no iterations, and the members' scores are standardized on the source too.
MIN_TARGET_TEXTS = 30
#: The fraction of the target that the last iteration trains on.
MAX_PSEUDO_LABEL_FRACTION = 0.7
#: Ensemble weight of the lexicon classifier, before and after the first iteration. Each other member has 1.
INITIAL_LEXICON_WEIGHT, LEXICON_WEIGHT = 2.0, 0.7
#: The fraction of the encoder's layers that is used: for LaBSE, nine of twelve.
ENCODER_DEPTH = 0.75
#: Each encoder's embeddings by text. A study's pairs share them, and a saved estimator must not hold the texts.
_embedding_cache: WeakKeyDictionary[Any, dict[str, Array]] = WeakKeyDictionary()


@dataclass(eq=False, repr=False)
class SelfTrain(Adapter):
    """Train on the source, pseudo-label the target texts with the most confident scores, and retrain on both.

    It reads texts: their Arabic words, their Latin-script words and their emoji. Neither domain's classes need be
    balanced, and the copies and retweets of a target text count once.

    Args:
        rounds: The number of self-training iterations.
        encoder: A hub name, such as `sentence-transformers/LaBSE`, or a directory, for a member on frozen embeddings.
        hashtags: `drop` or `keep`. They mostly name a topic. A text that has nothing else always keeps them.
        letters: Whether character 2- to 5-grams are features, as well as words.
        voters: The classifiers on n-grams: `bayes`, `ridge` (scaled as by Wang and Manning, 2012), `both` or `none`.
        word_list: Whether a member counts the words of a model-written sentiment lexicon.
        finetune_epochs: If above 0, the encoder is then fine-tuned on the pseudo-labels too, and gets half the weight.
        device: Where the encoder runs.
        random_state: The seed of the samples of the source and the target.

    Attributes:
        curves_: `target called positive` and `voters agree`, in per cent, by iteration.

    >>> good = "رائع"
    >>> bad = "سيء"
    >>> hotel = "فندق"
    >>> model = SelfTrain().fit([good, bad] * 2, [1, 0] * 2, X_target=[f"{hotel} {good}", f"{hotel} {bad}"])
    >>> model.predict([good]).tolist()
    [1]
    """

    rounds: int = 5
    _: KW_ONLY
    encoder: str | None = None
    hashtags: str = "drop"
    letters: bool = True
    voters: str = "both"
    word_list: bool = True
    finetune_epochs: int = 0
    device: str | None = None
    random_state: int = 0

    reads = "texts"
    constraints = {
        "rounds": require_integer(0, 100),
        "encoder": allow_value(NON_EMPTY_STRING, None),
        "hashtags": require_choice("drop", "keep"),
        "letters": BOOLEAN,
        "voters": require_choice("both", "bayes", "ridge", "none"),
        "word_list": BOOLEAN,
        "finetune_epochs": require_integer(0, 1000),
        "device": allow_value(NON_EMPTY_STRING, None),
    }

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.finetune_epochs and not self.encoder:
            raise DasentError(f"finetune_epochs={self.finetune_epochs} needs an encoder to fine-tune.")
        if not self._list_members():
            raise DasentError("With voters=none, word_list=False and no encoder, the ensemble has no member.")

    def _list_members(self) -> list[str]:
        on_ngrams = {"both": ["bayes", "ridge"], "none": []}.get(self.voters, [self.voters])
        return on_ngrams + ["list"] * self.word_list + ["encoder"] * bool(self.encoder)

    def fit(self, X: Any, y: Any, *, X_target: Any = None) -> Self:
        X, y, target = self._validate_fit_input(X, y, X_target)
        random = np.random.RandomState(self.random_state)
        target = arabic.deduplicate_texts(self._preprocess(target))
        if len(target) > MAX_TARGET_TEXTS:
            target = [target[i] for i in random.permutation(len(target))[:MAX_TARGET_TEXTS]]
        texts = self._preprocess(X) + target
        check_memory("self-train", 200 * sum(map(len, texts)), f"{len(texts):,} texts", "Use fewer labelled texts.")
        features = self._extract_features(texts, fitting=True)
        members, is_small = self._list_members(), len(target) < MIN_TARGET_TEXTS
        target_features, confident, pseudo_labels = features[len(y) :], np.zeros(0, int), np.zeros(0, int)
        prevalences, agreements = [], []
        for iteration in range(1 if is_small else self.rounds + 1):
            # Naive Bayes favours the larger class, so each iteration draws a balanced sample of the source.
            samples = [random.permutation(np.flatnonzero(y == label))[: np.bincount(y).min()] for label in (0, 1)]
            source = np.sort(np.concatenate(samples))
            target_weights = compute_sample_weight("balanced", pseudo_labels) if len(confident) else np.zeros(0)
            # A source of over four times the target's size would otherwise outweigh the pseudo-labels.
            weights = np.r_[np.ones(len(source)), target_weights * np.clip(len(source) / len(target) / 4, 1, 3)]
            rows, labels = np.r_[source, len(y) + confident], np.r_[y[source], pseudo_labels]
            self.voters_ = Voters(members, features[rows], labels, weights)

            scores = self.voters_.compute_scores(target_features)
            lexicon_weight = LEXICON_WEIGHT if iteration else INITIAL_LEXICON_WEIGHT
            member_weights = np.array([lexicon_weight if name == "list" else 1 for name in members])
            deviations = _compute_score_scale(self.voters_.compute_scores(features) if is_small else scores)
            self.scale_ = member_weights / member_weights.sum() / deviations
            vote = scores @ self.scale_
            prevalences.append(100 * float(np.mean(vote > 0)))
            agreements.append(100 * float(np.mean((scores >= 0).all(axis=1) | (scores <= 0).all(axis=1))))

            count = int(len(vote) * MAX_PSEUDO_LABEL_FRACTION * (iteration + 2) / (self.rounds + 1))
            confident = np.argsort(-np.abs(vote), kind="stable")[: min(count, np.count_nonzero(vote))]
            pseudo_labels = (vote[confident] > 0).astype(int)
        self.curves_ = {"target called positive": prevalences, "voters agree": agreements}
        if self.finetune_epochs:
            self.finetuned_ = FineTune(
                str(self.encoder), epochs=self.finetune_epochs, device=self.device, random_state=self.random_state
            ).fit([texts[row] for row in rows], labels)
            self.finetuned_spread_ = _compute_score_scale(self.finetuned_.decision_function(target))
        return self

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self, "voters_")
        texts = self._preprocess(validate_texts(X))
        batches = (self._extract_features(texts[rows]) for rows in gen_batches(len(texts), 10_000))
        vote = np.concatenate(list(map(self.voters_.compute_scores, batches))) @ self.scale_
        if self.finetune_epochs:
            return (vote + self.finetuned_.decision_function(texts) / self.finetuned_spread_) / 2
        return vote

    def get_feature_names_out(self) -> Array:
        """The word unigrams and bigrams of the vocabulary."""
        return self.ngrams_.vocabularies[0]

    def _preprocess(self, texts: list[str]) -> list[str]:
        strip = arabic.strip_metadata if self.hashtags == "keep" else arabic.strip_hashtags
        return [strip(arabic.normalize_message(text)) for text in texts]

    def _extract_features(self, texts: list[str], fitting: bool = False) -> Features:
        """With `fitting`, the texts also determine the vocabulary and the embeddings' mean."""
        terms, embeddings = list(map(arabic.extract_terms, texts)), np.zeros((len(texts), 0))
        if fitting:
            self.ngrams_, self._encoder = Ngrams(), None
        ngrams = self.ngrams_.fit_transform(terms, self.letters) if fitting else self.ngrams_.transform(terms)
        if self.encoder:
            embeddings = self._embed_texts(texts, self.encoder)
            self.centre_: Array = embeddings.mean(axis=0) if fitting else self.centre_
            embeddings = normalize(embeddings - self.centre_)
        return Features(ngrams, lexicon.extract_features(texts), embeddings)

    def _embed_texts(self, texts: list[str], name: str) -> Array:
        file_times = tuple(path.stat().st_mtime_ns for path in Path(name).glob("*"))
        encoder = self._encoder = getattr(self, "_encoder", None) or _load_encoder(name, self.device, file_times)
        self.device_, cache = encoder.hardware, _embedding_cache.setdefault(encoder, {})
        missing = sorted(set(texts) - cache.keys())
        for start in show_progress(range(0, len(missing), 256), "Embedding"):
            batch = missing[start : start + 256]
            cache.update(zip(batch, encoder.embed(encoder.tokenize(batch)).cpu().numpy(), strict=True))
        return np.array([cache[text] for text in texts], dtype=float)


@lru_cache(1)
def _load_encoder(name: str, device: str | None, _file_times: tuple[int, ...]) -> Any:
    module = import_optional("dasent.methods._torch.encoder", "transformers")
    encoder = module.Encoder(name, pooling="mean", device=device)
    encoder.keep_layers(ENCODER_DEPTH)
    return encoder


def _compute_score_scale(scores: Array) -> Array:
    """Return each column's standard deviation, or 1 if it is constant."""
    deviations = scores.std(axis=0)
    return np.where(deviations > 1e-9, deviations, 1)


METHOD = Method("self-train", "Self-training", SelfTrain, version=3, variants=("encoder",))
