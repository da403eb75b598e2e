"""Fine-tuning a pretrained encoder on the source. Only `fit` needs torch."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from dasent._utils.constraints import NON_EMPTY_STRING, POSITIVE, allow_value, require_choice, require_integer
from dasent._utils.errors import import_optional
from dasent._utils.validation import Array, validate_texts
from dasent.methods.base import Adapter, Method
from dasent.methods.pretrained import ARABERT


@dataclass(eq=False, repr=False)
class FineTune(Adapter):
    """Train a pretrained encoder, by default AraBERT (Antoun et al., 2020), and a linear classifier on the source.

    Args:
        encoder: A hub name or a directory.
        epochs: The number of passes over the source.
        learning_rate: Adam's rate at the first step. It decays linearly to 0.
        batch_size: The number of source texts in a step.
        max_tokens: Longer texts are truncated.
        pooling: `mean`, `pooler`, or `auto`, which is the pooled output for AraBERT and LaBSE, and else the mean.
        device: `cpu`, `cuda` or `mps`. By default it is a GPU where there is one.
        random_state: The seed of the new weights, the dropout and the order of the texts.

    Attributes:
        curves_: `sentiment loss`, by epoch.
        watched_: Each epoch's scores for the texts given to `fit` as `X_watch`.
    """

    encoder: str = ARABERT
    _: KW_ONLY
    epochs: int | None = 5
    learning_rate: float = 2e-5
    batch_size: int = 32
    max_tokens: int = 128
    pooling: str = "auto"
    device: str | None = None
    random_state: int = 0

    reads = "texts"
    adapts = False
    constraints = {
        "encoder": NON_EMPTY_STRING,
        "epochs": require_integer(1, 1000),
        "learning_rate": POSITIVE,
        "batch_size": require_integer(1, 4096),
        "max_tokens": require_integer(3),
        "pooling": require_choice("auto", "mean", "pooler"),
        "device": allow_value(NON_EMPTY_STRING, None),
    }
    _discriminator_outputs = 0

    def get_training_options(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "batch_size": self.batch_size, "learning_rate": self.learning_rate}

    def _compute_losses(self, batch: Any) -> Any:
        """Return the losses of a `losses.Batch`."""
        from dasent.methods._torch import losses

        return losses.compute_finetune_losses(batch)

    def fit(self, X: Any, y: Any, *, X_target: Any = None, X_watch: Any = None) -> Self:
        """Train on texts. Each epoch's scores for `X_watch` go to `watched_`, and do not affect training."""
        X, y, X_target = self._validate_fit_input(X, y, X_target)
        self._train(X, y, X_target, [] if X_watch is None else validate_texts(X_watch), self.get_training_options())
        return self

    def _train(self, X: list[str], y: Array, X_target: list[str], X_watch: list[str], options: dict[str, Any]) -> None:
        """Train from the pretrained weights."""
        torch = import_optional("torch", "transformers")
        training = import_optional("dasent.methods._torch.training", "transformers")
        self.__dict__.pop("network_", None)  # or two encoders would be in memory at once
        torch.manual_seed(self.random_state)
        encoder = training.Encoder(self.encoder, self.max_tokens, self.pooling, self.device)
        source = encoder.tokenize(X)
        target = encoder.tokenize(X_target) if self.adapts else []
        watched = encoder.tokenize(X_watch) if X_watch else []
        encoder.train_only(source + target)
        self.network_ = training.Network(encoder, self._discriminator_outputs)
        self.device_ = encoder.hardware
        self.curves_ = {}
        self.watched_: list[Array] = []
        options = options | {"seed": self.random_state}
        for means in training.train_network(self.network_, self._compute_losses, source, y, target, **options):
            for name, value in means.items():
                self.curves_.setdefault(name, []).append(value)
            if watched:
                self.watched_.append(self.network_.compute_scores(watched))

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self, "network_")
        return self.network_.compute_scores(self.network_.encoder.tokenize(validate_texts(X)))


METHOD = Method("finetune", "Fine-tuning", FineTune, "transformers", version=2, seeds=1, variants=("encoder",))
