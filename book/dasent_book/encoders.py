"""Tables and sentences on the encoder columns."""

from dataclasses import replace
from typing import Any

from dasent.methods.bert_dann import RECIPES
from dasent.methods.failures import FIRST_ATTEMPT_PREFIX
from dasent.methods.pretrained import LABSE, MINILM, get_display_name, is_paper_encoder
from dasent.methods.registry import IN_DOMAIN, METHODS, TRANSFORMERS
from dasent.report import captions, published, stats, tables
from dasent.report.frames import Table, Text, format_number, make_table
from dasent.report.pictures import Exhibits
from dasent.report.selection import compute_mean, group_by_pair, match_runs
from dasent.study.records import Record
from dasent_book.experiments import RECIPE_CHANGES
from dasent_book.paper_tables import select_columns
from dasent_book.procedures import IN_DOMAIN_ENCODER
from dasent_book.results import SUBSTITUTE_REVIEWS, TWEETS, BookResults, EncoderConfig

STABLE = EncoderConfig(LABSE)
#: El Mekki et al.'s recipe on LaBSE at its own ten epochs, and on MiniLM at the five that the paper gives fine-tuning.
PUBLISHED, PUBLISHED_MINILM = (
    EncoderConfig(LABSE, "program", RECIPES["program"]["epochs"]),
    EncoderConfig(MINILM, "program", 5),
)
ADVERSARIES = ("bert-alda", "bert-dann")
_DATASET_LABELS = {"lamd": "Reviews", SUBSTITUTE_REVIEWS: "Reviews†", TWEETS: "Tweets"}


def select_runs(results: BookResults, dataset: str, method: str, config: EncoderConfig, **more: Any) -> list[Record]:
    return results.select(dataset, method, **config.get_parameters(method) | more)


def describe_config(config: EncoderConfig) -> Text:
    encoder = get_display_name(config.encoder) + " in place of AraBERT" * (not is_paper_encoder(config.encoder))
    return Text(f"{encoder}, with {'our stable' if config.recipe == 'stable' else 'the published'} recipe")


def describe_coverage(results: BookResults) -> Text:
    """Return sentences on what the encoder columns of Tables 2 and 3 hold."""
    reviews, tweets = (results.list_configs(dataset)[0] for dataset in results.arabic)
    text = f"The encoder columns have {describe_config(tweets)}."
    if reviews != tweets:
        text = f"On reviews, the encoder columns have {describe_config(reviews)}. On tweets, {describe_config(tweets)}."
    cell_count = results.count_cells(reviews, [results.reviews]) + results.count_cells(tweets, [TWEETS])
    return Text(text + f" Of their 36 cells, {36 - cell_count} have not been run." * (cell_count < 36))


def tabulate_other_configs(results: BookResults) -> Exhibits:
    """Return the table of each dataset and configuration that has runs but is not in Table 2 or 3."""
    exhibits = []
    for dataset in _DATASET_LABELS:
        is_leading = dataset in results.arabic
        for config in results.list_configs(dataset)[is_leading:]:
            columns = select_columns(results, dataset, config)
            columns = {method: runs for method, runs in columns.items() if method in TRANSFORMERS or not is_leading}
            if any(columns.values()):
                caption = f"{captions.get_dataset_title(dataset)}: {describe_config(config)}, {config.epochs} epochs"
                exhibits.append(tables.tabulate_pairs(columns, caption))
                exhibits[-1].attrs["note"] = f"{tables.format_seed_counts(columns)} × marks a failed training."
    return Exhibits(exhibits)


def estimate_gain(
    results: BookResults, dataset: str, method: str, config: EncoderConfig, **more: Any
) -> stats.Estimate:
    """Estimate what an adversary adds to fine-tuning the same encoder."""
    runs = select_runs(results, dataset, method, config, **more)
    return stats.estimate_difference(runs, select_runs(results, dataset, "finetune", config))


def tabulate_gains(results: BookResults) -> Table:
    """Return what each adversary of Tables 2 and 3 adds to plain fine-tuning, here and in the paper."""
    rows = []
    for dataset in results.arabic:
        config = results.list_configs(dataset)[0]
        for method in ADVERSARIES:
            runs, baseline = match_runs(*(select_runs(results, dataset, m, config) for m in (method, "finetune")))
            gain = published.get_mean(dataset, method) - published.get_mean(dataset, "finetune")
            rows.append(
                [
                    f"{_DATASET_LABELS[dataset]}: {captions.get_method_title(method, runs)}",
                    *(len({run.identity.seed for run in runs}), compute_mean(runs), compute_mean(baseline)),
                    *(str(stats.estimate_difference(runs, baseline)), format_number(gain, "+.1f")),
                ]
            )
    header = ["Adversary", "Seeds", "Accuracy", "Fine-tuning", "Gain", "Paper (AraBERT)"]
    return make_table(header, rows, "Points gained over fine-tuning the same encoder, on the same seeds")


def _select_in_domain_encoder(results: BookResults, dataset: str) -> list[Record]:
    return results.select(dataset, IN_DOMAIN_ENCODER, encoder=LABSE)


def estimate_in_domain_loss(results: BookResults, dataset: str, method: str) -> stats.Estimate:
    """Estimate a method's transfer loss against LaBSE fine-tuned on the target's own labels."""
    reference = _select_in_domain_encoder(results, dataset)
    return stats.estimate_difference(reference, select_runs(results, dataset, method, STABLE))


def tabulate_in_domain_loss(results: BookResults) -> Table:
    """Return each encoder method's transfer loss against the in-domain SVM, and against in-domain fine-tuning."""
    rows = []
    for dataset in (SUBSTITUTE_REVIEWS, TWEETS):
        references = results.select(dataset, IN_DOMAIN), _select_in_domain_encoder(results, dataset)
        for method in TRANSFORMERS:
            runs = select_runs(results, dataset, method, STABLE)
            row: list[Any] = [f"{_DATASET_LABELS[dataset]}: {captions.get_method_title(method, runs)}"]
            for reference in references:
                seeds = {run.identity.seed for run in match_runs(reference, runs)[0]}
                row += [str(stats.estimate_difference(reference, runs)), len(seeds)]
            rows.append(row)
    groups = "Against the in-domain SVM", "Against in-domain fine-tuning"
    header = ["Method", *((group, name) for group in groups for name in ("Loss", "Seeds"))]
    return make_table(header, rows, "Transfer loss in points", "Each is on the seeds that both of its sides have.")


def tabulate_best_epoch(results: BookResults) -> Table:
    """Return what selecting each run's epoch by its test accuracy would add."""
    rows = {}
    for config in dict.fromkeys([*results.list_configs(TWEETS)[:1], STABLE, PUBLISHED, PUBLISHED_MINILM]):
        for dataset, label in _DATASET_LABELS.items():
            for method in TRANSFORMERS:
                if runs := select_runs(results, dataset, method, config):
                    last, best = compute_mean(runs), compute_mean(runs, lambda run: max(run.curves["test accuracy"]))
                    recipe = {"stable": ", stable", "program": ", published"}[config.recipe] * (method in ADVERSARIES)
                    name = f"{label}: {captions.get_method_title(method, runs)}{recipe}"
                    rows[name] = [name, len(runs), last, best, format_number(best - last, "+.1f")]
    header = ["Method and recipe", "Runs", "Last epoch", "Best epoch", "Added"]
    return make_table(header, list(rows.values()), "Mean accuracy by how the epoch is selected")


def is_at_chance(run: Record) -> bool:
    """Whether the run's 95% interval reaches down to 50%."""
    return bool(run.accuracy - stats.compute_binomial_margin(run.accuracy, len(run.labels)) <= 50)


def list_recipe_runs(results: BookResults) -> dict[str, list[list[Record]]]:
    """Return each adversary's runs on tweets, under each encoder and recipe that has all six pairs."""
    five_epochs = replace(PUBLISHED, epochs=5)
    variants: dict[str, tuple[EncoderConfig, dict[str, Any]]] = {
        "LaBSE, stable": (STABLE, {}),
        "LaBSE, published, rate 5e-6": (PUBLISHED, {"learning_rate": 5e-6}),
        "LaBSE, published, rate 2e-5": (PUBLISHED, {}),
        **{
            f"LaBSE, published, 5 epochs: {name.lower()}": (five_epochs, change)
            for name, change in RECIPE_CHANGES.items()
        },
        "MiniLM, published, 5 epochs": (PUBLISHED_MINILM, {}),
    }
    runs = {
        name: [select_runs(results, TWEETS, m, c, **more) for m in ADVERSARIES] for name, (c, more) in variants.items()
    }
    return {name: parts for name, parts in runs.items() if all(len(group_by_pair(part)) == 6 for part in parts)}


def count_failures(runs: list[Record]) -> str:
    """Count the runs that ended at chance or whose first training failed."""
    return f"{sum(is_at_chance(run) or bool(captions.get_training_status(run)) for run in runs)} of {len(runs)}"


def tabulate_recipes(results: BookResults) -> Table:
    rows = [
        [name, *(cell for runs in parts for cell in (compute_mean(runs), count_failures(runs)))]
        for name, parts in list_recipe_runs(results).items()
    ]
    header = [(METHODS[method].title, name) for method in ADVERSARIES for name in ("Accuracy", "Failed")]
    note = "A run failed if it collapsed, predicted a single class, ended at chance, or had to be retrained."
    return make_table(["Encoder and recipe", *header], rows, "The adversaries on tweets, over all six pairs", note)


def split_attempts(run: Record) -> dict[str, Record]:
    """Return a retrained run as two, with each attempt's curves under their usual names."""
    prefix = FIRST_ATTEMPT_PREFIX
    first_curves = {name.removeprefix(prefix): values for name, values in run.curves.items() if name.startswith(prefix)}
    return {"First attempt": replace(run, curves=first_curves), "Second attempt": run}
