"""A user's table as a corpus."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from dasent._utils.constraints import parse_list
from dasent._utils.errors import DasentError, make_choice_error
from dasent.datasets.corpus import Corpus, add_clean_column, build_corpus
from dasent.tabular.spreadsheets import Sheet, normalize_cell
from dasent.tabular.userfiles import CLASSES, NEUTRAL, check_readable, read_labels, read_sheet


def filter_rows(sheet: Sheet, rows: pd.DataFrame) -> Corpus:
    """Drop the sheet's rows that cannot be trained on, as `build_corpus` does, and print their counts."""
    for name in ("positive", "negative"):
        if not (rows.label == CLASSES[name]).any():
            raise DasentError(f"{sheet.path} has no {name} rows: one class only is not enough to train on.")
    corpus = build_corpus(rows)
    total, neutral = corpus.counts.sum(), sum(corpus.rows.label == NEUTRAL)
    kept = f"{total['positive']:,} positive and {total['negative']:,} negative rows"
    print(
        f"{sheet.path.name}: kept {kept}{f', and {neutral:,} neutral ones' if neutral else ''}. Dropped: "
        f"{total['neutral']:,} {'unlabelled' if neutral else 'neutral or unlabelled'}, "
        f"{total['empty'] + sheet.blank_row_count:,} empty or not Arabic, "
        f"{total['duplicate'] + total['in two domains']:,} duplicate, {total['conflicting']:,} with conflicting labels."
    )
    return corpus


def read_corpus(table: Path | pd.DataFrame, columns: Any = None, labels: Any = None, domains: Any = None) -> Corpus:
    """Read a table of text, label and domain. `domains` selects some of its domains."""
    sheet = read_sheet(table, ["text", "label", "domain"], columns)
    classes = [None if label == NEUTRAL else label for label in read_labels(sheet, labels)[0]]
    cells = sheet.get_column("domain")
    for row_number, cell, label in zip(sheet.numbers, cells, classes, strict=True):
        if not cell and label is not None and domains is None:
            raise DasentError(f"{sheet.path}, row {row_number}, has no domain.")
    # "Hotels" and "hotels" are one domain, under its commonest spelling.
    counts = Counter(filter(None, cells)).most_common()
    spellings = {normalize_cell(cell): cell for cell, _ in reversed(counts)}
    selected = list(spellings) if domains is None else list(map(normalize_cell, parse_list(domains)))
    for name in set(selected) - spellings.keys():
        raise make_choice_error("domain", name, [cell for cell, _ in counts[:20]])
    if not 2 <= len(selected) <= 20:
        raise DasentError(
            f"A study needs from 2 to 20 domains; got {len(selected)} in {sheet.path}. To select the largest, add: "
            f"-p domains {','.join(cell for cell, _ in counts[:5])}"
        )
    names = {cell: spellings.get(normalize_cell(cell)) for cell in set(cells)}
    rows = pd.DataFrame({"domain": map(names.get, cells), "text": sheet.get_column("text"), "label": classes})
    check_readable(sheet, rows := add_clean_column(rows))
    return filter_rows(sheet, rows[rows.domain.isin([spellings[name] for name in selected])])
