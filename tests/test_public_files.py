"""Public files on an unreliable network, and on a machine that cannot be written to."""

import hashlib
import http.server
import threading

import pytest

from analysis_lib.io import public


class FailsOnce(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(503 if self.server.requests == 1 else 200)
        self.end_headers()
        self.wfile.write(b"right")


@pytest.fixture
def server(tmp_path, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), FailsOnce) as server:
        server.requests = 0
        file = {
            "name": "f.txt",
            "sha256": hashlib.sha256(b"right").hexdigest(),
            "url": f"http://127.0.0.1:{server.server_port}/f.txt",
        }
        monkeypatch.setitem(public.MANIFEST, "toy", {"files": {"part": file}})
        monkeypatch.setenv("MIRDX_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("MIRDX_DATA_MIRROR", str(tmp_path))
        monkeypatch.setenv("MIRDX_OFFLINE", "")
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_failed_download_is_tried_again(server):
    assert public.fetch("toy", "part").read_text() == "right"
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
