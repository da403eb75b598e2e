"""The Sphinx extension that `_config.yml` lists, so that `dasent book` and `jupyter-book build .` agree."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sphinx.errors import SphinxError

from dasent._utils.errors import DasentError
from dasent_book.build import chapter, launch, staging, units


class StagingError(SphinxError):
    """Sphinx prints the message of a `SphinxError` with no traceback."""

    category = "The book's pages could not be prepared"


def _stage_sources(app: Any, config: Any) -> None:
    """Point Sphinx at an executed copy of the project. The directory is new, so no cached page is ever reused."""
    scratch = TemporaryDirectory(prefix="dasent-book-")
    source_directory = Path(scratch.name).resolve()
    try:
        staging.stage_sources(Path(app.srcdir), source_directory, config.dasent_page_filters)
    except DasentError as error:
        scratch.cleanup()
        raise StagingError(str(error)) from error
    app.srcdir = app.confdir = type(app.srcdir)(source_directory)
    config.external_toc_path = str(source_directory / "_toc.yml")
    reader_options = {"directory": str(source_directory / staging.EXECUTED_DIRECTORY)}
    config.nb_custom_formats = {".md": [f"{chapter.__name__}.read_chapter", reader_options]}
    app.connect("build-finished", lambda *_: scratch.cleanup(), priority=999)


def _register_labels_as_anchors(app: Any, doctree: Any) -> None:
    """Let `page.md#label` link to a labelled section. MyST-Parser accepts only the slug of its current heading."""
    slugs = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    for section in doctree.findall(lambda node: node.tagname == "section"):
        for anchor in section["ids"]:
            slugs.setdefault(anchor, (section.line, anchor, section[0].astext()))


def _write_extra_files(app: Any, exception: Exception | None) -> None:
    if exception is None and app.builder.name == "html":
        launch.write_launch_files(Path(app.outdir), staging.get_repository_url(Path(app.srcdir)))
        units.write_slides(Path(app.outdir))


def setup(app: Any) -> dict[str, Any]:
    app.add_config_value("dasent_page_filters", [], "env")
    app.connect("config-inited", _stage_sources, priority=1)  # before any extension reads the sources
    app.connect("doctree-read", _register_labels_as_anchors)
    app.connect("build-finished", _write_extra_files, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
