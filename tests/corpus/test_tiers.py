import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError, UsageError, read_corpus
from asrkit.text.elan import parse_elan
from tests.annotations import elan, textgrid

TURNS = {"Ann": [(0.5, 1.5, "a <b> & c"), (3, 3.5, "d")], "Bo": [(1.25, 2.5, "é")]}
EXPECTED = [("Ann", 0.5, 1.5, "a <b> & c"), ("Bo", 1.25, 2.5, "é"), ("Ann", 3, 3.5, "d")]


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, text, samples=None, **options):
        soundfile.write(tmp_path / "talk.wav", np.zeros(32000) if samples is None else samples, 8000)
        (tmp_path / name).write_text(text, "utf-8")
        return read_corpus(tmp_path, **options)

    return write_and_read


def turns(corpus):
    return [(each.speaker, each.start, each.end, each.text) for each in corpus]


@pytest.mark.parametrize("origin", [0, 250])
def test_elan_gives_the_transcription_and_not_its_numbers_or_translation(read, origin):
    assert turns(read("talk.eaf", elan(TURNS, "talk.wav", origin))) == EXPECTED


def test_elan_spaces_slots_without_times_evenly():
    text = elan({"Ann": [(1, 2, "a"), (2, 4, "b")]}).replace(' TIME_VALUE="2000"', "").replace('1="ts2"', '1="ts1"')
    assert dict(parse_elan(text, "a.eaf").tiers)["tx@A"] == [(1, 2.5, "a"), (2.5, 4, "b")]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</HEADER>", "", r"eaf:\d+: .*mismatched tag"),
        ('"500"', '"0,5"', "whole number"),
        ('1="ts0"', '1="x"', "no times"),
    ],
)
def test_a_damaged_elan_document_is_named(read, old, new, cause):
    with pytest.raises(AsrkitError, match=cause):
        read("talk.eaf", elan(TURNS).replace(old, new))


def test_choosing_tiers(read):
    text = textgrid({**TURNS, "notes": [(0, 1, "door")], "Cy": [(0, 4, "cough")]}, 4)
    assert turns(read("talk.TextGrid", text, tiers=["ann", "Bo"])) == EXPECTED
    assert turns(read("talk.TextGrid", text, tiers=["notes"])) == [("notes", 0, 1, "door")]
    with pytest.raises(AsrkitError, match="no tier 'Bob'. The tiers are: Ann, Bo, notes, Cy"):
        read("talk.TextGrid", text, tiers=["Ann", "Bob"])


def test_tiers_apply_only_to_files_that_have_them(read):
    with pytest.raises(UsageError, match="applies only"):
        read("talk.txt", "go", tiers=["Ann"])


def test_a_tier_that_repeats_the_times_of_another_is_a_translation(read):
    spans = [(0, 1), (1, 2), (3, 4)]
    text = textgrid({"Ann": [(*span, "ja") for span in spans], "English": [(*span, "yes") for span in spans]}, 4)
    assert {each.text for each in read("talk.TextGrid", text)} == {"ja"}


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ({"Ann": (1, 0.2), "Bo": (0.2, 1)}, (1, 2)),
        ({"Ann": (0, 1), "Bo": (1, 0)}, (2, 1)),
        ({"Ann": (1, 0.02), "Bo": (0.3, 0.1)}, (1, 2)),  # The second microphone is set far lower.
        ({"Ann": (1, 1), "Bo": (0.3, 0.3)}, (None, None)),
        ({"Ann": (1, 0), "Bo": (0.1, 0)}, (None, None)),
    ],
)
def test_each_speaker_is_read_from_their_own_microphone(read, rng, gains, expected):
    samples = rng.normal(0, 1e-4, (32000, 2))
    for speaker, start, end, _ in EXPECTED:
        span = slice(int(8000 * start), int(8000 * end))
        samples[span] += rng.normal(0, 0.1, (span.stop - span.start, 1)) * gains[speaker]
    assert tuple(each.channel for each in read("talk.TextGrid", textgrid(TURNS, 4), samples))[:2] == expected


def test_the_order_of_tiers_decides_if_nobody_speaks_alone(read, rng):
    text, samples = textgrid({"Bo": [(0, 4, "a")], "Ann": [(0, 4, "b")]}, 4), rng.normal(0, 0.1, (32000, 2))
    assert {each.speaker: each.channel for each in read("talk.TextGrid", text, samples)} == {"Bo": 1, "Ann": 2}
    assert {each.channel for each in read("talk.TextGrid", text, samples[:, [0, 0]])} == {None}


def test_initials_are_speakers_and_what_depends_on_gestures_is_not(read):
    assert turns(read("talk.eaf", elan(TURNS).replace("ref@B", "gestures@B"))) == [EXPECTED[0], EXPECTED[2]]
    assert turns(read("talk.TextGrid", textgrid({"MB": [(0, 1, "a")], "mb": [(0, 1, "b")]}, 4))) == [("MB", 0, 1, "a")]
