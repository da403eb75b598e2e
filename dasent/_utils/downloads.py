"""Pinned, checksummed corpus files."""

import csv
import hashlib
import sys
from functools import cache
from pathlib import Path
from urllib.parse import quote

from dasent._utils import paths
from dasent._utils.errors import DasentError

HOST = "https://raw.githubusercontent.com"
MAX_RETRIES = 3


@cache
def read_manifest() -> dict[str, dict[str, str]]:
    with (paths.RESOURCE_DIRECTORY / "manifest.csv").open(encoding="utf-8") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def _matches_checksum(content: bytes, pin: dict[str, str]) -> bool:
    if pin["sha256"]:
        return hashlib.sha256(content).hexdigest() == pin["sha256"]
    # Only git's own hash of LAMD's hotel file is known.
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == pin["git_blob_sha1"]


def _download_url(url: str) -> bytes:
    """Return the content at `url`. A retry waits as long as the server's Retry-After says, or else exponentially."""
    import requests
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(MAX_RETRIES, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)
    with requests.Session() as session:
        session.mount(HOST, HTTPAdapter(max_retries=retry))
        response = session.get(url, timeout=30)
    if not response.ok:
        raise OSError(response.status_code, f"HTTP {response.status_code} {response.reason}")
    return response.content


def fetch_file(name: str) -> Path:
    """Return the verified local copy of a file in the manifest, downloading it if it is missing."""
    pin = read_manifest()[name]
    url = f"{HOST}/{pin['github_repo']}/{pin['commit']}/{quote(pin['upstream_path'])}"
    path = paths.get_corpus_directory() / name
    remedy = f"Download {url} and save it, unchanged, as {path} (DASENT_DATA names the directory)."
    try:
        if not _matches_checksum(path.read_bytes(), pin):
            raise DasentError(f"{name} has the wrong checksum. {remedy}")
        return path
    except FileNotFoundError:
        pass
    except OSError as error:
        raise DasentError(f"Cannot read {path}: {error.strerror}. DASENT_DATA names the directory.") from error

    print(f"Downloading {name}.", file=sys.stderr)
    try:
        content = _download_url(url)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise DasentError(f"{name} is missing, and its download failed ({cause}). {remedy}") from error
    if not _matches_checksum(content, pin):
        raise DasentError(f"The download of {name} has the wrong checksum. {remedy}")
    paths.write_atomically(path, content)
    return path
