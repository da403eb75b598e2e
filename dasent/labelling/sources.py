"""Turning a user's table, or the study's corpora, into rows of `text`, `clean` (the key of duplicates) and `label`."""

import re
from bisect import bisect_left

import pandas as pd

from dasent._utils.errors import DasentError
from dasent.datasets.registry import DATASETS
from dasent.datasets.splits import MIN_PER_CLASS
from dasent.datasets.user_corpus import filter_rows
from dasent.tabular.spreadsheets import Sheet
from dasent.tabular.userfiles import NEUTRAL
from dasent.text import arabic

#: Neutral is predicted if the labelled file has this many distinct neutral texts, and they are this fraction of it.
MIN_NEUTRAL, MIN_NEUTRAL_FRACTION = 50, 0.1
#: What exports write where there is no text.
_PLACEHOLDER = re.compile(
    r"(?i)n/?a|nan|null|none|nil|undefined|\[(deleted|removed)\]|#(n/a|(ref|value|div/0)!|name\?)"
)
_TRUNCATED = re.compile(r"(?s)(.{60,}\s)\S*(?:…|\.\.\.)(?: https?://\S+)?")


def prepare_texts(texts: list[str], latin: bool) -> pd.DataFrame:
    """Normalize texts, empty the placeholders, and replace a truncated retweet by its longest continuation."""
    texts = [
        "" if len(text) < 12 and _PLACEHOLDER.fullmatch(text.strip()) else arabic.normalize_message(text)
        for text in texts
    ]
    if matches := list(filter(None, (_TRUNCATED.fullmatch(text) for text in texts if "…" in text or "..." in text))):
        bodies, originals = sorted(set(map(arabic.strip_metadata, texts))), {}
        for match in matches:
            if len(prefix := arabic.strip_metadata(match[1])) >= 50:
                continuations = bodies[bisect_left(bodies, prefix) : bisect_left(bodies, prefix + "\U0010ffff")]
                originals[match[0]] = max(continuations, key=len, default=match[0])
        texts = [originals.get(text, text) for text in texts]
    keys = map(arabic.extract_terms, texts) if latin else map(arabic.clean, map(arabic.strip_metadata, texts))
    return pd.DataFrame({"text": texts, "clean": list(keys)}, dtype=object)


def select_training_rows(sheet: Sheet, rows: pd.DataFrame, neutral: bool, excluded: pd.Index) -> pd.DataFrame:
    """Return the distinct rows whose `clean` is not `excluded`, shuffled. A repeated text gets its majority label."""
    votes = rows.groupby(["clean", "label"]).text.transform("size") / rows.groupby("clean").label.transform("count")
    majority = rows.label.where(votes > 0.5).groupby(rows.clean).transform("first")
    rows = rows.assign(domain="", label=majority.where(rows.label.notna()).fillna(rows.label))
    labels = rows[rows.clean != ""].dropna().drop_duplicates("clean").label
    if not neutral or sum(labels == NEUTRAL) < max(MIN_NEUTRAL, MIN_NEUTRAL_FRACTION * len(labels)):
        rows["label"] = rows.label.mask(rows.label == NEUTRAL)
    rows = filter_rows(sheet, rows).rows
    if (is_excluded := rows.clean.isin(excluded)).any():
        print(f"{sheet.path.name}: left out {is_excluded.sum():,} more rows, which are also among the checked ones.")
    rows = rows[~is_excluded].sample(frac=1, random_state=0)
    if min(sum(rows.label == label) for label in (0, 1)) < MIN_PER_CLASS:
        raise DasentError(f"{sheet.path} has too few rows: training needs {MIN_PER_CLASS} distinct texts of a class.")
    return rows


def sample_datasets(names: list[str]) -> pd.DataFrame:
    """Return a balanced sample of up to 2,000 texts from each domain of these datasets, cut at 50 words."""
    rows = pd.concat([DATASETS[name].corpus.rows for name in names], ignore_index=True).sample(frac=1, random_state=0)
    sizes = pd.crosstab(rows.domain, rows.label).min(axis=1).clip(upper=1000)
    rows = rows[rows.groupby(["domain", "label"]).cumcount() < rows.domain.map(sizes)]
    print(f"Training on {len(rows):,} texts from {' and '.join(DATASETS[name].title for name in names)}.")
    return rows.assign(text=[" ".join(text.split()[:50]) for text in rows.text])
