"""Reading and writing back-off n-gram models in the ARPA format.

A file has a section for each n. Each line holds a log10 probability, n words and, optionally, a log10 back-off weight.
"""

import gzip
import lzma
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from math import log
from pathlib import Path
from typing import Any

import numpy as np

from asrkit._core.storage import cached, digest, file_digest
from asrkit._core.storage.outputs import write_output
from asrkit.errors import AsrkitError, require
from asrkit.language.automaton import END, MARKERS, START, UNKNOWN, LanguageModel
from asrkit.language.ngram.trie import MAX_ORDER, NEVER, Listing, Ngrams
from asrkit.text import read_bytes
from asrkit.text.formats import structured_format

COST_PER_LOG10 = -log(10)
CACHED_FROM_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 20
_BLOCK_LINES = 1 << 15
_LINE_END = b"\xff"  # never part of UTF-8
_UNLISTED_UNKNOWN_COST = -100 * COST_PER_LOG10  # as in KenLM

# A comment above the model may hold these marks too, but not with real counts.
_HEADER = re.compile(rb"\\data\\\s++((?:ngram[ \t]++\d{1,9}[ \t]*+=[ \t]*+\d{1,18}\s++)++)", re.IGNORECASE)
_HEADING = re.compile(rb"\\(?:(\d{1,9})-grams:|end\\)[ \t]*+$", re.IGNORECASE | re.MULTILINE)
_IRSTLM = re.compile(rb"^[ \t]*+([iq]ARPA)(?:[ \t]++\d++)*+[ \t]*+$", re.MULTILINE)
_COMPRESSORS: dict[str, Any] = {
    ".gz": partial(gzip.GzipFile, "", "wb", 4, mtime=0),
    ".xz": partial(lzma.LZMAFile, mode="wb", preset=1),
}


def read_arpa(path: str | Path, encoding: str = "utf-8") -> LanguageModel:
    """Read an n-gram model from an ARPA file, as SRILM and KenLM write them.

    Parameters
    ----------
    path : str or Path
        The file, which may be compressed as `.gz` or `.xz`. A large one is parsed once and then cached by its content.
    encoding : str
        The file's encoding, unless it has a byte-order mark.

    Returns
    -------
    LanguageModel
    """

    def parse() -> LanguageModel:
        return Ngrams.from_listings(*_ArpaFile(path, read_bytes(path, encoding)).parse()).to_model()

    if Path(path).stat().st_size < CACHED_FROM_BYTES:
        return parse()
    return cached(digest("arpa 2", file_digest(path), encoding), [LanguageModel], parse)


@dataclass(frozen=True)
class _ArpaFile:
    """Parses a block of lines at a time, since a Python loop over millions of lines is slow."""

    path: str | Path
    text: bytes

    def parse(self) -> tuple[tuple[str, ...], list[Listing]]:
        index = _WordIndex()
        listings = []
        for length, (count, start, end) in enumerate(self._sections(), 1):
            blocks = [self._listing(*block, length, index) for block in self._blocks(start, end)]
            listings.append(Listing(*map(np.concatenate, zip(*blocks, strict=True))))
            if (found := len(listings[-1].costs)) != count:
                raise self._error(f"There are {found} {length}-grams, but the header says {count}.", start)
            index.is_closed = True
        if END not in listings[0].words:
            raise AsrkitError(f"{MARKERS[END]} is not among the 1-grams, so no sentence can end.", self.path)
        return tuple(index.words), [_with_markers(listings[0]), *map(_within_sentences, listings[1:])]

    def _error(self, message: str, offset: int) -> AsrkitError:
        return AsrkitError(message, self.path, self.text.count(b"\n", 0, offset) + 1)

    def _sections(self) -> Iterator[tuple[int, int, int]]:
        """For each length, yield the number of n-grams that the header claims and the span of their lines."""
        header = _HEADER.search(self.text)
        if header is None:
            found = structured_format(self.text[:_BLOCK_BYTES].decode(errors="ignore"))
            reason = f"It is {found}" if found else "It has no \\data\\ line with n-gram counts below it"
            raise AsrkitError(f"not an ARPA model. {reason}.", self.path)
        if variant := _IRSTLM.search(self.text, 0, header.start()):
            message = f"This is IRSTLM's {variant[1].decode()} format, whose numbers do not mean what ARPA's do."
            raise self._error(f"{message} Convert it with IRSTLM's `compile-lm --text=yes`.", variant.start(1))
        counts = [int(count) for count in re.findall(rb"=\s*(\d+)", header[1])]
        if len(counts) > MAX_ORDER:
            raise self._error(f"The order is {len(counts)}, and the limit is {MAX_ORDER}.", header.start())
        heading = _HEADING.match(self.text, header.end())
        for length, count in enumerate(counts, 1):
            if heading and int(heading[1] or 0) == length:
                start, heading = heading.end(), _HEADING.search(self.text, heading.end())
                if heading is None:
                    raise AsrkitError("The file is cut short: it has no \\end\\ line.", self.path)
                yield count, start, heading.start()
            elif count == 0 and length > 1:
                yield 0, 0, 0
            else:
                raise self._error(
                    f"The heading \\{length}-grams: must come here.", heading.start() if heading else header.end()
                )
        if heading and heading[1]:
            raise self._error(
                f"The line \\end\\ must come here, as the header counts {len(counts)} orders.", heading.start()
            )

    def _blocks(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        while (cut := self.text.find(b"\n", start + _BLOCK_BYTES, end)) >= 0:
            yield start, cut
            start = cut
        yield start, end

    def _listing(self, start: int, end: int, length: int, index: "_WordIndex") -> Listing:
        """Parse a block. If that fails, halve it until the line at fault is found."""
        try:
            return _parse_lines(self.text[start:end], length, index)
        except ValueError as error:
            middle = self.text.find(b"\n", (start + end) // 2, end)
            cut = middle if middle >= 0 else self.text.rfind(b"\n", start, end)
            if cut < 0:
                raise self._error(str(error), start) from None
            self._listing(start, cut, length, index)
            self._listing(cut + 1, end, length, index)
            raise


class _WordIndex(dict[bytes, int]):
    """Numbers new words until it is closed. The markers are known in any letter case."""

    def __init__(self) -> None:
        self.words = list(MARKERS)
        self.is_closed = False

    def __missing__(self, spelling: bytes) -> int:
        word = spelling.decode()
        if word.lower() in MARKERS:
            self[spelling] = MARKERS.index(word.lower())
        elif self.is_closed:
            raise ValueError(f"{word[:50]!r} is not among the 1-grams.")
        else:
            self[spelling] = len(self.words)
            self.words.append(word)
        return self[spelling]


def _parse_lines(text: bytes, length: int, index: _WordIndex) -> Listing:
    fields = np.array((text + b"\n").replace(b"\n", b" %b " % _LINE_END).split(), object)
    ends = np.flatnonzero(fields == _LINE_END)
    sizes = np.diff(ends, prepend=-1) - 1
    firsts, sizes = (ends - sizes)[sizes > 0], sizes[sizes > 0]
    has_backoff = sizes == length + 2
    if not (has_backoff | (sizes == length + 1)).all():
        raise ValueError(f"The line must hold a log probability, {length} word(s) and perhaps a back-off weight.")
    costs, backoff_costs = _costs(fields[firsts]), np.zeros(len(firsts), np.float32)
    if (costs < -0.01).any():  # some toolkits round to just above 0
        raise ValueError("A log probability cannot be positive.")
    backoff_costs[has_backoff] = _costs(fields[firsts[has_backoff] + length + 1])
    spellings = fields[firsts[:, None] + np.arange(1, length + 1)].ravel().tolist()
    words = np.fromiter(map(index.__getitem__, spellings), np.int32, len(spellings))
    return Listing(words.reshape(-1, length), costs, backoff_costs)


def _costs(fields: np.ndarray) -> np.ndarray:
    """Convert log10 probabilities, as text, to costs."""
    try:
        logs = fields.astype(float)
    except ValueError:
        raise ValueError("Only a number such as -1.25 may stand before or after the words.") from None
    if not (logs < 1000).all():
        raise ValueError("A number is too large, or is NaN.")
    return np.where(logs < -1000, NEVER, logs.clip(-1000) * COST_PER_LOG10).astype(np.float32)


def _with_markers(unigrams: Listing) -> Listing:
    """Add `<s>` and `<unk>` if they are missing. Whatever the file says, `<s>` is never predicted."""
    missing = np.setdiff1d([START, UNKNOWN], unigrams.words)
    words = np.append(unigrams.words, missing)
    costs = np.append(unigrams.costs, np.full(len(missing), _UNLISTED_UNKNOWN_COST))
    costs[words == START] = NEVER
    return Listing(words[:, None], costs, np.append(unigrams.backoff_costs, np.zeros(len(missing))))


def _within_sentences(listing: Listing) -> Listing:
    """Drop n-grams such as `</s> <s>`, which no sentence holds."""
    crosses = (listing.words[:, :-1] == END).any(axis=1) | (listing.words[:, 1:] == START).any(axis=1)
    return Listing(*(column[~crosses] for column in listing))


def write_arpa(model: LanguageModel, path: str | Path) -> None:
    """Write an n-gram model as an ARPA file, which other toolkits can read.

    Parameters
    ----------
    model : LanguageModel
        An n-gram model. A grammar cannot be written.
    path : str or Path
        The file, which is compressed if its name ends in `.gz` or `.xz`.
    """
    require(
        all(len(word.encode().split()) == 1 for word in model.words),
        "An ARPA file cannot hold words with spaces in them.",
    )
    ngrams = Ngrams.from_model(model, with_suffixes=False)
    with write_output(path, (".arpa", ".txt", ".gz", ".xz"), "an ARPA model") as file:
        compressor = _COMPRESSORS.get(Path(path).suffix.lower())
        with compressor(file) if compressor else nullcontext(file) as stream:
            for text in _format(ngrams):
                stream.write(text.encode())


def _format(ngrams: Ngrams) -> Iterator[str]:
    spellings = np.array(ngrams.words, object)
    yield "\\data\\\n"
    for length, level in enumerate(ngrams.levels, 1):
        yield f"ngram {length}={level.stop - level.start}\n"
    for length, level in enumerate(ngrams.levels, 1):
        yield f"\n\\{length}-grams:\n"
        line = "%.6f\t" + " ".join(["%s"] * length) + ("\t%.6f\n" if length < ngrams.order else "\n")
        for first in range(level.start, level.stop, _BLOCK_LINES):
            block = np.arange(first, min(first + _BLOCK_LINES, level.stop))
            # KenLM refuses a log probability above 0, and 0.0 - x is never -0.0.
            columns = [0.0 - ngrams.costs[block].clip(0) / log(10), spellings[ngrams.spell(block, length)]]
            if length < ngrams.order:
                columns.append(0.0 - ngrams.backoff_costs[block] / log(10))
            yield line * len(block) % tuple(np.column_stack(columns).ravel().tolist())
    yield "\n\\end\\\n"
