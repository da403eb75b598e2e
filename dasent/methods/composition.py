"""Copying, seeding and fitting any estimator, including one that holds others."""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from dasent._utils.errors import DasentError
from dasent._utils.validation import Array, ValidatedEstimator, Whole


def walk_estimators(value: Any, ancestors: tuple[int, ...] = ()) -> Iterator[Any]:
    """Yield `value` if it has `fit`, and every estimator in its attributes, lists and dicts."""
    children: Any = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    if hasattr(value, "fit") and not isinstance(value, type):
        yield value
        children = getattr(value, "__dict__", {}).values()
    for child in list(children):
        if id(child) not in ancestors:
            yield from walk_estimators(child, (*ancestors, id(value)))


def _takes_any_keyword(function: Callable[..., Any]) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in inspect.signature(function).parameters.values())


def copy_estimator(estimator: Any, seed: int | None = None) -> Any:
    """Return an independent copy. With a `seed`, that is the `random_state` of every estimator in it."""
    # scikit-learn's clone silently drops the arguments that a constructor takes by **kwargs.
    loses_arguments = any(_takes_any_keyword(type(part)) for part in walk_estimators(estimator))
    duplicate = copy.deepcopy(estimator) if loses_arguments else clone(estimator, safe=False)
    for part in walk_estimators(duplicate):
        if seed is not None and hasattr(part, "random_state"):
            part.random_state = seed
    return duplicate


def call_fit(model: Any, X: Any, y: Array | None, X_target: Any = None, **options: Any) -> None:
    """Fit `model`, so that `X_target` reaches every part that takes it. `options` go to a `fit` that names them."""
    if type(model) is Pipeline:
        *transformers, final_step = (step for _, step in model.steps if step not in (None, "passthrough"))
        for transformer in transformers:
            call_fit(transformer, X, y, X_target)
            X, X_target = transformer.transform(X), None if X_target is None else transformer.transform(X_target)
        return call_fit(final_step, X, y, X_target, **options)

    accepted = inspect.signature(model.fit).parameters
    arguments = {name: value for name, value in (options | {"X_target": X_target}).items() if name in accepted}
    if "X_target" not in accepted:
        adapters = [part for part in walk_estimators(model) if _needs_target(part)]
        is_scikit_learn = model.fit.__module__.startswith("sklearn.")
        if _takes_any_keyword(model.fit) and (adapters or not is_scikit_learn):
            # A search would cut an unwrapped target into folds.
            can_unwrap = is_scikit_learn and isinstance(adapters[0], ValidatedEstimator)
            arguments["X_target"] = Whole(X_target) if can_unwrap else X_target
        elif adapters:
            inner, outer = type(adapters[0]).__name__, type(model).__name__
            raise DasentError(f"{inner} needs X_target, but {outer}.fit does not take it.")
    model.fit(X, y, **arguments)


def _needs_target(estimator: Any) -> bool:
    takes_target = "X_target" in inspect.signature(estimator.fit).parameters
    return takes_target and hasattr(estimator, "predict") and getattr(estimator, "adapts", True)
