"""Selecting the runs behind a number: by dataset fingerprint, method variant, pairs and seeds."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import Any

from dasent._utils.constraints import parse_list, parse_seeds
from dasent._utils.errors import DasentError
from dasent.datasets.registry import DATASETS
from dasent.methods.registry import IN_DOMAIN, METHODS
from dasent.study import defaults
from dasent.study.record_keys import IMPLIED_PROTOCOL, build_estimator_key
from dasent.study.records import Identity, Pair, Record, normalize_parameters
from dasent.study.store import get_store
from dasent.study.study import Study
from dasent.text.tfidf import Tfidf

#: The runs of each column of a table, by its label.
Columns = dict[str, list[Record]]


@cache
def _get_default_key(method: str, dataset: str, encoder: str | None = None) -> dict[str, Any]:
    key = defaults.build_key_parameters(method, dataset, {"encoder": encoder} if encoder else {})
    return defaults.expand_defaults(method, key)


def get_protocol(identity: Identity) -> dict[str, Any]:
    """Return the parameters of `Study` under which a record was made."""
    return {name: (IMPLIED_PROTOCOL | identity.parameters)[name] for name in Study.constraints}


def get_overrides(identity: Identity) -> dict[str, Any]:
    """Return what in a record differs from the current study, apart from its encoder. A custom method has `code`."""
    method, parameters = identity.method, defaults.expand_defaults(identity.method, identity.parameters)
    if method in METHODS:
        expected = _get_default_key(method, identity.dataset, parameters.get("encoder"))
        expected = expected | {"version": METHODS[method].version}
        parameters = ({"folds": "by-row"} if "folds" in expected else {}) | parameters | {"version": identity.version}
    else:
        shared_names = {*Study.constraints, *IMPLIED_PROTOCOL, *build_estimator_key(Tfidf())}
        expected = {k: v for k, v in _get_default_key(IN_DOMAIN, identity.dataset).items() if k in shared_names}
        parameters["code"] = identity.version
    return {name: value for name, value in parameters.items() if name not in expected or value != expected[name]}


def is_headline(identity: Identity) -> bool:
    """Whether a record is one of the study's own, or is of a custom method under the study's protocol."""
    if identity.method in METHODS:
        return get_overrides(identity).keys() <= set(METHODS[identity.method].variants)
    return not get_overrides(identity).keys() & Study.constraints.keys()


def has_current_fingerprint(identity: Identity) -> bool:
    return identity.dataset not in DATASETS or identity.data == DATASETS[identity.dataset].fingerprint


def group_runs[Key](runs: Iterable[Record], key: Callable[[Identity], Key]) -> dict[Key, list[Record]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run.identity)].append(run)
    return dict(groups)


def group_by_variant(runs: Iterable[Record]) -> list[list[Record]]:
    """Return the runs of each variant. The variant of the last run comes last."""
    groups = group_runs(list(runs)[::-1], attrgetter("variant"))
    return [group[::-1] for group in reversed(groups.values())]


def group_by_pair(runs: Iterable[Record]) -> dict[Pair, list[Record]]:
    """Group the runs of one variant. Every average goes through here, so none can mix two variants."""
    runs = list(runs)
    if len(variants := {run.identity.variant for run in runs}) > 1:
        raise DasentError(f"runs must be of one method, with one set of parameters and data; got {len(variants)}.")
    return group_runs(runs, attrgetter("pair"))


def compute_mean(runs: Iterable[Record], metric: str | Callable[[Record], float] = "accuracy") -> float:
    """Return the mean over pairs of each pair's mean over seeds, or NaN. `metric` is an attribute or a function."""
    get_value = attrgetter(metric) if isinstance(metric, str) else metric
    means = [sum(map(get_value, part)) / len(part) for part in group_by_pair(runs).values()]
    return sum(means) / len(means) if means else math.nan


def match_runs(*groups: list[Record]) -> list[list[Record]]:
    """Restrict each group to the pairs and seeds that all have.

    Beside runs with a single source, a run with a pooled source counts for each of its domains.
    """
    if any(run.identity.parameters.get("pooled") is None for group in groups for run in group[:1]):
        groups = tuple([copy for run in group for copy in _split_pooled(run)] for group in groups)
    by_cell = [{run.identity.cell: run for run in group} for group in groups]
    shared_cells = sorted(set.intersection(*map(set, by_cell)))
    return [[runs[cell] for cell in shared_cells] for runs in by_cell]


def _split_pooled(run: Record) -> list[Record]:
    if not run.identity.parameters.get("pooled"):
        return [run]
    return [replace(run, identity=replace(run.identity, source=source)) for source in run.identity.source.split("+")]


def match_columns(required: Columns, optional: Columns | None = None) -> Columns:
    """Restrict the `required` columns to their shared pairs and seeds, and prepend each optional one that has those."""
    shared = match_runs(*required.values())[0]
    if not shared:
        raise DasentError(f"These columns share no pair and seed: {', '.join(required)}.")
    covering = {k: runs for k, runs in (optional or {}).items() if len(match_runs(shared, runs)[0]) >= len(shared)}
    columns = covering | required
    return dict(zip(columns, match_runs(*columns.values()), strict=True))


class Results:
    """The current records of the store, or those given. Later records count as more recent."""

    def __init__(self, runs: Iterable[Record] | None = None) -> None:
        self._runs = None if runs is None else group_runs(runs, attrgetter("dataset", "method"))
        self._variants: dict[tuple[str, str], list[list[Record]]] = {}

    def list_variants(self, dataset: str, method: str) -> list[list[Record]]:
        """Return the runs of each variant of a method, with the most recent last."""
        if (dataset, method) not in self._variants:
            runs = get_store().read_all(dataset, method) if self._runs is None else self._runs.get((dataset, method))
            self._variants[dataset, method] = [
                sorted(variant, key=lambda run: (run.identity.seed, run.identity.pair))
                for variant in group_by_variant(runs or [])
                if (identity := variant[0].identity).dataset == dataset and has_current_fingerprint(identity)
                if method not in METHODS or identity.version == METHODS[method].version
            ]
        return self._variants[dataset, method]

    def select(self, dataset: str, method: str, data: str | None = None, **parameters: Any) -> list[Record]:
        """Return the runs of the most recent variant that has the defaults for all but `parameters`.

        `data` is a fingerprint. `seeds`, `sources` and `targets` filter the runs. A custom method's own defaults are
        not known, so any value matches where `parameters` has none.
        """
        pooled = {"pooled": True} if parameters.pop("pooled", False) else {}
        if method in METHODS:
            key = defaults.build_key_parameters(method, dataset, parameters) | pooled
        else:
            protocol = {name: _get_default_key(IN_DOMAIN, dataset)[name] for name in {*Study.constraints, "pooled"}}
            key = normalize_parameters(protocol | parameters | pooled)

        def is_match(identity: Identity) -> bool:
            if method in METHODS:
                return identity.parameters == key
            actual = IMPLIED_PROTOCOL | identity.parameters | {"code": identity.version}
            return all(actual.get(k) == v for k, v in key.items() if k not in ("seeds", "sources", "targets"))

        variants = (runs for runs in self.list_variants(dataset, method) if data in (None, runs[0].identity.data))
        *_, runs = [], *(runs for runs in variants if is_match(runs[0].identity))
        for field, parse in (("seed", parse_seeds), ("source", parse_list), ("target", parse_list)):
            if (value := parameters.get(f"{field}s")) is not None:
                allowed = [value, *parse(value)]  # a domain's own name may contain a comma
                runs = [run for run in runs if getattr(run.identity, field) in allowed]
        return runs

    def select_like(self, identity: Identity, method: str) -> list[Record]:
        """Return a study method's runs on the data and protocol of `identity`.

        An encoder method has the same encoder if `identity` has one, and else the one with the most runs.
        """
        parameters = get_protocol(identity)
        if method in METHODS and METHODS[method].group == "transformers":
            variants = sorted(self.list_variants(identity.dataset, method), key=len)
            encoders = [identity, *(runs[0].identity for runs in reversed(variants))]
            parameters |= next(({"encoder": e} for i in encoders if (e := i.parameters.get("encoder"))), {})
        return self.select(identity.dataset, method, identity.data, **parameters)
