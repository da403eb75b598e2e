"""Running any estimator over a dataset's source-target pairs and seeds, computing only the records that are missing."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import Any, ClassVar

from joblib import Parallel, delayed
from sklearn.base import clone

from dasent._utils import constraints, paths
from dasent._utils.constraints import Constraint, allow_value, require_choice, require_integer, require_number
from dasent._utils.errors import DasentError, make_choice_error
from dasent._utils.progress import show_progress
from dasent.datasets import splits
from dasent.datasets.corpus import Corpus
from dasent.datasets.registry import load_dataset
from dasent.methods._solvers import threads
from dasent.methods.tuning import Tuned
from dasent.study.code_hash import hash_encoder
from dasent.study.pairs import select_pairs, split_source
from dasent.study.record_keys import IMPLIED_PROTOCOL, omit_implied
from dasent.study.records import Identity, Record, describe_environment, format_test, normalize_parameters
from dasent.study.runner import Runner, make_runner, unwrap_tuned
from dasent.study.store import get_store

#: Runs on domains of up to this many training texts are trained in parallel, on few threads to limit memory.
_MAX_PARALLEL_ROWS, _MAX_THREADS = 800, 4


class Study:
    """A dataset, the pairs and seeds to run on it, and its sampling protocol (Alqahtani et al., sections 3.1 and 4).

    Args:
        dataset: A dataset's name, or a DataFrame of text, label and domain, or the path of such a table.
        sources: The domains to train on, by default all. `SOC+POL` pools two, and `pooled` all but the target.
        targets: The domains to test on, by default all.
        seeds: One or a list. Each gives another sample of texts, and is the estimator's `random_state`.
        per_class: How many texts are drawn from each class of each domain. A fifth of them are for testing.
        oversample: When a small class is oversampled: `after-split`, or `before-split`, which leaks into the test set.
        max_words: Each text is truncated to this many words.
        target_positive: The positive prevalence of a target's texts, for training and for testing.
        target_labels: How many of the target's training texts are added to the source with their labels.
        sampling: `standard`; `by-hashtag`, which keeps each hashtag on one side of the split; or `resampled`, which
            gives `amazon` a new split for each seed.
        rule: `source` or `reverse`: the model selection rule, where a parameter of a method is a list. See `Tuned`.
        columns: For a table with unusual headers, which columns to read, as a string or a dict.
        labels: For a table with unusual labels, what each means, as a string or a dict.
        domains: The domains of your own table that are used, by default all.

    Attributes:
        domains: The dataset's domains.
        pairs: Each source and target that will be run.
    """

    constraints: ClassVar[dict[str, Constraint]] = {
        "per_class": require_integer(5, 1_000_000),
        "oversample": require_choice("after-split", "before-split"),
        "max_words": allow_value(require_integer(1), None),
        "target_positive": require_number("between 0 and 1", lambda value: 0 < value < 1),
        "target_labels": require_integer(0),
        "sampling": require_choice("standard", "by-hashtag", "resampled"),
    }

    def __init__(
        self,
        dataset: Any,
        sources: str | list[str] | None = None,
        targets: str | list[str] | None = None,
        seeds: int | list[int] = 0,
        *,
        per_class: int = 1000,
        oversample: str = "after-split",
        max_words: int | None = None,
        target_positive: float = 0.5,
        target_labels: int = 0,
        sampling: str = "standard",
        rule: str = "source",
        columns: Any = None,
        labels: Any = None,
        domains: str | list[str] | None = None,
    ) -> None:
        self._sampling = splits.Sampling(per_class, oversample, max_words, sampling)
        self.protocol = vars(self._sampling) | {"target_positive": target_positive, "target_labels": target_labels}
        constraints.check_values(self.constraints | Tuned.constraints, self.protocol | {"rule": rule})
        self.rule, self.seeds = rule, constraints.parse_seeds(seeds)
        self.dataset = load_dataset(dataset, columns, labels, domains)
        self.dataset.check_sampling(self._sampling)
        self.name, self.domains = self.dataset.name, list(self.dataset.domains)
        self.pairs = select_pairs(self.domains, sources, targets)
        self._splits: dict[tuple[str, int], splits.Split] = {}

    @property
    def corpus(self) -> Corpus:
        return self.dataset.corpus

    def split(self, domain: str, seed: int, role: str | None = None) -> splits.Split:
        """Return one domain's `train` and `test` parts, each with its texts `X` and its labels `y`.

        As a `source` a domain is balanced, and as a `target` it has the prevalence `target_positive`. With no `role`,
        it is a target if the study has it as one.
        """
        if domain not in self.domains:
            raise make_choice_error("domain", domain, self.domains)
        if role not in ("source", "target", None):
            raise make_choice_error("role", role, ["source", "target"])
        if (domain, seed) not in self._splits:
            self._splits[domain, seed] = self.dataset.split(domain, seed, self._sampling)
        split = self._splits[domain, seed]
        if role == "source" or (role is None and all(domain != target for _, target in self.pairs)):
            return split
        prevalence = self.protocol["target_positive"]
        return splits.Split(*(splits.set_prevalence(part, prevalence) for part in (split.train, split.test)))

    def get_labelled_part(self, source: str, target: str, seed: int) -> splits.Part:
        """Return the texts whose labels a method may use: the source's domains, and `target_labels` of the target."""
        parts = [self.split(domain, seed, "source").train for domain in split_source(source, self.domains)]
        if count := self.protocol["target_labels"]:
            available = self.split(target, seed, "target").train
            if count > len(available.y):
                raise DasentError(f"target_labels is {count}, but {target} has {len(available.y)} training texts.")
            parts.append(available.take(slice(count)))
        return splits.merge_parts(parts, seed)

    def check_splits(self) -> None:
        """Refuse a domain that is too small now, before any training."""
        for source, target in self.pairs:
            self.split(target, self.seeds[0])
            self.get_labelled_part(source, target, self.seeds[0])

    def run(self, method: str, model: Any, features: Any = None) -> list[Record]:
        """Return the record of each pair and seed: a stored one if there is one, and else a new one, saved at once.

        Args:
            method: The name of one of the study's methods, or any other name for a method of your own.
            model: Anything with `fit(X, y, *, X_target)` and `predict(X)`. The labels are 0 and 1.
            features: A transformer such as `Tfidf()`. With none, the model is given the texts.
        """
        store, runner = get_store(), make_runner(method, model, features, self.rule)
        identities = self.list_identities(runner)
        if store.read_only and self.dataset.files:
            return self._read_stored(identities)
        runs = {identity.cell: record for identity in identities if (record := store.find(identity))}
        missing = [identity for identity in identities if identity.cell not in runs]
        if missing and not store.read_only:
            paths.check_writable(store.output_directory)
        for record in show_progress(self.compute(missing, runner), f"{method} on {self.name}", len(missing)):
            store.save(record)
            runs[record.identity.cell] = record
        print(f"Reused {len(runs) - len(missing)} stored records and computed {len(missing)}.")
        ordered_runs = [runs[identity.cell] for identity in identities]
        store.mark_used(ordered_runs)
        return ordered_runs

    def _read_stored(self, identities: list[Identity]) -> list[Record]:
        """Find records without the hashes that depend on this machine: a custom method's code, and encoder files."""

        def make_portable(identity: Identity) -> tuple[Any, ...]:
            version = identity.version if isinstance(identity.version, int) else None
            return identity.cell, identity.data, version, str(identity.parameters)

        stored = {make_portable(run.identity): run for run in get_store().read_all(self.name, identities[0].method)}
        runs = [stored[key] for key in map(make_portable, identities) if key in stored]
        print(f"Reused {len(runs)} stored records. {len(identities) - len(runs)} have not been computed.")
        return runs

    def make_identity(self, method: str, version: int | str, parameters: dict[str, Any], *cell: Any) -> Identity:
        """Return the identity of a run under this study's protocol. `cell` is its source, target and seed."""
        source, target, seed = cell
        protocol = omit_implied(self.protocol | {"pooled": source not in self.domains}, IMPLIED_PROTOCOL)
        key = normalize_parameters(parameters | protocol)
        return Identity(self.name, method, version, source, target, seed, key, self.dataset.fingerprint)

    def list_identities(self, runner: Runner) -> list[Identity]:
        if not self.dataset.has_text and runner.features is None:
            raise DasentError(f"{self.name} has counts and no text, so {runner.name} cannot run on it.")
        key, version = runner.build_key(self.dataset.may_repeat(self._sampling)), runner.get_version()
        identities = [self.make_identity(runner.name, version, key, *p, s) for s in self.seeds for p in self.pairs]
        encoder_files = hash_encoder(getattr(unwrap_tuned(runner.estimator), "encoder", None))
        return [replace(identity, encoder_files=encoder_files) for identity in identities]

    def compute(self, identities: list[Identity], runner: Runner) -> Iterator[Record]:
        """Train for each identity, whatever is stored. Runs that can share a training are computed together."""

        def get_training_key(identity: Identity) -> tuple[Any, ...]:
            if runner.in_domain:
                return identity.seed, identity.target
            if runner.serves_all_targets and not self.protocol["target_labels"]:
                return identity.seed, identity.source
            # A to B is next to B to A, because mSDA reuses its layers from one to the other.
            return identity.seed, sorted(identity.pair), identity.source

        if identities:
            self.check_splits()
        groups = [list(group) for _, group in groupby(sorted(identities, key=get_training_key), get_training_key)]
        if len(groups) > 2 and runner.thread_safe and self._has_spare_threads():
            yield from self._train_in_parallel(identities, runner)
        else:
            for group in groups:
                yield from self._train_group(group, runner)

    def _has_spare_threads(self) -> bool:
        """Whether several threads are allowed, and a run is too small to use them in its own matrix products."""
        row_counts = (len(self.get_labelled_part(*pair, self.seeds[0]).y) for pair in self.pairs)
        return threads.get_thread_limit() > 1 and max(row_counts) <= _MAX_PARALLEL_ROWS

    def _train_in_parallel(self, identities: list[Identity], runner: Runner) -> Iterator[Record]:
        """Give each two domains a thread, and one estimator for both directions."""

        def train_batch(batch: list[Identity]) -> list[Record]:
            thread_runner = make_runner(runner.name, clone(runner.estimator), clone(runner.features))
            return [record for identity in batch for record in self._train_group([identity], thread_runner)]

        batches = defaultdict(list)
        for identity in identities:
            batches[identity.seed, frozenset(identity.pair)].append(identity)
        thread_count = min(threads.get_thread_limit(), _MAX_THREADS)
        parallel = Parallel(thread_count, backend="threading", return_as="generator_unordered")
        with threads.limit_blas_threads(0):
            yield from chain.from_iterable(parallel(map(delayed(train_batch), batches.values())))

    def _train_group(self, group: list[Identity], runner: Runner) -> Iterator[Record]:
        start_time, (source, target, seed) = time.perf_counter(), group[0].cell
        if runner.in_domain:
            labelled, X_target = self.split(target, seed, "source").train, None
        else:
            labelled = self.get_labelled_part(source, target, seed)
            X_target = self.split(target, seed, "target").train.X
        tests = [self.split(identity.target, seed, "target").test for identity in group]
        outputs = runner.train(labelled, X_target, tests, seed)
        for identity, test, (predictions, curves) in zip(group, tests, outputs, strict=True):
            identity = replace(identity, version=runner.get_version())  # training may have revealed further inputs
            curves = {name: [float(f"{value:.5g}") for value in values] for name, values in curves.items()}
            seconds, environment = round(time.perf_counter() - start_time, 2), describe_environment(runner.device)
            yield Record(identity, *format_test(test, predictions), curves, seconds, environment | self.dataset.origin)
