import gzip
import lzma

import pytest

from asrkit.errors import AsrkitError
from asrkit.text import files, read_bytes, read_lines, read_text

TEXT = "café\n\n  l’été \n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("mark", "codec"), [("", "utf-8"), *(("\ufeff", f"utf-{n}") for n in ("8", "16le", "16be"))])
@pytest.mark.parametrize(("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".XZ", lzma.compress)])
def test_however_it_was_saved(tmp_path, newline, mark, codec, suffix, pack):
    (path := tmp_path / f"a{suffix}").write_bytes(pack((mark + TEXT.replace("\n", newline)).encode(codec)))
    assert read_bytes(path) == TEXT.encode()
    assert list(read_lines(path)) == [(1, "café"), (3, "l’été")]


@pytest.mark.parametrize(
    ("codec", "name"), [("cp1252", "latin1"), ("cp1252", "cp1252"), ("mac_roman", "mac_roman"), ("utf-16le",) * 2]
)
def test_a_legacy_encoding_is_refused_until_it_is_named(tmp_path, codec, name):
    (path := tmp_path / "a.txt").write_bytes(f"one\r\n{TEXT}".encode(codec))
    with pytest.raises(AsrkitError, match=r"a.txt:\d: .*--encoding"):
        read_text(path)
    assert read_text(path, name) == f"one\n{TEXT}"


@pytest.mark.parametrize(
    ("name", "data", "encoding", "message"),
    [
        ("a", b"\xef\xbb\xbfa\r\nb\r\n\xe9 ", "utf-8", "a:3: This is not utf-8"),
        ("a", "a\nb".encode("utf-16")[:-1], "utf-8", "a:2: "),
        ("a", b"a\n\x81", "cp1252", "a:2: This is not cp1252"),
        ("a", "plain".encode("utf-16le"), "utf-8", "a:1: .*--encoding utf-16le"),
        ("a", b"", "zip", "no encoding named"),
        ("a.gz", gzip.compress(b"text")[:-9], "utf-8", "a.gz: The file cannot be unpacked"),
        ("a.xz", b"text", "utf-8", "a.xz: The file cannot be unpacked"),
    ],
)
def test_errors_name_the_place(tmp_path, name, data, encoding, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(AsrkitError, match=message):
        read_text(tmp_path / name, encoding)


def test_limits(tmp_path, monkeypatch):
    (path := tmp_path / "a").write_text("a\n" + "b" * files.MAX_LINE + "\n" + "c" * (files.MAX_LINE + 1))
    with pytest.raises(AsrkitError, match="a:3: The line is longer"):
        read_text(path)
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"\n" * 1001))
    with pytest.raises(AsrkitError, match="more than 1,000 bytes"):
        read_text(path)
