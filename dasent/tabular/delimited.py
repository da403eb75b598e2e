"""Parsing a text file as rows of cells: JSON Lines, or each delimiter that it might have."""

import csv
import io
import json
from itertools import chain
from pathlib import Path

import charset_normalizer

from dasent._utils.errors import DasentError
from dasent.tabular.workbooks import ParseResult, Row

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1256", "iso8859_6", "cp720"]


def parse_text_file(path: Path) -> list[ParseResult]:
    content = path.read_bytes()
    if (match := charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()) is None:
        line_number = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise DasentError(f"{path} is not in a Unicode or Arabic encoding: line {line_number} is not valid UTF-8.")
    lines = io.StringIO(str(match), newline="").readlines()
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return [_parse_json_lines(path, lines)]
    csv.field_size_limit(2**31 - 1)
    head = "".join(lines[:100])
    return [*(_parse_quoted(lines, delimiter) for delimiter in ",;|" if delimiter in head), _parse_tabs(lines)]


def _parse_json_lines(path: Path, lines: list[str]) -> ParseResult:
    """Each top-level key is a column. A nested value is kept as JSON."""
    records = []
    for number, line in enumerate(lines, 1):
        try:
            items = json.loads(line.strip() or "{}").items()
        except (ValueError, AttributeError) as error:
            raise DasentError(f"{path}, line {number}, is not a JSON object. JSON Lines has one on each.") from error
        cells = {k: json.dumps(v, ensure_ascii=False) if isinstance(v, dict | list) else v for k, v in items}
        # A tweet that was cut inside an emoji ends in a lone surrogate, which no output encoding accepts.
        records.append({k: v.encode(errors="replace").decode() if isinstance(v, str) else v for k, v in cells.items()})
    header = list(dict.fromkeys(chain.from_iterable(records)))
    return ParseResult([header, *(list(map(record.get, header)) for record in records)])


def _parse_quoted(lines: list[str], delimiter: str) -> ParseResult:
    rows: list[Row] = []
    try:
        rows.extend(csv.reader(lines, delimiter=delimiter, strict=True))
    except csv.Error as error:
        return ParseResult(rows, f"has a quotation mark that is not closed or not doubled ({error})")
    return ParseResult(rows)


def _parse_tabs(lines: list[str]) -> ParseResult:
    """Spreadsheets quote the cells of a file with tabs. Most other programs do not, and there a quote is only text."""
    quoted = _parse_quoted(lines, "\t")
    # Two stray quotes would join the lines between them into one cell, tabs and all.
    if not quoted.error and not any("\t" in cell and len(cell.splitlines()) > 1 for cell in chain(*quoted.rows)):
        return quoted
    unquoted = list(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    widths = [len(row) for row in unquoted if row]
    return ParseResult(unquoted) if quoted.error or len(set(widths[widths.index(max(widths)) :])) == 1 else quoted
