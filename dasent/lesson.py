"""Teaching aids for the method notebooks: glossed examples from the demo corpus, and a summary of a result."""

import math
from typing import Any

import pandas as pd

from dasent._utils import paths
from dasent._utils.errors import DasentError
from dasent.datasets.readers import read_demo
from dasent.datasets.splits import Part
from dasent.report import published, stats
from dasent.report.captions import format_caveats, format_pair, get_substitute_mark
from dasent.report.frames import Table, format_number, make_table
from dasent.report.selection import Results, compute_mean, group_by_pair
from dasent.study.records import Record
from dasent.study.runner import make_runner
from dasent.study.store import RecordStore
from dasent.study.study import Study
from dasent.text.arabic import clean


def examples(study: Study, part: Part, count: int = 4) -> Table:
    """Tabulate the first `count` texts of one part of a split of `demo`, with their labels and English glosses."""
    rows = study.corpus.rows.iloc[part.items[:count]]
    lines = [[("negative", "positive")[row.label], row.text, row.gloss] for row in rows.itertuples()]
    return make_table(["Label", "Text", "Gloss"], lines, note="The texts and glosses are model-written.", kind="prose")


def with_glosses(ngrams: pd.DataFrame) -> Table:
    """Add to a table of n-grams of `demo` the gloss of the shortest phrase that contains each one."""
    phrases = [(f" {clean(arabic)} ", english) for arabic, english in read_demo("phrases").to_numpy()]
    phrases.sort(key=lambda phrase: len(phrase[0]))
    glosses = [next((english for text, english in phrases if f" {ngram} " in text), "") for ngram in ngrams.index]
    glossed = Table(ngrams.assign(**{"in a phrase that means": glosses}))
    note = "The glosses are model-written. An n-gram that has none spans two phrases, or is oddly spelt."
    glossed.attrs = {"formats": dict.fromkeys(ngrams.columns, "+.2f")} | ngrams.attrs | {"note": note, "kind": "prose"}
    return glossed


def stored_run(study: Study, method: str, model: Any) -> Record:
    """Return the stored record of a lesson's small training, for a reader who has no torch."""
    identity = study.list_identities(make_runner(method, model, None))[0]
    if not (run := RecordStore(paths.STORED_STUDY_DIRECTORY).find(identity)):
        raise DasentError("The book stores no run with these parameters. `study.run(method, model)` computes one.")
    return run


def reading(runs: list[Record], baseline: str = "svm", called: str = "the SVM with no adaptation") -> Table:
    """Summarize a notebook's runs in words: their range, and their difference from `baseline` and from the paper."""
    if not runs:
        return make_table(["Question"], [], "There is no run to read.")

    def format_accuracy(part: list[Record]) -> str:
        return f"{compute_mean(part):.1f}%{get_substitute_mark(part)}"

    identity, pairs = runs[0].identity, group_by_pair(runs)
    extremes = [select(pairs, key=lambda pair: compute_mean(pairs[pair])) for select in (min, max)]
    worst, best = (f"{format_accuracy(pairs[pair])} on {format_pair(pair)}" for pair in extremes)
    answers = {"How accurate is it?": f"{format_accuracy(runs)} on average."}
    answers["Does the pair matter?"] = f"It goes from {worst} to {best}."
    if not math.isnan((gain := stats.estimate_difference(runs, Results().select_like(identity, baseline))).value):
        side = "ahead" if gain.value > 0 else "behind"
        verdict = f"It is clearly {side}" if gain.p < stats.ALPHA else "The difference is within noise"
        answers[f"Is it better than {called}?"] = f"{verdict}: {gain} points, with a 95% interval."
    if not math.isnan(paper := published.get_mean(identity.dataset, identity.method, list(pairs))):
        difference = format_number(compute_mean(runs) - paper, "+.1f")
        answers["Does it match the published figure?"] = f"That is {paper:.1f}%. Ours differs by {difference} points."
    return make_table(["Question", "Answer"], list(answers.items()), note=format_caveats(runs), kind="prose")
