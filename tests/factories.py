"""Records with random predictions, for the tests of tables and statistics."""

from dataclasses import replace

import numpy as np

from dasent import Study
from dasent.datasets.splits import Split
from dasent.study.defaults import build_estimator, filter_parameters
from dasent.study.records import Record
from dasent.study.runner import make_runner


def make_records(dataset, method, accuracy, seeds=(0,), random=None, **parameters):
    """Return records in which each prediction is correct with the probability `accuracy`, in per cent."""
    random, items = random or np.random.RandomState(0), " ".join(map(str, range(400)))
    runner = make_runner(method, *build_estimator(method, filter_parameters(method, parameters)))
    protocol = {name: value for name, value in parameters.items() if name in Study.constraints}

    def draw_predictions():
        return "".join(np.where(random.rand(400) < accuracy / 100, "1", "0"))

    return [
        Record(identity, "1" * 400, draw_predictions(), items, {}, 0, {})
        for identity in Study(dataset, seeds=list(seeds), **protocol).list_identities(runner)
    ]


def compute_records(study, method, model, features=None):
    """Train on each pair and seed, without reading or writing the store."""
    runner = make_runner(method, model, features)
    return list(study.compute(study.list_identities(runner), runner))


def flip_labels(study, domain):
    """Invert the labels of both parts of a domain's split for seed 0."""
    split = study.split(domain, 0)
    study._splits[domain, 0] = Split(*(replace(part, y=1 - part.y) for part in (split.train, split.test)))
