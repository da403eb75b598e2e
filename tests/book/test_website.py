"""The built book, opened offline in Chromium. DASENT_BOOK names its html folder."""

import os
import re
import shutil
import subprocess
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from dasent import __version__
from dasent.methods.registry import METHODS
from dasent.report import published
from dasent_book.build import pdf
from dasent_book.claims import CLAIMS

BOOK = Path(os.environ.get("DASENT_BOOK", "no book")).absolute()
PAGES = sorted([*BOOK.glob("book/**/*.html"), *BOOK.glob("notebooks/*.html")])
pytestmark = pytest.mark.browser

FIND_FAULTS = """async () => {
  if (document.querySelector(".math")) await MathJax.startup.promise;
  const all = (css, test) => [...document.querySelectorAll(css)].filter(test).map(e => e.outerHTML.slice(0, 90));
  return [
    ...all("article img", e => !e.naturalWidth || e.alt.length < 20),
    ...all(".math", e => !e.querySelector("mjx-container") || e.querySelector("mjx-merror")),
    ...all(".ar, [lang=ar]", e => getComputedStyle(e).direction != "rtl"),
    ...all("article p", e => !e.querySelector("code") && /\\$|\\{eval\\}|\\bnan\\b|n\\/a/.test(e.innerText)),
    ...all(".output.stderr, .output.traceback", e => true),
    ...all("html", e => e.scrollWidth > innerWidth),
  ];
}"""


@cache
def parse_page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_every_link_has_a_target():
    broken = []
    for path in PAGES:
        for tag in parse_page(path).select("a[href], link[href], script[src], img[src]"):
            link = urlsplit(tag.get("href") or tag.get("src"))
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            if not link.scheme and (
                not target.exists() or (link.fragment and not parse_page(target).find(id=unquote(link.fragment)))
            ):
                broken.append((path.name, link.geturl()))
    assert len(PAGES) > 50 and not broken


def test_index_links_each_table_and_figure_of_the_paper():
    index = BOOK / "book" / "report" / "paper.html"
    links = {a.text: urlsplit(a["href"]).path for a in parse_page(index).select("article a")}
    for name in ("Table 1", "Table 2", "Table 3", "Figure 1", "Figure 2", "Figure 3", "Figure 4"):
        captions = parse_page((index.parent / links[name]).resolve()).select(".dasent-table .title, figcaption")
        assert any(re.match(rf"{name}\b", caption.text) for caption in captions), name


@pytest.fixture
def page():
    """A phone's browser, offline."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_context(viewport={"width": 375, "height": 700}, offline=True).new_page()


def test_pages_render_offline_at_phone_width(page):
    faults = []
    # Leaving a page aborts its pending requests.
    page.on("requestfailed", lambda request: "ABORTED" in request.failure or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    for path in PAGES:
        page.goto(path.as_uri())
        faults += [f"{path.name}: {fault}" for fault in page.evaluate(FIND_FAULTS)]
    assert PAGES and not faults, "\n".join(faults)


def test_row_labels_stay_in_view_on_a_phone(page):
    page.goto((BOOK / "book" / "report" / "results.html").as_uri())
    label = page.locator(".dasent-table tbody th").first
    before = label.bounding_box()["x"]
    assert page.locator(".dasent-table .scroll").first.evaluate("e => (e.scrollLeft = 999, e.scrollLeft)") > 100
    assert label.bounding_box()["x"] == pytest.approx(before, abs=2)
    assert page.locator(".dasent-figure img").first.evaluate("e => e.width / e.naturalWidth") > 0.8


@pytest.fixture(params=["file", "http"])
def book_url(request, page):
    """The book's address: on disk, or on a local server."""
    if request.param == "file":
        yield BOOK.as_uri()
        return
    page.context.set_offline(False)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=BOOK)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_search_finds_and_shows_each_query(page, book_url):
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    queries = {"Table 2": "report/results.html", "Figure 1": "report/data.html", "يابس": "notebooks/"}
    for query, expected in (queries | dict.fromkeys(["البطارية", "البطاريه", "مطعم", "خاصه"], ".html")).items():
        page.goto(f"{book_url}/search.html?q={query}")
        page.get_by_text("Search finished").wait_for()
        link = page.locator("ul.search li > a").first
        assert expected in link.get_attribute("href")
        link.click()
        page.locator("article .highlighted").filter(visible=True).first.wait_for(timeout=10_000)
    assert not errors


def test_each_claims_value_is_in_its_linked_exhibit():
    claims = parse_page(BOOK / "book" / "report" / "claims.html")
    rows = claims.select(".claims tbody tr")
    for row in rows:
        exhibit = claims.find(id=row.th.a["href"][1:]).find_parent(class_="dasent-table")
        label = next(row.select("td")[-1].strings)
        matching = [line.text for line in exhibit.select("tbody tr") if line.th.text == label]
        assert matching and row.select_one(".whole").text in matching[0]
    assert len(rows) == len(CLAIMS)


def read_row(table, label):
    [row] = (row for row in table.select("tbody tr") if row.th.text == label)
    return [re.match(r"[−+\d.]*", cell.text)[0] for cell in row.select("td")]


@pytest.mark.parametrize(
    ("dataset", "chapter", "title"),
    [("lamd-semeval", "results", "Table 2"), ("marsa", "results", "Table 3"), ("amazon", "english", "The fixed split")],
)
def test_each_notebooks_average_is_in_its_table(dataset, chapter, title):
    exhibits = parse_page(BOOK / "book" / "report" / f"{chapter}.html").select(".dasent-table")
    averages = read_row(
        next(table for table in exhibits if table.select_one(".title").text.startswith(title)), "Average"
    )
    for method, average in zip(METHODS, averages, strict=False):
        tables = parse_page(BOOK / "notebooks" / f"{method}-{dataset}.html").select(".dasent-table")
        scores = next(table for table in tables if table.select_one(".title").text.endswith("in per cent"))
        assert read_row(scores, "Average")[0] == average, method
    assert len(averages) == (5 if dataset == "amazon" else 8)


def test_summary_quotes_the_gains_of_table_3():
    tables = parse_page(BOOK / "book/report/results.html").select(".summary-rows")
    table = next(table for table in tables if "Table 3" in table.text)
    summary = " ".join(parse_page(BOOK / "book" / "index.html").select_one("#results ol").text.split())
    reference, _, dann, msda, darl, finetune, *_ = (gain.lstrip("+") for gain in read_row(table, "Gain over it"))
    assert all(f" {gain} " in summary for gain in (reference, dann, msda, darl, finetune))


def test_explorer_shows_every_seed_and_a_command_that_selects_them(page, dasent, stored):
    page.goto((BOOK / "book" / "report" / "explore.html").as_uri())
    page.get_by_label("Pair").select_option("SOC → POL")
    page.get_by_label("Vary").select_option("C")
    seeds, _, paper = page.evaluate("document.getElementById('explorer-chart').data.map(trace => trace.x)")
    commands = page.locator("#explorer-commands").input_value().splitlines()
    assert len(seeds) == sum(re.search(r"seeds (\S+)", line)[1].count(",") + 1 for line in commands) > 60
    assert published.get_mean("marsa", "svm", [("SOC", "POL")]) in paper
    command = next(line for line in commands if "-p C 0.1" in line)
    assert "Reused 5 stored records and computed 0" in dasent(*command.split()[1:])


def test_report_prints_as_one_pdf():
    path = pdf.print_report(BOOK, pdf.find_browser())
    joined = BeautifulSoup(pdf._join_pages(BOOK), "html.parser")
    printed = "".join(subprocess.check_output(["pdftotext", path, "-"], encoding="utf-8").split())
    titles = [title.text for title in joined.select(".dasent-table .title")]
    assert len(titles) > 40 and not [title for title in titles if "".join(title.split()) not in printed]
    assert {"Results", "Discussion", "Bibliography"} <= {link.text for link in joined.select(".title-page a")}
    assert f"version {__version__}" in joined.select_one(".title-page").text
    assert len({title.text for title in joined.select(".dasent-table .title") if title.text.startswith("Table 3")}) == 4
    assert joined.select(".math") and not joined.select(".mathjax_ignore, .tex2jax_ignore")
    assert all(joined.find(id=link["href"][1:]) for link in joined.select("a[href^='#']"))


def test_api_page_keeps_the_underscore_of_fitted_attributes():
    assert "coef_" in parse_page(BOOK / "book" / "manual" / "api.html").select_one("article").text
