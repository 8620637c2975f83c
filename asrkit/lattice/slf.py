"""HTK's Standard Lattice Format, in which a path scores a + lmscale·l + prscale·r + wdpenalty for each word."""

import math
import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.lattice.lattice import NO_WORD, Lattice, Weights
from asrkit.storage import atomic_write
from asrkit.text import read_lines

_FIELD = re.compile(r"""\s*(\w+)\s*=\s*(?:"((?:\\.|[^"\\])*)"(?!\S)|'((?:\\.|[^'\\\s])*)'(?!\S)|((?:\\.|[^\s\\])+))""")
_SHORT_NAMES = {
    "NODES": "N",
    "LINKS": "L",
    "time": "t",
    "WORD": "W",
    "START": "S",
    "END": "E",
    "acoustic": "a",
    "language": "l",
}
_SILENT = {"!NULL", "!SENT_START", "!SENT_END", "!ENTER", "!EXIT", "<s>", "</s>", "<sil>"}


def write_slf(lattice: Lattice, path: str | Path, utterance: str = "") -> None:
    scale = lattice.weights.language
    lines = ["VERSION=1.0", *([f"UTTERANCE={_escaped(utterance)}"] if utterance else [])]
    lines.append(f"lmscale={scale:g} prscale={scale:g} wdpenalty={0 - scale * lattice.weights.word_penalty:g}")
    lines.append(f"N={len(lattice.times)} L={len(lattice.words)}")
    lines += [f"I={node} t={time:.4f}" for node, time in enumerate(lattice.times)]
    columns = (
        lattice.sources,
        lattice.targets,
        lattice.words,
        0 - lattice.acoustic,
        0 - lattice.language,
        0 - lattice.lexical,
    )
    for arc, (source, target, word, a, l, r) in enumerate(zip(*columns, strict=True)):  # noqa: E741
        label = "!NULL" if word == NO_WORD else _escaped(lattice.vocabulary[word])
        lines.append(f"J={arc} S={source} E={target} W={label} a={a:.3f} l={l:.4f} r={r:.4f}")
    with atomic_write(path) as file:
        file.write("\n".join([*lines, ""]).encode())


def _escaped(text: str) -> str:
    return re.sub(r"""^['"]|[\\ ]""", r"\\\g<0>", re.sub(r"\s", " ", text))


def _unescaped(text: str) -> str:
    """HTK writes each byte of a letter outside ASCII as an octal escape."""
    return re.sub(
        rb"\\([0-3][0-7]{2})|\\(.)", lambda match: match[2] or bytes([int(match[1], 8)]), text.encode()
    ).decode()


class _Record(dict[str, str]):
    """The fields of one line."""

    def __init__(self, text: str, path: str | Path, line: int):
        self.path, self.line, position = path, line, 0
        while position < len(text) and not text[position:].lstrip().startswith("#"):
            if not (match := _FIELD.match(text, position)):
                raise self.error(f"expected NAME=VALUE at {text[position:].strip()[:30]!r}")
            try:
                self[_SHORT_NAMES.get(match[1], match[1])] = _unescaped(match[match.lastindex or 0])
            except UnicodeDecodeError:
                raise self.error("the escaped bytes are not UTF-8") from None
            position = match.end()

    def error(self, message: str) -> AsrkitError:
        return AsrkitError(message, self.path, self.line or None)

    def number(self, name: str, default: float | None = None) -> float:
        try:
            value = float(self.get(name, default))  # type: ignore[arg-type]
        except (ValueError, TypeError):
            value = math.nan
        if not abs(value) < 1e30:
            raise self.error(f"expected a number for {name}=")
        return value


def read_slf(path: str | Path, encoding: str = "utf-8") -> Lattice:
    """Words may be on arcs or on nodes. Arcs that lie on no path from the start to the end are dropped."""
    header, nodes, arcs = _Record("", path, 0), {}, []
    for line, text in read_lines(path, encoding):
        record = _Record(text, path, line)
        if "SUBLAT" in record or {"I", "L"} <= record.keys():
            raise record.error("sub-lattices are not supported")
        if "J" in record:
            arcs.append(record)
        elif "I" in record:
            nodes[record.number("I")] = record
        else:
            header.update(record)
    if not arcs or (header.number("N"), header.number("L")) != (len(nodes), len(arcs)):
        raise header.error(
            f"has {len(nodes)} nodes and {len(arcs)} links, which is not what N= and L= say: is it cut off?"
        )
    ends = [(arc.number("S"), arc.number("E")) for arc in arcs]
    for arc, pair in zip(arcs, ends, strict=True):
        if not (pair[0] in nodes and pair[1] in nodes):
            raise arc.error("the link names a node that is not listed")
    ranks = _ranks(header, ends)
    kept = [(arc, *pair) for arc, pair in zip(arcs, ends, strict=True) if pair[0] in ranks and pair[1] in ranks]

    labels = [arc.get("W", nodes[target].get("W", "!NULL")) for arc, _, target in kept]
    vocabulary = {word: number for number, word in enumerate(sorted(set(labels) - _SILENT))}
    base, scale = header.number("base", math.e), header.number("lmscale", 1)
    if base <= 1 or scale <= 0:
        raise header.error("expected logarithms to a base above 1, and a positive lmscale")
    costs = -math.log(base) * np.array([[arc.number(name, 0) for name in "alr"] for arc, _, _ in kept])
    return Lattice.from_arcs(
        tuple(vocabulary),
        times=np.array([nodes[node].number("t", 0) for node in ranks]) * header.number("tscale", 1),
        sources=[ranks[source] for _, source, _ in kept],
        targets=[ranks[target] for _, _, target in kept],
        words=[vocabulary.get(label, NO_WORD) for label in labels],
        pronunciations=np.full(len(kept), -1),
        acoustic=costs[:, 0] * header.number("acscale", 1),
        language=costs[:, 1],
        lexical=costs[:, 2] * header.number("prscale", 1) / scale,
        weights=Weights(scale, -math.log(base) * header.number("wdpenalty", 0) / scale),
    )


def _ranks(header: _Record, ends: list[tuple[float, float]]) -> dict[float, int]:
    """A topological order of the nodes that lie between the start and the end."""
    before: dict[float, list[float]] = {}
    for source, target in ends:
        before.setdefault(target, []).append(source)
    try:
        order = list(TopologicalSorter(before).static_order())
    except CycleError:
        raise header.error("the lattice has a cycle") from None
    sources = {source for source, _ in ends}
    starts = {header.number("start")} if "start" in header else sources - before.keys()
    useful = {header.number("end")} if "end" in header else before.keys() - sources
    if len(starts) != 1 or len(useful) != 1:
        raise header.error("expected one first and one last node; name them with start= and end=")
    for node in reversed(order):
        useful.update(before.get(node, ()) if node in useful else ())
    ranks: dict[float, int] = {}
    for node in order:
        if node in useful and (node in starts or any(source in ranks for source in before.get(node, ()))):
            ranks[node] = len(ranks)
    if len(ranks) < 2:
        raise header.error("no path leads from the start to the end")
    return ranks
