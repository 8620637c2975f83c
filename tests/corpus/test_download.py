import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from tarfile import DIRTYPE, FIFOTYPE, LNKTYPE, SYMTYPE

import pytest

from asrkit.corpus.download import download
from asrkit.errors import AsrkitError


@pytest.fixture
def serve(monkeypatch):
    """Gives an address on loopback that answers once."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, missing = answers.pop() if answers else (b"", 0)
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body) + missing))
            self.end_headers()
            self.wfile.write(body)

    def address(body, missing=0):
        answers.append((body, missing))
        return f"http://127.0.0.1:{server.server_port}/corpus.tar.gz"

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield address
        server.shutdown()


def tarred(*members):
    """Each member is the name of a file that says "hi", or the name, type and destination of a link."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as tar:
        for member in members:
            info = tarfile.TarInfo()
            if isinstance(member, str):
                info.name, info.size = member, 2
            else:
                info.name, info.type, info.linkname = member
            tar.addfile(info, io.BytesIO(b"hi"))
    return data.getvalue()


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, "hi")
    return data.getvalue()


@pytest.mark.parametrize(
    "body",
    [
        tarred((".", DIRTYPE, ""), "./c/a.txt", ("pipe", FIFOTYPE, "")),
        tarred("/c/a.txt"),
        tarred("b", ("c/a.txt", LNKTYPE, "b")),
        tarred(("c", SYMTYPE, "d"), ("d/a.txt", SYMTYPE, "../b"), "b"),
        zipped("c/a.txt"),
        zipped("../../c/a.txt"),
    ],
    ids=["tar", "absolute name", "hard link", "symbolic links", "zip", "zip with dots"],
)
def test_an_archive_is_fetched_once(tmp_path, serve, body):
    url = serve(body)
    folder = download(url, tmp_path / "new", hashlib.sha256(body).hexdigest())
    assert (folder / "c/a.txt").read_text() == "hi"
    assert [download(url, tmp_path / "new")] == [folder] == list((tmp_path / "new").iterdir())


@pytest.mark.parametrize(
    ("body", "missing", "sha256", "cause"),
    [
        (b"", 0, None, "404"),
        (b"<html>", 0, None, "tar or zip"),
        (tarred("a"), 9, None, "9 more expected"),
        (tarred("a"), 0, "0" * 64, "checksum"),
        (tarred("../../a"), 0, None, "outside"),
        (tarred(("a", SYMTYPE, "../../b")), 0, None, "outside"),
        (tarred(("a", LNKTYPE, "../archive")), 0, None, "outside"),
        (tarred(("a", SYMTYPE, "b/.."), ("b", SYMTYPE, ".")), 0, None, "outside"),
        (tarred(("a", SYMTYPE, "../.."), "a/b"), 0, None, "could not be"),
        (tarred("a")[:-30], 0, None, "complete"),
    ],
    ids=range(10),
)
def test_a_failure_leaves_nothing(tmp_path, serve, body, missing, sha256, cause):
    with pytest.raises(AsrkitError, match=f"corpus.tar.gz: .*{cause}"):
        download(serve(body, missing), tmp_path, sha256)
    assert not list(tmp_path.iterdir())
