"""The study's parameters by name. Their defaults are those of `Study`, `Tfidf` and each estimator."""

from functools import cache
from typing import Any

from dasent._utils import constraints
from dasent._utils.errors import make_choice_error
from dasent._utils.validation import get_default_parameters
from dasent.datasets.registry import get_dataset
from dasent.datasets.splits import Sampling
from dasent.methods.base import Adapter, Method
from dasent.methods.registry import METHODS
from dasent.methods.tuning import Tuned, wrap_candidates
from dasent.study.record_keys import IMPLIED_PROTOCOL, get_implied_parameters, omit_implied
from dasent.study.records import Record, normalize_parameters
from dasent.study.runner import make_runner
from dasent.study.study import Study
from dasent.text.tfidf import Tfidf

Parameters = dict[str, Any]


def get_method(name: str) -> Method:
    if name not in METHODS:
        raise make_choice_error("method", name, METHODS)
    return METHODS[name]


def _get_model_classes(method: str) -> list[type]:
    estimator = get_method(method).estimator
    return [estimator, Tfidf] if estimator.reads == "features" else [estimator]


@cache
def get_defaults(method: str, dataset: str = "") -> Parameters:
    """Return every parameter of a method except `dataset`, with its value in the study."""
    classes, overrides = [Study, *_get_model_classes(method)], get_dataset(dataset).defaults
    defaults = {name: value for cls in classes for name, value in get_default_parameters(cls).items()}
    defaults["seeds"] = list(range(METHODS[method].seeds))
    return {name: overrides.get(name, v) for name, v in defaults.items() if name not in ("dataset", "random_state")}


def filter_parameters(method: str, parameters: Parameters) -> Parameters:
    return {name: value for name, value in parameters.items() if name in get_defaults(method)}


def check_parameters(method: str, parameters: Parameters) -> None:
    """Raise an error for a parameter that the method does not have, or a value that violates its constraint."""
    constraints.check_names(parameters, get_defaults(method))
    constraints.parse_seeds(parameters.get("seeds", 0))
    constraints.check_values(Study.constraints | Tuned.constraints, parameters)
    for part in filter(None, build_estimator(method, parameters)):
        part.check_parameters()


def instantiate_class(cls: type, parameters: Parameters) -> Any:
    """Call `cls` with those of `parameters` that it takes."""
    return cls(**{name: parameters[name] for name in get_default_parameters(cls) if name in parameters})


def build_estimator(method: str, parameters: Parameters) -> tuple[Adapter, Tfidf | None]:
    """Return a method's estimator and features, as its notebook constructs them."""
    cls = get_method(method).estimator
    model = wrap_candidates(instantiate_class(cls, parameters), parameters.get("rule", "source"))
    return model, instantiate_class(Tfidf, parameters) if cls.reads == "features" else None


def run_method(method: str, dataset: Any, parameters: Parameters) -> list[Record]:
    """Run one of the study's methods in this process, with the defaults for all but `parameters`."""
    check_parameters(method, parameters)
    parameters = get_defaults(method, str(getattr(dataset, "name", dataset))) | parameters | {"dataset": dataset}
    return instantiate_class(Study, parameters).run(method, *build_estimator(method, parameters))


def build_key_parameters(method: str, dataset: str, parameters: Parameters) -> Parameters:
    """Return the `parameters` field of a record that was made with the defaults for all but `parameters`."""
    check_parameters(method, parameters)
    parameters = get_defaults(method, dataset) | parameters
    may_repeat = get_dataset(dataset).may_repeat(instantiate_class(Sampling, parameters))
    model_key = make_runner(method, *build_estimator(method, parameters)).build_key(may_repeat)
    protocol = omit_implied({name: parameters[name] for name in Study.constraints}, IMPLIED_PROTOCOL)
    return normalize_parameters(model_key | protocol)


def expand_defaults(method: str, key: Parameters) -> Parameters:
    """Add to a record's `parameters` field those that its key omits."""
    classes = _get_model_classes(method) if method in METHODS else []
    return IMPLIED_PROTOCOL | {name: v for cls in classes for name, v in get_implied_parameters(cls).items()} | key
