"""The runs that the book reports: the study itself, and the controlled experiments around it."""

from collections.abc import Callable
from itertools import product
from typing import Any

from dasent._utils.errors import make_choice_error
from dasent.datasets.registry import DATASETS
from dasent.execution.jobs import Job, find_method, validate_job
from dasent.execution.reproduction import reproduce_jobs
from dasent.methods.pretrained import LABSE, MINILM
from dasent.methods.registry import METHODS, TFIDF
from dasent_book import describe, error_analysis, measures, procedures

ARABIC = "marsa lamd-semeval"
#: Each language's configuration: that of Ganin et al. for English, and ours for the paper's Arabic experiments.
ENGLISH_CONFIG = {name: value for name, value in DATASETS["amazon"].defaults.items() if name != "seeds"}
ARABIC_CONFIG = {"adaptation": 1.0, "C": 1.0, "weighting": "tfidf"}
RESAMPLED = {"sampling": "resampled"}
RULES, TUNING_SEEDS = ["source", "reverse"], 5
TARGET_LABEL_COUNTS = [25, 50, 100, 200, 400, 800]
CLASSIC_BASELINES = {"scl": "SCL", "tri-training": "Tri-training"}
#: The stable recipe's three changes, each applied alone to the published recipe at five epochs.
RECIPE_CHANGES: dict[str, dict[str, Any]] = {
    "No change": {},
    "Bias correction": {"bias_correction": True},
    "Gradient clipping": {"clip_gradients": True},
    "A tenth of the adversary's weight": {"adversary_weight": 0.1},
}


def make_grid(methods: str, datasets: str, seed_count: int, **values: list[Any]) -> list[Job]:
    """Return a job for each dataset, method and combination of `values`, on the first `seed_count` seeds."""
    combinations = [dict(zip(values, choice, strict=True)) for choice in product(*values.values())]
    return [
        Job(find_method(method), dataset, parameters | {"seeds": list(range(seed_count))})
        for dataset, method, parameters in product(datasets.split(), methods.split(), combinations)
    ]


def _swap_config(datasets: str, config: dict[str, Any], **values: list[Any]) -> list[Job]:
    values["weighting"] = [config["weighting"]]
    return [
        *make_grid("in-domain svm msda", datasets, 3, C=[config["C"]], **values),
        *make_grid("dann", datasets, 3, adaptation=[config["adaptation"]], **values),
    ]


_ALL_TFIDF, _ADVERSARIES, _CAPS = " ".join(TFIDF), "bert-alda bert-dann", [1000, 5000, 20000, None]
#: The small training that each encoder's notebook shows.
_LESSON = {"encoder": MINILM, "learning_rate": 1e-4, "batch_size": 16, "per_class": 100}
_LESSON |= {"sources": "food", "targets": "hotels", "seeds": [0]}
EXPERIMENTS = {
    "seeds": make_grid(f"{_ALL_TFIDF} self-train", ARABIC, 20),
    "tuning": [
        job
        for method in TFIDF
        for name, values in METHODS[method].candidates.items()
        for job in make_grid(method, ARABIC, TUNING_SEEDS, **{name: values})
        + make_grid(method, ARABIC, TUNING_SEEDS, rule=RULES, **{name: [values]})
    ],
    "auto": make_grid("svm msda", ARABIC, TUNING_SEEDS, C=["auto"]),
    "adversary": make_grid("dann", ARABIC, 3, adaptation=[0, 0.1, 1], learning_rate=[0.001, 0.01, 0.1]),
    "vocabulary": [
        *make_grid("svm dann", "lamd-semeval", 3, max_features=_CAPS, vocabulary=["both", "source"]),
        *make_grid("darl", "lamd-semeval", 1, max_features=_CAPS),
        *make_grid("darl", "lamd-semeval", 1, max_features=[1000, 5000], vocabulary=["source"]),
        *make_grid("msda", "lamd-semeval", 1, max_features=[None]),
    ],
    "oversampling": make_grid("in-domain svm", "lamd-semeval", 5, oversample=["before-split"]),
    "stop-words": make_grid(
        "in-domain svm", ARABIC, 3, stop_words=["remove", "remove-but-negators", "remove-negators"]
    ),
    "morphology": [
        *make_grid("in-domain svm", ARABIC, 20, tokens=["words", "stems"], max_features=[None]),
        *make_grid("in-domain svm", ARABIC, 3, tokens=["chars"], max_features=[None]),
        *make_grid(_ALL_TFIDF, ARABIC, 3, tokens=["stems"]),
    ],
    "length": [
        *make_grid("in-domain svm", "lamd-semeval", 20, max_words=[14]),
        *make_grid("dann", "lamd-semeval", 3, max_words=[14]),
    ],
    "hashtags": make_grid("in-domain svm", "marsa", 20, sampling=["by-hashtag"]),
    "english": [
        *make_grid("in-domain svm dann", "amazon", 10, sampling=["resampled"]),
        *make_grid("msda", "amazon", 5, sampling=["resampled"]),
    ],
    "recipe": _swap_config("amazon", ARABIC_CONFIG, sampling=["resampled"]) + _swap_config(ARABIC, ENGLISH_CONFIG),
    "collapse": [
        *make_grid("finetune", ARABIC, 1, encoder=[MINILM]),
        *make_grid(_ADVERSARIES, ARABIC, 1, encoder=[MINILM], recipe=["program"], epochs=[5]),
    ],
    "program": [
        Job(method, "marsa", {"encoder": LABSE, "recipe": "program", "sources": source, "targets": "SPO", "seeds": [0]})
        for method, source in (("bert-dann", "SOC"), ("bert-alda", "POL"))
    ],
    "lessons": [Job(method, "demo", _LESSON) for method in ("finetune", "bert-alda", "bert-dann")],
    "encoder-seeds": make_grid("finetune", ARABIC, 3, encoder=[LABSE])
    + make_grid(_ADVERSARIES, ARABIC, 1, encoder=[LABSE]),
    "ablation": [
        *make_grid("self-train", ARABIC, 5, word_list=[False]),
        *make_grid("self-train", ARABIC, 5, rounds=[0]),
        *make_grid("self-train", ARABIC, 5, hashtags=["keep"]),
        *make_grid("self-train", ARABIC, 5, letters=[False]),
        *make_grid("self-train", ARABIC, 5, voters=["bayes", "ridge", "none"]),
    ],
    "imbalance": make_grid("svm self-train", ARABIC, 5, target_positive=[0.15, 0.85]),
    "frozen-encoder": make_grid("self-train", ARABIC, 1, encoder=[LABSE]),
    "outside": [
        *make_grid("svm msda", "outside", 1, C=["auto"]),
        *make_grid("self-train", "outside", 1, word_list=[True, False]),
        *make_grid("self-train", "outside", 1, encoder=[LABSE]),
        *make_grid("self-train", "outside", 1, voters=["none"]),
    ],
    "target-labels": [
        *make_grid("svm", ARABIC, 5, target_labels=TARGET_LABEL_COUNTS),
        *make_grid("svm", ARABIC, 5, sources=["pooled"]),
    ],
    "baselines": make_grid(" ".join(CLASSIC_BASELINES), ARABIC, 5),
}
#: Experiments that need a GPU. The stored study has no run of them, and the chapters show any that a reader adds.
GPU_EXPERIMENTS = {
    "ten-encoder-seeds": make_grid(f"finetune {_ADVERSARIES}", ARABIC, 10, encoder=[LABSE]),
    "published-recipe": make_grid(
        _ADVERSARIES, "marsa", 1, encoder=[LABSE], recipe=["program"], learning_rate=[5e-6, 2e-5]
    ),
    "recipe-changes": [
        Job(job.method, job.dataset, job.parameters | change)
        for job in make_grid(_ADVERSARIES, "marsa", 1, encoder=[LABSE], recipe=["program"], epochs=[5])
        for change in RECIPE_CHANGES.values()
    ],
}
#: The experiments that are functions, and not grids of notebooks.
PROCEDURES: dict[str, Callable[[], None]] = {
    "same-features": procedures.run_same_features,
    "in-domain-encoder": procedures.run_in_domain_finetuning,
    "errors": error_analysis.store_analysis,
}


def store_descriptions(datasets: list[str]) -> None:
    """Store the facts behind Table 1 and Figures 1 and 2, for those of `datasets` that the paper has."""
    for name in datasets:
        if name in DATASETS and DATASETS[name].published_as and DATASETS[name].has_text:
            describe.store_description(name)


def run_experiments(
    names: list[str],
    datasets: list[str],
    methods: list[str],
    parameters: dict[str, Any],
    job_count: int,
    scheduler: str | None,
) -> None:
    """Run the named experiments. `datasets` and `methods`, if not empty, select among their notebooks."""
    choices = [*EXPERIMENTS, *GPU_EXPERIMENTS, *PROCEDURES, *measures.MEASURES, "corpora"]
    for name in set(names) - {*choices, "all"}:
        raise make_choice_error("experiment", name, [*choices, "all"])
    if "all" in names:
        names = [name for name in choices if name not in (*GPU_EXPERIMENTS, "in-domain-encoder") or name in names]
    jobs = [
        validate_job(Job(job.method, job.dataset, job.parameters | parameters))
        for name in names
        for job in (EXPERIMENTS | GPU_EXPERIMENTS).get(name, [])
        if job.dataset in (datasets or DATASETS) and job.method in (methods or [job.method])
    ]
    if jobs:
        reproduce_jobs(jobs, job_count, scheduler)
    if "corpora" in names:
        store_descriptions(datasets or ARABIC.split())
    if not (datasets or methods):
        for name in filter(names.__contains__, PROCEDURES):
            PROCEDURES[name]()
        measures.store_measures([name for name in names if name in measures.MEASURES])
