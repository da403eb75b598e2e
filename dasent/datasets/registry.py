"""Each dataset: its files, how they are read and split, and its default parameters in the study."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from dasent._utils import downloads, paths
from dasent._utils.errors import DasentError, make_choice_error
from dasent.datasets import readers, splits, user_corpus
from dasent.datasets.corpus import Corpus, add_clean_column, build_corpus
from dasent.text import arabic


@dataclass
class Dataset:
    """Published files of labelled texts, from which the protocol draws its splits."""

    name: str
    title: str
    #: Each domain, in the paper's order, and its files in the manifest.
    domains: dict[str, list[str]]
    #: The parameters whose value on this dataset is not the usual one.
    defaults: dict[str, Any] = field(default_factory=dict)
    #: The name under which the published tables hold figures for this dataset, if they do.
    published_as: str | None = None
    #: The domain whose corpus is not the paper's.
    substitute_domain: str | None = None
    #: A sentence that goes under every table of results.
    caveat: str = ""
    #: True if no class needs oversampling under the default protocol.
    never_short: bool = False
    #: What distinguishes a user's table from another of the same name. It is stored in each record's environment.
    origin: dict[str, str] = field(default_factory=dict)

    has_text: ClassVar[bool] = True

    @property
    def files(self) -> list[str]:
        return [name for names in self.domains.values() for name in names]

    @cached_property
    def corpus(self) -> Corpus:
        return build_corpus(add_clean_column(self._read_domains(self.domains)))

    def _read_domains(self, domains: Iterable[str]) -> pd.DataFrame:
        files = [(domain, downloads.fetch_file(name)) for domain in domains for name in self.domains[domain]]
        parts = [readers.BY_SUFFIX[path.suffix](path).assign(domain=domain) for domain, path in files]
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def fingerprint(self) -> str:
        """The hash of the content, for a record's key. It comes from the manifest, so it needs no corpus."""
        return paths.hash_text(" ".join(downloads.read_manifest()[name]["git_blob_sha1"] for name in self.files))

    def check_sampling(self, options: splits.Sampling) -> None:
        if options.sampling == "resampled":
            raise DasentError(f"sampling=resampled does not apply to {self.name}, which each seed samples anew.")

    def may_repeat(self, options: splits.Sampling) -> bool:
        """Whether a training part might contain a text twice. This needs no corpus."""
        return not (self.never_short and options.per_class == 1000 and options.sampling != "by-hashtag")

    def split(self, domain: str, seed: int, options: splits.Sampling) -> splits.Split:
        return splits.sample_stratified(self.corpus, domain, seed, options)


class CountDataset(Dataset):
    """Rows of n-gram counts in svmlight files, which come split into a training file and a test file."""

    has_text = False

    @cached_property
    def corpus(self) -> Corpus:
        raise DasentError(f"{self.name} has counts and no text.")

    def check_sampling(self, options: splits.Sampling) -> None:
        if options not in (splits.Sampling(), splits.Sampling(sampling="resampled")):
            raise DasentError(f"{self.name} has no text: per_class, oversample, max_words and by-hashtag do not apply.")

    def split(self, domain: str, seed: int, options: splits.Sampling) -> splits.Split:
        """`resampled` draws 1,000 training rows and 500 test rows of each class from both files' distinct rows."""
        train, test = (readers.read_svmlight(downloads.fetch_file(name)) for name in self.domains[domain])
        if options.sampling == "standard":
            return splits.Split(train, test)
        rows = replace(splits.merge_parts([train, test], 0), items=np.arange(len(train.y) + len(test.y)))
        is_distinct = ~pd.Series([row.indices.tobytes() for row in rows.X]).duplicated().to_numpy()
        random = splits.make_random_state(domain, seed)
        pools = np.array([random.permutation(rows.items[is_distinct & (rows.y == label)])[:1500] for label in (0, 1)])
        train_items, test_items = random.permutation(pools[:, :1000].ravel()), np.sort(pools[:, 1000:].ravel())
        return splits.Split(rows.take(train_items), rows.take(test_items))


class DemoDataset(Dataset):
    """The model-written reviews that come with the package. Their rows have a `gloss` too."""

    @cached_property
    def corpus(self) -> Corpus:
        return build_corpus(add_clean_column(readers.read_demo()))

    @cached_property
    def fingerprint(self) -> str:
        return paths.hash_text(readers.read_demo().to_json())


class ExternalDataset(Dataset):
    """The study's six domains as sources, and as targets up to 1,000 unstratified texts of each external corpus."""

    @cached_property
    def corpus(self) -> Corpus:
        rows = self._read_domains(self.defaults["targets"])
        rows["clean"] = rows.text.map(arabic.extract_terms)  # this keeps texts in Latin script
        # ArSarcasm took some of its tweets from ASTD, where they stay.
        is_from_astd = (rows.domain == "ArSarcasm") & rows.clean.isin(rows.clean[rows.domain == "ASTD"])
        parts = [DATASETS["lamd-semeval"].corpus, DATASETS["marsa"].corpus]
        is_in_study = rows.text.map(arabic.clean).isin(pd.concat(part.rows.clean for part in parts))
        parts.append(build_corpus(rows[~is_from_astd & ~is_in_study]))
        return Corpus(pd.concat([p.rows for p in parts], ignore_index=True), pd.concat([p.counts for p in parts]))

    def split(self, domain: str, seed: int, options: splits.Sampling) -> splits.Split:
        if domain in self.defaults["targets"]:
            return splits.sample_unstratified(self.corpus, domain, 1000, options.max_words)
        return super().split(domain, seed, options)


class UserDataset(Dataset):
    """A user's table of text, label and domain. With its extension, its name is never that of a named dataset."""

    def __init__(self, table: Path | pd.DataFrame, columns: Any, labels: Any, domains: Any) -> None:
        self.corpus = user_corpus.read_corpus(table, columns, labels, domains)
        self.fingerprint = paths.hash_text(self.corpus.rows[["domain", "text", "label"]].to_json())
        name, origin = "DataFrame", "a DataFrame"
        if isinstance(table, Path):
            name, modified = table.name, datetime.fromtimestamp(table.stat().st_mtime)
            origin = f"{table.absolute().parent.name}/{name} of {modified:%Y-%m-%d %H:%M:%S}"
        origin += f", columns {columns}" * bool(columns) + f", labels {labels}" * bool(labels)
        super().__init__(name, name, {key: [] for key in sorted(self.corpus.counts.index)}, origin={"file": origin})


_CLASSES = {"text": Dataset, "counts": CountDataset, "demo": DemoDataset, "external": ExternalDataset}
_ENTRIES = paths.read_toml("datasets")
DATASETS: dict[str, Dataset] = {name: _CLASSES[row.pop("type", "text")](name, **row) for name, row in _ENTRIES.items()}
#: The datasets of the paper, which `reproduce` runs by default.
PAPER_DATASETS = ["lamd", "marsa", "amazon"]
#: The stored dataset on which seeds differ most. Other datasets take their prior of the seed variance from it.
NOISIEST_DATASET = "marsa"
#: The users' tables that this process has read, by fingerprint, so that a record's data can be found again.
_user_datasets: dict[str, Dataset] = {}


def check_dataset_exists(name: str) -> None:
    if name not in DATASETS and not Path(name).is_file():
        error = make_choice_error("dataset", name, [*DATASETS, "the path of a file"])
        raise DasentError(f"{error} There is no file {Path(name).absolute()}.")


def load_dataset(source: Any, columns: Any = None, labels: Any = None, domains: Any = None) -> Dataset:
    """Return a named dataset, or read a user's table from a path or a DataFrame."""
    if isinstance(source, Dataset):
        return source
    if not isinstance(source, pd.DataFrame):
        check_dataset_exists(str(source))
        if str(source) in DATASETS:
            if domains is not None:
                raise DasentError(f"domains filters your own file. For {source}, set sources and targets.")
            return DATASETS[str(source)]
        source = Path(source)
    dataset = UserDataset(source, columns, labels, domains)
    _user_datasets[dataset.name + dataset.fingerprint] = dataset
    return dataset


def find_loaded_dataset(name: str, fingerprint: str) -> Dataset | None:
    """Return the dataset that a record was made from, if it is a named one or this process has read it."""
    dataset = DATASETS.get(name) or _user_datasets.get(name + fingerprint)
    return dataset if dataset and dataset.fingerprint == fingerprint else None


def get_dataset(name: str) -> Dataset:
    """Return a dataset's registry entry without reading its files. For a user's table, only the name is known."""
    return DATASETS.get(name) or Dataset(name, name, {})
