"""Where a public data set is looked for, and that its checksum decides."""

import hashlib
import http.server
import threading
from functools import partial

import pytest

from analysis_lib import datasets
from analysis_lib.io import public


class Flaky(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.requests <= self.server.failures:
            self.send_error(503)
        else:
            super().do_GET()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A data set of one file, which a local server takes from served/."""
    handler = partial(Flaky, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests = 0
        server.failures = 0
        file = {
            "name": "f.txt",
            "sha256": hashlib.sha256(b"right").hexdigest(),
            "url": f"http://127.0.0.1:{server.server_port}/f.txt",
        }
        monkeypatch.setitem(datasets.MANIFEST, "toy", {"files": {"part": file}})
        monkeypatch.setenv("MIRDX_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("MIRDX_DATA_MIRROR", str(tmp_path))
        monkeypatch.setenv("MIRDX_OFFLINE", "")
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def toy(server):
    return partial(datasets.fetch, "toy", "part")


def test_a_changed_file_in_the_mirror_is_passed_over(toy, write):
    write("changed", "toy/f.txt")
    write("right", "served/f.txt")
    assert toy().read_text(encoding="utf-8") == "right"


def test_a_download_is_kept(toy, write):
    write("right", "served/f.txt")
    toy()
    write("wrong", "served/f.txt")
    assert toy().read_text(encoding="utf-8") == "right"


def test_a_wrong_download_is_refused_until_the_mirror_has_the_file(toy, write):
    write("wrong", "served/f.txt")
    with pytest.raises(datasets.Unavailable, match="Fetch http.* and save it as"):
        toy()
    write("right", "toy/f.txt")
    assert toy().read_text(encoding="utf-8") == "right"


def test_a_failed_download_is_tried_again(server, write):
    write("right", "served/f.txt")
    server.failures = 1
    assert public.fetch("toy", "part").read_text(encoding="utf-8") == "right"
    assert server.requests == 2


def test_looking_for_a_file_downloads_nothing(server):
    assert public.at_hand("toy", "part") is None
    assert server.requests == 0


def test_without_a_cache_the_mirror_serves(server, write):
    write("a file, where the folder should be", "cache")
    with pytest.raises(public.Unavailable, match="Set MIRDX_CACHE"):
        public.fetch("toy", "part")
    mirrored = write("right", "toy/f.txt")
    assert public.fetch("toy", "part") == mirrored
