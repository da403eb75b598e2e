"""Tables and figures from the stored descriptions of the corpora."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from dasent.report import tables
from dasent.report.captions import get_dataset_title
from dasent.report.frames import Table, format_number, make_table
from dasent.report.pictures import BLUE, COLOURS, GREY, ORANGE, Picture, create_figure
from dasent.report.selection import compute_mean, group_by_pair, match_runs
from dasent.study.records import Record
from dasent_book.metadata import read_metadata
from dasent_book.results import BookResults

#: Table 1 of Alqahtani et al. 2023.
TABLE_1 = {
    "lamd": {"texts": 6000, "words": 61602, "stems": 24299, "roots": 10929},
    "marsa": {"texts": 6000, "words": 29999, "stems": 11731, "roots": 5220},
}


def read_description(dataset: str) -> dict[str, Any]:
    return read_metadata(f"{dataset}/description.json")


def get_statistic(dataset: str, *keys: str) -> float:
    """One number of a description, or NaN if it is not stored."""
    value: Any = read_description(dataset)
    for key in keys:
        value = value.get(key, {})
    return float("nan") if value == {} else value


def _get_described_reviews() -> str:
    return "lamd" if read_description("lamd") else "lamd-semeval"


def tabulate_datasets() -> Table:
    reviews = _get_described_reviews()
    datasets = {reviews: TABLE_1["lamd"], "marsa": TABLE_1["marsa"]}
    rows = [
        [
            "Texts",
            *(
                format_number(v, ",")
                for d, paper in datasets.items()
                for v in (get_statistic(d, "texts"),) * 2 + (paper["texts"],)
            ),
        ]
    ]
    for unit in ("words", "stems", "roots"):
        stages = ("before cleaning", "after cleaning")
        values = (
            v
            for d, paper in datasets.items()
            for v in [*(get_statistic(d, "vocabulary", s, unit) for s in stages), paper[unit]]
        )
        rows.append([f"Distinct {unit}", *(format_number(value, ",") for value in values)])
    has_substitute = reviews != "lamd"
    marks = {"LAMD: standard Arabic reviews": "†" * has_substitute, "MARSA: Saudi dialect tweets": ""}
    return make_table(
        [
            "",
            *(
                (group, name)
                for group, mark in marks.items()
                for name in (f"Ours{mark}, raw", f"Ours{mark}, cleaned", "Paper")
            ),
        ],
        rows,
        "Table 1. The two datasets",
        "Counted on seed 0's draw. Stems and roots are Tashaphyne's.",
    )


def tabulate_cleaning() -> Table:
    reviews = _get_described_reviews()
    rows = read_description(reviews).get("counts", {}) | read_description("marsa").get("counts", {})
    has_substitute = reviews != "lamd"
    marked = {domain + "†" * (has_substitute and domain == "HOT"): row for domain, row in rows.items()}
    return tables.tabulate_row_counts(marked, "From the files to the pools that we draw from")


def plot_polar_words() -> Picture:
    """The paper's Figure 1, from the data."""
    with Path(__file__).with_name("glosses.csv").open(encoding="utf-8") as file:
        glosses = dict(csv.reader(file))
    figure, axes = create_figure(2, 4.2)
    names, descriptions = {"RES": "restaurants", "PRO": "products"}, []
    for ax, (domain, words) in zip(
        axes, read_description(_get_described_reviews()).get("polar words", {}).items(), strict=False
    ):
        for offset, name, color, hatch in ((-0.2, "RES", BLUE, ""), (0.2, "PRO", ORANGE, "///")):
            heights = np.arange(len(words)) + offset
            ax.barh(heights, [word[name] for word in words], 0.4, color=color, hatch=hatch, label=f"In {names[name]}")
        labels = [f"{glosses.get(word['word'], '')}  {word['word']}".strip() for word in words]
        ax.set_yticks(range(len(words)), labels)
        ax.set(title=f"Words of {names[domain]}", ylim=(len(words) - 0.5, -0.5))
        ax.axvline(0, color=GREY, linewidth=1)
        ax.set_xlabel("← negative   z-score   positive →", size=8)
        descriptions.append(f"In {names[domain]}: {', '.join(labels)}.")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    caption = "Figure 1. Words that carry sentiment in one LAMD domain and not another. Glosses are model-written."
    return Picture(
        figure,
        f"Bar charts of five positive and five negative words for each domain. {' '.join(descriptions)}",
        caption,
    )


def plot_adaptation() -> Picture:
    """The paper's Figure 2, from a real pair."""
    figure, axes = create_figure(3, 2.9, sharey=True)
    descriptions = []
    for ax, (heading, panel) in zip(axes, read_description("marsa").get("adaptation", {}).items(), strict=False):
        scores, labels = np.array(panel["scores"]), np.array(panel["labels"])
        bins = np.linspace(-1, 1, 25) * np.abs(scores).max()
        ax.hist(scores[labels == 1], bins, color=BLUE, alpha=0.6, label="Positive tweets")
        ax.hist(
            scores[labels == 0],
            bins,
            color=ORANGE,
            histtype="step",
            hatch="///",
            linewidth=1.5,
            label="Negative tweets",
        )
        ax.axvline(0, color="black", linewidth=1)
        descriptions.append(f"{heading}: {100 * np.mean((scores > 0) == labels):.1f}%")
        ax.set(title=descriptions[-1], xlabel="Score")
    axes[0].set_ylabel("Test tweets")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    caption = (
        "Figure 2. The idea of adaptation, on seed 0 of MARSA. Both models have labels from SOC alone, and call a "
        "tweet positive if it falls right of the line. DARL has also read unlabelled tweets from POL."
    )
    return Picture(figure, f"Three histograms of scores by class. {'; '.join(descriptions)}.", caption)


def _compute_pair_losses(reference: list[Record], runs: list[Record]) -> dict[tuple[str, str], float]:
    reference_runs, method_runs = (group_by_pair(group) for group in match_runs(reference, runs))
    return {pair: compute_mean(reference_runs[pair]) - compute_mean(method_runs[pair]) for pair in method_runs}


def list_distance_points(results: BookResults) -> dict[str, list[dict[str, float]]]:
    """For each pair of domains: its distance, its overlap, and the SVM's loss averaged over both ways."""
    points = {}
    for dataset in results.arabic:
        losses = _compute_pair_losses(results.select(dataset, "in-domain"), results.select(dataset, "svm"))
        points[dataset] = [
            row | {"loss": (losses[a, b] + losses[b, a]) / 2}
            for row in read_description(dataset).get("distances", [])
            for a, b in [row["pair"]]
            if {(a, b), (b, a)} <= losses.keys()
        ]
    return points


def correlate_distance(results: BookResults, measure_name: str) -> float:
    """Spearman's correlation of `distance` or `overlap` with transfer loss."""
    rows = [row for part in list_distance_points(results).values() for row in part]
    return (
        float(spearmanr([r[measure_name] for r in rows], [r["loss"] for r in rows]).statistic) if rows else float("nan")
    )


def plot_distances(results: BookResults) -> Picture:
    figure, axes = create_figure(2, 3.2, sharey=True)
    has_substitute = results.reviews != "lamd"
    for ax, measure_name, name in zip(
        axes, ("distance", "overlap"), ("Proxy A-distance", "Shared words (%)"), strict=True
    ):
        for index, (dataset, rows) in enumerate(list_distance_points(results).items()):
            ax.plot(
                [r[measure_name] for r in rows],
                [r["loss"] for r in rows],
                "os"[index],
                color=COLOURS[index],
                label=get_dataset_title(dataset),
            )
            for row in rows:
                pair: Any = row["pair"]
                label = "–".join(pair) + "†" * (has_substitute and "HOT" in pair)
                ax.annotate(
                    label,
                    (row[measure_name], row["loss"]),
                    (-5, 0),
                    textcoords="offset points",
                    ha="right",
                    va="center",
                    size=7,
                )
        ax.set_xlabel(name)
        ax.margins(0.3, 0.1)
    axes[0].set_ylabel("The SVM's transfer loss")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    alt = "Scatter plots of transfer loss against proxy A-distance and against shared words, for each pair of domains."
    return Picture(figure, alt, "Each pair of domains, with the loss averaged over both directions.")
