"""The pretrained encoders that dasent knows by name. Nothing here needs torch."""

import re
from pathlib import Path

ARABERT = "aubmindlab/bert-base-arabertv02"
LABSE = "sentence-transformers/LaBSE"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_ARABERT_RELEASE = re.compile(r"bert-(base|large)-arabert(v02-twitter|v01|v02|v2|(?![-_]?v\d))")


def get_model_name(encoder: str) -> str:
    """Return the last part of a hub name or a path, or the model's name for a snapshot in the hub's cache."""
    path = Path(encoder)
    if path.parent.name == "snapshots" and path.parent.parent.name.startswith("models--"):
        return path.parent.parent.name.split("--")[-1]
    return path.name


def find_arabert_release(encoder: str) -> str | None:
    """Return the AraBERT release in the encoder's name, if any. Each has its own preprocessing."""
    match = _ARABERT_RELEASE.search(get_model_name(encoder).lower())
    return match[0] if match else None


def has_trained_pooler(encoder: str) -> bool:
    """Whether the encoder is known to have been trained through its pooled output. Many carry an untrained pooler."""
    return find_arabert_release(encoder) is not None or "labse" in get_model_name(encoder).lower()


def is_paper_encoder(encoder: str) -> bool:
    return get_model_name(encoder) == get_model_name(ARABERT)


def get_display_name(encoder: str) -> str:
    """Return the encoder's name in tables and captions."""
    return "AraBERT" if is_paper_encoder(encoder) else "MiniLM" if encoder == MINILM else get_model_name(encoder)
