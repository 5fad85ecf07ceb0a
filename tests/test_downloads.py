"""Where a public data set is looked for, and that its checksum decides."""

import hashlib
import http.server
import threading
from functools import partial

import pytest

from analysis_lib import datasets


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A data set of one file, which a local server takes from served/."""
    handler = partial(
        http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served"
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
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
        yield partial(datasets.fetch, "toy", "part")
        server.shutdown()


def test_a_changed_file_in_the_mirror_is_passed_over(toy, write):
    write("changed", "toy/f.txt")
    write("right", "served/f.txt")
    assert toy().read_text() == "right"


def test_a_download_is_kept(toy, write):
    write("right", "served/f.txt")
    toy()
    write("wrong", "served/f.txt")
    assert toy().read_text() == "right"


def test_a_wrong_download_is_refused_until_the_mirror_has_the_file(toy, write):
    write("wrong", "served/f.txt")
    with pytest.raises(datasets.Unavailable, match="Fetch http.* and save it as"):
        toy()
    write("right", "toy/f.txt")
    assert toy().read_text() == "right"
