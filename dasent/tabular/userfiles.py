"""Interpreting a user's table: which columns to read, and what its labels mean."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from dasent._utils import paths
from dasent._utils.errors import DasentError, make_choice_error
from dasent.tabular.spreadsheets import Sheet, normalize_cell, read_table

NEGATIVE, POSITIVE, NEUTRAL = 0, 1, 2
CLASSES = {"positive": POSITIVE, "negative": NEGATIVE, "neutral": NEUTRAL}
_WORDS = paths.read_toml("headers")
_HEADERS, _SPELLINGS = _WORDS["headers"], _WORDS["labels"]
_EXAMPLES = {"columns": "text=body,label=mood", "labels": "1=negative,2=negative,3=neutral,4=positive,5=positive"}


def _parse_pairs(name: str, option: Any) -> list[tuple[str, str]]:
    """Parse a dict, a list, or `key=value,key=value`. A header may contain commas."""
    if isinstance(option, str) and option:
        option = re.split(r",(?=\s*[A-Za-z]+\s*=)" if name == "columns" else ",", option)
    items = option.items() if isinstance(option, dict) else [str(item).partition("=")[::2] for item in option or []]
    if not all(str(key) and str(value) for key, value in items):
        raise DasentError(f"{name} takes pairs, such as {_EXAMPLES[name]}; got {option!r}.")
    return [(normalize_cell(key), normalize_cell(value)) for key, value in items]


def read_sheet(
    table: Path | pd.DataFrame, roles: list[str], columns: Any = None, *, fallback: bool = False, sheet: Any = None
) -> Sheet:
    """`columns` gives headers (`text=body`) or numbers (`text=#1`). With `fallback`, the default headers count too."""
    pairs = _parse_pairs("columns", columns)
    for role in dict(pairs).keys() - _HEADERS.keys():
        raise make_choice_error("column role", role, _HEADERS)
    indices = {role: int(name[1:]) - 1 for role, name in pairs if re.fullmatch("#[1-9][0-9]*", name)}
    names = {role: [tier.split() for tier in _HEADERS[role]] for role in roles}
    for role in names.keys() & dict(pairs).keys() - indices.keys():
        names[role] = [[name for key, name in pairs if key == role], *(names[role] if fallback else [])]
    if not (result := read_table(table, names, indices, sheet and str(sheet))).rows:
        raise DasentError(f"{result.path} has a header but no rows.")
    return result


def check_names_used(columns: Any, sheets: list[Sheet]) -> None:
    """Refuse a header in `columns` that none of `sheets` has, since a default header would silently replace it."""
    used = {(role, normalize_cell(sheet.header[index])) for sheet in sheets for role, index in sheet.indices.items()}
    for role, name in _parse_pairs("columns", columns):
        if role in dict(used) and (role, name) not in used and not name.startswith("#"):
            raise DasentError(f"columns names {name!r} as the {role} column, but none of the files has it.")


def check_readable(sheet: Sheet, rows: pd.DataFrame, *, latin: bool = False) -> None:
    """Refuse a file if `rows.clean` is empty for most of `rows.text`. With `latin`, the cleaning keeps Latin script."""
    if not (text_count := (rows.text != "").sum()):
        raise DasentError(f"The text column of {sheet.path} is empty.")
    if 2 * (empty_count := text_count - (rows.clean != "").sum()) > text_count:
        remedy = "" if latin else " For texts in Latin script, such as Arabizi, use: dasent predict self-train"
        raise DasentError(
            f"{empty_count:,} of the {text_count:,} texts in {sheet.path} have no {'' if latin else 'Arabic '}words. "
            f"Check that {sheet.header[sheet.indices['text']]!r} is the text column.{remedy}"
        )


def _map_labels(sheet: Sheet, values: set[str], overrides: dict[str, str]) -> dict[str, str]:
    """Return the class name of each normalized label. `values` are those that the file has."""
    mapping = {"": "unlabelled"} | {word: name for name, words in _SPELLINGS.items() for word in words.split()}
    if any(value.lstrip("-").isdigit() for value in overrides):  # on the user's own scale, 1 need not be positive
        return {word: name for word, name in mapping.items() if not word.lstrip("-").isdigit()} | overrides
    mapping |= overrides
    words = sorted(value for value in values - {"-1"} if mapping.get(value) == "negative")
    if "0" in values and words and values <= {*mapping, "0"}:
        others = "".join(f",{value}={mapping[value]}" for value in ("1", "-1") if value in values)
        raise DasentError(
            f"{sheet.path} has the label 0 beside {words[0]!r}, which is ambiguous: 0 could be negative or neutral. "
            f"Use one spelling, or map it, as in: -p labels 0=negative{others}"
        )
    return mapping | {"0": "neutral" if "-1" in values else "negative"}


def read_labels(sheet: Sheet, labels: Any = None) -> tuple[list[int | None], dict[int, str]]:
    """Return each row's class, or None if it has no label, and the file's own spelling of each class that it has."""
    cells, overrides = sheet.get_column("label"), dict(_parse_pairs("labels", labels))
    normalized = {cell: normalize_cell(cell) for cell, _ in Counter(cells).most_common()}
    for name in set(overrides.values()) - CLASSES.keys():
        raise make_choice_error("class", name, CLASSES)
    mapping = _map_labels(sheet, set(normalized.values()), overrides)
    if unknown := sorted(cell for cell, value in normalized.items() if value not in mapping):
        is_numeric = all(normalized[cell].replace(".", "").isdigit() for cell in unknown)
        raise DasentError(
            f"{sheet.path} has {'star ratings or other numbers' if is_numeric else 'labels'} with no class, first in "
            f"row {sheet.numbers[min(map(cells.index, unknown[:100]))]}: {str([c[:30] for c in unknown[:8]])[1:-1]}. "
            f"Map them, as in: -p labels {_EXAMPLES['labels'] if is_numeric else 'good=positive,bad=negative'}"
        )
    spelling = {}
    for name, label in CLASSES.items():
        if used := [cell for cell, value in normalized.items() if mapping[value] == name]:
            # Four stars and five are both positive, and a prediction cannot tell which.
            spelling[label] = name if len({normalized[cell] for cell in used} & overrides.keys()) > 1 else used[0]
    return [CLASSES.get(mapping[normalized[cell]]) for cell in cells], spelling
