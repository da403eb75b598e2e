"""The files that are stored beside the records: corpus descriptions, measurements and benchmarks."""

import json
from contextlib import suppress
from typing import Any

from dasent.study.store import get_store


def read_metadata(name: str) -> dict[str, Any]:
    """Return the content of the first intact file at this relative path in the store, or an empty dict."""
    for directory in get_store().directories:
        with suppress(FileNotFoundError, json.JSONDecodeError):
            return json.loads((directory / name).read_bytes())
    return {}
