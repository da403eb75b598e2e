"""The options and the argument parsing that several commands share."""

from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import click

from dasent._utils.constraints import parse_list, parse_literal

_KEYWORDS = {"none": None, "null": None, "true": True, "false": False}
#: These parameters hold names, which must stay text even if they look like numbers.
_TEXT_PARAMETERS = ("sources", "targets", "domains", "columns", "labels", "encoder", "device")


def load_plugin(name: str) -> Any:
    """Load one of the entry points by which the book's package extends the command line."""
    return entry_points(group="dasent.plugins")[name].load()


def parse_value(name: str, text: str) -> Any:
    """Convert the text of parameter `name` to None, a boolean, a number, a list or a string."""
    if text.lower() in _KEYWORDS or name in _TEXT_PARAMETERS:
        return _KEYWORDS.get(text.lower(), text)
    value = parse_literal(text)
    return list(value) if isinstance(value, tuple) else value


def split_names(_context: Any, _parameter: Any, values: Iterable[str]) -> list[str]:
    """A Click callback that splits each value at its commas, unless it is the path of a file."""
    return [name for value in values for name in ([value] if Path(value).is_file() else parse_list(value))]


def _parse_parameters(_context: Any, _parameter: Any, pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    return {name: parse_value(name, text) for name, text in pairs}


def _parse_seeds(_context: Any, _parameter: Any, text: str | None) -> dict[str, Any]:
    return {"seeds": parse_value("seeds", text)} if text else {}


datasets_argument = click.argument("datasets", nargs=-1, type=click.Path(), callback=split_names)
_METHODS_HELP = "Methods, your own notebooks, or groups such as tfidf. Default: all."
methods_option = click.option("--methods", "--method", "-m", multiple=True, callback=split_names, help=_METHODS_HELP)
_PARAMETER_SYNTAX: dict[str, Any] = {"nargs": 2, "multiple": True, "metavar": "NAME VALUE", "help": "Set a parameter."}
parameters_option = click.option("-p", "--parameter", "parameters", callback=_parse_parameters, **_PARAMETER_SYNTAX)
seeds_option = click.option("--seeds", callback=_parse_seeds, help="Such as 0 or 0,1,2.")
