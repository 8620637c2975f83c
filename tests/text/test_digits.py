import numpy as np
import pytest
from num2words import num2words

from asrkit.recognition.spellings import with_digits
from asrkit.transcript import Word


def written(text):
    words = text.replace("-", " ").replace(",", "").split()
    return " ".join(word.word for word in with_digits([Word(word, n, n + 1) for n, word in enumerate(words)]))


def test_numbers_come_back_from_the_words_that_num2words_gives_them():
    rng = np.random.default_rng(0)
    for number in [*range(10, 130), *(int(10 ** rng.uniform(2, 13)) for _ in range(300))]:
        assert written(f"about {num2words(number)} and more") == f"about {number} and more"
        assert written(num2words(number).replace(" and", "")) == str(number)
        assert written("the " + num2words(number, to="ordinal")) == "the " + num2words(number, to="ordinal_num")
    for year in range(1500, 2100):
        assert written("in " + num2words(year, to="year")) == f"in {year}"


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("set a timer for one minute and five seconds", "set a timer for 1 minute and 5 seconds"),
        ("no one took the red one", "no one took the red one"),
        ("first wait a second", "first wait a second"),
        ("a thirty second delay on may twenty second", "a 30 second delay on may 22nd"),
        ("three point one four", "3.14"),
        ("the point is two point five million", "the point is 2.5 million"),
        ("five million or a million", "5 million or a million"),
        ("a hundred and one or a thousand", "101 or 1000"),
        ("between two hundred and three hundred", "between 200 and 300"),
        ("between two thousand and three thousand", "between 2000 and 3000"),
        ("call five five five oh one two", "call 555012"),
        ("oh oh oh no", "oh oh oh no"),
        ("at eleven thirty", "at 11 30"),
        ("fifteen twenty minutes", "15 20 minutes"),
        ("twenty five hundred", "2500"),
        ("his twenty second birthday", "his 22nd birthday"),
        ("you may first see Nine Inch Nails on may first", "you may first see Nine Inch Nails on may 1st"),
        ("one two", "1 2"),
        ("hundred of the zero", "hundred of the 0"),
    ],
)
def test_numbers_in_sentences(said, expected):
    assert written(said) == expected


def test_a_number_spans_its_words_but_no_long_pause():
    words = [Word("twenty", 0, 0.3, 0.9), Word("five", 0.3, 0.6, 0.8), Word("twenty", 1, 1.3), Word("six", 2, 2.3)]
    assert with_digits(words) == [Word("25", 0, 0.6, 0.8), Word("20", 1, 1.3), Word("6", 2, 2.3)]
