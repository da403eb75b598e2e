"""Tables 2 and 3 in each of their views, and Figures 3 and 4."""

from typing import Any

from dasent.datasets.registry import DATASETS
from dasent.methods.pretrained import is_paper_encoder
from dasent.methods.registry import BASELINE, IN_DOMAIN, METHODS, TFIDF, TRANSFORMERS
from dasent.report import captions, figures, published, tables
from dasent.report.frames import Table, format_number, make_table
from dasent.report.pictures import Picture
from dasent.report.selection import Columns, compute_mean, group_by_pair, match_runs
from dasent.study.records import Pair
from dasent_book.experiments import RESAMPLED
from dasent_book.results import ENGLISH, BookResults, EncoderConfig, get_mark, get_panel_title

#: Each view's part of the title, its note, and the format of its numbers.
VIEWS = {
    "ours": ("our accuracy", "", ".1f"),
    "paper": ("the published accuracy", "▾ marks a figure below the published SVM's.", ".2f"),
    "difference": ("ours less the published", "In points.", "+.1f"),
    "spread": ("the seed variation", f"In points: {tables.SPREAD_DEFINITION}.", ".1f"),
}
_LOSS_AXIS = "Transfer loss in points (lower is better)"


def select_columns(results: BookResults, dataset: str, config: EncoderConfig | None = None) -> Columns:
    """Return the runs of each of the paper's columns, with the leading configuration unless another is given."""
    config = config or results.list_configs(dataset)[0]
    methods = TFIDF + TRANSFORMERS * DATASETS[dataset].has_text
    return {method: results.select(dataset, method, **config.get_parameters(method)) for method in methods}


def tabulate_with_gains(columns: Columns, caption: str) -> Table:
    """Tabulate accuracy by pair, with each column's seed count and its gain over the SVM on those seeds."""
    table = tables.tabulate_pairs(columns, caption)
    matched = [match_runs(runs, columns[BASELINE]) for runs in columns.values()]
    footer: dict[str, list[float]] = {
        "Seeds": [len({run.identity.seed for run in runs}) for runs in columns.values()],
        "SVM, same seeds": [compute_mean(baseline) for _, baseline in matched],
        "Gain over it": [compute_mean(runs) - compute_mean(baseline) for runs, baseline in matched],
    }
    formats = {"Seeds": "d", "SVM, same seeds": ".1f", "Gain over it": "+.1f"}
    rows = [[row, *values] for row, *values in table.itertuples(name=None)]
    for row, values in footer.items():
        marks = [captions.get_substitute_mark(runs) * (row != "Seeds") for runs in columns.values()]
        rows.append([row, *(format_number(v, formats[row]) + mark for v, mark in zip(values, marks, strict=True))])
    return make_table(
        ["Pair", *table.columns], rows, **table.attrs | {"note": _shorten_note(columns), "kind": "scores summary-rows"}
    )


def _shorten_note(columns: Columns) -> str:
    """The chapter explains the substitutes once, so the note has only what is particular to the table."""
    failures = "× marks a mean with a failed training in it." * any(
        "×" in tables.get_marks(r) for r in columns.values()
    )
    return f"In per cent. ▾ marks negative transfer: a mean below the SVM's on the same seeds. {failures}"


def _compute_cell(dataset: str, method: str, columns: Columns, pairs: list[Pair], view: str) -> tuple[float, str]:
    if view == "paper":
        value = published.get_mean(dataset, method, pairs)
        return value, "▾" * (method != IN_DOMAIN and value < published.get_mean(dataset, BASELINE, pairs))
    runs = tables.filter_pairs(columns[method], pairs)
    reference = published.get_mean(dataset, method, list(group_by_pair(runs)))
    return tables.compute_spread(runs) if view == "spread" else compute_mean(runs) - reference, tables.get_marks(runs)


def tabulate_view(results: BookResults, dataset: str, name: str, view: str = "ours") -> Table:
    """Return one view of Table 2 or 3, or of the English table."""
    columns, (subtitle, note, format_spec) = select_columns(results, dataset), VIEWS[view]
    corpus = DATASETS[dataset].published_as if view == "paper" else dataset
    caption = f"{name}. {captions.get_dataset_title(corpus or dataset)}: {subtitle}"
    if view == "ours":
        return tabulate_with_gains(columns, caption)
    headings = {method: tables.get_heading(method, runs) for method, runs in columns.items()}
    for method in columns.keys() & set(TRANSFORMERS):
        encoder, title = headings[method]
        if view != "spread" and not is_paper_encoder(results.list_configs(dataset)[0].encoder):
            headings[method] = "AraBERT" if view == "paper" else f"{encoder} less AraBERT", title
    rows = []
    marks: dict[tuple[str, tuple[str, str]], str] = {}
    for row, pairs in tables.list_rows([run for runs in columns.values() for run in runs]).items():
        cells = {method: _compute_cell(dataset, method, columns, pairs, view) for method in columns}
        rows.append([row, *(value for value, _ in cells.values())])
        marks |= {(row, headings[method]): mark for method, (_, mark) in cells.items()}
    formats = dict.fromkeys(headings.values(), format_spec)
    return make_table(["Pair", *headings.values()], rows, caption, note, formats=formats, marks=marks, kind="scores")


def list_csv_rows(results: BookResults, dataset: str) -> list[list[Any]]:
    """Return Table 2 or 3 as the rows of a CSV file. An average has no source and no target."""
    header = "dataset source target method encoder runs accuracy sd paper difference stand_in recipe failure"
    rows: list[list[Any]] = [list(header.split())]
    for method, column in select_columns(results, dataset).items():
        parameters = results.list_configs(dataset)[0].get_parameters(method)
        for label, pairs in tables.list_rows(column).items() if column else []:
            runs, reference = tables.filter_pairs(column, pairs), published.get_mean(dataset, method, pairs)
            accuracy, pair = compute_mean(runs), ("", "") if label == "Average" else pairs[0]
            deviation = round(tables.compute_spread(runs), 2) if len(runs) > len(pairs) else ""
            scores = round(accuracy, 2), deviation, round(reference, 2), round(accuracy - reference, 2)
            failures = "; ".join(sorted(set(map(captions.get_failure, runs)) - {""}))
            notes = "; ".join(captions.list_substitutes(runs)), parameters.get("recipe"), failures
            rows.append([dataset, *pair, method, parameters.get("encoder"), len(runs), *scores, *notes])
    return rows


def get_published_loss(dataset: str, method: str) -> float:
    return published.get_mean(dataset, IN_DOMAIN) - published.get_mean(dataset, method)


def plot_transfer_loss(results: BookResults) -> Picture:
    """The paper's Figure 3."""
    panels: dict[str, Any] = {}
    for dataset in results.arabic:
        columns = {m: runs for m, runs in select_columns(results, dataset).items() if m != IN_DOMAIN}
        series = {
            "Ours († substitute hotels)" if get_mark(results.reviews) else "Ours": [
                results.estimate_loss(dataset, method) for method in columns
            ],
            "The paper (AraBERT, and LAMD's hotels)": [get_published_loss(dataset, method) for method in columns],
        }
        panels[get_panel_title(dataset).rstrip("†")] = [captions.get_method_title(*c) for c in columns.items()], series
    caption = (
        "Figure 3. Mean transfer loss, with 95% intervals. Each method is paired with the in-domain SVM on its seeds."
    )
    return figures.plot_dot_panels(panels, _LOSS_AXIS, caption)


def plot_languages(results: BookResults) -> Picture:
    """The paper's Figure 4."""
    panels: dict[str, Any] = {}
    our_label = "Ours († substitute hotels in the reviews)" if get_mark(results.reviews) else "Ours"
    for method in ("dann", "msda"):
        ours = [results.estimate_loss(dataset, method) for dataset in results.arabic]
        ours.append(results.estimate_loss(ENGLISH, method, **RESAMPLED))
        theirs = [get_published_loss(dataset, method) for dataset in results.arabic]
        theirs.append(results.get_mean(ENGLISH, IN_DOMAIN) - published.get_mean(ENGLISH, method))
        series = {our_label: ours, "From published tables": theirs}
        panels[METHODS[method].title] = ["Arabic reviews", "Arabic tweets", "English reviews"], series
    caption = (
        "Figure 4. Transfer loss in Arabic and in English, with 95% intervals. The published English dots subtract "
        "Ganin et al.'s accuracies from our in-domain SVM's on their split."
    )
    return figures.plot_dot_panels(panels, _LOSS_AXIS, caption)
