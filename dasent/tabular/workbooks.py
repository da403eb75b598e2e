"""Reading and writing xlsx files so that each cell keeps its value, its number format and its hyperlink."""

import datetime
import io
import re
import tempfile
import warnings
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from dasent._utils.errors import DasentError

Row = list[Any]
SUMMARY_SHEET = "dasent summary"
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH, MAX_INTEGER = 2**20, 2**14, 2**15 - 1, 10**15 - 1


class ParseResult(NamedTuple):
    """The rows of one worksheet, or under one delimiter. `error` describes the next row, if it stopped the parser."""

    rows: list[Row]
    error: str = ""
    sheet_name: str = ""


@dataclass(slots=True)
class Formatted:
    """A cell that has a number format such as `0.0%`, a hyperlink or an error value, or continues a merged range."""

    value: Any
    format: str = "General"
    link: str | None = None
    is_error: bool = False

    def __str__(self) -> str:
        """The value, unrounded, with the leading zeros and the per cent sign of its format."""
        code = re.sub(r'"[^"]*"|\\.', "", self.format)  # without its literal text
        if isinstance(self.value, int | float) and "%" in code:
            return f"{Decimal(str(self.value)).scaleb(2):f}%"
        if isinstance(self.value, int) and re.fullmatch("0[0 -]*", code):
            return f"{self.value:0{code.count('0')}}"
        if isinstance(self.value, datetime.timedelta):
            minutes, seconds = divmod(round(self.value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        return str(self.value).removesuffix(" 00:00:00" * isinstance(self.value, datetime.date))


def _convert_strict_format(path: Path) -> io.BytesIO:
    """Replace the XML namespaces of Excel's "Strict Open XML" format, which openpyxl does not know."""
    strict, transitional = rb'="http://purl.oclc.org/ooxml/(\w+)/', rb'="http://schemas.openxmlformats.org/\1/2006/'
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(output := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(strict, transitional, source.read(name)))
    return output


def read_workbook(path: Path) -> list[ParseResult]:
    """Return the rows of each visible worksheet. A formula is read as its stored value."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(_convert_strict_format(path), read_only=True)
            sheets = [s for s in book.worksheets if s.sheet_state == "visible" and s.title != SUMMARY_SHEET]
            return [ParseResult(_build_rows(_read_cells(book, sheet)), sheet_name=sheet.title) for sheet in sheets]
    except Exception as error:  # the ZIP, XML and schema readers each have their own error types
        raise DasentError(f"{path} is not an Excel workbook that can be read, or is damaged: {error}.") from error


def _read_cells(book: Any, sheet: Any) -> dict[int, dict[int, Any]]:
    """Return the cells by row and column number.

    This calls openpyxl's parser directly. Its public API takes twice as long, and pads rows up to the farthest cell.
    """
    from openpyxl.cell.cell import ERROR_CODES
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.utils import escape, range_boundaries
    from openpyxl.worksheet._reader import WorkSheetParser

    date_options = book.epoch, book._date_formats, book._timedelta_formats
    parser = WorkSheetParser(sheet._get_source(), sheet._shared_strings, True, *date_options)
    codes = [ReadOnlyCell(sheet, 1, 1, None, style_id=index).number_format for index in range(len(book._cell_styles))]
    rows: dict[int, dict[int, Any]] = defaultdict(dict)
    for cell in chain.from_iterable(cells for _, cells in parser.parse()):
        if (value := cell["value"]) is None or (cell["column"] > 100 and not str(value).strip()):
            continue
        if isinstance(value, str):
            is_error = cell["data_type"] == "e" and value in ERROR_CODES
            value = Formatted(value, is_error=True) if is_error else escape.unescape(value) if "_x" in value else value
        else:
            value = int(value) if isinstance(value, float) and value.is_integer() else value
            code = codes[cell["style_id"] or 0]
            value = value if code == "General" and cell["data_type"] != "d" else Formatted(value, code)
        rows[cell["row"]][cell["column"]] = value

    links = [link for link in parser.hyperlinks.hyperlink if link.id]
    relations = get_dependents(book._archive, get_rels_path(sheet._worksheet_path)) if links else []
    targets = {relation.Id: relation.Target for relation in relations}
    ranges = [(link.ref, targets[link.id] + f"#{link.location}" * bool(link.location)) for link in links]
    for reference, url in ranges + [(merged.ref, None) for merged in getattr(parser.merged_cells, "mergeCell", [])]:
        column, first_row, _, last_row = range_boundaries(reference)
        for row in range(first_row + (not url), last_row + 1):  # a merged value is repeated down its first column
            if (value := rows.get(row if url else first_row, {}).get(column)) is not None:
                rows[row][column] = replace(value if isinstance(value, Formatted) else Formatted(value), link=url)
    return rows


def _build_rows(cells: dict[int, dict[int, Any]]) -> list[Row]:
    """Beyond the first 100 columns, those that are empty are left out."""
    used = set(chain.from_iterable(cells.values()))
    columns = sorted(used | set(range(1, min(max(used, default=0), 100))))
    return [list(map(cells[row].get, columns)) if row in cells else [""] for row in range(1, max(cells, default=0) + 1)]


def check_excel_limits(rows: list[Row]) -> None:
    """Refuse a table that would not fit in a worksheet with three more columns."""
    if len(rows) > MAX_ROWS or len(rows[0]) + 3 > MAX_COLUMNS:
        raise DasentError(f"Excel's limit is {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns: write a .csv file.")
    for number, row in enumerate(rows, 1):
        if any(isinstance(cell, str) and len(cell) > MAX_CELL_LENGTH for cell in row):
            raise DasentError(f"Row {number} is past Excel's limit of {MAX_CELL_LENGTH:,} characters: write a .csv.")


def write_workbook(sheets: dict[str, list[Row]], image: bytes = b"") -> bytes:
    """Return an xlsx file, with the PNG `image` on its last sheet."""
    import xlsxwriter
    from openpyxl.styles.numbers import BUILTIN_FORMATS_REVERSE

    output, options = io.BytesIO(), {"constant_memory": True, "nan_inf_to_errors": True}
    codes = {cell.format for rows in sheets.values() for cell in chain(*rows) if isinstance(cell, Formatted)}
    try:
        with (
            tempfile.TemporaryDirectory() as directory,
            xlsxwriter.Workbook(output, options | {"tmpdir": directory}) as book,
        ):
            styles = {code: book.add_format({"num_format": BUILTIN_FORMATS_REVERSE.get(code, code)}) for code in codes}
            for name, rows in sheets.items():
                _write_rows(book.add_worksheet(name), rows, styles)
            if image:
                book.worksheets()[-1].insert_image("K1", "prevalence.png", {"image_data": io.BytesIO(image)})
    except (OSError, xlsxwriter.exceptions.XlsxFileError) as error:
        raise DasentError(f"Cannot write the workbook's temporary files: {error}. Free space or set TMPDIR.") from error
    return output.getvalue()


def _write_rows(sheet: Any, rows: list[Row], styles: dict[str, Any]) -> None:
    """Strings are stored as text, and so are integers that Excel would round."""
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            value, style = (cell.value, styles[cell.format]) if isinstance(cell, Formatted) else (cell, None)
            if style and cell.link:  # the value below replaces its text. A target with no scheme is a file.
                with suppress(ValueError):  # a scheme that XlsxWriter refuses
                    sheet.write_url(row, column, cell.link if ":" in cell.link else f"external:{cell.link}")
            if style and cell.is_error:
                sheet.write_formula(row, column, value, None, value)
            elif isinstance(value, str) or (isinstance(value, int) and abs(value) > MAX_INTEGER):
                sheet.write_string(row, column, str(value))
            else:
                sheet.write(row, column, value, style)
