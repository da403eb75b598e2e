"""Loading a pretrained encoder, its tokenizer and its preprocessing, and refusing incomplete files."""

import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers

from dasent._utils.errors import DasentError, import_optional
from dasent.methods.pretrained import ARABERT, LABSE, find_arabert_release, get_model_name

_LFS_POINTER = b"version https://git-lfs"


def load_encoder(name: str, pooled: bool) -> tuple[Any, Any]:
    """Return the model and the tokenizer of a hub name or a directory. `pooled` requires the pooler's weights."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, info = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    except Exception as error:  # each file format's reader has an error type of its own
        raise _make_load_error(name, error) from error

    if model.config.is_encoder_decoder:
        raise DasentError(f"{name!r} is an encoder-decoder ({model.config.model_type}). Use an encoder, like {LABSE}.")
    # transformers initializes missing weights at random.
    random_keys = sorted({*info["missing_keys"], *(key for key, *_ in info["mismatched_keys"])})
    if missing := [key for key in random_keys if not key.startswith("pooler.")]:
        raise DasentError(
            f"The encoder {name!r} is incomplete: {len(missing)} of its weights, such as {missing[0]}, are missing, "
            "renamed or of another shape than its config.json says. Download or save it again."
        )
    if pooled and (random_keys or getattr(model, "pooler", None) is None):
        raise DasentError(f"The encoder {name!r} has no weights for a pooled output: set pooling to mean.")
    # With no files to read, transformers makes a tokenizer that knows only its special tokens.
    if not set(tokenizer.get_vocab()) - set(tokenizer.all_special_tokens):
        raise DasentError(
            f"The encoder {name!r} is incomplete: it has no tokenizer files, such as tokenizer.json or vocab.txt, so "
            "every word would be unknown. Save its tokenizer in the same directory."
        )
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        raise DasentError(f"The encoder {name!r} has another model's tokenizer, with more tokens than it can read.")
    return model, tokenizer


def _make_load_error(name: str, error: Exception) -> DasentError:
    for path in sorted(Path(name).glob("*")):
        if path.is_file() and path.stat().st_size < 1024 and path.read_bytes().startswith(_LFS_POINTER):
            return DasentError(
                f"The encoder {name!r} is incomplete: {path.name} is a Git LFS pointer, and not the file itself. "
                "Run `git lfs pull` in that directory."
            )
    reason = str(error).strip().partition("\n")[0] or type(error).__name__
    if not Path(name).is_dir():  # a hub name has at most two parts
        is_path = len(Path(name).parts) > 2 or name.startswith((".", "~", "/"))
        hub_reason = "." if is_path else f", and the hub gave: {reason}"
        reason = f"there is no directory {Path(name).absolute()}{hub_reason}"
    other = ARABERT if name == LABSE else LABSE
    return DasentError(
        f"Cannot load the encoder {name!r}: {reason}\nTo use another hub name or a directory, add: -p encoder {other}"
    )


@cache
def get_preprocessor(name: str) -> Callable[[str], str]:
    """Return the preprocessing that the encoder was trained with. Only AraBERT and AraELECTRA are known to have any."""
    if not any(family in get_model_name(name).lower() for family in ("arabert", "araelectra")):
        return str
    arabert = import_optional("arabert.preprocess", "arabert")
    if (release := find_arabert_release(name)) not in arabert.ACCEPTED_MODELS:
        try:  # the vocabulary of a release that needs Farasa has its prefixes
            is_segmented = "ال+" in transformers.AutoTokenizer.from_pretrained(name).get_vocab()
        except Exception as error:
            raise _make_load_error(name, error) from error
        release = "bert-base-arabertv2" if is_segmented else "bert-base-arabertv02"
        print(f"{name}: using the preprocessing of {release}. To override it, put a release in a directory's name.")
    if release not in arabert.SEGMENTED_MODELS:
        return arabert.ArabertPreprocessor(release).preprocess

    need, remedy = f"The encoder {name!r} reads words that Farasa has split", f"{ARABERT} needs no Farasa."
    if not shutil.which("java"):
        raise DasentError(f"{need}, and Farasa needs Java, which is not on the PATH. Install Java. {remedy}")
    try:
        preprocess = arabert.ArabertPreprocessor(release).preprocess
        # If its download fails, Farasa returns an empty string for every text.
        if "+" not in preprocess("والفندق"):
            raise RuntimeError("it splits no word, so its download has probably failed")
    except Exception as error:  # Farasa raises plain exceptions
        raise DasentError(f"{need}, and Farasa does not work: {error}. {remedy}") from error
    return preprocess
