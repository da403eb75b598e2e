"""Figures in the book's style, each with its caption and its alternative text."""

import base64
import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from markupsafe import escape
from matplotlib.figure import Figure

from dasent._utils.errors import DasentError

#: Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#777777", "#000000"]
BLUE, ORANGE, GREEN, VERMILION, SKY, PINK, GREY, BLACK = COLOURS


@dataclass
class Picture:
    """A matplotlib `figure`, which can be changed before it is saved, with its `alt` text and its `caption`."""

    figure: Figure
    alt: str
    caption: str = ""

    def save(self, path: str | Path) -> None:
        """Write the figure, with its caption under it, as SVG, PDF or PNG according to the file's name."""
        if Path(path).suffix.lower() not in (".svg", ".pdf", ".png"):
            raise DasentError(f"A figure's file name must end in .svg, .pdf or .png, and {path} does not.")
        caption = self.figure.text(0.01, -0.01, textwrap.fill(self.caption, 115), va="top", size=8)
        try:
            self.figure.savefig(path, bbox_inches="tight", dpi=200)
        except OSError as error:
            raise DasentError(f"Cannot write {path}: {error.strerror}.") from error
        finally:
            caption.remove()

    def _repr_html_(self) -> str:
        image = io.BytesIO()
        self.figure.savefig(image, format="svg", dpi=150, metadata={"Date": None})
        # On a phone the picture scrolls, since it would otherwise shrink until its text could not be read.
        inches = self.figure.get_figwidth()
        size = f"min-width: {80 * inches:.0f}px; max-width: {110 * inches:.0f}px"
        source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
        return (
            f'<figure class="dasent-figure"><div class="scroll" tabindex="0">'
            f'<img alt="{escape(self.alt)}" style="{size}" src="{source}"></div>'
            f"<span hidden>{escape(self.alt)}</span>\n"  # the book's search reads text, and no attribute
            f"<figcaption>{escape(self.caption)}</figcaption></figure>"
        )

    def __repr__(self) -> str:
        return self.alt


@dataclass
class Exhibits:
    """Tables and pictures, one under another."""

    parts: Sequence[Any]

    def _repr_html_(self) -> str:
        return "<div>" + "".join(part._repr_html_() for part in self.parts) + "</div>"

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.parts))


@cache
def _apply_theme() -> None:
    import seaborn

    # DejaVu Sans comes with matplotlib and has the Arabic letters.
    extra = {"svg.hashsalt": "dasent", "text.parse_math": False, "legend.frameon": False, "grid.color": "#e6e6e6"}
    seaborn.set_theme("paper", "whitegrid", COLOURS, font="DejaVu Sans", font_scale=1.05, rc=extra)


def create_figure(columns: int = 1, height: float = 3.0, width: float = 7.2, **options: Any) -> tuple[Figure, Any]:
    """Return a figure in the book's style, and its row of axes."""
    _apply_theme()
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(1, columns, squeeze=False, **options)[0]
