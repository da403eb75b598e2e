"""Reading each corpus's files as a table of text and label (1, 0, or missing if neutral)."""

import csv
import re
import zipfile
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from dasent._utils import paths
from dasent.datasets.splits import Part

_LABELS = {"1": 1, "-1": 0, "1.0": 1, "-1.0": 0, "pos": 1, "neg": 0, "positive": 1, "negative": 0}
_ESCAPE = re.compile(r"<U\+([0-9A-F]{4})>")  # how MARSA spells emoji and ligatures


def _build_table(texts: pd.Series, labels: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"text": texts, "label": labels.str.lower().map(_LABELS)})


def read_csv(path: Path) -> pd.DataFrame:
    """Read a file of LAMD, of MARSA or of ArSarcasm."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False).rename(columns=str.lower)
    table = table.rename(columns={"tweet": "text", "sentiment": "polarity"})
    return _build_table(table.text.str.replace(_ESCAPE, lambda m: chr(int(m[1], 16)), regex=True), table.polarity)


def read_tsv(path: Path) -> pd.DataFrame:
    """Read a file of ASTD or of AfriSenti: a text, a tab and a label on each line. AfriSenti's header is skipped."""
    table = pd.read_csv(path, sep="\t", names=["text", "label"], quoting=csv.QUOTE_NONE, dtype=str, na_filter=False)
    return _build_table(table.text, table.label)[table.label != "label"]


@cache
def read_svmlight(path: Path) -> Part:
    """Read one of Amazon's files of n-gram counts."""
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(path, n_features=5000, zero_based=True)
    return Part(X, (y > 0).astype(int), np.arange(len(y)))


def read_ajgt(path: Path) -> pd.DataFrame:
    table = pd.read_excel(path, dtype=str, na_filter=False)
    return _build_table(table.Feed, table.Sentiment)


def read_semeval(path: Path) -> pd.DataFrame:
    """Read SemEval-2016's hotel reviews, each labelled by its opinion of the hotel as a whole."""
    rows, directory = [], zipfile.Path(path, "SemEval2016_arabic/SemEval2016_arabic/")
    for name in ("AR_Hotels_Train_SB2.xml", "AR_HOTE_SB2_TEST.xml.gold"):
        for review in ElementTree.fromstring((directory / name).read_bytes()).iter("Review"):
            text = " ".join(sentence.text or "" for sentence in review.iter("text"))
            opinions = review.findall(".//Opinion[@category='HOTEL#GENERAL']")
            labels = {_LABELS.get(opinion.get("polarity", "")) for opinion in opinions}
            rows.append((text, labels.pop() if len(labels) == 1 else None))
    return pd.DataFrame(rows, columns=["text", "label"])


@cache
def read_demo(name: str = "reviews") -> pd.DataFrame:
    """Read the demo corpus's `reviews`, or the model-written `phrases` that they consist of, with English glosses."""
    return pd.read_csv(paths.RESOURCE_DIRECTORY / f"demo-{name}.csv")


BY_SUFFIX = {".csv": read_csv, ".tsv": read_tsv, ".txt": read_tsv, ".xlsx": read_ajgt, ".zip": read_semeval}
