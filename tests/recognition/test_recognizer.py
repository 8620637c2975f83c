import numpy as np
import pytest
import soundfile
import soxr

import asrkit
from asrkit.recognition.segmentation import WHOLE_SECONDS
from asrkit.scorers.fusion import ScaledScorer
from tests.toys import RATE, WORDS, speak

SAID = ["kim", "a", "mask", "sumi", "ku"]


def test_words_times_and_confidences(recognizer, rng):
    samples, spans = speak(SAID, rng)
    result = recognizer.transcribe(samples, sample_rate=RATE)
    assert result.text == result.lattice.nbest(5)[0].text == " ".join(SAID)
    np.testing.assert_allclose([(word.start, word.end) for word in result.words], spans, atol=0.05)
    assert all(0.5 < word.confidence <= 1 for word in result.words)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: ((x * 32767).astype(np.int16), RATE),
        lambda x: (x / 31.6, RATE),
        lambda x: (x + 0.2, RATE),
        lambda x: (np.column_stack([0 * x, x]), RATE),
        lambda x: (soxr.resample(x, RATE, 44100), 44100),
    ],
    ids=["int16", "quiet", "dc", "one silent channel", "44.1 kHz"],
)
def test_forms_of_one_signal_give_the_same_words(recognizer, rng, change):
    assert recognizer.transcribe(*change(speak(SAID, rng)[0])).text == " ".join(SAID)


def test_digital_silence_changes_no_word(recognizer, rng):
    samples, zeros = speak(SAID, rng)[0], np.zeros(5 * RATE + 7, np.float32)
    plain, padded = (recognizer.transcribe(each, RATE) for each in (samples, np.concatenate([zeros, samples, zeros])))
    assert [word.start for word in padded.words] == pytest.approx([word.start + 5 for word in plain.words], abs=0.011)
    assert recognizer.transcribe(np.concatenate([samples, zeros, samples]), RATE).text == " ".join(SAID * 2)


@pytest.mark.parametrize("length", [0, 1, 300, 3 * RATE, 50 * RATE])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_steady_noise_give_no_words(recognizer, rng, length, level):
    assert recognizer.transcribe(rng.normal(0, level, length), RATE).text == ""


def test_a_long_recording_is_one_result_whose_times_do_not_drift(recognizer, rng, tmp_path):
    said = rng.choice(WORDS, 300).tolist()
    samples, spans = speak(said, rng)
    assert len(samples) > 2 * WHOLE_SECONDS * RATE
    soundfile.write(tmp_path / "long.wav", soxr.resample(samples, RATE, 22050), 22050)
    result = recognizer.transcribe(tmp_path / "long.wav")
    assert result.text.split() == result.lattice.best_words() == said
    np.testing.assert_allclose([(word.start, word.end) for word in result.words], spans, atol=0.06)
    assert result.end == pytest.approx(len(samples) / RATE, abs=1e-3)


def test_results_depend_on_neither_jobs_nor_other_speakers(recognizer, toy_corpus):
    corpus = list(asrkit.read_corpus(toy_corpus))[::4]
    with asrkit.workers(1):
        alone = list(recognizer.transcribe_corpus(corpus))
    with asrkit.workers(3):
        assert list(recognizer.transcribe_corpus(corpus)) == alone
    assert list(recognizer.transcribe_corpus(corpus[:4])) == alone[:4]


def test_a_grammar_gives_tags_and_rejects_other_speech(recognizer, rng):
    recognizer.set_grammar(asrkit.Grammar.from_jsgf("public <c> = Kim (mask {M} | sumi {S});"))
    inside, outside = speak(["kim", "sumi"], rng)[0], speak(["asu", "ku"], rng)[0]
    result = recognizer.transcribe(inside, RATE)
    assert (result.text, result.tags) == ("Kim sumi", ("S",))
    assert recognizer.transcribe(outside, RATE).text == ""
    recognizer.reject = False
    assert recognizer.transcribe(outside, RATE).text in ("Kim mask", "Kim sumi")
    recognizer.set_grammar(None)
    assert recognizer.transcribe(outside, RATE).text == "asu ku"


def test_a_file_may_hold_a_series_of_phrases(recognizer, rng):
    recognizer.set_grammar(asrkit.Grammar.from_jsgf("public <c> = kim (mask {M} | sumi {S});"))
    phrases, pause = [speak(each.split(), rng)[0] for each in ("kim sumi", "asu ku", "kim mask")], np.zeros(RATE)
    samples = np.concatenate([phrases[0], pause, phrases[1], pause, phrases[2]])
    result = recognizer.transcribe(samples, RATE)
    assert (result.text, result.tags) == ("kim sumi kim mask", ("S", "M"))
    assert result.words[2].start > (len(samples) - len(phrases[2])) / RATE - 0.05


def test_new_words(recognizer, rng):
    samples = speak(["kim", "misak"], rng)[0]
    recognizer.add_word("Zed", "m i s a k")
    assert recognizer.transcribe(samples, RATE).text == "kim Zed"
    recognizer.set_grammar(["kim misak", "kim sakim"])
    assert recognizer.transcribe(samples, RATE).text == "kim misak"
    with pytest.raises(asrkit.AsrkitError, match="lacks: q"):
        recognizer.add_word("other", "q")


def test_another_lm_and_lexicon_match_in_any_case_with_one_summary(toy_model, rng, tmp_path, caplog):
    from asrkit.language import estimate

    (tmp_path / "lexicon").write_text("one k i m\ntwo m a s k\n")
    recognizer = asrkit.load(toy_model, lexicon=tmp_path / "lexicon", lm=estimate([["ONE", "TWO", "XX", "YY"]]))
    assert recognizer.transcribe(speak(["kim", "mask"], rng)[0], RATE).text == "ONE TWO"
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == [
        "Found no pronunciation for 2 words: XX, YY"
    ]


def test_own_scores(recognizer, rng):
    features = recognizer.features(speak(SAID, rng)[0], RATE)
    assert recognizer.decode_scores(recognizer.model.scorer.log_likelihoods(features)).text == " ".join(SAID)


def test_any_scorer_gains_from_the_phone_shifts_as_a_gmm_does(recognizer, rng):
    samples, gmm = speak(SAID * 2, rng)[0], recognizer.model.acoustic.adaptation.target
    plain, disguised = (
        asrkit.load(recognizer.model.with_acoustic(scorer=scorer), beams=recognizer.beams)
        .transcribe(samples, RATE)
        .lattice
        for scorer in (gmm, ScaledScorer(gmm, 1.0))
    )
    np.testing.assert_allclose(disguised.acoustic, plain.acoustic, atol=0.05)


def test_the_model_chooses_the_beam_unless_the_user_does(recognizer):
    wide = recognizer.model.with_acoustic(beam=13.0)
    assert asrkit.load(wide).beams.beam == 13 and asrkit.load(wide, beams=asrkit.Beams.of_width(9)).beams.beam == 9


def test_features_of_digital_silence_are_like_those_of_quiet(recognizer, rng):
    samples, zeros = speak(SAID, rng)[0], np.zeros(RATE, np.float32)
    plain, padded = (recognizer.features(each, RATE) for each in (samples, np.concatenate([zeros, samples, zeros])))
    assert len(padded) == len(plain) + 200
    assert np.abs(padded).max() < 1.5 * np.abs(plain).max()


def test_one_phrase_is_not_taken_for_a_file(recognizer):
    with pytest.raises(asrkit.AsrkitError, match="put them in a list"):
        recognizer.set_grammar("go left")


def test_spotting_finds_known_and_new_words_and_phrases(recognizer, rng):
    samples, spans = speak(["ku", "misak", "a", "mask", "sumi", "kim"], rng)
    found = recognizer.spot(samples, ["Misak", "mask sumi", "asu"], RATE).words
    assert [word.word for word in found] == ["Misak", "mask sumi"]
    np.testing.assert_allclose(
        [(word.start, word.end) for word in found], [spans[1], (spans[3][0], spans[4][1])], atol=0.05
    )
