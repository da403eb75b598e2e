"""Reading and writing records."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from dasent._utils import paths
from dasent._utils.errors import DasentError
from dasent.study.records import FORMAT, Identity, Record, make_slug


@dataclass(frozen=True)
class RecordStore:
    """New records go to `output_directory`, which is read before the `search_paths`."""

    output_directory: Path
    search_paths: tuple[Path, ...] = ()
    #: If True, nothing is written, and no run that needs a corpus is computed. The book is built this way.
    read_only: bool = False
    #: A file to which `mark_used` appends the records' paths, so that a command learns what its notebook ran.
    log_path: Path | None = None

    @property
    def directories(self) -> list[Path]:
        return [self.output_directory, *self.search_paths]

    def save(self, record: Record) -> None:
        self.write_file(record.identity.path, asdict(record))

    def write_file(self, name: str | Path, content: dict[str, Any]) -> None:
        """Write JSON with one field on each line, and the format's version first."""
        fields = {"format": FORMAT, **content}
        lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
        if not self.read_only:
            paths.write_atomically(self.output_directory / name, ("{\n" + ",\n".join(lines) + "\n}\n").encode())

    def mark_used(self, runs: list[Record]) -> None:
        """Make these runs the most recent, so that tables show their variant as the current one."""
        names = [run.identity.path for run in runs]
        for name in [] if self.read_only else names:
            with suppress(OSError):  # the record may be in one of the search paths
                os.utime(self.output_directory / name)
        if self.log_path:
            with self.log_path.open("a", encoding="utf-8") as log:
                log.writelines(f"{name.as_posix()}\n" for name in names)

    def read(self, name: str | Path) -> Record | None:
        """Return the first intact record at this relative path."""
        candidates = (directory / name for directory in self.directories)
        return next(filter(None, (read_record(path) for path in candidates if path.exists())), None)

    def find(self, identity: Identity) -> Record | None:
        """Return the record of exactly this identity. One that was copied under another's name does not count."""
        record = self.read(identity.path)
        return record if record and record.identity == identity else None

    def list_paths(self, dataset: str | None = None, method: str | None = None) -> list[Path]:
        """Return the record files of a dataset and method, or of all, in order of precedence."""
        pattern = f"{make_slug(dataset) if dataset else '*'}/{method or '*'}/*-*-*-{'[0-9a-f]' * 16}.json"
        return [path for directory in self.directories for path in sorted(directory.glob(pattern), key=str)]

    def read_all(self, dataset: str | None = None, method: str | None = None) -> list[Record]:
        """Return the records of a dataset and method, or of all, with the most recently used last."""
        records: dict[tuple[str, ...], tuple[int, Record]] = {}
        for path in self.list_paths(dataset, method):
            if path.parts[-3:] not in records and (record := read_record(path)):
                records[path.parts[-3:]] = path.stat().st_mtime_ns, record
        return [record for _, record in sorted(records.values(), key=lambda entry: entry[0])]


def read_record(path: Path) -> Record | None:
    """Return the record in a file. A damaged file is reported, and gives None."""
    status = path.stat()
    return _parse_record(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(2**15)
def _parse_record(path: Path, _file_version: tuple[int, ...]) -> Record | None:
    try:
        content = json.loads(path.read_bytes())
        if (version := content.pop("format")) <= FORMAT:
            return Record(Identity(**content.pop("identity")), **content)
    except (ValueError, KeyError, TypeError, AttributeError):
        if not get_store().read_only:
            print(f"{path} is damaged, and counts as missing.", file=sys.stderr)
        return None
    raise DasentError(f"{path} has record format {version}, and this release reads up to {FORMAT}. Upgrade dasent.")


_active_store: RecordStore | None = None


def set_store(store: RecordStore | None) -> None:
    """Use `store` in this process. None restores the default."""
    global _active_store
    _active_store = store


def get_store() -> RecordStore:
    """Return the store that was set, or else the one that `DASENT_RESULTS` and the working directory give."""
    if _active_store:
        return _active_store
    working_directory = paths.get_working_directory()
    if directory := os.environ.get("DASENT_RESULTS"):
        return RecordStore(working_directory / Path(directory).expanduser())
    # Releases up to 0.2 stored a notebook's records in notebooks/runs.
    return RecordStore(working_directory / "runs", (working_directory / "notebooks/runs", paths.STORED_STUDY_DIRECTORY))
