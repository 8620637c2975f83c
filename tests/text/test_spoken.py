import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asrkit.errors import AsrkitError
from asrkit.text import Vocabulary, spoken_forms
from asrkit.text.spoken import MAX_READINGS

KNOWN = Vocabulary(
    ["go", "don't", "'em", "traveling", "today", "x-ray", "dr", "ka:", "ka", "<unk>", "<s>", "007", *"bciuxv"]
)


def readings(text, known=KNOWN, language="en"):
    return [[" ".join(words) for words in token.readings] for token in spoken_forms(text, known, language)]


@pytest.mark.parametrize(
    ("written", "first", "others"),
    [
        ("“Go!”", "Go", []),
        ("Don’t,", "Don't", []),
        ("('em)", "'em", []),
        ("'go'", "go", []),
        ("ka:", "ka:", []),
        ("ka:,", "ka:", []),
        ("007", "007", []),
        ("X-ray.", "X-ray", []),
        ("well-known", "well known", []),
        ("go—go...go", "go go go", []),
        ("to-day", "today", []),
        ("travelin’", "traveling", []),
        ("Zorp's?", "Zorp's", []),
        ("Dr.", "doctor", ["drive"]),
        ("e.g.,", "for example", ["e g"]),
        ("BBC", "B B C", []),
        ("XIV", "fourteen", ["the fourteenth"]),
        ("1984", "nineteen eighty four", ["one thousand nine hundred eighty four"]),
        ("1905.", "nineteen oh five", []),
        ("2,001", "two thousand one", ["two thousand and one"]),
        ("100", "one hundred", ["a hundred"]),
        ("1980s", "nineteen eighties", []),
        ("-0.5", "minus zero point five", ["minus point five"]),
        ("$5", "five dollars", []),
        ("($1.01)", "one dollar and one cent", []),
        ("£0.50", "fifty pence", []),
        ("5€", "five euros", []),
        ("22nd", "twenty second", []),
        ("50%", "fifty percent", []),
        ("9:05", "nine oh five", []),
        ("¾", "three quarters", []),
        ("3-4", "three to four", ["three four"]),
        ("5km", "five kilometers", []),
        ("&", "and", []),
        ("9" * 5000, " ".join(["nine"] * 5000), []),
        ("<unk>", "<unk>", []),
        *((token, "", []) for token in ["—", "👩\u200d🔬", "...", "[laughs]", "[laughs].", "<noise>", "<s>", "</s>"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_english(written, first, others):
    (found,) = readings(written)
    assert found[0] == first
    assert set(others) <= set(found[1:])


def test_neighbours():
    assert [found[0] for found in readings("$5 million, No. 2")] == ["five", "million dollars", "number", "two"]
    assert "fifth" in readings("May 5, 1990")[1]
    assert readings("[door slams] go [go") == [[""], [""], ["go"], ["go"]]


def test_any_script_with_no_lexicon():
    text = unicodedata.normalize("NFD", "«Привет», l’été हिन्दी। 12 Dr. ka:t")
    assert readings(text, (), None) == [["Привет"], ["l'été"], ["हिन्दी"], ["12"], ["Dr"], ["ka:t"]]


def test_numbers_in_other_languages():
    assert readings("21,", (), "it") == [["ventuno"]]
    with pytest.raises(AsrkitError, match="language 'xx'"):
        readings("21", (), "xx")


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text("019,.:$%/-'[]<> stIXé½\u00ad\n") | st.text(), st.sampled_from(["en", "ru", None]))
def test_every_token_is_kept_and_can_be_read(text, language):
    tokens = spoken_forms(text, KNOWN, language)
    assert [token.written for token in tokens] == text.split()
    assert all(1 <= len(token.readings) <= MAX_READINGS for token in tokens)
    assert all(word.split() == [word] for token in tokens for words in token.readings for word in words)
