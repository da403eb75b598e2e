"""BERT-ALDA: fine-tuning an encoder with the adversarial-learned loss."""

from dataclasses import dataclass
from typing import Any

from dasent._utils.constraints import FRACTION
from dasent.methods.base import Method
from dasent.methods.bert_dann import VARIANTS, BertDANN


@dataclass(eq=False, repr=False, kw_only=True)
class BertALDA(BertDANN):
    """Fine-tuning against a discriminator that learns how far to trust the target's pseudo-labels (Chen et al., 2020).

    It is set up as by El Mekki et al. (2021), and has the parameters of `BertDANN`. A target text counts only where the
    classifier's confidence is over `threshold`. `curves_` has ALDA's three losses in place of the domain loss.
    """

    threshold: float = 0.9

    constraints = BertDANN.constraints | {"threshold": FRACTION}
    _discriminator_outputs = 2

    def _compute_losses(self, batch: Any) -> Any:
        from dasent.methods._torch import losses

        return losses.compute_alda_losses(batch, self.threshold)


METHOD = Method("bert-alda", "BERT-ALDA", BertALDA, "transformers", version=2, seeds=1, variants=VARIANTS)
