"""The one place where bytes become text."""

import codecs
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import webencodings

from asrkit.errors import AsrkitError
from asrkit.text.formats import structured_format

MAX_BYTES = 2**30
"""Of a file, after decompression."""
MAX_LINE = 2**22
"""In characters: enough for the text of a 60-hour recording."""

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    """A file's text, with every line ending as \\n. A byte-order mark overrules `encoding`."""
    data = _contents(Path(path))
    if binary := structured_format(data):
        raise AsrkitError(f"This is {binary}, not a text file. Save or export it as text.", path)
    try:
        text = webencodings.decode(data, _codec(encoding), errors="strict")[0]
    except UnicodeDecodeError as error:
        before = _unix_lines(error.object[: error.start].decode(error.encoding.replace("charmap", "ascii"), "replace"))
        message = f"is not {encoding} text; save it as UTF-8, or name its encoding, as in --encoding cp1252"
        raise AsrkitError(message, path, before.count("\n") + 1) from None
    text = _unix_lines(text)
    if (nul := text.find("\0")) >= 0:
        message = "is not text, or is UTF-16 with no byte-order mark, which needs --encoding utf-16le"
        raise AsrkitError(message, path, text.count("\n", 0, nul) + 1)
    start = 0
    while start + MAX_LINE < len(text):
        newline = text.rfind("\n", start, start + MAX_LINE + 1)
        if newline < 0:
            line = text.count("\n", 0, start) + 1
            raise AsrkitError(f"the line is longer than {MAX_LINE:,} characters", path, line)
        start = newline + 1
    return text.replace("\ufeff", "")  # files joined end to end keep their marks


def require_plain_text(text: str, path: str | Path, wanted: str = "plain text") -> str:
    """Return the text of a file, unless it is in a structured format, which is refused by its name.

    Parameters
    ----------
    text : str
        What `read_text` returned.
    path : str or Path
        The file, for the error message.
    wanted : str
        What the file should hold, such as "one phrase a line", for the error message.

    Returns
    -------
    str
        The same text.
    """
    if name := structured_format(text):
        raise AsrkitError(f"This is {name}, which cannot be used here. Give a file with {wanted}.", path)
    return text


def read_bytes(path: str | Path, encoding: str = "utf-8") -> bytes:
    """`read_text` as UTF-8, for compiled parsers."""
    return read_text(path, encoding).encode()


def read_lines(path: str | Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number."""
    yield from numbered_lines(read_text(path, encoding))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the stripped content of each line of a text that is not blank."""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line:
            yield number, line


def _codec(name: str) -> webencodings.Encoding:
    """The web's names for encodings, and Python's."""
    try:
        "".encode(name if webencodings.lookup(name) is None else "utf-8")  # refuses codecs such as "zip"
        return webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))
    except (LookupError, ValueError):
        raise AsrkitError(f"unknown encoding {name!r}") from None


def _contents(path: Path) -> bytes:
    chunks, size = [], 0
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            stored = path.stat().st_size
            while max(size, stored) <= MAX_BYTES and (chunk := file.read(2**20)):
                chunks.append(chunk)
                size += len(chunk)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise AsrkitError(getattr(error, "strerror", None) or f"cannot be unpacked: {error}", path) from None
    if max(size, stored) > MAX_BYTES:
        raise AsrkitError(f"holds more than {MAX_BYTES:,} bytes of text", path)
    return b"".join(chunks)


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
