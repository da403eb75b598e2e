"""Whole builds of the book from other records than the stored study's."""

import hashlib
import shutil

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from dasent._utils import paths

pytestmark = pytest.mark.slow


def read_article(directory, page):
    html = (directory / "_build" / "html" / "book" / f"{page}.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser").select_one("article")


def test_book_builds_from_no_records(dasent, tmp_path):
    dasent("book")
    assert {cell.text for cell in read_article(tmp_path, "report/claims").select(".claims td:last-child")} == {
        "not run"
    }


def test_book_leads_with_lamd_and_arabert_once_they_are_run(dasent, tmp_path, reviews, arabert_directory, monkeypatch):
    """The route to the paper's setting, with made-up files for LAMD's and a tiny encoder under AraBERT's name."""
    copy = tmp_path / "copy"
    shutil.copytree(paths.PACKAGE_DIRECTORY, copy / "dasent", ignore=shutil.ignore_patterns("_project"))
    for name in ("book", "notebooks", "_config.yml", "_toc.yml"):
        (copy / name).symlink_to(paths.PROJECT_DIRECTORY / name)
    manifest = pd.read_csv(paths.RESOURCE_DIRECTORY / "manifest.csv", index_col="file", dtype=str)
    (tmp_path / "data" / "lamd").mkdir(parents=True)
    for name, start, stop in (("RES1", 0, 30), ("RES2", 30, 60), ("HTL", 60, 120), ("PROD", 120, 180)):
        content = (
            reviews[start:stop]
            .assign(polarity=2 * reviews.label - 1)[["text", "polarity"]]
            .to_csv(index=False)
            .encode()
        )
        (tmp_path / "data" / "lamd" / f"{name}.csv").write_bytes(content)
        if name == "HTL":  # pinned by git's hash alone
            manifest.loc["lamd/HTL.csv", "git_blob_sha1"] = hashlib.sha1(
                b"blob %d\0" % len(content) + content
            ).hexdigest()
        else:
            manifest.loc[f"lamd/{name}.csv", "sha256"] = hashlib.sha256(content).hexdigest()
    manifest.to_csv(copy / "dasent" / "resources" / "manifest.csv")
    monkeypatch.setenv("PYTHONPATH", str(copy))
    monkeypatch.delenv("DASENT_RESULTS")

    dasent("reproduce", "lamd", "--seeds", "0", "--encoder", arabert_directory, "-p", "recipe", "program")
    stray = tmp_path / "runs" / "marsa" / "svm" / "POL-SOC-0-0123456789abcdef.json"
    paths.write_atomically(stray, b"{")
    dasent("book")

    assert not any(stray.name in page.read_text(encoding="utf-8") for page in tmp_path.glob("_build/html/**/*.html"))
    results = read_article(tmp_path, "report/results")
    leading = results.select_one(".dasent-table").text
    assert "AraBERT" in leading and "the published recipe" in results.select_one(".note").text
    assert not any(word in leading for word in ("†", "MiniLM", "not run", "stable"))
    assert "substitute hotels" in results.select_one("#other-stored-runs").text
    verdicts = {row.th.text: row.td.text for row in read_article(tmp_path, "report/claims").select(".claims tbody tr")}
    on_reviews = [verdict for claim, verdict in verdicts.items() if "reviews." in claim and "tweets" not in claim]
    assert len(on_reviews) > 3 and all("Rests on the paper's own data" in verdict for verdict in on_reviews)
    assert not any("hotels" in verdict for verdict in on_reviews)
