"""Other forms of a course unit, made from its built page: a slide deck, and a notebook that JupyterLab can show.

A slide holds the unit's sentences that are marked `[like this]{.slide}`, its displayed equations, its figures and
tables, its visible code, its take-aways and its quiz. Nothing is written twice, so a deck cannot drift from its unit.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import nbformat
from bs4 import BeautifulSoup
from markupsafe import Markup

from dasent.execution.sources import Notebook
from dasent.report.captions import HOTELS_NOTE

#: A slide is full at about this many characters. A figure, a table or a cell of code fills one by itself.
_MAX_SLIDE_LENGTH = 480
_EQUATION_LENGTH, _BULLET_OVERHEAD = 130, 30
_SLIDE_CONTENT = ".slide, div.math, .dasent-figure, .dasent-table, .cell_input pre, #take-aways li, details.sd-dropdown"
_DECK = Markup("""\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: slides</title>
<link rel="stylesheet" href="../../_static/dasent.css">
<link rel="stylesheet" href="../../_static/slides.css">
<script defer src="../../_static/arabic-in-code.js"></script>
<script defer src="../../_static/slides.js"></script>
<script defer src="../../_static/mathjax/tex-chtml.js"></script>
<body><article>
{slides}
</article></body>
</html>
""")
_SLIDE = Markup(
    '<section id="slide-{0}"><h2>{1}</h2><div class="content">{2}</div><footer>{3} · {0}</footer></section>'
)


def list_unit_pages(html_directory: Path) -> list[Path]:
    pages = (html_directory / "book" / "course").glob("[0-9]*.html")
    return sorted(page for page in pages if not page.stem.endswith("-slides"))


def _read_article(page: Path) -> Any:
    """Return the page's article, without its hidden code and its navigation."""
    article: Any = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").select_one("article.bd-article")
    for element in article.select(".headerlink, details.hide, .toctree-wrapper, [hidden], .sd-summary-state-marker"):
        element.decompose()
    return article


def _convert_block(element: Any) -> tuple[Markup, int]:
    """Return an element as a block of a slide, and how much of the slide it takes."""
    if element.name in ("span", "li"):
        content = (element.p or element).decode_contents().strip()
        return Markup(f'<p class="point">{content}</p>'), len(element.text) + _BULLET_OVERHEAD
    if "math" in element.get("class", []):
        return Markup(element), _EQUATION_LENGTH + element.text.count(r"\\") * _EQUATION_LENGTH // 3
    return Markup(element), _MAX_SLIDE_LENGTH


def _paginate(section: Any) -> Iterator[Markup]:
    """Yield the content of each of a section's slides. An equation stays with the sentence before it."""
    groups: list[tuple[Markup, int]] = []
    for element in section.select(_SLIDE_CONTENT):
        block, length = _convert_block(element)
        if groups and "math" in element.get("class", []):
            previous_block, previous_length = groups.pop()
            block, length = previous_block + block, previous_length + length
        groups.append((block, length))
    content, content_length = Markup(), 0
    for block, length in groups:
        if content and content_length + length > _MAX_SLIDE_LENGTH and section["id"] != "take-aways":
            yield content
            content, content_length = Markup(), 0
        content, content_length = content + block, content_length + length
    if content:
        yield content


def render_slides(page: Path) -> str:
    """Return the deck of the unit at `page`. It is saved beside that page, whose relative links it keeps."""
    article = _read_article(page)
    title, objectives = article.h1.text, article.select(".admonition li")[1].p.decode_contents()
    sections = [section.extract() for section in article.select("section > section")]
    instructions = '<p class="help">Scroll, or use the arrow keys. Select a quiz question to show its answer.</p>'
    slides = [(title, Markup(f"<p>{objectives}</p>{instructions}"))]
    slides += [("Introduction", content) for content in _paginate(article.section)]
    slides += [(section.h2.text, content) for section in sections for content in _paginate(section)]
    link = Markup('<a href="{}">{}</a>').format(page.name, title)
    note = Markup('<p class="help">{}</p>').format(HOTELS_NOTE)  # a slide is read apart from its unit's caveats
    markup = (
        _SLIDE.format(number, heading, content + note * ("†" in content), link)
        for number, (heading, content) in enumerate(slides, 1)
    )
    return str(_DECK.format(title=title, slides=Markup("\n").join(markup)))


def write_slides(html_directory: Path) -> None:
    for page in list_unit_pages(html_directory):
        page.with_stem(f"{page.stem}-slides").write_text(render_slides(page), encoding="utf-8")


def convert_to_notebook(page: Path) -> Notebook:
    """Return the unit as one Markdown cell, for `labs/units/`. JupyterLab shows an HTML page without its styles."""
    article = _read_article(page)
    for link in article.select("a[href]"):
        url = urlsplit(link["href"])
        if match := re.fullmatch(r"(\.\./labs/)?(\d+-\w+)\.html", url.path):
            link["href"] = f"{'../' if match[1] else 'unit-'}{match[2]}.ipynb"
        elif not url.scheme:
            link.unwrap()
    for element in article.select(".ar"):
        element["dir"] = "rtl"
    del article.section["class"]  # it tells MathJax to ignore the page, and only the book's own script overrides that
    formulas = []
    for element in article.select(".math"):  # JupyterLab reads TeX before it decodes HTML's entities
        delimiter = "$$" if element.name == "div" else "$"
        formulas.append(delimiter + " ".join(element.text.strip()[2:-2].split()) + delimiter)
        element.string = f"\0{len(formulas) - 1}\0"
    # A blank line would end the HTML block, and the rest would be read as Markdown.
    html = article.decode_contents().strip().replace("\n", "&#10;")
    source = re.sub(r"\0(\d+)\0", lambda match: formulas[int(match[1])], html)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(source)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return notebook
