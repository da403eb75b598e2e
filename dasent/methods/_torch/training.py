"""The one training loop of the transformer methods."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from dasent._utils.errors import TrainingError
from dasent._utils.progress import show_progress
from dasent._utils.validation import Array
from dasent.methods._torch.encoder import Encoder, Tokens
from dasent.methods._torch.losses import Batch, StepOutput, compute_ramp
from dasent.methods.failures import EMBEDDING_VARIANCE, PREDICTED_PREVALENCE

#: The limit on the norm of a step's gradient, if `clip_gradients` is set.
_MAX_GRADIENT_NORM = 1.0
#: How many of the target's training texts are labelled after each epoch, to see whether they all get one class.
_PROBE_SIZE = 200


class Network(nn.Module):
    """An encoder, a linear classifier and, unless `discriminator_outputs` is 0, a discriminator."""

    def __init__(self, encoder: Encoder, discriminator_outputs: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.adversarial = discriminator_outputs > 0
        self.dropout = nn.Dropout(0.15 if self.adversarial else 0.1)
        self.classifier = nn.Linear(encoder.width, 2)
        self.discriminator = nn.Sequential()
        if self.adversarial:
            for width in (encoder.width, 768):
                self.discriminator.extend([nn.Linear(width, 768), nn.ReLU(), nn.Dropout(0.5)])
            self.discriminator.append(nn.Linear(768, discriminator_outputs))
        for layer in self.discriminator:
            if isinstance(layer, nn.Linear):
                nn.init.xavier_normal_(layer.weight)
                nn.init.zeros_(layer.bias)
        self.to(encoder.device)

    def compute_scores(self, tokens: Tokens) -> Array:
        """Return the log-odds of the second class."""
        with torch.no_grad():
            logits = self.classifier(self.encoder.embed(tokens))
        return (logits[:, 1] - logits[:, 0]).cpu().numpy()

    def create_optimiser(self, learning_rate: float, bias_correction: bool) -> torch.optim.Optimizer:
        weights = [*self.encoder.parameters(), *self.classifier.parameters()]
        if not self.adversarial:
            return torch.optim.Adam(weights, learning_rate, fused=True)
        optimiser = torch.optim.AdamW(weights, learning_rate, eps=1e-6, weight_decay=0.005, fused=True)
        optimiser.add_param_group({"params": self.discriminator.parameters(), "lr": 10 * learning_rate})
        if not bias_correction:
            # By step one million the correction factor is exactly 1.
            for weight in self.parameters():
                optimiser.state[weight] = {
                    "step": torch.tensor(1e6, device=weight.device),
                    "exp_avg": torch.zeros_like(weight),
                    "exp_avg_sq": torch.zeros_like(weight),
                }
        return optimiser


def compute_embedding_variance(vectors: Tensor) -> Tensor:
    """Return the percentage of the vectors' squared length that varies between texts. It is 0 after a collapse."""
    return 100 * vectors.var(0, correction=0).sum() / vectors.square().sum(1).mean()


def _cycle_shuffled_rows(rows: Tokens, random: np.random.RandomState) -> Iterator[list[int]]:
    while rows:
        yield from (rows[i] for i in random.permutation(len(rows)))


def train_network(
    network: Network,
    step: Callable[[Batch], StepOutput],
    source: Tokens,
    y: Array,
    target: Tokens,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    seed: int,
    bias_correction: bool = True,
    clip_gradients: bool = False,
    adversary_weight: float = 1,
) -> Iterator[dict[str, float]]:
    """Train, yielding each epoch's mean losses and diagnostics as it ends."""
    encoder, device = network.encoder, network.encoder.device
    random = np.random.RandomState(seed)
    targets = _cycle_shuffled_rows(target, random)
    steps = epochs * math.ceil(len(source) / batch_size)
    optimiser = network.create_optimiser(learning_rate, bias_correction)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda done: 1 - done / steps)
    scaler = torch.amp.GradScaler("cuda", enabled=device.type == "cuda")

    def update_weights(tokens: Tokens, labels: Tensor, strength: float) -> dict[str, Tensor]:
        """Take one optimizer step, and return its losses and diagnostics."""
        vectors = encoder(tokens)
        features = network.dropout(vectors)
        losses, is_source = step(Batch(features, network.classifier(features), labels, network.discriminator, strength))
        scaler.scale(torch.stack(list(losses.values())).sum()).backward()
        if clip_gradients:
            scaler.unscale_(optimiser)
            nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        scaler.step(optimiser)
        scaler.update()
        optimiser.zero_grad()  # now, so that the next step's activations can use the gradients' memory
        metrics = {f"{name} loss": loss.detach() for name, loss in losses.items()}
        if is_source is not None:
            is_correct = torch.cat([is_source[: len(labels)], ~is_source[len(labels) :]])
            metrics["discriminator accuracy"] = 100 * is_correct.float().mean()
            metrics[EMBEDDING_VARIANCE] = compute_embedding_variance(vectors.detach())
        return metrics

    with show_progress(description="Steps", total=steps) as progress:
        for _ in range(epochs):
            network.train()
            log = []
            order = random.permutation(len(source))
            for start in range(0, len(order), batch_size):
                rows = order[start : start + batch_size]
                tokens = [source[i] for i in rows] + list(islice(targets, len(rows)))
                strength = compute_ramp(schedule.last_epoch / steps) * adversary_weight
                log.append(update_weights(tokens, torch.as_tensor(y[rows], device=device), strength))
                schedule.step()
                progress.update()
            means = {name: torch.stack([metrics[name] for metrics in log]).mean().item() for name in log[0]}
            if not all(map(math.isfinite, means.values())):
                raise TrainingError(f"Training diverged at learning_rate {learning_rate}: lower it.")
            if target:
                probed = target[:: math.ceil(len(target) / _PROBE_SIZE)]
                means[PREDICTED_PREVALENCE] = 100 * float(np.mean(network.compute_scores(probed) > 0))
            yield means
