"""Printing the replication's chapters as one PDF, with Chromium: Jupyter Book's builders cannot shape Arabic."""

import os
import shutil
import subprocess
import tempfile
from datetime import date
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml
from bs4 import BeautifulSoup

from dasent import __version__
from dasent._utils import paths
from dasent._utils.errors import DasentError

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
_QUIET = ["--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def find_browser() -> str:
    """The browser that `DASENT_CHROMIUM` names, or else the first Chromium-based one on the PATH."""
    names = [os.environ["DASENT_CHROMIUM"]] if os.environ.get("DASENT_CHROMIUM") else _BROWSERS
    if browser_path := next(filter(None, map(shutil.which, names)), None):
        return browser_path
    raise DasentError(
        f"The PDF needs Chromium or Chrome, and {names[0]} was not found. Set DASENT_CHROMIUM to its path."
    )


def _list_pages() -> list[str]:
    """Return the first page and the chapters of the report's parts, as paths without a suffix."""
    contents = yaml.safe_load((paths.PROJECT_DIRECTORY / "_toc.yml").read_text(encoding="utf-8"))
    files = [chapter["file"] for part in contents["parts"] for chapter in part["chapters"]]
    chapters = [name for name in files if name.startswith("book/report/") and not name.endswith("/explore")]
    return [contents["root"], *chapters, "book/bibliography"]


def _make_title_page(titles: dict[str, str]) -> Any:
    """Return the title, author, date, version, citation and contents. `titles` has each chapter's, by its anchor."""
    config = yaml.safe_load((paths.PROJECT_DIRECTORY / "_config.yml").read_text(encoding="utf-8"))
    title, author, today = f"{config['title']}: a replication", config["author"], date.today()
    contents = "".join(f'<li><a href="#{anchor}">{escape(text)}</a></li>' for anchor, text in titles.items())
    page = (
        f'<section class="title-page"><h1>{escape(title)}</h1>'
        f"<p>By {escape(author)} · {today:%d %B %Y} · version {__version__}</p>"
        f"<p>Cite as: {escape(author)} ({today.year}). <i>{escape(title)}</i>. dasent, version {__version__}.</p>"
        f"<h2>Contents</h2><ol>{contents}</ol></section>"
    )
    return BeautifulSoup(page, "html.parser")


def _prepare_article(article: Any, page: Path, anchors: dict[Path, str]) -> None:
    """Prepare one page's article for the joined document: unique ids, links within the PDF, and each tab in full."""
    for element in article.select(".headerlink, .cell_input, details.hide, .toctree-wrapper, p:has(> a.download)"):
        element.decompose()
    for section in article.select(".mathjax_ignore"):  # the book's own script, which is left out, lifts this ban
        section["class"] = []
    for tag in article.select("[id]"):
        tag["id"] = f"{anchors[page]}-{tag['id']}"
    article["id"] = anchors[page]
    for link in article.select("a[href]"):
        url = urlsplit(link["href"])
        target = (page.parent / url.path).resolve() if url.path else page
        if not url.scheme and target in anchors:
            link["href"] = "#" + "-".join(filter(None, [anchors[target], url.fragment]))
        elif not url.scheme:  # a page of the book that the PDF does not hold
            link.unwrap()
    for tabs in article.select(".sd-tab-set"):
        tabs.replace_with(*(child for content in tabs.select(".sd-tab-content") for child in list(content.children)))


def _join_pages(html: Path) -> str:
    """The chapters as one page, to be saved beside the first, whose styles and scripts it keeps."""
    anchors = {(html / f"{name}.html").resolve(): Path(name).name for name in _list_pages()}
    pages = {path: BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser") for path in anchors}
    joined: Any = BeautifulSoup(next(iter(anchors)).read_text(encoding="utf-8"), "html.parser")
    joined.body.clear()
    joined.body["class"] = "dasent-pdf bd-content"
    for path, page in pages.items():
        article = page.select_one("article.bd-article")
        _prepare_article(article, path, anchors)
        joined.body.append(article)
    joined.body.insert(0, _make_title_page({article["id"]: article.h1.text for article in joined.select("article")}))
    for script in joined.select("script"):
        script.decompose()
    joined.html["data-theme"] = "light"
    joined.head.append(joined.new_tag("script", src="../_static/mathjax/tex-chtml.js"))
    return str(joined)


def print_report(html: Path, browser: str) -> Path:
    """Write `dasent.pdf` beside the built book's folder `html`, and give its path."""
    page, pdf = html / "book" / "print.html", html.parent / "dasent.pdf"
    paths.write_atomically(page, _join_pages(html).encode())
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium will not start as root with its sandbox
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        printed_path = Path(directory, "book.pdf")
        options = [f"--user-data-dir={directory}", f"--print-to-pdf={printed_path}", "--virtual-time-budget=20000"]
        options += ["--headless", "--no-pdf-header-footer", "--generate-pdf-document-outline", *_QUIET]
        process = subprocess.run(
            [browser, *options, *["--no-sandbox"] * as_root, page.as_uri()], capture_output=True, text=True
        )
        page.unlink()
        if not printed_path.exists():
            raise DasentError(f"{browser} printed no PDF. It said: {process.stderr.strip()[-500:]}")
        paths.write_atomically(pdf, printed_path.read_bytes())
    return pdf
