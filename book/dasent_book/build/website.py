"""Building the book with warnings as errors, and replacing the previous build only when the new one is complete."""

import errno
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dasent._utils import paths
from dasent._utils.errors import DasentError


def _replace_path(new_path: Path, path: Path, trash_directory: Path) -> None:
    """Rename `new_path` to `path`. A directory cannot be renamed over another, so the old one is moved away first."""
    while True:
        with suppress(FileNotFoundError):
            path.rename(trash_directory / uuid.uuid4().hex)
        try:
            new_path.replace(path)
        except OSError as error:
            # These two errors mean that a concurrent build finished between the two renames.
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        else:
            return


@contextmanager
def replace_on_success(output_directory: Path) -> Iterator[Path]:
    """Yield an empty directory. If the block succeeds, its entries replace those of `output_directory`."""
    paths.check_writable(output_directory)
    with TemporaryDirectory(prefix=".build-", dir=output_directory.absolute()) as scratch:
        new_directory = Path(scratch, "new")
        new_directory.mkdir()
        yield new_directory
        for path in sorted(new_directory.iterdir()):
            _replace_path(path, output_directory / path.name, Path(scratch))


def build_html(project_directory: Path, html_directory: Path, page_filters: Sequence[str] = ()) -> None:
    """Build the book as the new directory `html_directory`. A preview, which has `page_filters`, may have warnings."""
    from jupyter_book.sphinx import build_sphinx

    with TemporaryDirectory(dir=html_directory.parent) as scratch:  # Sphinx writes its caches beside its output
        status = build_sphinx(
            project_directory,
            Path(scratch, "html"),
            noconfig=True,
            path_config=project_directory / "_config.yml",
            confoverrides={"latex_individualpages": False, "dasent_page_filters": list(page_filters)},
            quiet=True,
            warningiserror=not page_filters,
            keep_going=True,
        )
        if isinstance(status, KeyboardInterrupt):
            raise status
        if status:
            raise DasentError("The book was not built, and any previous build is unchanged. See the errors above.")
        shutil.move(Path(scratch, "html"), html_directory)
