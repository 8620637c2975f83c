import random

import pytest

from asrkit.lexicon import Entry, Lexicon


@pytest.mark.parametrize("seed", range(20))
def test_merging_equals_listing_the_new_entries_first(seed):
    rng = random.Random(seed)

    def entries(words, phones, probability):
        return [
            Entry(rng.choice(words), tuple(rng.choices(phones, k=rng.randint(1, 2))), probability) for _ in range(9)
        ]

    old, new = entries("abcd", "xy", 1.0), entries("cdef", "xyz", 0.5)
    before, expected = Lexicon.from_entries(old), Lexicon.from_entries(new + old)
    merged = before.merged(new)
    assert merged.words[: len(before.words)] == before.words
    assert sorted(merged.words) == sorted(expected.words)
    assert all(merged.entries(word) == expected.entries(word) for word in expected.words)


def test_a_known_word_keeps_its_spelling():
    merged = Lexicon.from_entries([Entry("GO", ("g", "o"))]).merged([Entry("go", ("g", "u"))])
    assert merged.entries() == [Entry("GO", ("g", "u")), Entry("GO", ("g", "o"))]
    assert repr(merged) == "<Lexicon of 1 words and 2 pronunciations>"
