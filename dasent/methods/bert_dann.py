"""BERT-DANN: fine-tuning an encoder against a domain discriminator."""

import sys
from dataclasses import dataclass
from typing import Any

from sklearn.utils.validation import check_is_fitted

from dasent._utils.constraints import BOOLEAN, NON_NEGATIVE, allow_value, require_choice
from dasent._utils.errors import TrainingError
from dasent._utils.validation import Array
from dasent.methods import failures
from dasent.methods.base import Method
from dasent.methods.finetune import FineTune

#: The value that each recipe gives to the parameters that are left at None.
RECIPES: dict[str, dict[str, Any]] = {
    "stable": {"epochs": 5, "bias_correction": True, "clip_gradients": True, "adversary_weight": 0.1},
    "program": {"epochs": 10, "bias_correction": False, "clip_gradients": False, "adversary_weight": 1},
}


@dataclass(eq=False, repr=False, kw_only=True)
class BertDANN(FineTune):
    """Fine-tuning against a domain discriminator (Ganin et al., 2016). After a collapse, the model refuses to predict.

    It has the parameters of `FineTune` and those below. A step takes as many target texts as source texts.

    Args:
        recipe: `program` is the reference implementation of El Mekki et al. (2021), which the paper used. `stable` adds
            Adam's bias correction, clips each gradient to a norm of 1, and gives the adversary a tenth of the weight.
            If training fails all the same, `stable` retries once from the start, with a hundredth.
        epochs: By default 5 in `stable`, and 10 in `program`.
        bias_correction: By default True in `stable`, and False in `program`.
        clip_gradients: By default True in `stable`, and False in `program`.
        adversary_weight: The factor on the reversed gradient. By default 0.1 in `stable`, and 1 in `program`.

    Attributes:
        curves_: By epoch, each loss, `discriminator accuracy`, `spread of the vectors` and `target called positive`.
            After a retry, the first attempt's are there too, with `first try:` before their names.
    """

    recipe: str = "stable"
    epochs: int | None = None
    bias_correction: bool | None = None
    clip_gradients: bool | None = None
    adversary_weight: float | None = None

    adapts = True
    constraints = FineTune.constraints | {
        "recipe": require_choice(*RECIPES),
        "epochs": allow_value(FineTune.constraints["epochs"], None),
        "bias_correction": allow_value(BOOLEAN, None),
        "clip_gradients": allow_value(BOOLEAN, None),
        "adversary_weight": allow_value(NON_NEGATIVE, None),
    }
    _discriminator_outputs = 1

    def get_training_options(self) -> dict[str, Any]:
        overrides = {name: value for name in RECIPES[self.recipe] if (value := getattr(self, name)) is not None}
        return super().get_training_options() | RECIPES[self.recipe] | overrides

    def _compute_losses(self, batch: Any) -> Any:
        from dasent.methods._torch import losses

        return losses.compute_dann_losses(batch)

    def _train(self, X: list[str], y: Array, X_target: list[str], X_watch: list[str], options: dict[str, Any]) -> None:
        super()._train(X, y, X_target, X_watch, options)
        first_curves, prevalence = self.curves_, self.curves_[failures.PREDICTED_PREVALENCE][-1]
        if self.recipe == "stable" and (failures.is_collapsed(first_curves) or failures.is_single_class(prevalence)):
            weight = options["adversary_weight"]
            print(f"Training collapsed at adversary_weight={weight:g}; retrying with {weight / 10:g}.", file=sys.stderr)
            super()._train(X, y, X_target, X_watch, options | {"adversary_weight": weight / 10})
            self.curves_ |= {failures.FIRST_ATTEMPT_PREFIX + name: values for name, values in first_curves.items()}

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self, "network_")
        remedy = f"Lower learning_rate from {self.learning_rate}."
        remedy = "Set recipe to stable." if self.recipe == "program" else remedy
        if failures.is_collapsed(self.curves_):
            raise TrainingError(f"Training collapsed: the encoder gives nearly one vector for every text. {remedy}")
        if failures.is_single_class(prevalence := self.curves_[failures.PREDICTED_PREVALENCE][-1]):
            raise TrainingError(
                f"Training ended in single-class prediction: {prevalence:.0f}% of X_target is predicted positive. "
                f"{remedy} If the target really is nearly all of one class, use finetune, which has no adversary."
            )
        return super().decision_function(X)


VARIANTS = ("encoder", "recipe", "epochs")
METHOD = Method("bert-dann", "BERT-DANN", BertDANN, "transformers", version=2, seeds=1, variants=VARIANTS)
