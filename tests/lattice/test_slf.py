from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from asrkit import AsrkitError, read_slf, write_slf
from tests.toys import random_lattice

WORDS_ON_NODES = r"""# by another tool, with its nodes in reverse
VERSION=1.0
base=10 lmscale=2
NODES=4 LINKS=4
I=3 time=0.0 WORD=!NULL
I=2 time=0.5 WORD=caf\303\251
I=1 time=0.5 WORD="two words"
I=0 time=0.9 WORD=</s>
J=0 START=3 END=2 acoustic=-4 language=-1
J=1 START=3 END=1 acoustic=-2 language=-3
J=2 START=2 END=0
J=3 START=1 END=0
"""


@pytest.mark.parametrize("seed", range(5))
def test_round_trip(seed, tmp_path):
    lattice = replace(random_lattice(np.random.default_rng(seed)), vocabulary=("'em", 'a\\b"', "naïve=#1"))
    write_slf(lattice, tmp_path / "a.slf", "an id")
    assert dict(read_slf(tmp_path / "a.slf").nbest(50)) == pytest.approx(dict(lattice.nbest(50)), abs=0.01)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_reads_another_tools_style(tmp_path, encoding, newline):
    (tmp_path / "a.slf").write_text(WORDS_ON_NODES, encoding, newline=newline)
    assert dict(read_slf(tmp_path / "a.slf").nbest(5)) == pytest.approx(
        {"café": 3 * np.log(10), "two words": 4 * np.log(10)}
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("J=3 START=1 END=0\n", "", "cut off"),
        ("START=1 END=0", "START=1 END=9", r"a\.slf:12: .*not listed"),
        ("START=1 END=0", "START=1 END=3", "cycle"),
        ("acoustic=-4", "acoustic=much", r"a\.slf:9: expected a number"),
        ("VERSION=1.0", "hello", r"a\.slf:2: expected NAME=VALUE"),
    ],
)
def test_damage_is_named(tmp_path, old, new, message):
    (tmp_path / "a.slf").write_text(WORDS_ON_NODES.replace(old, new))
    with pytest.raises(AsrkitError, match=message):
        read_slf(tmp_path / "a.slf")


def test_random_damage_gives_a_usable_lattice_or_a_clear_error(tmp_path):
    rng, read = np.random.default_rng(0), 0
    for _ in range(400):
        letters = np.array(list(WORDS_ON_NODES))
        letters[rng.integers(0, len(letters), 2)] = rng.choice(list("0123 =\n\\\"'JI-e#"), 2)
        (tmp_path / "a.slf").write_text("".join(letters))
        with suppress(AsrkitError):
            assert read_slf(tmp_path / "a.slf").nbest(1)
            read += 1
    assert read > 20
