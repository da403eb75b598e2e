"""Checking and writing the output of `Labeller.label`."""

from operator import add
from pathlib import Path

import pandas as pd

from dasent._utils import paths
from dasent._utils.errors import DasentError
from dasent.tabular import workbooks
from dasent.tabular.spreadsheets import Sheet, list_frame_rows, normalize_cell, serialize_table


def hash_paths(*inputs: Path | None) -> list[str]:
    """Return a digest of each path, by which a saved model recognizes its inputs without disclosing them."""
    return [paths.hash_text(ascii(str(path.resolve()).casefold())) for path in inputs if path]


def check_destination(path: Path, input_hashes: list[str]) -> None:
    """Refuse a path that cannot be written, or that would replace an input."""
    if hash_paths(path)[0] in input_hashes:
        raise DasentError(f"The output {path} is one of the inputs or another output. Choose another name.")
    if path.is_dir():
        raise DasentError(f"Cannot write {path}: it is a directory.")
    try:
        paths.check_writable(path.parent)
    except DasentError as error:
        raise DasentError(f"Cannot write {path}: {getattr(error.__cause__, 'strerror', error)}.") from error


def check_output(output: Path, target: Sheet, input_hashes: list[str]) -> None:
    if output.suffix.lower() not in (".csv", ".xlsx"):
        raise DasentError(f"The output must be a file whose name ends in .csv or .xlsx; got {output}.")
    check_destination(output, hash_paths(target.path) + input_hashes)
    if output.suffix.lower() == ".xlsx":
        workbooks.check_excel_limits([target.header, *target.rows])


def write_output(
    output: Path, target: Sheet, added: pd.DataFrame, tables: dict[str, pd.DataFrame], chart: bytes
) -> None:
    """Write `target` with the columns of `added`. In CSV, the summary gets files of its own if there is a `chart`."""
    taken = set(map(normalize_cell, target.header))
    suffix = next(s for s in ("", *(f"_{n}" for n in range(2, 999))) if taken.isdisjoint(added.columns + s))
    rows = list(map(add, [target.header, *target.rows], list_frame_rows(added.add_suffix(suffix))))
    summary = [row for title, table in tables.items() for row in ([title], *list_frame_rows(table), [])]
    if output.suffix.lower() == ".xlsx":
        contents = {output: workbooks.write_workbook({"Sheet1": rows, workbooks.SUMMARY_SHEET: summary}, chart)}
    else:
        contents, stem = {output: serialize_table(rows, ".csv")}, f"{output.with_suffix('')}.summary"
        contents |= {Path(f"{stem}.csv"): serialize_table(summary, ".csv"), Path(f"{stem}.png"): chart} if chart else {}
    for path, content in contents.items():
        paths.write_atomically(path, content)
    print(
        f"{', '.join(map(str, contents))}: wrote {len(added):,} rows with {', '.join(added.columns + suffix)}. "
        f"{added.score.isna().sum():,} have no readable text and no prediction. "
        f"Skipped {target.blank_row_count:,} blank lines."
    )
