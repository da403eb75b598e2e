"""Files as people and programs really save them. Each must give the plain file's result, or name its fault."""

import csv
import datetime
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from dasent import DasentError, Study
from dasent._utils import downloads
from dasent.cli.label import label_file
from dasent.report.comparison import Comparison
from dasent.study import defaults
from dasent.tabular import spreadsheets, userfiles, workbooks
from dasent.tabular.workbooks import Formatted

CASES = Path(__file__).parent / "cases"
CLEAN = CASES / "clean.csv"


@pytest.fixture
def label(tmp_path):
    def call(unlabelled, labelled=CLEAN, **parameters):
        label_file("self-train", labelled, unlabelled, tmp_path / "out.csv", parameters)
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return call


def get_predictions(rows):
    return [(row["text"].replace('"', ""), row["prediction"], row["score"]) for row in rows]


def read_texts(tmp_path, content, name="a.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return userfiles.read_sheet(tmp_path / name, ["text"]).get_column("text")


@pytest.mark.parametrize("name", ["stray-quotes.tsv", "iso-8859-6.csv", "tweets.jsonl", "far-cell.xlsx"])
def test_variant_matches_clean_file(label, name):
    assert get_predictions(label(CASES / name)) == get_predictions(label(CLEAN))


@pytest.mark.parametrize("name", ["opens-with-quote.tsv", "row-like-header.csv", "laughter-1256.csv"])
def test_every_row_is_labelled_by_its_text(label, name):
    assert [row["prediction"] for row in label(CASES / name)] == ["pos", "neg"] * 30


@pytest.mark.parametrize("name", ["no-header.tsv", "one-a-line.txt"])
def test_numbered_columns_read_headerless_file(label, name):
    with pytest.raises(DasentError, match=r"-p columns text=#1$"):
        label(CASES / name)
    assert get_predictions(label(CASES / name, columns="text=#1")) == get_predictions(label(CLEAN))


def test_a_labelled_file_may_have_no_header(label):
    assert label(CLEAN, CASES / "no-header.tsv", columns="text=#1,label=#2") == label(CLEAN)


def test_invalid_byte_error_names_line(label):
    with pytest.raises(DasentError, match="line 32"):
        label(CASES / "cut-byte.csv")


def test_a_text_of_hashtags_alone_is_read(label):
    assert [row["prediction"] for row in label(CASES / "hashtags-only.csv")] == ["pos", "neg"] * 6


def test_amounts_are_unchanged_and_formulas_are_guarded(label):
    assert {row["amount"] for row in label(CASES / "amounts.csv")} == {"-1,234.50"}
    assert (
        spreadsheets.format_csv([["-5%", "+966 50 123", "-", "-2+3", "-A1"]]).strip() == "-5%,+966 50 123,-,'-2+3,'-A1"
    )


def test_ambiguous_zero_label_requires_mapping(label):
    with pytest.raises(DasentError, match=r"0 beside 'neg', which is ambiguous.*labels 0=negative,1=positive$"):
        label(CLEAN, CASES / "zero-one-with-stray.csv")
    rows = label(CLEAN, CASES / "zero-one-with-stray.csv", labels="0=negative,1=positive")
    assert [row["prediction"] for row in rows] == ["1", "0"] * 30


def test_arabic_domains_read_from_source_to_target():
    study = Study(CASES / "arabic-domains.csv")
    html = Comparison({"SVM": study.run("svm", *defaults.build_estimator("svm", {}))}, "SVM").render_html(study)
    assert all(f">\u200e{source}\u200e → {target}\u200e<" in html for source, target in study.pairs)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1256", "iso-8859-6", "cp720"])
def test_each_encoding(tmp_path, encoding):
    assert read_texts(tmp_path, CLEAN.read_text("utf-8").encode(encoding)) == read_texts(tmp_path, CLEAN.read_bytes())


@pytest.mark.parametrize(
    ("content", "expected", "note"),
    [
        ('id\ttext\n1\t"a\nb"\n2\t"c ""d"""\n', ["a\nb", 'c "d"'], "The longest is row 2, with 2 lines"),
        ('text,n\n"a,1\nb,2\nc",3\n', ["a,1\nb,2\nc"], "The longest is row 2, with 3 lines"),
        ("Reviews\nid,text\n1,a\n", ["a"], "The header is row 2"),
        ("Reviews\n\ntext\na\nb\n", ["a", "b"], "The header is row 3"),
        ("text,n\na,1\ntext,n\nb,2\n", ["a", "b"], "Repeats of the header, left out: 1"),
        ("id,comment,kind\n1,a,tweet\n2,b,reply\n", ["a", "b"], ""),
    ],
)
def test_no_line_is_lost_without_a_message(tmp_path, capsys, content, expected, note):
    assert read_texts(tmp_path, content) == expected
    assert note in capsys.readouterr().out


def test_a_value_that_recurs_is_not_taken_for_a_header(tmp_path):
    with pytest.raises(DasentError, match=r"no text column.*'body'"):
        read_texts(tmp_path, "id,body,kind\n1,a,tweet\n2,b,tweet\n")


CELLS = [
    (123456789012345, "#", "123456789012345"),
    (7, "00000", "00007"),
    (0.125, "0%", "12.5%"),
    (datetime.time(9, 30), "hh:mm", "09:30:00"),
    (datetime.datetime(2024, 1, 31), "dd/mm/yyyy", "2024-01-31"),
    (datetime.timedelta(hours=26), "[h]:mm", "26:00:00"),
]


def replace_sheet_bytes(path, old, new):
    """Change the bytes of the workbook's first sheet."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(old, new) if name.endswith("sheet1.xml") else content)


@pytest.fixture
def workbook(tmp_path):
    """One text with an ID of 19 digits and a cell of each format, and a hidden sheet with a table of its own."""
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet, hidden = book.add_worksheet(), book.add_worksheet()
        sheet.write_row(0, 0, ["text", "id", *"abcdef"])
        sheet.write_row(1, 0, ["الغرفة ممتازة", 4242])
        for column, (value, code, _) in enumerate(CELLS, 2):
            sheet.write(1, column, value, book.add_format({"num_format": code}))
        hidden.write_column(0, 0, ["text", "قديم"])
        hidden.hide()
    replace_sheet_bytes(tmp_path / "in.xlsx", b">4242<", b">1234567890123456789<")
    return tmp_path / "in.xlsx"


def test_a_workbooks_cells_keep_their_values(label, workbook, tmp_path):
    assert list(label(workbook)[0].values())[1:8] == ["1234567890123456789", *(shown for *_, shown in CELLS)]
    label_file("self-train", CLEAN, workbook, tmp_path / "out.xlsx", {})
    [row] = userfiles.read_sheet(tmp_path / "out.xlsx", ["text"]).rows
    assert row[1:8] == ["1234567890123456789", *(Formatted(value, code) for value, code, _ in CELLS)]


@pytest.mark.parametrize(("old", "new"), [(b"</sheetData>", b"</sheet"), (b'r="B2"', b'r="?"')])
def test_a_damaged_sheet_is_named(label, workbook, old, new):
    replace_sheet_bytes(workbook, old, new)
    with pytest.raises(DasentError, match=r"in\.xlsx .* damaged"):
        label(workbook)


@pytest.mark.parametrize(
    ("name", "columns", "rows"),
    [
        ("AJGT.xlsx", "text=Feed", 1800),
        ("ASTD.txt", "text=#1,label=#2", 10006),
        ("ATT.csv", None, 2154),
        ("Tech_Training_80%.csv", None, 4054),
        ("ArSarcasm-v2-test.csv", None, 3000),
        ("arq-train.tsv", None, 1651),
        ("ary-train.tsv", None, 5583),
    ],
)
def test_each_outside_corpus_is_read_as_published(corpora, name, columns, rows):
    sheet = userfiles.read_sheet(downloads.fetch_file(f"wild/{name}"), ["text", "label"], columns)
    classes, _ = userfiles.read_labels(sheet)
    assert len(classes) == rows and None not in classes


@pytest.mark.parametrize("name", ["escaped-newline.csv", "truncated-retweets.csv", "negation.csv"])
def test_predictions_match_expected_column(label, name):
    rows = label(CASES / name)
    assert [row["prediction"] for row in rows] == [row["expected"] for row in rows]


@pytest.mark.parametrize("name", ["urdu-keyboard.csv", "presentation-forms.csv"])
def test_letter_variants_get_equal_scores(label, name):
    scores = [float(row["score"]) for row in label(CASES / name)]
    assert scores[::2] == scores[1::2]


def test_placeholders_get_no_prediction(label, capsys):
    assert [bool(row["prediction"]) for row in label(CASES / "placeholders.csv")] == [True] * 12 + [False] * 5
    assert "(all) pos 12 50.0 12 50.0" in " ".join(capsys.readouterr().out.split())


def test_compressed_file_error_names_format(label):
    with pytest.raises(DasentError, match=r"Cannot read \.gz files"):
        label(CASES / "clean.csv.gz")


@pytest.mark.parametrize(("header", "index"), [("How was it? [Room]", 1), ("Anything else, good or bad?", 2)])
def test_header_with_brackets_or_commas_is_selectable(header, index):
    sheet = userfiles.read_sheet(CASES / "form-headers.csv", ["text"], f"text={header},label=mood")
    assert sheet.indices == {"text": index} and sheet.numbers[0] == 2


def test_merged_label_applies_to_each_row(label, capsys):
    label(CLEAN, CASES / "merged-labels.xlsx")
    assert "kept 30 positive and 30 negative" in capsys.readouterr().out


def test_repeated_text_gets_majority_label(label, capsys):
    label(CLEAN, CASES / "repeated-with-noise.csv")
    assert "35 duplicate, 0 with conflicting" in capsys.readouterr().out


def test_hyperlinks_and_errors_are_kept(tmp_path):
    label_file("self-train", CLEAN, CASES / "links.xlsx", tmp_path / "out.xlsx", {})
    expected, actual = (
        [(link.value, link.hyperlink.target, cell.data_type == "e" and cell.value) for _, link, cell in sheet["A2:C61"]]
        for path in (CASES / "links.xlsx", tmp_path / "out.xlsx")
        for sheet in openpyxl.load_workbook(path, data_only=True).worksheets[:1]
    )
    assert actual == expected and actual[0][2] == "#DIV/0!"


def test_distant_cell_allocates_no_padding(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", "a"])
        book.worksheets()[0].write("XFD5000", "note")
    tracemalloc.start()
    rows = userfiles.read_sheet(tmp_path / "far.xlsx", ["text"]).rows
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(row[0], row[-1]) for row in rows] == [("a", None), (None, "note")] and peak_bytes < 50e6


def test_merged_title_and_header_are_not_data(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C1", "Reviews")
        sheet.merge_range("A2:A3", "text")
        sheet.merge_range("B2:C2", "address")
        sheet.write_row("B3", ["city", "country"])
        sheet.write_row("A4", ["a", "b", "c"])
    assert userfiles.read_sheet(tmp_path / "a.xlsx", ["text"]).rows == [["a", "b", "c"]]


def test_skipped_sheet_is_reported_and_sheets_are_selectable(tmp_path, capsys):
    path = tmp_path / "a.xlsx"
    path.write_bytes(workbooks.write_workbook({"Jan": [["text"], ["a"]], "Feb": [["body"], ["b"]]}))
    assert userfiles.read_sheet(path, ["text"]).rows == [["a"]]
    assert "Skipped the sheets ['Feb']" in capsys.readouterr().out
    with pytest.raises(DasentError, match=r"more than one sheet.*-p sheet NAME"):
        userfiles.read_sheet(path, ["text"], "text=body", fallback=True)
    assert userfiles.read_sheet(path, ["text"], "text=body", fallback=True, sheet="Feb").rows == [["b"]]


def test_json_lines_keep_long_ids_and_nested_values(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"id": 1234567890123456789, "text": "a\\ud83d"}\n\n{"user": {"n": 1}}\n')
    assert userfiles.read_sheet(path, ["text"]).rows == [[1234567890123456789, "a?", None], [None, None, '{"n": 1}']]
    with pytest.raises(DasentError, match="line 2, is not a JSON object"):
        read_texts(tmp_path, '{"text": "a"}\n{"text', "b.jsonl")


@pytest.mark.parametrize("name", ["clean.csv", "links.xlsx"])
def test_oversized_file_is_refused_before_parsing(monkeypatch, name):
    monkeypatch.setattr(spreadsheets, "MAX_FILE_MB", 0.001)
    monkeypatch.setattr(spreadsheets, "workbooks", None)
    monkeypatch.setattr(spreadsheets, "delimited", None)
    with pytest.raises(DasentError, match="past the limit"):
        userfiles.read_sheet(CASES / name, ["text"])


def test_strict_open_xml_workbook_equals_the_ordinary_one(tmp_path):
    rows = [["text", "rate"], ["good", Formatted(0.25, "0%")]]
    (tmp_path / "plain.xlsx").write_bytes(workbooks.write_workbook({"Sheet1": rows}))
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as source, zipfile.ZipFile(tmp_path / "strict.xlsx", "w") as target:
        for name in source.namelist():
            content = source.read(name)
            for key in (b"spreadsheetml", b"officeDocument"):
                content = content.replace(b"schemas.openxmlformats.org/%s/2006" % key, b"purl.oclc.org/ooxml/%s" % key)
            target.writestr(name, content)
    assert workbooks.read_workbook(tmp_path / "strict.xlsx")[0].rows == rows
