"""The model file: gzipped JSON. Loading it sets attributes on instances of `_CLASSES`, and runs nothing from it."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from dasent._utils import paths
from dasent._utils.errors import DasentError
from dasent.labelling.checking import Calibration
from dasent.labelling.models import Neutrality, Polarity
from dasent.methods.self_train import SelfTrain
from dasent.methods.svm import SVM
from dasent.methods.tuning import Tuned
from dasent.methods.voters import Voters
from dasent.text.ngrams import Ngrams
from dasent.text.tfidf import Tfidf

FORMAT = 1
_LIBRARY_CLASSES = (CountVectorizer, TfidfTransformer, LogisticRegression, Ridge, LinearSVC)
_OWN_CLASSES = (Calibration, Neutrality, Polarity, SelfTrain, SVM, Tuned, Voters, Ngrams, Tfidf)
_CLASSES: dict[str, Any] = {cls.__name__: cls for cls in (*_LIBRARY_CLASSES, *_OWN_CLASSES)}


def check_supported(method: str, parameters: dict[str, Any]) -> None:
    if method not in ("self-train", "svm") or parameters.get("finetune_epochs"):
        raise DasentError(f"A model file holds svm, or self-train with finetune_epochs=0. This {method} is neither.")


def _encode_object(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return {"$array": value.tolist(), "dtype": str(value.dtype)} if value.ndim else value.item()
    # Private attributes, such as a loaded encoder, are rebuilt on use.
    state = {name: v for name, v in vars(value).items() if not name.startswith("_") and not isinstance(v, type)}
    return {"$class": type(value).__name__, **state}


def _decode_object(fields: dict[str, Any]) -> Any:
    if "$class" not in fields:
        return np.array(fields["$array"], fields["dtype"]) if "$array" in fields else fields
    cls = _CLASSES[fields.pop("$class")]
    instance = cls() if cls in _LIBRARY_CLASSES else object.__new__(cls)  # a newer scikit-learn may add parameters
    vars(instance).update(fields)
    return instance


def write_model(path: Path, state: dict[str, Any]) -> None:
    lines = [json.dumps({"dasent model": FORMAT}), json.dumps(state, default=_encode_object, ensure_ascii=False)]
    paths.write_atomically(path, gzip.compress("\n".join(lines).encode(), 1))


def read_model(path: Path) -> dict[str, Any]:
    try:
        with gzip.open(path) as file:
            if (version := json.loads(file.readline(100))["dasent model"]) == FORMAT:
                return dict(json.load(file, object_hook=_decode_object))
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or was not written by --save-model"
        raise DasentError(f"Cannot load the model {path}: {reason}.") from error
    raise DasentError(f"{path} has model format {version}, and this release reads {FORMAT}. Upgrade dasent.")
