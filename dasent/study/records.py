"""Record format 1: one small JSON file for each run, named by everything that determines its result."""

import json
import os
import platform
import re
import sys
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dasent._utils.paths import hash_text
from dasent._utils.validation import Array
from dasent.datasets.splits import Part

FORMAT = 1
_LIBRARIES = ("numpy", "scipy", "sklearn", "pandas", "numba", "torch", "transformers", "tokenizers")
#: A source and a target.
Pair = tuple[str, str]


@dataclass(frozen=True)
class Identity:
    dataset: str
    method: str
    #: The version of one of the study's methods, or the hash of a custom method's code or imported predictions.
    version: int | str
    source: str
    target: str
    seed: int
    parameters: dict[str, Any]
    #: The fingerprint of the dataset's content.
    data: str
    #: A hash of the encoder's files, if it is a directory.
    encoder_files: str | None = None

    @property
    def path(self) -> Path:
        key = hash_text(json.dumps(asdict(self), sort_keys=True))
        name = f"{make_slug(self.source)}-{make_slug(self.target)}-{self.seed}-{key}.json"
        return Path(make_slug(self.dataset), self.method, name)

    @property
    def pair(self) -> Pair:
        return self.source, self.target

    @property
    def cell(self) -> tuple[str, str, int]:
        """The pair and the seed, on which two methods' runs are matched."""
        return self.source, self.target, self.seed

    @cached_property
    def variant(self) -> str:
        """Everything but the cell. Only runs of one variant may be averaged."""
        fields = [self.dataset, self.data, self.method, self.version, self.parameters, self.encoder_files]
        return json.dumps(fields, sort_keys=True)


@dataclass(frozen=True)
class Record:
    """One run. `labels` and `predictions` have one character, 0 or 1, for each test item. Scores are in per cent."""

    identity: Identity
    labels: str
    predictions: str
    #: The test items' row numbers in the cleaned corpus, separated by spaces.
    items: str
    curves: dict[str, list[float]]
    seconds: float
    environment: dict[str, str]

    def __post_init__(self) -> None:
        if not 0 < len(self.labels) == len(self.predictions) == self.items.count(" ") + 1:
            raise ValueError("labels, predictions and items differ in length")
        if (self.labels + self.predictions).strip("01") or not self.items.replace(" ", "").isdecimal():
            raise ValueError("labels, predictions and items must be digits")
        if not all(set(map(type, curve)) <= {int, float} for curve in self.curves.values()):
            raise ValueError("curves must be lists of numbers")

    @cached_property
    def item_ids(self) -> Array:
        return np.fromstring(self.items, np.int64, sep=" ")

    @cached_property
    def is_correct(self) -> Array:
        return parse_digits(self.labels) == parse_digits(self.predictions)

    @property
    def predicted_prevalence(self) -> float:
        return 100 * self.predictions.count("1") / len(self.predictions)

    @cached_property
    def accuracy(self) -> float:
        return 100 * int(np.count_nonzero(self.is_correct)) / len(self.labels)

    @cached_property
    def macro_f1(self) -> float:
        return 100 * float(self.linearize_macro_f1().mean())

    def linearize_macro_f1(self) -> Array:
        """Return a value for each test item, whose mean is macro-F1 and whose variance is that of the delta method."""
        labels, predictions, values = parse_digits(self.labels), parse_digits(self.predictions), 0.0
        for label in (0, 1):
            numerator = 2.0 * (self.is_correct & (labels == label))
            denominator = 1.0 * (labels == label) + (predictions == label)
            scale = denominator.mean() or 1
            f1 = numerator.mean() / scale
            values += f1 + (numerator - f1 * denominator) / scale
        return np.asarray(values) / 2


def parse_digits(digits: str) -> Array:
    return np.frombuffer(digits.encode(), np.uint8) - ord("0")


def format_test(test: Part, predictions: Array) -> tuple[str, str, str]:
    """Return a record's `labels`, `predictions` and `items`."""
    labels, predicted = ("".join(map(str, values.astype(int))) for values in (test.y, predictions))
    return labels, predicted, " ".join(map(str, test.items))


def make_slug(name: str) -> str:
    """Make a user's name for a file or a domain safe as part of a path."""
    return re.sub(r"[^\w.-]+|^\.", "_", name)[:40]


def normalize_parameters(value: Any) -> Any:
    """Return parameters as JSON would give them back: sorted by name, with lists for sequences, and 1 for 1.0."""
    if isinstance(value, dict):
        return {name: normalize_parameters(item) for name, item in sorted(value.items())}
    if isinstance(value, list | tuple | range | np.ndarray):
        return list(map(normalize_parameters, value))
    value = value.item() if isinstance(value, np.generic) else value
    return int(value) if isinstance(value, float) and value.is_integer() else value


def describe_environment(device: str = "cpu") -> dict[str, str]:
    """Return the hardware, and the versions of the numerical libraries in use."""
    hardware = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    versions = {name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules}
    return {"hardware": hardware, "device": device, "python": platform.python_version(), **versions}
