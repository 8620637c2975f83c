import pytest

from asrkit.errors import AsrkitError
from asrkit.hmm.phone_set import PhoneSet
from asrkit.lexicon import Entry, Lexicon


def bound(*spellings):
    lexicon = Lexicon.from_entries(Entry(f"w{n}", tuple(each.split())) for n, each in enumerate(spellings))
    return [" ".join(entry.phones) for entry in PhoneSet.monophones(("a1", "a2", "b")).bind(lexicon).entries()]


def test_stress_marks_need_not_match():
    assert bound("a b1", "a2 b") == ["a1 b", "a2 b"]


def test_unknown_phones_and_silence_at_either_end_are_left_out():
    assert bound("<sil> b", "b <sil> b", "b q", "b <sil>", "<sil>", "b") == ["b <sil> b", "b"]
    with pytest.raises(AsrkitError, match="lacks: q r"):
        bound("b q", "r")
