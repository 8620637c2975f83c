from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit.language import unigram_model
from asrkit.lexicon import Entry, Lexicon
from asrkit.recognition.hotwords import read_hotwords
from asrkit.recognition.spellings import Spellings
from tests.toys import RATE, WORDS, all_paths, random_lattice, speak


@pytest.fixture
def homophones(toy_model):
    """ "kym" sounds like "kim". It has one chance in a million, and "kim" one in ten thousand."""
    model = asrkit.Model.load(toy_model)
    model = model.with_lexicon(model.lexicon.merged([Entry("kym", ("k", "i", "m"))]))
    return replace(model, language_model=unigram_model(dict.fromkeys(WORDS, 0.2) | {"kim": 1e-4, "kym": 1e-6}))


def test_a_known_word_is_favoured_by_its_weight(homophones, rng):
    samples, recognizer = speak(["mask", "kim", "ku"], rng)[0], asrkit.load(homophones)
    for hotwords, heard in (
        ((), "kim"),
        (["Kym"], "Kym"),
        ({"kym": 1, "kim": 9}, "kim"),
        ({"kym": 0.01}, "kim"),
        ((), "kim"),
    ):
        recognizer.set_hotwords(hotwords)
        assert recognizer.transcribe(samples, RATE).text == f"mask {heard} ku"
    recognizer.set_hotwords(["MASK", "Kym!"])
    assert recognizer.transcribe(samples, RATE).text == "mask Kym! ku"
    recognizer.set_hotwords(None)
    recognizer.add_word("kym")
    assert recognizer.transcribe(samples, RATE).text == "mask kym ku"


@pytest.mark.parametrize("added", [False, True])
def test_a_phrase_is_favoured_only_as_a_whole_and_comes_word_by_word(homophones, rng, tmp_path, added):
    samples, spans = speak(["kim", "ku", "kim", "misak"], rng, pause=0)
    recognizer = asrkit.load(homophones, hotwords=() if added else ["Kym Misak"])
    if added:
        recognizer.add_word("Kym  Misak")
        recognizer.model.save(tmp_path)
        recognizer = asrkit.load(tmp_path)
    stream = recognizer.stream(RATE)
    for result in recognizer.transcribe(samples, RATE), [*stream.feed(samples), *stream.finish()][-1]:
        assert [word.word for word in result.words] == ["kim", "ku", "Kym", "Misak"]
        np.testing.assert_allclose([(word.start, word.end) for word in result.words], spans, atol=0.12)


def test_splitting_phrases_keeps_each_sentence_and_its_cost(rng):
    lexicon = Lexicon.from_entries(Entry(word, ("p",)) for word in ("x", "x w y", "y"))
    for _ in range(20):
        lattice = replace(random_lattice(rng), vocabulary=lexicon.words, weights=asrkit.Weights(2.0, 0.0))
        before, after = (
            sorted(
                (
                    " ".join(each.vocabulary[word] for word in each.words[path] if word >= 0),
                    each.costs[path].sum().round(6),
                )
                for path in all_paths(each)
            )
            for each in (lattice, Spellings.of(["X W y"], lexicon).word_by_word(lattice))
        )
        assert before == after


def test_a_file_as_people_write_it(tmp_path):
    lines = (
        "# ours",
        "Kaldi",
        "New York 2",
        "",
        "asrkit\t2.5",
        "Ada:3",
        "Bo :0.5",
        '"Cy","4E+00"',
        "Di,",
        "Ed;1,5",
        "Boeing 747 1",
        "MP3",
    )
    (path := tmp_path / "hotwords.txt").write_text("\r\n".join(lines), "utf-8-sig")
    weights = {"Kaldi": 1, "New York": 2, "asrkit": 2.5, "Ada": 3, "Bo": 0.5, "Cy": 4, "Di": 1, "Ed": 1.5}
    assert read_hotwords(path) == weights | {"Boeing 747": 1, "MP3": 1}
    for line, message in ("Boeing 747", "part of the phrase"), ("Bo -1", "above 0"), ("la " * 11, "too long"):
        path.write_text(f"Kaldi\n{line}")
        with pytest.raises(asrkit.AsrkitError, match=f"hotwords.txt:2: .*{message}"):
            read_hotwords(path)
