"""Parameter constraints and validation."""

import ast
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

from dasent._utils.errors import DasentError, make_choice_error

MAX_LIST_LENGTH = 1000


class Constraint(NamedTuple):
    #: Completes the error message "NAME must be ...".
    description: str
    accepts: Callable[[Any], bool]


def require_integer(minimum: int, maximum: float = math.inf) -> Constraint:
    description = f"an integer from {minimum} " + ("up" if maximum == math.inf else f"to {maximum:,}")
    return Constraint(description, lambda v: _is_number(v, Integral) and minimum <= v <= maximum)


def require_number(description: str, accepts: Callable[[float], bool]) -> Constraint:
    return Constraint(f"a number {description}", lambda v: _is_number(v, Real) and math.isfinite(v) and accepts(v))


def _is_number(value: Any, cls: type) -> bool:
    return isinstance(value, cls) and not isinstance(value, bool)


def require_choice(*choices: str) -> Constraint:
    return Constraint("one of " + ", ".join(choices), lambda v: isinstance(v, str) and v in choices)


def allow_value(constraint: Constraint, extra: str | None) -> Constraint:
    description = f"{constraint.description}, or {extra}"
    return Constraint(description, lambda v: (isinstance(v, str | None) and v == extra) or constraint.accepts(v))


POSITIVE = require_number("above 0", lambda v: v > 0)
NON_NEGATIVE = require_number("from 0 up", lambda v: v >= 0)
FRACTION = require_number("from 0 to below 1", lambda v: 0 <= v < 1)
NON_EMPTY_STRING = Constraint("a name", lambda v: isinstance(v, str) and bool(v))
BOOLEAN = Constraint("True or False", lambda v: isinstance(v, bool))


def check_values(constraints: dict[str, Constraint], values: dict[str, Any]) -> None:
    for name, value in values.items():
        if name in constraints and not constraints[name].accepts(value):
            raise DasentError(f"{name} must be {constraints[name].description}, not {value!r}.")


def check_names(values: dict[str, Any], valid_names: Any) -> None:
    for name in values:
        if name not in valid_names:
            raise make_choice_error("parameter", name, valid_names)


def parse_literal(text: str) -> Any:
    """Return the Python literal in `text`, or else `text` itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def parse_list(value: Any) -> list[Any]:
    """Convert a scalar, a sequence or `a,b` (which is what plain papermill can pass) to a list without duplicates."""
    if isinstance(value, str):
        value = [part.strip(" '\"") for part in value.strip("[]").split(",")]
    value = value.tolist() if hasattr(value, "tolist") else value  # a NumPy array or scalar
    values = value if isinstance(value, list | tuple | range) else [value]
    if not values:
        raise DasentError("An empty list selects nothing: give at least one value.")
    if len(values) > MAX_LIST_LENGTH:
        raise DasentError(f"A list may have at most {MAX_LIST_LENGTH:,} values; got {len(values):,}.")
    return [item for index, item in enumerate(values) if item not in values[:index]]


def parse_seeds(value: Any) -> list[int]:
    seeds = [int(seed) if isinstance(seed, str) and seed.isdecimal() else seed for seed in parse_list(value)]
    for seed in seeds:
        check_values({"seed": require_integer(0, 2**32 - 1)}, {"seed": seed})
    return [int(seed) for seed in seeds]
