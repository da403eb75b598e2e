"""Finding the table in a user's file, and serializing one."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dasent._utils.errors import DasentError, make_choice_error
from dasent.tabular import delimited, workbooks
from dasent.tabular.workbooks import ParseResult, Row
from dasent.text import arabic

#: For a workbook, this limits the uncompressed size.
MAX_FILE_MB = 500
_MAX_TITLE_ROWS = 30
_UNSUPPORTED_SUFFIXES = ".xls .xlsb .ods .numbers .parquet .pdf .docx .gz .bz2 .xz .zst .zip .7z .rar".split()
#: A number, except an integer with more digits than a float keeps.
_NUMBER = re.compile(r"(?!\d{16,}$)[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
#: A string that a spreadsheet would run. A signed amount, such as -1,234.50, -5% or +966 50 123, is not one.
_FORMULA = re.compile(r"\s*+(?=[=+@-])(?![+-](?:[$€£]?[\d.,'\s٫٬]+(?:[eE][+-]?\d+)?[%٪$€£]?)?\s*$)")
_TEXT_TYPES = (str, workbooks.Formatted)
#: The possible headers of each required column, in tiers of decreasing priority.
Names = dict[str, list[list[str]]]


@dataclass(frozen=True)
class Sheet:
    """A file's rows under its header, and the column index of each role."""

    path: Path
    header: Row
    rows: list[Row]
    #: Each row's number as a spreadsheet shows it.
    numbers: list[int]
    blank_row_count: int
    indices: dict[str, int]

    def get_column(self, role: str) -> list[str]:
        return [format_cell(row[self.indices[role]]) for row in self.rows]


def format_cell(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def normalize_cell(cell: Any) -> str:
    """Normalize the case, spacing, digits and Arabic spelling of a header or label."""
    visible = "".join(c for c in unicodedata.normalize("NFKC", format_cell(cell)) if unicodedata.category(c) != "Cf")
    text = " ".join(visible.casefold().replace("\u2212", "-").split())
    if _NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.15g}"
    return text if re.search(r"[a-z\d]", text) else arabic.clean(text).replace("ى", "ي") or text


def list_frame_rows(frame: pd.DataFrame) -> list[Row]:
    """Return the header and the rows, with None for each missing value."""
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def _count_filled(row: Row) -> int:
    return sum(map(bool, map(format_cell, row)))


def _parse_file(path: Path) -> list[ParseResult]:
    if path.suffix.lower() in _UNSUPPORTED_SUFFIXES:
        raise DasentError(f"Cannot read {path.suffix} files: extract or save {path} as .csv, .xlsx or .jsonl.")
    try:
        size, is_workbook = path.stat().st_size, path.suffix.lower() in (".xlsx", ".xlsm")
        if is_workbook:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        if size > MAX_FILE_MB * 1e6:
            raise DasentError(f"{path} holds {size / 1e6:,.0f} MB, past the limit of {MAX_FILE_MB} MB. Split it.")
        return workbooks.read_workbook(path) if is_workbook else delimited.parse_text_file(path)
    except (OSError, zipfile.BadZipFile) as error:
        raise DasentError(f"Cannot read {path}: {getattr(error, 'strerror', 'damaged, or not a workbook')}.") from error


def _find_columns(row: Row, names: Names) -> dict[str, list[int]]:
    """Return, for each role that `row` names, the indices of the columns that have its best name."""
    cells = [normalize_cell(cell) if len(format_cell(cell)) < 500 else "" for cell in row]
    tiers = [(role, tier) for role in names for tier in reversed(names[role])]
    return {role: indices for role, tier in tiers if (indices := [i for i, cell in enumerate(cells) if cell in tier])}


def _find_header(rows: list[Row], names: Names) -> int | None:
    """Return the index of the first row that names every role. A title such as "Reviews" is the last resort."""
    rows, candidates = rows[:_MAX_TITLE_ROWS], []
    for index, row in enumerate(rows):
        if len(columns := _find_columns(row, names)) == len(names):
            column = next(iter(columns.values()))[0]
            # A word that recurs in its column, such as "tweet" in a column of types, is a value and not a header.
            others = [other[column : column + 1] for other in rows if other != row and _count_filled(other) > 1]
            is_isolated = max(map(_count_filled, rows)) > 1 or not any(map(_count_filled, rows[index + 1 : index + 2]))
            if index == 0 or [row[column]] not in others:
                candidates.append((is_isolated and not _count_filled(row[1:]), index))
    return min(candidates)[1] if candidates else None


def read_table(table: Path | pd.DataFrame, names: Names, indices: dict[str, int], sheet: str | None = None) -> Sheet:
    """Read a file or a DataFrame. `indices` locates the roles if there is no header. `sheet` selects a worksheet."""
    if isinstance(table, pd.DataFrame):
        path, parses = Path("DataFrame"), [ParseResult(list_frame_rows(table))]
    else:
        path, parses = table, [p for p in _parse_file(table) if p.error or any(map(_count_filled, p.rows))]
    if not parses:
        raise DasentError(f"{path} holds no rows.")
    sheet_names = [parse.sheet_name for parse in parses if parse.sheet_name]
    if sheet and not (parses := [parse for parse in parses if parse.sheet_name == sheet]):
        raise make_choice_error(f"sheet of {path}", sheet, sheet_names)
    headed = [(parse, start) for parse in parses if (start := _find_header(parse.rows, names)) is not None]
    if not headed and indices.keys() < names.keys() | indices.keys():
        raise _make_missing_column_error(path, parses, names)
    if sheet_names and len(headed or parses) > 1:
        raise DasentError(
            f"{path} has tables on more than one sheet: {sheet_names}. Save the one to use as its own file or, in the "
            "file to label, select it with: -p sheet NAME"
        )
    if not headed:
        return _read_without_header(path, parses, {role: indices[role] for role in names})
    if not sheet and (skipped := [name for name in sheet_names if name != headed[0][0].sheet_name]):
        print(f"{path.name}: Skipped the sheets {skipped}, whose headers do not name: {', '.join(names)}.")

    # The right delimiter gives the widest header and, for a file of one column, no row that is wider.
    width = max(len(parse.rows[start]) for parse, start in headed)
    parse, start = min(
        ((parse, start) for parse, start in headed if len(parse.rows[start]) == width),
        key=lambda pair: bool(pair[0].error) or any(_count_filled(r[width:]) for r in pair[0].rows if len(r) > width),
    )
    header, columns = parse.rows[start], _find_columns(parse.rows[start], names)
    for role in (role for role in columns if len(columns[role]) > 1):
        seen = " and ".join(repr(header[index]) for index in columns[role])
        raise DasentError(f"{path} has more than one {role} column: {seen}. Select one with: -p columns {role}=NAME")
    return _build_sheet(path, parse, start + 1, header, {role: columns[role][0] for role in columns})


def _make_missing_column_error(path: Path, parses: list[ParseResult], names: Names) -> DasentError:
    rows = [row for parse in parses for row in parse.rows[:_MAX_TITLE_ROWS]]
    partial = [row for row in rows if 0 < len(_find_columns(row, names)) < len(names)]
    first_rows = [next(filter(_count_filled, parse.rows), []) for parse in parses]
    header = max(partial or first_rows, key=lambda row: (len(_find_columns(row, names)), len(row)))
    role = next((role for role in names if role not in _find_columns(header, names)), next(iter(names)))
    numbered = ",".join(f"{name}=#{number}" for number, name in enumerate(names, 1))
    return DasentError(
        f"{path} has no {role} column ({', '.join(names[role][0])}). Its header is: "
        f"{', '.join(repr(format_cell(cell)[:80]) for cell in header)}. Select one with: -p columns {role}=NAME\n"
        f"If the file has no header, number its columns, as in: -p columns {numbered}"
    )


def _read_without_header(path: Path, parses: list[ParseResult], indices: dict[str, int]) -> Sheet:
    """A delimiter is accepted only if it gives all rows one width. Otherwise tabs are assumed."""
    widths = [{len(row) for row in parse.rows if _count_filled(row)} for parse in parses]
    uniform = [parse for parse, w in zip(parses, widths, strict=True) if not parse.error and len(w) == 1 and w != {1}]
    parse = (uniform or parses)[-1]
    header = [f"column {index + 1}" for index in range(max(map(len, parse.rows), default=0))]
    for role, index in indices.items():
        if index >= len(header):
            raise DasentError(f"{path} has no column {index + 1} for the {role}, or its rows differ in length.")
        header[index] = role
    print(f"{path.name}: The columns are numbered, so row 1 is read as data. If it is a header, name them instead.")
    return _build_sheet(path, parse, 0, header, indices)


def _build_sheet(path: Path, parse: ParseResult, start: int, header: Row, indices: dict[str, int]) -> Sheet:
    """Collect the rows from index `start`, and print a note on each kind of line that is not one."""
    if parse.error:
        raise DasentError(f"{path}, row {len(parse.rows) + 1}, {parse.error}.")
    rows, numbers, blank_count, width, index = [], [], 0, len(header), min(indices.values())
    merged_header = workbooks.Formatted(header[index])
    for number, row in enumerate(parse.rows[start:], start + 1):
        if len(row) > width and _count_filled(row[width:]):
            raise DasentError(f"{path}, row {number}, has more cells than its header. Put its text in quotation marks.")
        cells = row if len(row) == width else (row + [""] * width)[:width]
        if not any(map(format_cell, row)) and not width == len(row) == 1:  # with one column, an empty cell is a row
            blank_count += 1
        elif row != header and cells[index] != merged_header:
            rows.append(cells)
            numbers.append(number)
    if title_count := sum(map(any, parse.rows[: max(0, start - 1)])):
        print(f"{path.name}: The header is row {start}. Lines above it, left out: {title_count}.")
    if repeat_count := len(parse.rows) - start - len(rows) - blank_count:
        print(f"{path.name}: Repeats of the header, left out: {repeat_count:,}.")
    if not parse.sheet_name and any(breaks := ["".join(map(str, row)).count("\n") for row in rows]):
        print(
            f"{path.name}: Rows that run over several lines: {sum(map(bool, breaks)):,}. The longest is "
            f"row {numbers[breaks.index(max(breaks))]}, with {max(breaks) + 1:,} lines."
        )
    return Sheet(path, header, rows, numbers, blank_count, indices)


def format_csv(rows: Iterable[Row]) -> str:
    """Return CSV in which an apostrophe precedes each string that a spreadsheet would run as a formula."""
    csv.writer(output := io.StringIO()).writerows(
        [f"'{cell}" if isinstance(cell, _TEXT_TYPES) and _FORMULA.match(str(cell)) else cell for cell in row]
        for row in rows
    )
    return output.getvalue()


def serialize_table(rows: list[Row], suffix: str) -> bytes:
    """Return the content of an .xlsx file, or else of a CSV file with the BOM by which Excel recognizes UTF-8."""
    return workbooks.write_workbook({"Sheet1": rows}) if suffix == ".xlsx" else format_csv(rows).encode("utf-8-sig")
