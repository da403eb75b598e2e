"""The book's view of the records: which datasets and encoders lead its tables, and the differences that it quotes."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from dasent.datasets.registry import DATASETS
from dasent.methods.bert_dann import RECIPES
from dasent.methods.pretrained import ARABERT, LABSE, is_paper_encoder
from dasent.methods.registry import BASELINE, IN_DOMAIN, METHODS, TFIDF, TRANSFORMERS
from dasent.report import captions, figures, stats
from dasent.report.pictures import Picture
from dasent.report.selection import Results, compute_mean, group_by_pair, is_headline
from dasent.report.stats import Estimate
from dasent.study.defaults import Parameters, expand_defaults, filter_parameters
from dasent.study.records import Record

TWEETS, SUBSTITUTE_REVIEWS, ENGLISH = "marsa", "lamd-semeval", "amazon"
#: The book uses the seeds below this, so that a reader's trials on others leave it unchanged.
MAX_SEEDS = 20


@dataclass(frozen=True, order=True)
class EncoderConfig:
    """What the three encoder columns of one table share: an encoder, and the adversaries' recipe and epochs."""

    encoder: str = ARABERT
    recipe: str = "stable"
    epochs: int = RECIPES["stable"]["epochs"]

    def get_parameters(self, method: str) -> Parameters:
        """Return all three for an adversary, the encoder for fine-tuning, and nothing for any other method."""
        return {name: getattr(self, name) for name in METHODS[method].variants} if method in TRANSFORMERS else {}


class BookResults(Results):
    """The records on the book's seeds. A seed counts only if it has every pair that its variant has."""

    def __init__(self, runs: Iterable[Record] | None = None) -> None:
        super().__init__(runs)
        self._complete_variants: dict[tuple[str, str], list[list[Record]]] = {}
        self._configs: dict[tuple[str, ...], list[EncoderConfig]] = {}

    def list_variants(self, dataset: str, method: str) -> list[list[Record]]:
        if (dataset, method) not in self._complete_variants:
            variants = map(_keep_complete_seeds, super().list_variants(dataset, method))
            self._complete_variants[dataset, method] = list(filter(None, variants))
        return self._complete_variants[dataset, method]

    def select(self, dataset: str, method: str, data: str | None = None, **parameters: Any) -> list[Record]:
        """As `Results.select`. With no `encoder`, an encoder method gets the leading configuration."""
        if method in TRANSFORMERS and "encoder" not in parameters:
            parameters = self.list_configs(dataset)[0].get_parameters(method) | parameters
        return super().select(dataset, method, data, **parameters)

    def list_configs(self, *datasets: str) -> list[EncoderConfig]:
        """Return the configurations that have runs on these datasets, with the one that leads the tables first.

        That is AraBERT if it has any run. Among substitutes, one with every cell comes first, and then LaBSE. Between
        equally complete recipes, AraBERT leads with the published one and a substitute with the stable one.
        """
        if datasets not in self._configs:
            identities = (runs[0].identity for d in datasets for m in TRANSFORMERS for runs in self.list_variants(d, m))
            keys = [expand_defaults(i.method, i.parameters) for i in identities if is_headline(i)]
            configs = {EncoderConfig(key["encoder"], key["recipe"], key["epochs"]) for key in keys if "recipe" in key}
            configs |= {EncoderConfig(name) for name in {key["encoder"] for key in keys} - {c.encoder for c in configs}}

            def get_rank(config: EncoderConfig) -> tuple[Any, ...]:
                missing_count = 18 * len(datasets) - self.count_cells(config, datasets)
                is_paper = is_paper_encoder(config.encoder)
                is_other_recipe = config.recipe != ("program" if is_paper else "stable")
                return not is_paper, missing_count > 0, config.encoder != LABSE, missing_count, is_other_recipe, config

            self._configs[datasets] = sorted(configs, key=get_rank) or [EncoderConfig()]
        return self._configs[datasets]

    def count_cells(self, config: EncoderConfig, datasets: Iterable[str]) -> int:
        """Count the cells of these datasets' encoder columns that have been run with `config`."""
        columns = (self.select(d, m, **config.get_parameters(m)) for d in datasets for m in TRANSFORMERS)
        return sum(len(group_by_pair(runs)) for runs in columns)

    @property
    def reviews(self) -> str:
        """`lamd` once it has as many of the TF-IDF methods' cells as the substitute has, and else the substitute."""
        counts = [sum(len(group_by_pair(self.select(d, m))) for m in TFIDF) for d in ("lamd", SUBSTITUTE_REVIEWS)]
        return "lamd" if counts[0] >= counts[1] else SUBSTITUTE_REVIEWS

    @property
    def arabic(self) -> list[str]:
        return [self.reviews, TWEETS]

    def get_mean(self, dataset: str, method: str, **parameters: Any) -> float:
        return compute_mean(self.select(dataset, method, **parameters))

    def list_seeds(self, dataset: str, method: str, **parameters: Any) -> list[int]:
        return sorted({run.identity.seed for run in self.select(dataset, method, **parameters)})

    def estimate_gain(self, dataset: str, method: str, **parameters: Any) -> Estimate:
        """Estimate the method's accuracy less the SVM's, which has those of `parameters` that apply to it."""
        return stats.estimate_difference(*self._select_with_reference(dataset, method, BASELINE, parameters))

    def estimate_effect(self, dataset: str, method: str, base: Parameters | None = None, **parameters: Any) -> Estimate:
        """Estimate what `parameters` add to the method's accuracy under `base`, or under the defaults."""
        changed, unchanged = (self.select(dataset, method, **(base or {}) | extra) for extra in (parameters, {}))
        return stats.estimate_difference(changed, unchanged)

    def estimate_loss(self, dataset: str, method: str, **parameters: Any) -> Estimate:
        """Estimate the transfer loss: the in-domain SVM's accuracy less the method's, under the same `parameters`."""
        runs, reference = self._select_with_reference(dataset, method, IN_DOMAIN, parameters)
        return stats.estimate_difference(reference, runs)

    def _select_with_reference(
        self, dataset: str, method: str, reference: str, parameters: Parameters
    ) -> tuple[list[Record], list[Record]]:
        """Select both methods' runs. A parameter that only one of them has, such as `C`, applies to that one."""
        reference_parameters = filter_parameters(reference, parameters)
        other_parameters = {name: value for name, value in parameters.items() if name not in reference_parameters}
        runs = self.select(dataset, method, **other_parameters | filter_parameters(method, parameters))
        return runs, self.select(dataset, reference, **reference_parameters)

    def plot_estimates(
        self,
        estimate: Callable[..., Estimate],
        axis_label: str,
        datasets: list[str],
        rows: dict[str, Parameters],
        series: dict[str, Parameters],
    ) -> Picture:
        """Plot `estimate` for each dataset (a panel), under each row's parameters joined with each series'."""
        panels: dict[str, Any] = {}
        for dataset in datasets:
            values = {name: [estimate(dataset, **own | row) for row in rows.values()] for name, own in series.items()}
            panels[get_panel_title(dataset)] = (list(rows), values)
        return figures.plot_dot_panels(panels, axis_label, "Means over the pairs, with 95% intervals.")


def _keep_complete_seeds(runs: list[Record]) -> list[Record]:
    pair_counts = Counter(run.identity.seed for run in runs if run.identity.seed < MAX_SEEDS)
    return [run for run in runs if pair_counts[run.identity.seed] == max(pair_counts.values(), default=-1)]


def get_mark(dataset: str) -> str:
    return "†" if DATASETS[dataset].substitute_domain else ""


def get_panel_title(dataset: str) -> str:
    """Return a title that is true of the paper's figures and of ours. A dagger marks ours alone."""
    return captions.get_dataset_title(DATASETS[dataset].published_as or dataset) + get_mark(dataset)


@cache
def get_results() -> BookResults:
    """Return one instance for all the pages that a kernel executes."""
    return BookResults()
