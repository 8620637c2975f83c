import string

from asrkit.language import Pronouncer, PronunciationModel, spelling
from asrkit.lexicon import Entry, Lexicon

WORDS = ["nineteen", "eighty", "four", "five", "dollars", "led", "he", "on", "ma3"]
LEXICON = Lexicon.from_entries(
    [
        *(Entry(word, tuple(word)) for word in WORDS),
        *(Entry(letter, (letter, "y")) for letter in string.ascii_lowercase),
    ]
)


def said(entries):
    return ["".join(entry.phones).replace("<sil>", " ") for entry in entries]


def test_a_token_of_several_words_may_have_a_pause_after_each():
    lexicon = Pronouncer(LEXICON, language="en").lexicon_of(["1984", "$5"])
    assert lexicon.words == ("1984", "$5")
    assert said(lexicon.entries("$5"))[:2] == ["fivedollars", "five dollars"]
    assert {f"nineteen{a}eighty{b}four" for a in ("", " ") for b in ("", " ")} <= set(said(lexicon.entries("1984")))
    assert all(phones == phones.strip() for phones in said(lexicon.entries()))


def test_a_long_token_has_few_pronunciations():
    assert len(Pronouncer(LEXICON, language="en").pronounce("45" * 100)) < 100


def test_capitals_are_spelled_out_only_among_words_in_lower_case():
    pronouncer = Pronouncer(LEXICON, language="en")
    assert said(pronouncer.lexicon_of(["LED", "on"]).entries("LED"))[:2] == ["led", "lyeydy"]
    assert said(pronouncer.lexicon_of(["HE", "LED", "ON"]).entries("LED")) == ["led"]


def test_the_users_pronunciations_go_first():
    lexicon = Pronouncer(LEXICON).lexicon_of(["On"], {"on": [Entry("on", ("a", "n"))]})
    assert (lexicon.words, said(lexicon.entries())) == (("On",), ["an", "on"])


def test_digits_are_letters_only_as_tone_marks(caplog):
    assert [spelling(word) for word in ("la3", "33", "3a")] == [("l", "a", "3"), (), ()]
    for g2p in None, PronunciationModel.train(LEXICON):
        caplog.clear()
        assert Pronouncer(LEXICON, g2p).lexicon_of(["la3", "33", "on-33"]).words == ("la3",)
        assert "on-33" in caplog.text
