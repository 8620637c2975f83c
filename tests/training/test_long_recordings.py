import numpy as np
import pytest
import soundfile

import asrkit
from asrkit.alignment.dictionary import Dictionary
from asrkit.training import bootstrap
from asrkit.training.data import preparation
from asrkit.training.data.long_recordings import cut_by_alignment
from tests.toys import RATE, WORDS, speak


def test_each_piece_has_just_the_words_that_are_said_in_it(recognizer, rng, tmp_path):
    said = rng.choice(WORDS[:3], 90).tolist()
    said[30:36] = ["usiuk", "kukus", "isasu"] * 2
    samples, spans = speak(said, rng)
    soundfile.write(path := tmp_path / "long.wav", samples, RATE)
    text = " ".join([*said[:30], *said[36:60], *["amisa"] * 10, *said[60:]])
    pieces, problems = cut_by_alignment(Dictionary(recognizer.model), [asrkit.Utterance("long", path, "ann", text)])
    for piece in pieces:
        inside = [word for word, span in zip(said, spans, strict=True) if piece.start < np.mean(span) < piece.end]
        assert piece.text.split() == inside and piece.end - piece.start < 13
    assert not problems and sum(len(piece.text.split()) for piece in pieces) >= 75


@pytest.mark.slow
def test_a_flat_start_on_a_long_recording(corpora, tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "MAX_TRAINING_SECONDS", 40)
    sentences = list(asrkit.read_corpus(corpora / "librispeech-sample"))[:7]
    sounds = [each.load(RATE) for each in sentences]
    soundfile.write(path := tmp_path / "long.wav", np.concatenate(sounds), RATE)
    bounds, text = np.cumsum([0, *map(len, sounds)]) / RATE, " ".join(each.text for each in sentences)
    assert bounds[-1] > 40
    model = asrkit.train([asrkit.Utterance("long", path, "all", text)], until="mono", gaussians=150)
    middles = np.array([(word.start, word.end) for word in asrkit.load(model).align(path, text).words], float).mean(
        axis=1
    )
    homes = np.array([number for number, each in enumerate(sentences) for _ in each.text.split()])
    assert np.mean((bounds[homes] < middles) & (middles < bounds[homes + 1])) > 0.8  # One minute makes a poor model.


def test_the_first_cuts_sound_out_any_script(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(RATE), RATE)
    utterances = [asrkit.Utterance("a", path, "ann", "шум νερό")]
    blank = preparation.blank_model(preparation.TranscribedCorpus.of(utterances), None, None, None)
    dictionary = bootstrap._english_dictionary(blank, utterances)
    said = [" ".join(dictionary.own_pronunciations(word)[0].entry.phones) for word in ("шум", "νερό")]
    assert said == ["SH UW1 M", "N EH1 R AO1"]


def test_a_spelling_table_is_trained_with_and_saved(toy_corpus, tmp_path):
    table = asrkit.SpellingTable((("sk", ("ʃ", "k")), *((letter, (letter * 2,)) for letter in "aiumsk")))
    asrkit.train(list(asrkit.read_corpus(toy_corpus))[:6], table, until="mono", gaussians=30).save(tmp_path / "model")
    assert asrkit.Model.load(tmp_path / "model").pronounce("ski")[0].phones == ("ʃ", "k", "ii")
