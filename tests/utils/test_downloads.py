import hashlib
import http.server
import os
import threading
import time
from functools import partial

import pytest
from click.testing import CliRunner

from dasent import DasentError
from dasent._utils import downloads
from dasent.cli import cli

CONTENT = b"text,polarity\n"


@pytest.fixture
def error_statuses():
    """The statuses with which the server answers the next requests."""
    return []


@pytest.fixture
def served(tmp_path, monkeypatch, error_statuses):
    """A local server, and a manifest of one file that it serves from a path with a space and a per cent sign."""
    path = tmp_path / "site" / "owner" / "repo" / "abc" / "a b" / "20%.csv"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_error(error_statuses.pop()) if error_statuses else super().do_GET()

        def end_headers(self):
            self.send_header("Retry-After", "17")
            super().end_headers()

    handler = partial(Handler, directory=tmp_path / "site")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    pin = {"github_repo": "owner/repo", "commit": "abc", "upstream_path": "a b/20%.csv"}
    pin |= {"sha256": hashlib.sha256(CONTENT).hexdigest()}
    monkeypatch.setattr(downloads, "read_manifest", lambda: {"set/file.csv": pin})
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        yield path
        server.shutdown()


def test_download_is_cached(served):
    assert downloads.fetch_file("set/file.csv").read_bytes() == CONTENT
    served.unlink()
    assert downloads.fetch_file("set/file.csv").read_bytes() == CONTENT


@pytest.mark.parametrize("failure", ["missing", "checksum"])
def test_failed_download_names_url_and_leaves_no_file(served, tmp_path, failure):
    served.unlink() if failure == "missing" else served.write_bytes(b"other")
    with pytest.raises(DasentError, match=failure) as error:
        downloads.fetch_file("set/file.csv")
    assert "/owner/repo/abc/a%20b/20%25.csv" in str(error.value)
    assert str(tmp_path / "data" / "set" / "file.csv") in str(error.value)
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file()]


def test_download_retries_after_the_servers_delay(served, error_statuses, monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    error_statuses += [429, 503, 429]
    assert downloads.fetch_file("set/file.csv").read_bytes() == CONTENT and delays == [17] * 3


def test_exhausted_retries_report_http_status(served, error_statuses):
    error_statuses += [429] * 10
    with pytest.raises(DasentError, match="HTTP 429 Too Many Requests"):
        downloads.fetch_file("set/file.csv")


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o077, 0o600)])
def test_download_permissions_follow_umask(served, request, umask, mode):
    request.addfinalizer(partial(os.umask, os.umask(umask)))
    assert downloads.fetch_file("set/file.csv").stat().st_mode & 0o777 == mode


def test_unreadable_local_file_is_reported(served, tmp_path):
    (tmp_path / "data" / "set" / "file.csv").mkdir(parents=True)
    with pytest.raises(DasentError, match=r"Cannot read .*file\.csv: Is a directory"):
        downloads.fetch_file("set/file.csv")


def test_modified_local_file_is_rejected_and_kept(served):
    path = downloads.fetch_file("set/file.csv")
    path.write_bytes(b"edited")
    with pytest.raises(DasentError, match="wrong checksum"):
        downloads.fetch_file("set/file.csv")
    assert path.read_bytes() == b"edited"


def test_data_command_continues_after_failed_download(served, monkeypatch, tmp_path):
    pin = downloads.read_manifest()["set/file.csv"]
    monkeypatch.setattr(downloads, "read_manifest", lambda: {"a.csv": pin | {"commit": "missing"}, "b.csv": pin})
    with pytest.raises(DasentError, match=r"a\.csv is missing.*HTTP 404"):
        CliRunner().invoke(cli, ["data"], catch_exceptions=False)
    assert (tmp_path / "data" / "b.csv").read_bytes() == CONTENT
