"""BERT's forward pass on a CPU, with the stock model's weights and mathematics, and no padding.

The tokens of a batch are the rows of one matrix. Only attention mixes tokens, and it is computed text by text.
"""

import ctypes
import platform
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.utils.checkpoint import checkpoint

#: The architectures that have BERT's layers.
ARCHITECTURES = {"bert", "roberta", "xlm-roberta"}
#: How many tokens may keep their activations in every layer. A larger batch saves memory at some cost in time:
#: it releases freed memory, and it recomputes its first layers.
MAX_STORED_TOKENS = 2048
#: torch keeps compiled code for each size of product. Rounding the rows up to a multiple of this bounds that memory.
ROW_MULTIPLE = 64


def sample_dropout_mask(count: int, rate: float) -> Tensor:
    """Return factors with mean 1, of which the fraction `rate` (to the nearest 1/65,536) is 0.

    On a CPU torch makes a mask one value at a time, on one core. Here each random word gives four values.
    The seed comes from torch, so that a layer that is recomputed draws the same masks.
    """
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-count // 4))
    threshold = round(rate * 2**16)
    is_kept = words.view(np.uint16)[:count] >= threshold
    return torch.from_numpy(is_kept.view(np.uint8)).float().mul_(2**16 / (2**16 - threshold))


def _apply_dropout(values: Tensor, dropout: Any) -> Tensor:
    return values * sample_dropout_mask(values.numel(), dropout.p).view_as(values) if dropout.training else values


def _apply_attention(module: Any, states: Tensor, query_states: Tensor, lengths: Any, query_counts: Any) -> Tensor:
    """Each text's `query_counts` rows of `query_states` attend to its `lengths` rows of `states`."""

    def split_by_text(values: Tensor, counts: list[int]) -> list[Tensor]:
        heads = values.to(states.dtype).view(len(values), module.num_attention_heads, -1)
        *texts, _padding = heads.split([*counts, len(values) - sum(counts)])
        return [text.transpose(0, 1) for text in texts]

    queries = split_by_text(module.query(query_states), query_counts)
    keys, values = split_by_text(module.key(states), lengths), split_by_text(module.value(states), lengths)
    scale, no_bias = module.attention_head_size**-0.5, states.new_zeros(())
    # These products are small and of every size, which suits single precision better than bfloat16.
    with torch.autocast("cpu", enabled=False):
        weights = [
            torch.baddbmm(no_bias, query, key.mT, beta=0, alpha=scale).softmax(-1)
            for query, key in zip(queries, keys, strict=True)
        ]
        if module.dropout.training:
            sizes = [text.numel() for text in weights]
            masks = sample_dropout_mask(sum(sizes), module.dropout.p).split(sizes)
            weights = [text * mask.view_as(text) for text, mask in zip(weights, masks, strict=True)]
        contexts = [torch.bmm(weight, value).transpose(0, 1) for weight, value in zip(weights, values, strict=True)]
        padding = states.new_zeros(len(query_states) - sum(query_counts), *contexts[0].shape[1:])
        return torch.cat([*contexts, padding]).flatten(1)


def _add_and_normalise(module: Any, values: Tensor, residual: Tensor) -> Tensor:
    return module.LayerNorm(residual + _apply_dropout(module.dense(values), module.dropout))


def _apply_layer(layer: Any, states: Tensor, lengths: list[int], first_only: bool) -> Tensor:
    """Return one layer's output for every token or, with `first_only`, for the first token of each text."""
    query_states, query_counts = states, lengths
    if first_only:
        query_states, query_counts = states[np.cumsum([0, *lengths[:-1]])], [1] * len(lengths)
    context = _apply_attention(layer.attention.self, states, query_states, lengths, query_counts)
    attended = _add_and_normalise(layer.attention.output, context, query_states)
    return _add_and_normalise(layer.output, layer.intermediate(attended), attended)


def encode_packed(model: Any, token_ids: Tensor, lengths: list[int], first_position: int, pooled: bool) -> Tensor:
    """Return one vector for each text: the pooled output, or else the mean of its tokens' last states."""
    tables, layers = model.embeddings, model.encoder.layer
    if sum(lengths) > MAX_STORED_TOKENS and platform.libc_ver()[0] == "glibc":
        # Tensors of ever new sizes fragment glibc's heap, which would grow to gigabytes more than is in use.
        ctypes.CDLL(None).malloc_trim(0)
    positions = torch.cat([torch.arange(length) for length in lengths]) + first_position
    states = tables.word_embeddings(token_ids)
    states = states + tables.token_type_embeddings.weight[0] + tables.position_embeddings(positions)
    states = _apply_dropout(tables.LayerNorm(states), tables.dropout)
    states = pad(states, (0, 0, 0, -len(states) % ROW_MULTIPLE))

    kept_layers = len(layers) * MAX_STORED_TOKENS // len(states) if torch.is_grad_enabled() else len(layers)
    for index, layer in enumerate(layers):
        # The pooler reads only each text's first token, so the last layer need compute no other.
        arguments = (layer, states, lengths, pooled and layer is layers[-1])
        recompute = index < len(layers) - kept_layers
        states = checkpoint(_apply_layer, *arguments, use_reentrant=False) if recompute else _apply_layer(*arguments)
    if pooled:
        return model.pooler(states[:, None])
    return torch.stack([text.mean(0) for text in states[: sum(lengths)].split(lengths)])
