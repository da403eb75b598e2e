"""A pretrained encoder as a function from texts to vectors, doing no work on padding or on unused tokens."""

from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from dasent._utils.errors import DasentError
from dasent.methods._torch import loading, packed
from dasent.methods.pretrained import has_trained_pooler

Tokens = list[list[int]]


def select_device(name: str | None) -> torch.device:
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise DasentError(f"Cannot use device {name!r}. Choose cpu, or cuda or mps where present.") from error


def get_half_dtype(device: torch.device) -> torch.dtype | None:
    """Return the 16-bit type in which the device multiplies matrices faster than in single precision, if any."""
    if device.type == "cuda":
        return torch.float16
    # An older torch cannot say what the processor has, and then single precision is used.
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)() if device.type == "cpu" else {}
    return torch.bfloat16 if features.get("avx512_bf16") or features.get("amx_bf16") else None


class UsedRows(nn.Module):
    """An embedding table that trains only the rows of `used` tokens.

    Any other row has no gradient, so weight decay is all that happens to it. `rest` is that common factor.
    """

    table: Tensor
    slot: Tensor

    def __init__(self, embedding: Any, used: Tensor) -> None:
        super().__init__()
        self.register_buffer("table", embedding.weight.detach())
        self.register_buffer("slot", torch.full((len(self.table),), -1, device=used.device))
        self.slot[used] = torch.arange(len(used), device=used.device)
        self.rows = nn.Parameter(self.table[used])
        self.rest = nn.Parameter(self.table.new_ones(1, 1))

    def forward(self, ids: Tensor) -> Tensor:
        slots = self.slot[ids]
        trained = nn.functional.embedding(slots.clamp(min=0), self.rows)
        return torch.where(slots[..., None] >= 0, trained, self.table[ids] * self.rest)


class Encoder(nn.Module):
    """`name` is a hub name or a directory. `pooling="auto"` takes the pooled output if it is known to be trained."""

    def __init__(self, name: str, max_tokens: int = 128, pooling: str = "auto", device: str | None = None) -> None:
        super().__init__()
        self.name, self.max_tokens, self.device = name, max_tokens, select_device(device)
        self.pooled = pooling == "pooler" or (pooling == "auto" and has_trained_pooler(name))
        loading.get_preprocessor(name)  # so that any error in it is raised before the weights are downloaded
        model, self.tokenizer = loading.load_encoder(name, self.pooled)
        self.model, config = model.to(self.device), model.config
        self.width = config.hidden_size
        self.first_position = config.pad_token_id + 1 if "roberta" in config.model_type else 0
        max_length = getattr(config, "max_position_embeddings", max_tokens) - self.first_position
        if max_tokens > max_length:
            raise DasentError(f"max_tokens is {max_tokens}, but {name} takes at most {max_length}.")
        # A GPU is faster on one padded batch than on many small products.
        self.packed = self.device.type == "cpu" and config.model_type in packed.ARCHITECTURES

    @property
    def hardware(self) -> str:
        """The device and the precision of its products, as a record states them."""
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type
        half = get_half_dtype(self.device)
        return f"{name} in {str(half).removeprefix('torch.')}" if half else name

    def tokenize(self, texts: list[str]) -> Tokens:
        """Truncate long texts at `max_tokens`. An empty one keeps the encoder's special tokens."""
        prepared = list(map(loading.get_preprocessor(self.name), texts))
        rows = self.tokenizer(prepared, truncation=True, max_length=self.max_tokens)["input_ids"]
        return [row or [self.tokenizer.unk_token_id] for row in rows]

    def keep_layers(self, fraction: float) -> None:
        """Keep this fraction of the layers, from the bottom. An architecture that is not BERT's keeps them all."""
        if self.model.config.model_type in packed.ARCHITECTURES:
            layers = self.model.encoder.layer
            self.model.encoder.layer = layers[: round(fraction * len(layers))]

    def train_only(self, tokens: Tokens) -> None:
        """Keep gradients and optimiser state for these tokens' embeddings alone."""
        if self.model.config.model_type in packed.ARCHITECTURES:
            used = torch.tensor(sorted(set(chain.from_iterable(tokens))), device=self.device)
            self.model.set_input_embeddings(UsedRows(self.model.get_input_embeddings(), used))

    def forward(self, tokens: Tokens) -> Tensor:
        """Return one vector for each text. Only matrix products use half precision."""
        half = get_half_dtype(self.device)
        with torch.autocast(self.device.type, half, enabled=half is not None):
            if self.packed:
                token_ids, lengths = torch.tensor(list(chain.from_iterable(tokens))), list(map(len, tokens))
                vectors = packed.encode_packed(self.model, token_ids, lengths, self.first_position, self.pooled)
            else:
                vectors = self._encode_padded(tokens)
        return vectors.to(self.model.dtype)

    def _encode_padded(self, tokens: Tokens) -> Tensor:
        rows = [torch.tensor(row) for row in tokens]
        ids = pad_sequence(rows, batch_first=True, padding_value=self.tokenizer.pad_token_id or 0).to(self.device)
        mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True).to(self.device)
        output = self.model(input_ids=ids, attention_mask=mask)
        if self.pooled:
            return output.pooler_output
        return (output.last_hidden_state.to(self.model.dtype) * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def embed(self, tokens: Tokens) -> Tensor:
        """Return vectors with dropout off and no gradients, computed in batches of similar length."""
        self.eval()
        order = np.argsort([len(row) for row in tokens], kind="stable")
        with torch.no_grad():
            batches = [self([tokens[i] for i in order[start : start + 64]]) for start in range(0, len(order), 64)]
        return torch.cat(batches)[np.argsort(order)]
