import pytest

from asrkit import SpellingTable, read_spelling_table
from asrkit.lexicon import Entry, Lexicon

TABLE = "a a\naa aː\ne ɛ\né e\nn n\ng ɡ\nng ŋ\nng' ŋ ɡ\n' ʔ\nh -\nx k s\nx ʃ\n◌́ ˥\n◌̀ ˩\n3 ˧\n"


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "table").write_text(TABLE, "utf-8")
    return read_spelling_table(path)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("NGAna", ["ŋ a n a"]),
        ("ng’a'", ["ŋ ɡ a ʔ"]),
        ("náa", ["n aː˥"]),
        ("néne\u0300", ["n e n ɛ˩"]),
        ("nâ", ["n a"]),
        ("na3-ha", ["n a˧ a"]),
        ("xa", ["k s a", "ʃ a"]),
        ("nab", []),
    ],
)
def test_digraphs_tones_and_silent_letters(table, word, expected):
    assert [" ".join(entry.phones) for entry in table.guess(word)] == expected


def test_a_token_is_known_only_if_all_of_it_is_spelled(table):
    assert [token in table for token in ("'ana", "ana,", "xxx")] == [True, False, False]


def test_a_lexicon_of_letters_is_a_table_but_one_of_their_names_is_not():
    def table_in(phones):
        return SpellingTable.in_lexicon(Lexicon.from_entries(Entry(letter, phones(letter)) for letter in "bdgkpt"))

    assert table_in(lambda letter: (letter,)).guess("kt")[0].phones == ("k", "t")
    assert table_in(lambda letter: (letter, "i")) is None
