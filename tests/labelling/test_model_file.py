"""The model file, and the `label` command that reads and writes it."""

import gzip
import pickle
import re
import zipfile

import pandas as pd
import pytest

from dasent import DasentError, Labeller
from dasent.cli.label import label_file
from dasent.labelling import labeller as labeller_module
from dasent.labelling.models import Polarity
from dasent.tabular.workbooks import SUMMARY_SHEET

RARE_WORDS = ["زنوبيا", "k7654321"]


@pytest.fixture
def files(tmp_path, reviews):
    """A labelled file, and an unlabelled one that has a name and a passport number in one text."""
    reviews[:60].to_csv(tmp_path / "labelled.csv")
    rows = reviews[60:120]
    rows.assign(text=rows.text.mask(rows.index == 60, " ".join([reviews.text[60], *RARE_WORDS]))).to_csv(
        tmp_path / "confidential.csv"
    )
    return tmp_path / "labelled.csv", tmp_path / "confidential.csv"


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("self-train", {}),
        pytest.param("self-train", {"encoder": True}, marks=pytest.mark.torch),
        ("svm", {"max_features": 100}),
        ("svm", {"max_features": 100, "C": [0.1, 1]}),
    ],
    ids=["self-train", "encoder", "svm", "tuned"],
)
def test_model_round_trips_without_rare_words_or_paths(files, tmp_path, reviews, request, method, parameters):
    if "encoder" in parameters:
        parameters = {"encoder": request.getfixturevalue("tiny_bert")}
    labeller = Labeller(method, **parameters).fit(*files, checked=files[1])
    labeller.save(tmp_path / "model")
    loaded = Labeller.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.predict(reviews.text), labeller.predict(reviews.text))
    assert (loaded.accuracy_.low, loaded.spelling_) == (labeller.accuracy_.low, labeller.spelling_)
    for content in (gzip.decompress((tmp_path / "model").read_bytes()), pickle.dumps(labeller)):
        assert not [word for word in [*RARE_WORDS, "confidential"] if word.encode() in content]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps({}), "not written by --save-model"),
        (gzip.compress(b'{"dasent model": 1}\n{"a": {"$class": "Popen"}}'), "damaged"),
        (gzip.compress(b'{"dasent model": 1}\n{}')[:-9], "damaged"),
        (gzip.compress(b'{"dasent model": 2}\n{}'), "format 2.*Upgrade"),
    ],
    ids=["pickle", "unknown class", "truncated", "later format"],
)
def test_invalid_model_file_is_refused(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(DasentError, match=message):
        Labeller.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("msda", {"save_model": "model"}, "A model file holds svm"),
        ("svm", {"save_model": "labelled.csv"}, "one of the inputs"),
        ("svm", {"by": "domian"}, "Did you mean 'domain'"),
    ],
)
def test_bad_option_is_refused_before_training(files, tmp_path, monkeypatch, method, options, message):
    monkeypatch.setattr(Polarity, "fit", None)
    options = {name: tmp_path / value if name == "save_model" else value for name, value in options.items()}
    with pytest.raises(DasentError, match=message):
        label_file(method, *files, tmp_path / "out.csv", {}, **options)


def test_label_needs_no_labelled_file(files, tmp_path, monkeypatch):
    monkeypatch.setattr(labeller_module, "BUILT_IN_SOURCE", "demo")
    label_file("self-train", None, files[1], tmp_path / "out.csv", {"rounds": 1}, by="domain")
    output = pd.read_csv(tmp_path / "out.csv")
    assert ((output.prediction == "positive") == output.label).mean() > 0.8
    assert {path.name for path in tmp_path.glob("out.summary.*")} == {"out.summary.csv", "out.summary.png"}


def test_one_model_labels_two_months_of_a_workbook(dasent, tmp_path, reviews):
    rows = reviews.rename(columns={"domain": "topic"}).replace({"phones": "=$phones"})
    rows["date"] = pd.date_range("2027-01-01", periods=len(rows), freq="h")
    with pd.ExcelWriter(
        tmp_path / "a.xlsx", "xlsxwriter", engine_kwargs={"options": {"strings_to_formulas": False}}
    ) as book:
        rows[::2].to_excel(book, sheet_name="January", index=False)
        rows[1::2].to_excel(book, sheet_name="February", index=False)
    january = ["a.xlsx", "-p", "sheet", "January", "-p", "checked", "a.xlsx", "-o", "1.xlsx"]
    printed = dasent("predict", "self-train", "demo", *january, "--by", "date", "--save-model", "model")
    assert re.search(r"2027-01-02 +positive +12 ", printed) and "checked texts of this file" in printed
    printed = dasent("label", "a.xlsx", "-p", "sheet", "February", "--model", "model", "-o", "2.xlsx", "--by", "topic")
    sheets = pd.read_excel(tmp_path / "2.xlsx", sheet_name=None, header=None)
    assert sheets["Sheet1"].iloc[0].tolist()[-3:] == ["prediction", "score", "probability"] and "earlier run" in printed
    assert {"food", "=$phones", "probability from 0.9", "rounds"} <= set(sheets[SUMMARY_SHEET][0])
    assert "xl/media/image1.png" in zipfile.ZipFile(tmp_path / "2.xlsx").namelist()


def test_failed_workbook_write_leaves_no_files(start, files, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary_directory))
    process = start(
        "predict",
        "svm",
        *files,
        "-o",
        "out.xlsx",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    error = process.communicate()[1]
    assert "Cannot write the workbook" in error and "Traceback" not in error
    assert not [*temporary_directory.iterdir(), *tmp_path.glob("*out*")]
