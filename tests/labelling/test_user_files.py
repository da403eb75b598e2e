import csv
import io

import pandas as pd
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from dasent import DasentError, Study, Tfidf
from dasent.cli.label import label_file
from dasent.tabular import spreadsheets


def write_table(path, rows, encoding="utf-8", delimiter=",", before=""):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            book.add_worksheet().write(0, 0, "Notes")
            sheet = book.add_worksheet()
            for number, row in enumerate([[before], [], *rows]):
                sheet.write_row(number, 0, row)
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(rows)
        path.write_bytes((before + text.getvalue()).encode(encoding))
    return path


@pytest.fixture
def label(tmp_path, reviews):
    """Predict the hotel reviews from the food reviews, saved in some form, and give the output's rows."""

    def call(method="svm", spell=("neg", "pos"), header=("text", "label"), extra=(), target=None, **options):
        suffix, parameters, output = (
            options.pop(k, v) for k, v in [("suffix", ".csv"), ("parameters", {}), ("output", "out.csv")]
        )
        rows = [[text, spell[y]] for text, y in zip(reviews.text[:60], reviews.label[:60], strict=True)]
        target = target or [["id", header[0]], *([str(i), text] for i, text in enumerate(reviews.text[60:120]))]
        labelled = write_table(tmp_path / f"a{suffix}", [header, *rows[:9], *extra, *rows[9:]], **options)
        label_file(
            method, labelled, write_table(tmp_path / f"b{suffix}", target, **options), tmp_path / output, parameters
        )
        if output.endswith(".xlsx"):
            return (
                CalamineWorkbook.from_path(tmp_path / output).get_sheet_by_index(0, load_merged_cells=False).to_python()
            )
        assert (tmp_path / output).read_bytes().startswith(b"\xef\xbb\xbf")
        return list(csv.reader(io.StringIO((tmp_path / output).read_bytes().decode("utf-8-sig"), newline="")))

    return call


@pytest.mark.parametrize(
    "form",
    [
        *({"encoding": encoding} for encoding in ("utf-8-sig", "utf-16", "cp1256")),
        {"delimiter": ";", "encoding": "cp1256", "before": "sep=;\r\n"},
        {"delimiter": "\t", "suffix": ".tsv"},
        {"delimiter": "\t", "encoding": "utf-16", "suffix": ".txt"},
        {"before": "Reviews\r\nExported on Monday, by me\r\n\r\n"},
        {"suffix": ".xlsx", "before": "Reviews", "spell": (0, 1)},
        {"extra": [[], ["", ""], ["كلام عادي", "neutral"], ["", "pos"], ["text", "label"]]},
        {"header": (" Tweet ", "POLARITY")},
        {"header": ("النص", "التصنيف")},
        {"header": ("body", "mood"), "parameters": {"columns": "text=Body,label=mood"}},
        *(
            {"spell": spell}
            for spell in [("Negative", "Positive"), ("0", "1"), ("-1", "1"), ("0.0", "1.0"), ("سلبي", "إيجابي")]
        ),
        {"spell": ("-1", "1"), "extra": [["كلام عادي", "0"]]},
        {"spell": ("1", "5"), "parameters": {"labels": "1=negative,5=positive"}},
    ],
    ids=str,
)
def test_each_form_gives_the_clean_files_predictions(label, form):
    spell = dict(zip(("neg", "pos"), map(str, form.get("spell", ("neg", "pos"))), strict=True))
    assert label(**form)[1:] == [[i, text, spell[predicted], score] for i, text, predicted, score in label()[1:]]


@pytest.mark.parametrize("method", ["dann", "msda", "darl", "self-train", "finetune", "bert-alda", "bert-dann"])
def test_every_method_predicts(label, method, request):
    parameters = {}
    if "bert" in method or "fine" in method:  # so small an encoder needs a long training, or it is refused as collapsed
        parameters = {"encoder": request.getfixturevalue("tiny_bert"), "epochs": 60, "learning_rate": 2e-3}
        parameters |= {"batch_size": 12, "pooling": "mean"}
    header, *rows = label(method, parameters=parameters)
    assert header == ["id", "text", "prediction", "score"] and [row[0] for row in rows] == list(map(str, range(60)))
    assert all((predicted == "pos") == (float(score) > 0) for *_, predicted, score in rows)


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_rows_and_columns_are_kept_and_formulas_stay_text(label, output):
    rows = [
        ["007", "=ممتاز جدا", "-3"],
        ["2", "", "{=1+1}"],
        ["3", 'سطر\n"ثان", سيء', "@x"],
        ["4", "hello", ""],
        ["5", "حلو", ""],
    ]
    header, *written = label(target=[["id", "text", "Score"], *rows], output=output)
    guard = "'" if output.endswith("csv") else ""
    assert header == ["id", "text", "Score", "prediction_2", "score_2"]
    assert [row[:3] for row in written] == [
        [guard * cell.startswith(("=", "@")) + cell for cell in row] for row in rows
    ]
    assert [bool(row[3]) for row in written] == [True, False, True, False, True]


def test_one_column_with_commas_as_a_semicolon_excel_saves_it(label):
    assert [row[0] for row in label(target=[["text"], ["حلو, ممتاز"], ["سيء"]], delimiter=";")] == [
        "text",
        "حلو, ممتاز",
        "سيء",
    ]


def test_dropped_rows_are_counted(label, reviews, capsys):
    label(extra=[["كلام عادي", "neutral"], ["", "pos"], [], [reviews.text[0], "neg"], ["غالي", "pos"], ["غالي", "neg"]])
    assert "1 neutral or unlabelled, 2 empty or not Arabic, 1 duplicate, 2 with conflicting" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"spell": ("1", "5")}, "star ratings.*-p labels 1=negative"),
        ({"extra": [["حلو", "postive"]]}, "row 11: 'postive'"),
        ({"spell": ("pos", "pos")}, "no negative rows: one class only"),
        ({"spell": ("pos", "pos"), "extra": [["سيء", "neg"]]}, "too few rows"),
        ({"header": ("text", "mood")}, "no label column.*'mood'.*-p columns label=NAME"),
        ({"header": ("text", "label", "sentiment")}, "more than one label column"),
        ({"target": [["text"], ["good"], ["bad"], ["حلو"]]}, "2 of the 3 texts.*no Arabic.*self-train"),
        ({"parameters": {"columns": "label=moood"}}, "names 'moood' as the label column"),
        ({"target": [["text"]]}, "no rows"),
        ({"extra": [["حلو", "ممتاز", "pos"]]}, "row 11, has more cells"),
        ({"before": 'text,label\n"حلو,pos\n'}, "row 2, has a quotation mark"),
        ({"output": "out.xlsx", "target": [["text"], ["حلو " * 9000]]}, "Row 2 is past Excel's limit"),
        ({"output": "a.csv/out.csv"}, r"Cannot write \S*a.csv/out.csv: "),
        ({"output": "a.csv"}, "one of the inputs"),
        ({"output": "out.txt"}, "ends in .csv or .xlsx"),
        ({"parameters": {"seeds": 1}}, "Unknown parameter 'seeds'"),
        ({"method": "in-domain"}, "use svm"),
    ],
)
def test_bad_input_is_refused_before_training(label, tmp_path, monkeypatch, form, message):
    monkeypatch.setattr(Tfidf, "fit_pair", None)
    with pytest.raises(DasentError, match=message):
        label(**form)
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", "b.csv"}


@pytest.mark.parametrize("method", ["msda", "darl"])
def test_a_job_past_the_limit_is_refused_before_any_features(label, monkeypatch, method):
    monkeypatch.setattr(Tfidf, "fit_pair", None)
    with pytest.raises(DasentError, match="limit of 12 GB"):
        label(method, target=[["text"], *[["حلو"]] * 200_000])


def test_domains_named_by_long_numbers_stay_apart(tmp_path, reviews):
    numbers = {"food": "20240101", "hotels": "20240102", "phones": "1234567890123456789"}
    reviews.assign(domain=reviews.domain.map(numbers)).to_csv(tmp_path / "my.csv")
    assert Study(tmp_path / "my.csv").domains == sorted(numbers.values())


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("1", "+1,0", True),
        ("1", "1.000000000000000000e+00", True),
        ("1000000.1", "1000000.2", False),
        ("1234567890123456789", "1234567890123456788", False),
    ],
)
def test_numbers_normalize_by_value(first, second, is_equal):
    assert (spreadsheets.normalize_cell(first) == spreadsheets.normalize_cell(second)) == is_equal


def test_a_study_ignores_the_order_of_rows_and_the_case_of_domains(tmp_path, reviews):
    rows = reviews.drop_duplicates("gloss")
    rows.to_csv(tmp_path / "a.csv")
    rows[::-1].assign(domain=lambda r: r.domain.mask(r.index % 7 == 0, r.domain.str.upper())).to_excel(
        tmp_path / "b.xlsx"
    )
    first, second = Study(tmp_path / "a.csv"), Study(tmp_path / "b.xlsx")
    assert (first.dataset.fingerprint, first.domains) == (second.dataset.fingerprint, second.domains)


def test_reproduce_gives_one_report_in_which_names_stay_text(dasent, tmp_path, reviews, results):
    names = {"food": "<script>x</script>", "hotels": "=../فنادق $^$"}
    reviews[:120].assign(domain=reviews.domain.map(names)).to_csv(tmp_path / "my.csv")
    dasent("reproduce", "my.csv", "--method", "in-domain,svm", "--seeds", "0")
    [page] = (path.read_text(encoding="utf-8") for path in results.glob("my.csv-*.html"))
    assert "&lt;script&gt;x&lt;/script&gt;\u200e → =../فنادق" in page and "<script>" not in page and "<img alt=" in page
    listed = pd.read_csv(io.StringIO(dasent("results", "--format", "csv")))
    assert len(listed) == 4 and set(listed.source) == {"<script>x</script>", "'=../فنادق $^$"}
