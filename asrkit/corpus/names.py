"""Making ids for utterances and speakers that are unique, and as short as that allows."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os.path import normpath
from pathlib import Path

from asrkit.text import id_field


def path_names(paths: Sequence[Path], root: Path | None = None) -> list[str]:
    """Name each file by its stem, with as much of its path below `root` as keeps the name unique."""
    full = [path.relative_to(root) if root else Path(normpath(path.absolute())) for path in paths]
    stems = {path: (*path.parts[bool(path.anchor) : -1], path.stem) for path in full}
    twins = Counter(stems.values())  # Only the suffix tells a.wav from a.flac.
    parts = {path: stem if twins[stem] == 1 else (*stem[:-1], path.name) for path, stem in stems.items()}
    names: dict[Path, str] = {}
    depth = 0
    while len(names) < len(parts):
        depth += 1
        tails = {path: own[-depth:] for path, own in parts.items() if path not in names}
        count = Counter(tails.values())
        for path, tail in tails.items():
            if count[tail] == 1 or depth > len(tail):
                names[path] = unicodedata.normalize("NFC", "/".join(tail))
    return number_repeats(names[path] for path in full)


def speakers_of(named: Mapping[str, str]) -> dict[str, str]:
    """Return the speaker of each utterance id. An utterance with no named speaker gets one of its own."""
    speakers = {key: unicodedata.normalize("NFC", name) for key, name in named.items() if name}
    taken, alone = sorted(set(speakers.values())), [key for key in named if key not in speakers]
    return speakers | dict(zip(alone, number_repeats(taken + alone)[len(taken) :], strict=True))


def number_repeats(names: Iterable[str]) -> list[str]:
    """Add -2, -3 and so on to repeated names, including those that become equal once `id_field` writes them."""
    names = list(names)
    taken = set(map(id_field, names))
    repeats: Counter[str] = Counter()
    for index, name in enumerate(names):
        field = id_field(name)
        repeats[field] += 1
        if repeats[field] > 1:
            while f"{field}-{repeats[field]}" in taken:
                repeats[field] += 1
            names[index] = f"{name}-{repeats[field]}"
            taken.add(id_field(names[index]))
    return names
