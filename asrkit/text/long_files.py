"""Reading a long text file a piece at a time. As one string, a text can take four bytes for each character."""

from collections.abc import Iterator
from pathlib import Path

import webencodings

from asrkit.errors import AsrkitError
from asrkit.text.files import MAX_LINE, _codec, _contents, _unix_lines, read_text, require_plain_text
from asrkit.text.formats import structured_format

PIECE_BYTES = 1 << 20


def plain_lines(path: str | Path, encoding: str, wanted: str) -> Iterator[str]:
    """Yield the lines of a plain text file that are not empty. It is checked as `read_text` checks it."""
    is_checked = False
    for text in _pieces(Path(path), encoding) if Path(path).is_file() else [read_text(path, encoding)]:
        if not is_checked and text.strip():
            is_checked = bool(require_plain_text(text, path, wanted))
        yield from filter(None, text.split("\n"))


def _pieces(path: Path, encoding: str) -> Iterator[str]:
    """Decode a file in runs of whole lines."""
    data, rest = _contents(path), ""
    chunks = (data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES))
    try:
        if structured_format(data):
            raise ValueError
        for piece in webencodings.iter_decode(chunks, _codec(encoding), errors="strict")[0]:
            text = rest + _unix_lines(piece).replace("\ufeff", "")
            if "\0" in text or (len(text) > MAX_LINE and text.find("\n", 0, MAX_LINE + 1) < 0):
                raise ValueError
            lines, _, rest = text.rpartition("\n")
            yield lines
    except ValueError:
        read_text(path, encoding)  # This names the fault and its line.
        raise AsrkitError("The file changed while it was being read.", path) from None
    yield rest
