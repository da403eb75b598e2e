"""Which parameters enter the key of a record of one of the study's methods.

A rule in this module must never change the key of an existing record, or that record would no longer be reused.
"""

import math
from numbers import Integral
from typing import Any

from dasent._utils.validation import get_default_parameters
from dasent.methods.finetune import FineTune
from dasent.methods.pretrained import find_arabert_release, get_model_name, has_trained_pooler
from dasent.methods.tuning import Tuned
from dasent.text.tfidf import Tfidf

_NETWORK = "hidden learning_rate adaptation epochs validation"
_ENCODER = "encoder epochs learning_rate batch_size max_tokens pooling"
#: The parameters of each class's first release. Never add to these. A later parameter enters a key only if it differs
#: from its original default.
ALWAYS_KEYED = {
    "Tfidf": "max_features vocabulary tokens stop_words weighting",
    "SVM": "C",
    "DANN": _NETWORK,
    "MSDA": "layers noise C precision",
    "DARL": f"{_NETWORK} layers noise precision",
    "FineTune": _ENCODER,
    "BertDANN": _ENCODER,
    "BertALDA": f"{_ENCODER} threshold",
    "SelfTrain": "rounds encoder hashtags letters voters",
}
#: The original default of each later parameter whose default has since changed.
ORIGINAL_DEFAULTS = {"BertDANN": {"recipe": "program"}, "BertALDA": {"recipe": "program"}}
#: The seed is a field of its own, and the device does not identify a result.
UNKEYED = ("random_state", "device")
#: Later parameters of the protocol, each with the value at which a key omits it.
IMPLIED_PROTOCOL: dict[str, Any] = {"sampling": "standard", "target_labels": 0, "pooled": False}


def get_implied_parameters(cls: type) -> dict[str, Any]:
    """Return the value at which a key omits each optional parameter of `cls`."""
    excluded = (*ALWAYS_KEYED[cls.__name__].split(), *UNKEYED)
    later = {name: value for name, value in get_default_parameters(cls).items() if name not in excluded}
    return later | ORIGINAL_DEFAULTS.get(cls.__name__, {})


def omit_implied(parameters: dict[str, Any], implied: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name not in implied or value != implied[name]}


def build_estimator_key(estimator: Any, may_repeat: bool = False) -> dict[str, Any]:
    """Return the keyed parameters of one of dasent's estimators. `may_repeat` is True for an oversampled source."""
    estimator.check_parameters()
    # Releases up to 0.2 split folds by row. That gives the same result only if no text is repeated.
    folds = {"folds": "by-text"} if may_repeat and estimator.holds_out else {}
    if isinstance(estimator, Tuned):
        first_candidate = estimator.make_first_candidate()
        return build_estimator_key(first_candidate) | estimator.candidates | {"rule": estimator.rule} | folds
    parameters = {name: value for name, value in estimator.get_params(deep=False).items() if name not in UNKEYED}
    if isinstance(estimator, FineTune):
        parameters["epochs"] = estimator.get_training_options()["epochs"]
        # In a key, `auto` means the pooled output under the exact name of an AraBERT, and the mean under any other.
        is_exact_arabert = find_arabert_release(estimator.encoder) == get_model_name(estimator.encoder)
        if estimator.pooling == "auto" and has_trained_pooler(estimator.encoder) and not is_exact_arabert:
            parameters["pooling"] = "pooler"
    return omit_implied(parameters, get_implied_parameters(type(estimator))) | folds


def describe_parameters(estimator: Any) -> dict[str, Any]:
    """Return those parameters of a custom estimator that JSON can hold, with the candidates if it is tuned."""
    if type(estimator) is Tfidf:
        return build_estimator_key(estimator)
    if isinstance(estimator, Tuned):
        lists = {name: [v if _is_scalar(v) else repr(v) for v in grid] for name, grid in estimator.candidates.items()}
        return describe_parameters(estimator.estimator) | lists | {"rule": estimator.rule}
    attributes = getattr(estimator, "__dict__", {})
    parameters = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else attributes
    return {name: value for name, value in parameters.items() if _is_scalar(value) and name not in UNKEYED}


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | Integral | None) or (isinstance(value, float) and math.isfinite(value))
