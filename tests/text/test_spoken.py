import itertools
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
    assert readings("3,5 1.000 50% 5€ ٣ mp3", (), "de-AT") == [
        ["drei komma fünf"], ["eintausend"], ["fünfzig prozent"], ["fünf euro"], ["drei"], ["mp drei"]
    ]  # fmt: skip
    assert readings("3e", (), "fr") == [["troisième"]]


@pytest.mark.parametrize("language", [None, "yue", "fil", "am"])
def test_a_number_that_cannot_be_read_stays_whole(language):
    assert readings("(21), 3,5% ni3-hao3", (), language) == [["21"], ["3,5%"], ["ni3 hao3"]]


@pytest.mark.parametrize("language", [None, "de", "vi"])
def test_tone_marks_are_not_numbers(language):
    assert readings("ma3 zhong1guo2 ng5 ma214", (), language) == [["ma3"], ["zhong1guo2"], ["ng5"], ["ma214"]]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("$1.5M", "one point five million dollars"),
        ("US$5bn", "five billion dollars"),
        ("$5-10k", "five to ten thousand dollars"),
        ("₹500", "five hundred rupees"),
        ("€ 5", "five euros"),
        ("€ 5 million", "five million euros"),
        ("5 €", "five euros"),
        ("3.50 €", "three euros and fifty cents"),
        ("2021-03-04", "march fourth twenty twenty one"),
        ("3/4/2021", "the third of april twenty twenty one"),
        ("25.12.1999", "december twenty fifth nineteen ninety nine"),
        ("4-Mar-2021", "the fourth of march twenty twenty one"),
        ("4 Mar 2021", "the fourth of march twenty twenty one"),
        ("9:30pm", "half past nine p m"),
        ("1/10", "one tenth"),
        ("3/16", "three sixteenths"),
        ("2 1/2", "two and a half"),
        ("2¾", "two and three quarters"),
        ("24/7", "twenty four seven"),
        ("1 kg", "one kilogram"),
        ("50 km/h", "fifty kilometers per hour"),
        ("-5°C", "minus five degrees celsius"),
        ("10m²", "ten square meters"),
        ("5%-10%", "five percent to ten percent"),
        ("1st–3rd", "first to third"),
        ("555-0123", "five five five oh one two three"),
        ("1.2.3", "one point two point three"),
        ("２０", "twenty"),
        ("don´t", "don't"),
        ("https://www.example.com/news", "example dot com slash news"),
        ("(jane_doe@example.org).", "jane underscore doe at example dot org"),
    ],
)
def test_a_usual_way_to_say_a_written_form_is_among_its_readings(text, spoken):
    assert spoken in {" ".join(filter(None, words)) for words in itertools.product(*readings(text))}


def test_capitals_may_be_spelled_out_unless_the_whole_text_is_in_capitals():
    known = Vocabulary(["the", "led", "us", "he", *"ledush"])
    assert readings("the US, LED led", known) == [["the"], ["US", "U S"], ["LED", "L E D"], ["led"]]
    assert readings("HE LED US [noise]", known) == [["HE"], ["LED"], ["US"], [""]]


@pytest.mark.parametrize("language", ["en", None])
def test_tags_are_not_speech_but_asides_are(language):
    tags = "{LG} (laughs) ((coughs)) (( )) *sighs* (Clears throat). <door slams> (inaudible 1:05)"
    assert {reading for token in readings(tags, KNOWN, language) for reading in token} == {""}
    assert readings("(go on) ((go)) *go* go[noise] <i>go</i>", KNOWN, language) == [["go"], ["on"], *[["go"]] * 4]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text("019,.:$€%/-'[]<>(){}@#°² stmkIXé½\u00ad\n") | st.text(), st.sampled_from(["en", "ru", None]))
def test_every_token_is_kept_and_can_be_read(text, language):
    tokens = spoken_forms(text, KNOWN, language)
    assert [token.written for token in tokens] == text.split()
    assert all(1 <= len(token.readings) <= MAX_READINGS for token in tokens)
    assert all(word.split() == [word] for token in tokens for words in token.readings for word in words)


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("ANN: go on. DR. LEE: no", "go on no"),
        ("Ann: go\nSpeaker 2: on", "go on"),
        ("Note: go on", "Note go on"),
        ("he told the BBC: go", "he told the BBC go"),
        ("HE SAID: GO", "HE SAID GO"),
        ("go ((phone rings)) xxx. on", "go on"),
    ],
)
def test_speakers_labels_are_not_spoken(text, spoken):
    assert [word for token in spoken_forms(text, (), None) for word in token.readings[0]] == spoken.split()
