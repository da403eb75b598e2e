"""Exporting a study's splits for any outside system, and importing that system's predictions as records."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from dasent._utils.constraints import parse_seeds
from dasent._utils.errors import DasentError
from dasent._utils.paths import hash_text, write_atomically
from dasent.study.records import Record, format_test
from dasent.study.runner import check_custom_name
from dasent.study.store import get_store
from dasent.study.study import Study
from dasent.tabular import spreadsheets, userfiles

#: A prediction's source (empty if it serves every source), seed and item id.
Key = tuple[str, int, int]


def export_splits(study: Study, directory: Path) -> list[Path]:
    """Write each domain's labelled, unlabelled and test texts for each seed. Return the paths."""
    if not study.dataset.has_text:
        raise DasentError(f"{study.name} has counts and no text, so it cannot be exported.")
    written = []
    for seed, domain in product(study.seeds, study.domains):
        source, target = study.split(domain, seed, "source"), study.split(domain, seed, "target")
        for name, part in {"train": source.train, "train-unlabelled": target.train, "test": target.test}.items():
            columns = {"id": part.items.tolist(), "text": part.X}
            if name == "train":
                columns["label"] = part.y.tolist()
            rows = [[seed, domain, *row] for row in zip(*columns.values(), strict=True)]
            written.append(directory / _get_file_name(study, domain, seed, name))
            write_atomically(written[-1], spreadsheets.serialize_table([["seed", "domain", *columns], *rows], ".csv"))
    return written


def _get_file_name(study: Study, domain: str, seed: int, part: str) -> str:
    """A domain whose name is not safe in a path is numbered."""
    return f"{domain if domain.isalnum() else f'domain{study.domains.index(domain) + 1}'}-seed{seed}-{part}.csv"


def _read_predictions(files: list[Path], study: Study) -> dict[Key, int]:
    @cache
    def map_ids_to_targets(seed: int) -> dict[int, str]:
        tests = {domain: study.split(domain, parse_seeds(seed)[0], "target").test for domain in study.domains}
        return {item: domain for domain, test in tests.items() for item in test.items.tolist()}

    predictions: dict[Key, int] = {}
    for location, source, seeds, item, label in (row for path in files for row in _parse_rows(path)):
        targets = {seed: map_ids_to_targets(seed).get(item) for seed in seeds or study.seeds}
        if not any(targets.values()):
            raise DasentError(f"{location}: id {item} is in no test set of seeds {[*targets]}. Use export's options.")
        if source and (source not in study.domains or source in targets.values()):
            raise DasentError(f"{location}: source must be a domain other than the text's own; got {source!r}.")
        for key in ((source, seed, item) for seed, target in targets.items() if target):
            if key in predictions:
                raise DasentError(f"{location} repeats the prediction for id {item}.")
            predictions[key] = label
    return predictions


def _parse_rows(path: Path) -> Iterator[tuple[str, str, list[int], int, int]]:
    """Yield each row's location, source (or an empty string), seed (in a list, which may be empty), id and class."""
    sheet = spreadsheets.read_table(path, {"id": [["id"]], "label": [["prediction"]]}, {})
    header, normalize = list(map(spreadsheets.normalize_cell, sheet.header)), cache(spreadsheets.normalize_cell)
    for number, row, label in zip(sheet.numbers, sheet.rows, userfiles.read_labels(sheet)[0], strict=True):
        location, cells = f"{path}, row {number}", dict(zip(header, row, strict=True))
        numbers = [normalize(cells[name]) for name in ("id", "seed") if name in cells]
        if not all(map(str.isdecimal, numbers)):
            raise DasentError(f"{location}: id and seed must be integers; got {', '.join(map(repr, numbers))}.")
        if label not in (userfiles.NEGATIVE, userfiles.POSITIVE):
            raise DasentError(f"{location}: prediction must be positive or negative; got {cells['prediction']!r}.")
        item, *seeds = map(int, numbers)
        yield location, spreadsheets.format_cell(cells.get("source")), seeds, item, label


def import_predictions(name: str, study: Study, files: list[Path]) -> list[Record]:
    """Store a record for each pair and seed that the files predict. Each such test set must be complete."""
    check_custom_name(name)
    predictions = _read_predictions(files, study)
    version, runs = f"file-{hash_text(str(sorted(predictions.items())))[:8]}", []

    for seed, (source, target) in product(sorted({seed for _, seed, _ in predictions}), study.pairs):
        test = study.split(target, seed, "target").test
        labels = [predictions.get((source, seed, i), predictions.get(("", seed, i))) for i in test.items.tolist()]
        if None in labels and set(labels) != {None}:
            index = labels.index(None)
            raise DasentError(
                f"{source} to {target}, seed {seed}, lacks {labels.count(None)} predictions. The first is for id "
                f"{test.items[index]}, in row {index + 2} of {_get_file_name(study, target, seed, 'test')}."
            )
        if None not in labels:
            identity = study.make_identity(name, version, {}, source, target, seed)
            runs.append(Record(identity, *format_test(test, np.array(labels)), {}, 0, study.dataset.origin))
    if not runs:
        raise DasentError(f"{', '.join(map(str, files))} holds no prediction for the pairs of this study.")
    for run in runs:
        get_store().save(run)
    return runs
