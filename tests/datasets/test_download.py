import errno
import hashlib
import io
import os
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from kgcpipe.datasets.catalogue import BUILTIN, FILES, Builtin
from kgcpipe.datasets.download import download
from kgcpipe.datasets.reading import read_graph
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings


def archive(*names):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = len(name)
            tar.addfile(member, io.BytesIO(name.encode()))
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files.get(self.path[1:])
        if len(self.server.asked) <= self.server.busy:
            return self.send_error(503)
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        self.wfile.write((content or b"")[: self.server.cut])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server; `publish` makes its files the built-in dataset `toy`."""
    monkeypatch.setenv("KGCPIPE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.asked, server.cut, server.busy = [], None, 0

        def publish(files):
            server.files = files
            checksums = {name: hashlib.sha256(files[name]).hexdigest() for name in files}
            monkeypatch.setitem(BUILTIN, "toy", Builtin(1, 1, 1, server.url, checksums))

        server.publish = publish
        publish({"toy.tar.gz": archive(*FILES)})
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def assert_downloads(folder, mirror=None):
    download("toy", folder, mirror)
    assert [(folder / name).read_text() for name in FILES] == list(FILES)


def test_a_download_is_cached_and_a_damaged_cache_is_replaced(server, tmp_path):
    assert_downloads(tmp_path / "a")
    assert_downloads(tmp_path / "b")
    assert server.asked == ["/toy.tar.gz"]
    (tmp_path / "cache/toy.tar.gz").write_bytes(b"damaged")
    assert_downloads(tmp_path / "c")
    assert len(server.asked) == 2


def test_a_download_is_tried_again(server, tmp_path):
    server.busy = 3
    assert_downloads(tmp_path / "out")
    assert len(server.asked) == 4


def test_a_tls_failure_is_called_one(server, tmp_path, monkeypatch):
    def answer_in_plain_text(handler):
        handler.request.recv(1 << 16)
        handler.wfile.write(b"HTTP/1.0 400 This is no TLS\r\n\r\n")

    monkeypatch.setattr(Handler, "handle", answer_in_plain_text)
    with pytest.raises(KgcError, match=r"secure connection \(TLS\) failed.*REQUESTS_CA_BUNDLE"):
        download("toy", tmp_path / "out", server.url.replace("http", "https"))


def test_a_cache_that_cannot_be_made_is_named(server, tmp_path, write):
    write("a file", "cache")
    with pytest.raises(KgcError, match=r"Cannot write .*KGCPIPE_CACHE"):
        download("toy", tmp_path / "out")


def test_three_text_files_from_a_mirror_url(server, tmp_path):
    server.publish({f"toy/{name}": name.encode() for name in FILES})
    server.files = {f"mirror/{name}": content for name, content in server.files.items()}
    assert_downloads(tmp_path / "out", f"{server.url}/mirror/")


def test_a_mirror_folder_is_checked_and_never_falls_back_to_the_web(server, tmp_path, write):
    mirror = tmp_path / "mirror"
    with pytest.raises(KgcError, match=f"not in the mirror.*save it as {mirror}/toy.tar.gz"):
        download("toy", tmp_path / "out", mirror)
    write(b"other", "mirror/toy.tar.gz")
    with pytest.raises(KgcError, match="wrong checksum"):
        download("toy", tmp_path / "out", mirror)
    write(server.files["toy.tar.gz"], "mirror/toy.tar.gz")
    assert_downloads(tmp_path / "out", str(mirror))
    assert server.asked == []


def test_without_a_connection_the_error_says_what_to_put_where(server, tmp_path, write):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        advice = f"Get {server.url}/toy.tar.gz and save it as {tmp_path}/cache/toy.tar.gz"
        with pytest.raises(KgcError, match=f"no connection. {advice}"):
            download("toy", tmp_path / "out", mirror)
        write(server.files["toy.tar.gz"], "cache/toy.tar.gz")
        assert_downloads(tmp_path / "out", mirror)


@pytest.mark.parametrize(
    ("attribute", "value", "message"),
    [
        ("cut", 50, "cut off"),
        ("files", {"toy.tar.gz": b"<html>Log in</html>"}, "wrong checksum"),
        ("files", {}, "answered 404"),
    ],
)
def test_a_failed_download_leaves_nothing(attribute, value, message, server, tmp_path):
    setattr(server, attribute, value)
    with pytest.raises(KgcError, match=message):
        download("toy", tmp_path / "out")
    assert files_in(tmp_path) == []


@pytest.mark.parametrize(
    ("last", "message"),
    [("../test.txt", "outside"), ("{}/test.txt", "outside"), ("other", "does not hold test.txt")],
)
def test_a_bad_archive_is_not_unpacked(last, message, server, tmp_path):
    server.publish({"toy.tar.gz": archive(*FILES[:2], last.format(tmp_path))})
    with pytest.raises(KgcError, match=message):
        download("toy", tmp_path / "out")
    assert files_in(tmp_path) == ["toy.tar.gz"]


def no_space(*arguments, **options):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_while_downloading(server, tmp_path, monkeypatch):
    monkeypatch.setattr("requests.Response.iter_content", no_space)
    with pytest.raises(KgcError, match=r"Cannot write .*cache.*No space left"):
        download("toy", tmp_path / "out")
    assert files_in(tmp_path) == []


def test_a_full_disk_at_the_last_file_leaves_none(server, tmp_path, monkeypatch):
    write_bytes = Path.write_bytes

    def fill_up(path, content):
        write_bytes(path, content)
        if path.name.endswith("test.txt"):
            no_space()

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(KgcError, match=r"Cannot write .*test\.txt: No space left"):
        download("toy", tmp_path / "out")
    assert files_in(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("name", "counts", "splits"),
    [
        ("kinship", (104, 25), [8544, 1068, 1074]),
        ("nations", (14, 55), [1592, 199, 201]),
    ],
)
def test_shipped_datasets_need_no_download(name, counts, splits, server, tmp_path):
    download(name, tmp_path, server.url)
    reading = read_graph(DatasetSettings(path=tmp_path))
    assert (reading.summary["entities"], reading.summary["relations"]) == counts
    assert [len(part) for part in reading.parts] == splits
    assert server.asked == []
