from dataclasses import replace

import pytest

import asrkit
from asrkit.language import unigram_model
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.recognition import decoders
from asrkit.recognition.keywords import Keywords
from asrkit.search import Decoder
from asrkit.transcript import Transcript, Word
from tests.toys import RATE, speak


@pytest.fixture(params=["small", "large"])
def recognizer(request, toy_model, monkeypatch):
    """A large decoder is built only once."""
    recognizer = asrkit.load(toy_model)
    if request.param == "large":
        monkeypatch.setattr(decoders, "MANY_WORDS", 0)
        assert recognizer.transcriber.passes.decoder.extensible
        monkeypatch.delattr(Decoder, "build")
        monkeypatch.delattr(decoders, "cached")
    return recognizer


def test_added_words_follow_old_ones_and_each_other(recognizer, rng):
    samples = speak(["kim", "misak", "isu", "mask"], rng)[0]
    recognizer.add_word("Zed", "m i s a k")
    assert "kim Zed" in recognizer.transcribe(samples, RATE).text
    recognizer.add_word("isu")  # no word began with this phone
    assert recognizer.transcribe(samples, RATE).text == "kim Zed isu mask"


def test_a_spelling_table_keeps_the_unseen_words_of_a_large_language_model(toy_model, rng, monkeypatch):
    monkeypatch.setattr(decoders, "MANY_WORDS", 0)
    table = SpellingTable(tuple((letter, (letter,)) for letter in "aiumsk"))
    model = replace(
        asrkit.Model.load(toy_model), pronouncer=table, language_model=unigram_model({"misak": 1, "saki": 1})
    )
    assert asrkit.load(model).transcribe(speak(["saki", "misak"], rng)[0], RATE).text == "saki misak"


def test_another_pronunciation_is_the_same_word(recognizer, rng):
    recognizer.add_word("KIM", "s a k i")
    lattice = recognizer.transcribe(speak(["saki", "mask", "kim"], rng)[0], RATE).lattice
    assert lattice.best_words() == ["kim", "mask", "kim"]
    assert lattice.language[lattice.best_arcs()].sum() == pytest.approx(
        recognizer.model.language_model.sentence_cost(["kim", "mask", "kim"]), abs=1e-3
    )


def test_a_stream_keeps_the_words_that_it_began_with(recognizer, rng):
    samples, stream = speak(["kim", "misak"], rng)[0], recognizer.stream(RATE)
    recognizer.add_word("Zed", "m i s a k")
    for each, knows in (stream, False), (recognizer.stream(RATE), True):
        assert ("Zed" in [*each.feed(samples), *each.finish()][-1].text) == knows


def test_spotting_uses_taught_words_and_does_not_split_a_known_words_confidence(recognizer, rng):
    samples = speak(["ku", "misak", "mask"], rng)[0]
    recognizer.add_word("Zed", "m i s a k")
    found = recognizer.spot(samples, ["zed", "MASK"], RATE, false_alarms=200).words
    assert [word.word for word in found] == ["zed", "MASK"]
    usual = recognizer.transcribe(samples, RATE).words[1:]
    assert [word.confidence for word in found] == pytest.approx([word.confidence for word in usual], abs=0.02)


@pytest.mark.parametrize(
    ("false_alarms", "expected"),
    [(1e4, "kim ku ku mask mask misak"), (1, "kim ku mask misak"), (0.1, "kim mask misak"), (0.01, "mask misak")],
)
def test_the_commoner_a_keyword_the_surer_it_must_be(toy_model, false_alarms, expected):
    per_hour = {"kim": 0.09, "ku": 4, "mask": 9370}
    model = replace(asrkit.Model.load(toy_model), language_model=unigram_model(per_hour))
    surest = float(model.calibration(1.0))
    heard = [("kim", 0.5), ("ku", 0.7), ("ku", 0.8), ("mask", 0.8), ("mask", surest), ("misak", 0.1), ("a", 1.0)]
    transcript = Transcript("", tuple(Word(word, 0.0, 1.0, confidence) for word, confidence in heard))
    assert Keywords(model, [*per_hour, "misak"], false_alarms).found_in(transcript).text == expected
