"""The project's directories, atomic writes, and the hashes that name files."""

import hashlib
import os
import shutil
import tomllib
import uuid
from pathlib import Path
from typing import Any

import platformdirs

from dasent._utils.errors import DasentError

PACKAGE_DIRECTORY = Path(__file__).parents[1]
RESOURCE_DIRECTORY = PACKAGE_DIRECTORY / "resources"
#: The directory that holds `book/` and `notebooks/`: a copy inside an installed wheel, or else the checkout.
PROJECT_DIRECTORY = next(PACKAGE_DIRECTORY.glob("_project"), PACKAGE_DIRECTORY.parent)
STORED_STUDY_DIRECTORY = PROJECT_DIRECTORY / "book" / "results"
CACHE_DIRECTORY = platformdirs.user_cache_path("dasent")


def read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads((RESOURCE_DIRECTORY / f"{name}.toml").read_text(encoding="utf-8"))


def get_corpus_directory() -> Path:
    return Path(os.environ.get("DASENT_DATA") or CACHE_DIRECTORY / "data").expanduser().absolute()


def get_working_directory() -> Path:
    """Return the parent of `runs/`. Jupyter starts a kernel in its notebook's directory, which is skipped."""
    directory = Path.cwd()
    for suffix in (("runs", "notebooks"), ("book", "labs"), ("notebooks",)):
        if directory.parts[-len(suffix) :] == suffix:
            return directory.parents[len(suffix) - 1]
    return directory


def is_library_file(file: str) -> bool:
    """Whether a file belongs to Python, dasent or an installed library."""
    path = Path(file)
    is_installed = bool({"site-packages", "dist-packages"} & set(path.parts))
    return is_installed or path.is_relative_to(Path(os.__file__).parent) or path.is_relative_to(PACKAGE_DIRECTORY)


def write_atomically(path: Path, content: bytes) -> None:
    """Write so that a reader, or the next run after a crash, sees the whole file or the old one."""
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary_path.open("wb") as file:
                if path.exists():  # first, so that the new content is never more widely readable than the old
                    shutil.copymode(path, temporary_path)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise DasentError(f"Cannot write {path}: {error.strerror}. Free space or choose another directory.") from error


def check_writable(directory: Path) -> None:
    """Raise an error before any training if a file cannot be created in `directory`."""
    probe = directory / f".{uuid.uuid4().hex}.partial"
    write_atomically(probe, b"dasent")
    probe.unlink()


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
