"""The exceptions that dasent raises, and their shared messages."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class DasentError(ValueError):
    """An error that the user can correct. The message names the cause."""


class TrainingError(DasentError):
    """Training diverged or collapsed, so the model's predictions are invalid."""


def make_choice_error(category: str, value: object, choices: Iterable[object]) -> DasentError:
    """Return the error for a `value` that is not in `choices`, with the closest match as a suggestion."""
    names = [str(choice) for choice in choices]
    hint = "".join(f" Did you mean {match!r}?" for match in difflib.get_close_matches(str(value), names, n=1))
    return DasentError(f"Unknown {category} {value!r}.{hint} Choose from: {', '.join(names)}.")


def import_optional(module: str, extra: str) -> ModuleType:
    """Import a module that only one of the package's extras installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = f"This needs the package {error.name!r}. Run: pip install 'dasent[{extra}]'"
        raise DasentError(message) from error
