"""One step of each transformer method. A step returns named losses, and the training loop minimises their sum."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True)
class Batch:
    """`features` and `logits` hold the source rows, one for each label in `y`, and then the target rows."""

    features: Tensor
    logits: Tensor
    y: Tensor
    discriminator: Callable[[Tensor], Tensor]
    #: The weight of adaptation at this point of training.
    strength: float


#: The losses, and for each row whether the discriminator predicts source (None with no discriminator).
StepOutput = tuple[dict[str, Tensor], Tensor | None]


def compute_ramp(progress: float) -> float:
    """Return Ganin et al.'s schedule, from 0 at the start of training to nearly 1 at its end."""
    return 2 / (1 + math.exp(-10 * progress)) - 1


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """Return the same values, through which the gradient flows back multiplied by `-strength`."""
    constant = features.detach()
    return constant - strength * (features - constant)


def compute_finetune_losses(batch: Batch) -> StepOutput:
    return {"sentiment": F.cross_entropy(batch.logits[: len(batch.y)], batch.y)}, None


def compute_dann_losses(batch: Batch) -> StepOutput:
    scores = batch.discriminator(reverse_gradient(batch.features, batch.strength))[:, 0]
    is_source = torch.arange(len(scores), device=scores.device) < len(batch.y)
    losses, _ = compute_finetune_losses(batch)
    return losses | {"domain": F.binary_cross_entropy_with_logits(scores, is_source.to(scores))}, scores > 0


def compute_alda_losses(batch: Batch, threshold: float) -> StepOutput:
    n = len(batch.y)
    probabilities = batch.logits.softmax(1)
    confidence, predicted = probabilities.detach().max(1)
    # Rows are weighted by 0 or 1, since selecting them would synchronize a GPU with the host.
    is_included = (confidence > threshold) | (torch.arange(len(confidence), device=confidence.device) < n)

    scores = batch.discriminator(reverse_gradient(batch.features, batch.strength))
    trust_logits = scores.gather(1, predicted[:, None])
    # Logits of the corrected label: sigmoid(trust_logits) for the predicted class, and the rest for the other.
    corrected = torch.where(F.one_hot(predicted, 2).bool(), trust_logits, -trust_logits)
    targets = F.one_hot(torch.cat([batch.y, 1 - predicted[n:]]), 2).to(scores)
    adversarial = F.binary_cross_entropy_with_logits(corrected, targets, reduction="none").sum(1)
    agreement = (probabilities * corrected.detach().sigmoid())[n:].mean(1)

    losses, _ = compute_finetune_losses(batch)
    losses["adversarial"] = (adversarial * is_included).sum() / is_included.sum()
    losses["regulariser"] = F.cross_entropy(batch.discriminator(batch.features[:n].detach()), batch.y)
    losses["corrected"] = -batch.strength * (agreement * is_included[n:]).sum() / is_included[n:].sum().clamp(min=1)
    return losses, trust_logits[:, 0] > 0
