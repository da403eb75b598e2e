"""DataFrames that carry their caption and notes, and show alike in Jupyter, the book, a terminal and LaTeX."""

import math
import re
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import pandas as pd
from markupsafe import Markup, escape

from dasent.tabular import spreadsheets

_TEX_MATH = {"→": r"\rightarrow", "†": r"^\dagger", "▾": r"\downarrow", "×": r"\times", "±": r"\pm", "−": "-"}
_TEX_NAMES = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_TEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # at a row's start, these would modify the line break
    | {character: rf"\text{name}{{}}" for character, name in _TEX_NAMES.items()}
    | {character: f"${command}$" for character, command in _TEX_MATH.items()}
    | {"\u200e": ""}
)


class Text(str):
    """A string that `{eval}` shows without quotation marks."""

    def __repr__(self) -> str:
        return str(self)


def format_number(value: Any, format_spec: str = ".1f") -> Text:
    """Format a number for prose or a table. NaN, for missing runs, gives "n/a"."""
    if not isinstance(value, Real):
        return Text(value)
    format_spec = re.sub(r"^(\+?)(?=.*f)", r"\1z", format_spec)  # never "-0.0"
    return Text("n/a" if math.isnan(value) else format(value, format_spec).replace("-", "\u2212"))


def mark_arabic(text: str) -> Markup:
    return Markup('<span lang="ar" dir="rtl">{}</span>').format(text)


def _to_text(cell: Any) -> str:
    return cell.replace(Markup("<br>"), " ").striptags() if isinstance(cell, Markup) else str(cell)


def _to_html(cell: Any) -> str:
    """Escape a cell unless it is `Markup`. One that starts in Arabic gets its own text direction."""
    is_arabic = not isinstance(cell, Markup) and re.match(r"[\W\d]*[\u0621-\u064a]", str(cell))
    return str(mark_arabic(cell) if is_arabic and "→" not in cell else escape(cell))


def _to_latex(cell: Any) -> str:
    return _to_text(cell).translate(_TEX_ESCAPES)


class Table(pd.DataFrame):
    """A DataFrame of plain numbers that is shown with its caption, its marks, and the note that names any substitute.

    Its `attrs` hold `caption` and `note`; `formats`, the format of each column's numbers; `marks`, the signs that are
    shown after a number, by row and column; and `bold`, the rows and columns of the numbers in bold.
    """

    @property
    def _constructor(self) -> type["Table"]:
        return Table

    def _format_cells(self, convert: Callable[[Any], str], bold_template: str) -> pd.DataFrame:
        """Format every label and cell. The index's name moves to the corner of the header."""
        formats, marks = self.attrs.get("formats", {}), self.attrs.get("marks", {})

        def format_cell(row: Any, column: Any, value: Any) -> str:
            if isinstance(value, Real) and math.isnan(value):
                return convert(self.attrs.get("missing", "n/a"))
            if not isinstance(value, Real):
                return convert(value)
            text = convert(format_number(value, formats.get(column, "," if isinstance(value, Integral) else ".1f")))
            is_bold = (row, column) in self.attrs.get("bold", ())
            return (bold_template % text if is_bold else text) + convert(marks.get((row, column), ""))

        cells = [
            [format_cell(row, column, value) for column, value in zip(self.columns, values, strict=True)]
            for row, *values in self.itertuples(name=None)
        ]
        frame = pd.DataFrame(cells, [convert(row) for row in self.index], self.columns, dtype=object)
        corner = [*[None] * (self.columns.nlevels - 1), convert(self.index.name or "") or None]
        return frame.rename(columns=convert).rename_axis(columns=corner)

    def _repr_html_(self) -> str:
        from pandas.io.formats.style import Styler

        caption, note, kind = (escape(self.attrs.get(name, "")) for name in ("caption", "note", "kind"))
        styler = Styler(self._format_cells(_to_html, "<b>%s</b>"), uuid_len=0, cell_ids=False)
        # The ids are removed, because a page has many tables.
        body = re.sub(r'(?s)<style.*?</style>| id="T_\w*"', "", styler.to_html(sparse_columns=True))
        return (
            f'<div class="dasent-table {kind}"><p class="title">{caption}</p>'
            f'<div class="scroll" tabindex="0">{body}</div><p class="legend">{note}</p></div>'
        )

    def __repr__(self) -> str:
        body = self._format_cells(_to_text, "[%s]").to_string() if self.size else ""
        return "\n".join(filter(None, [self.attrs.get("caption"), body, self.attrs.get("note")]))

    def latex(self) -> str:
        """Return a `table` environment for the booktabs package, with the note in its caption."""
        caption = _to_latex(". ".join(filter(None, [self.attrs.get("caption"), self.attrs.get("note")])))
        layout = {"column_format": "l" + "r" * self.shape[1], "multicol_align": "c", "position_float": "centering"}
        return self._format_cells(_to_latex, r"\textbf{%s}").style.to_latex(caption=caption, hrules=True, **layout)


def make_table(header: Sequence[Any], rows: Sequence[Any], caption: str = "", note: str = "", **attrs: Any) -> Table:
    """Build a table whose first column names its rows. A heading `(group, name)` puts its column in a group.

    Besides those that `Table` lists, `attrs` may hold `missing`, the text for NaN, and `kind`, CSS classes such as
    `scores`, `prose` or `two-stubs`.
    """
    index = pd.Index([row[0] for row in rows], name=header[0], dtype=object)
    columns = [pd.Series([row[i] for row in rows], dtype=object) for i in range(1, len(header))]
    # Text keeps the object dtype, since pandas' string dtype would lose which cells are `Markup`.
    columns = [cells if any(isinstance(cell, str) for cell in cells) else cells.infer_objects() for cells in columns]
    table = Table(dict(enumerate(columns)), index=range(len(rows)))
    table.index, table.columns = index, pd.Index(header[1:])
    table.attrs = {"caption": caption, "note": note.strip(), **attrs}
    return table


def format_frame_as_csv(frame: pd.DataFrame) -> str:
    """Return CSV for the standard output, with an empty cell for NaN."""
    return spreadsheets.format_csv(spreadsheets.list_frame_rows(frame)).replace("\r\n", "\n").rstrip()
