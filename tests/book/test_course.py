"""The units, their slides, the projects and the students' edition."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

from dasent import DasentError
from dasent._utils import paths
from dasent.text import morphology
from dasent_book import pages
from dasent_book.build import labs, staging, students, units, website

COURSE = paths.PROJECT_DIRECTORY / "book" / "course"
LABS = labs.list_labs(paths.PROJECT_DIRECTORY)
BOOK = Path(os.environ.get("DASENT_BOOK", "no book")).absolute()
#: What a student puts in place of the template's estimator in the third project.
STUDENT_METHOD = """\
from sklearn.naive_bayes import MultinomialNB


class CORAL(ClassifierMixin, BaseEstimator):
    def __init__(self, ridge):
        self.ridge = ridge

    def fit(self, X, y, *, X_target):
        self.model_ = MultinomialNB(alpha=self.ridge).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


"""


def test_stored_stems_match_stemmer():
    forms = pd.read_csv(COURSE / "hotel.csv")
    assert forms["Light stem"].tolist() == [morphology.stem_word(word) for word in forms.Written]


@pytest.mark.parametrize("lab", LABS, ids=lambda path: path.stem)
def test_unit_links_to_paper_glossary_slides_and_lab(lab):
    unit = (COURSE / f"{lab.stem}.md").read_text(encoding="utf-8")
    links = "doi.org/10.3390/app13031387", "../glossary.md", f"../labs/{lab.stem}.ipynb", f"{lab.stem}-slides.html"
    assert all(link in unit for link in links)
    assert f"(../course/{lab.stem}.md)" in labs.strip_solutions(lab.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "markers",
    [("# BEGIN SOLUTION", "# END SOLUTION"), ("# BEGIN SOLUTION: x = None", "# END"), ("#begin solution", "")],
)
def test_malformed_solution_marker_is_rejected(markers):
    with pytest.raises(DasentError, match="would leave its answer in view"):
        labs.strip_solutions("{}\nx = 42\n{}\n".format(*markers))


def reduce_to_course(project_directory):
    """Reduce a copy of the book to the course, with nothing to execute, so that it builds in seconds."""
    toc, config = (staging.read_yaml(project_directory / name) for name in ("_toc.yml", "_config.yml"))
    toc["parts"] = [part for part in toc["parts"] if part["caption"] == "The course"]
    config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing", "ref"]
    for name, content in (("_toc.yml", toc), ("_config.yml", config)):
        (project_directory / name).write_text(yaml.safe_dump(content), encoding="utf-8")
    for path in (project_directory / "book").rglob("*.md"):
        text = path.read_text(encoding="utf-8") if path.parent.name == "course" else "# Omitted"
        text = re.sub(r"(?s)\A---.*?---|```\{code-cell\}.*?```|\{(eval|cite:\w)\}", "", text)
        path.write_text(text, encoding="utf-8")


def list_solution_lines():
    """Return each line that only a solved lab has, if it is long enough not to occur by chance."""
    sources = [path.read_text(encoding="utf-8") for path in LABS]
    solved, unsolved = ("\n".join(map(convert, sources)) for convert in (labs.strip_markers, labs.strip_solutions))
    lines = {line.strip(" #") for line in solved.splitlines() if line not in unsolved}
    return {line for line in lines if len(line) > 20 and not line.endswith(", solved")}


@pytest.fixture(scope="module")
def edition(tmp_path_factory):
    """The students' edition, whose book has the course alone."""
    directory, copy, build_html = (
        tmp_path_factory.mktemp("edition"),
        tmp_path_factory.mktemp("copy"),
        website.build_html,
    )

    def build_course(project_directory, html_directory):
        shutil.copytree(project_directory, copy, ignore=shutil.ignore_patterns("results"), dirs_exist_ok=True)
        reduce_to_course(copy)
        build_html(copy, html_directory)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(website, "build_html", build_course)
        monkeypatch.setattr(pages, "list_notebook_jobs", dict)
        monkeypatch.setattr(pages, "write_generated_files", lambda book_directory: None)
        monkeypatch.setattr("os.process_cpu_count", lambda: 1)
        students.write_students_edition(directory)
    return directory


def test_students_edition_has_every_lab_unit_and_deck_and_no_solution(edition):
    assert sorted(path.name for path in edition.iterdir()) == ["README.txt", "html", "labs", "project"]
    assert not [*edition.rglob("solutions"), *edition.rglob("tests")]
    solution_lines = list_solution_lines()
    assert len(solution_lines) > 40
    for path in edition.rglob("*"):
        if path.suffix in (".py", ".md", ".ipynb", ".toml"):
            cells = nbformat.read(path, 4).cells if path.suffix == ".ipynb" else []
            text = "\n".join(cell.source for cell in cells) or path.read_text(encoding="utf-8")
            assert not [line for line in solution_lines if line in text], path

    for lab in LABS:
        cells = nbformat.read(edition / "labs" / f"{lab.stem}.ipynb", 4).cells
        assert sum("# your answer here" in cell.source for cell in cells) >= 3
        [link] = re.findall(r"\]\((.*?)\)", cells[0].source)
        [unit] = nbformat.read(edition / "labs" / link, 4).cells
        targets = [url for url in re.findall(r'href="(.*?)"', unit.source) if not url.startswith("https:")]
        assert f"../{lab.stem}.ipynb" in targets and all((edition / "labs/units" / url).exists() for url in targets)

        source = (COURSE / f"{lab.stem}.md").read_text(encoding="utf-8")
        deck = BeautifulSoup((edition / f"html/book/course/{lab.stem}-slides.html").read_text("utf-8"), "html.parser")
        take_away_count = source.partition("## Take-aways")[2].count("\n- ")
        assert len(deck.select(".point")) == source.count("]{.slide}") + take_away_count
        assert len(deck.select("div.math")) == source.count("$$") // 2 == unit.source.count("$$") // 2
        assert len(deck.select("details")) == source.count("{dropdown}")
        assert {title.text for title in deck.select("h2")} >= set(re.findall(r"(?m)^## (.*)", source))


@pytest.mark.slow
def test_project_commands_run_as_printed_in_students_edition(corpora, reviews, tmp_path, monkeypatch):
    project, page = tmp_path / "project", (COURSE / "projects.md").read_text(encoding="utf-8")
    students.copy_project(project)
    directory = tmp_path / "work"
    directory.mkdir()
    reviews[reviews.domain != "phones"].to_csv(directory / "mine.csv", index=False)
    template = (project / "notebooks" / "template.py").read_text(encoding="utf-8")
    edited, count = re.subn(r"(?ms)^class CORAL.*?(?=^# %%)", STUDENT_METHOD, template)
    assert count == 1
    jupytext.write(jupytext.reads(edited, "py:percent"), directory / "mine.ipynb")
    monkeypatch.delenv("DASENT_RESULTS")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(project), str(project / "book")]))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))

    def run_command(command):
        process = subprocess.run(command, shell=True, cwd=directory, capture_output=True, text=True, timeout=600)
        assert process.returncode == 0, f"{command}\n{process.stderr}"
        return process.stdout

    assert run_command("python -c 'import dasent; print(dasent.__file__)'").startswith(str(project))
    commands = re.findall(r"(?m)^ +(dasent .*)", page)
    outputs = {command: run_command(command) for command in commands}
    assert len(commands) >= 9
    assert all((directory / name).stat().st_size for name in re.findall(r"`([\w./]+\.(?:html|txt|svg))`", page))
    assert (directory / "before.txt").read_text("utf-8") != (directory / "after.txt").read_text("utf-8")
    tables = [output for command, output in outputs.items() if "mine.ipynb" in command]
    assert len(tables) == 4 and all(re.search(r"SVM.* Ours", table) for table in tables)


def test_students_install_command_has_extra_for_stems_and_stop_words():
    [command] = re.findall(r"python3 -m venv.*", students.README)
    assert "arabic" in re.search(r"\[(.*)\]", command)[1].split(",")
    assert command in (COURSE / "lecturers.md").read_text(encoding="utf-8")


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context(offline=True).new_page()


@pytest.mark.browser
def test_slides_fit_screen_and_equations_fit_phone(page):
    def measure(path, width, height, selector, expression):
        page.set_viewport_size({"width": width, "height": height})
        page.goto(path.as_uri())
        page.evaluate("async () => { await MathJax.startup.promise }")
        return page.eval_on_selector_all(selector, f"elements => elements.map(e => {expression})")

    unit_pages = units.list_unit_pages(BOOK)
    assert len(unit_pages) == len(LABS)
    for path in unit_pages:
        assert not any(measure(path, 375, 700, "mjx-container[display]", "e.scrollWidth > e.clientWidth + 1")), path
        assert set(measure(path.with_stem(f"{path.stem}-slides"), 1280, 720, "section", "e.offsetHeight")) == {720}
    for key in ("ArrowRight", "ArrowRight", "PageDown", "ArrowLeft"):
        page.keyboard.press(key)
    assert page.evaluate("scrollY") == 2 * 720
