"""Reading text files. This is the one place where their bytes are decoded."""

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
"""The largest size of a text file, after decompression."""
MAX_LINE = 2**22
"""The longest line in characters, which is enough for the text of a 60-hour recording."""

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    """Read a text file, however it was saved. What is not text is refused with the line and the cause.

    Parameters
    ----------
    path : str or Path
        The file. One named .gz or .xz is unpacked.
    encoding : str
        The encoding of a file with no byte-order mark.

    Returns
    -------
    str
        The text, with every line ending as a line feed.
    """
    data = _contents(Path(path))
    if binary := structured_format(data):
        raise AsrkitError(f"This is {binary}, not a text file. Save or export it as text.", path)
    try:
        text = webencodings.decode(data, _codec(encoding), errors="strict")[0]
    except UnicodeDecodeError as error:
        before = _unix_lines(error.object[: error.start].decode(error.encoding.replace("charmap", "ascii"), "replace"))
        message = f"This is not {encoding} text. Save it as UTF-8, or name its encoding, as in --encoding cp1252."
        raise AsrkitError(message, path, before.count("\n") + 1) from None
    text = _unix_lines(text)
    if (nul := text.find("\0")) >= 0:
        message = "This is not text, or it is UTF-16 with no byte-order mark, which needs --encoding utf-16le."
        raise AsrkitError(message, path, text.count("\n", 0, nul) + 1)
    start = 0
    while start + MAX_LINE < len(text):
        newline = text.rfind("\n", start, start + MAX_LINE + 1)
        if newline < 0:
            line = text.count("\n", 0, start) + 1
            raise AsrkitError(f"The line is longer than {MAX_LINE:,} characters.", path, line)
        start = newline + 1
    return text.replace("\ufeff", "")  # Files that were joined end to end keep their byte-order marks.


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
    """Read a text file for a compiled parser, which takes bytes.

    Parameters
    ----------
    path : str or Path
        The file. One named .gz or .xz is unpacked.
    encoding : str
        The encoding of a file with no byte-order mark.

    Returns
    -------
    bytes
        The result of `read_text`, as UTF-8.
    """
    return read_text(path, encoding).encode()


def read_lines(path: str | Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Read the lines of a text file that are not blank.

    Parameters
    ----------
    path : str or Path
        The file. One named .gz or .xz is unpacked.
    encoding : str
        The encoding of a file with no byte-order mark.

    Yields
    ------
    (int, str)
        The number of each line, counted from 1, and the line without the white space around it.
    """
    yield from numbered_lines(read_text(path, encoding))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the stripped content of each line of a text that is not blank."""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line:
            yield number, line


def _codec(name: str) -> webencodings.Encoding:
    """Look up an encoding by its name on the web or in Python."""
    try:
        "".encode(name if webencodings.lookup(name) is None else "utf-8")  # This refuses codecs such as "zip".
        return webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))
    except (LookupError, ValueError):
        raise AsrkitError(f"There is no encoding named {name!r}. Try utf-8 or cp1252.") from None


def _contents(path: Path) -> bytes:
    chunks, size = [], 0
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            stored = path.stat().st_size
            while max(size, stored) <= MAX_BYTES and (chunk := file.read(2**20)):
                chunks.append(chunk)
                size += len(chunk)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise AsrkitError(getattr(error, "strerror", None) or f"The file cannot be unpacked: {error}", path) from None
    if max(size, stored) > MAX_BYTES:
        raise AsrkitError(f"The file holds more than {MAX_BYTES:,} bytes of text.", path)
    return b"".join(chunks)


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
