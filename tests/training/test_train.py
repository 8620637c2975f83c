import logging
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import asrkit
from asrkit._core.storage import digest
from asrkit.features import Frames
from asrkit.training import recipe
from asrkit.training.data import preparation
from tests.toys import RATE, WORDS, speak, write_corpus


def recognises_a_new_speaker(model, pitch=1.02):
    return asrkit.load(model).transcribe(
        speak(WORDS, np.random.default_rng(5), pitch)[0], RATE
    ).text.lower() == " ".join(WORDS)


@pytest.mark.parametrize(
    ("until", "viterbi"), [("mono", False), ("mono", True), ("tri", False), ("lda", True), ("sat", False)]
)
def test_each_stop_gives_a_finished_model(toy_corpus, every_stage, until, viterbi):
    model = asrkit.train(toy_corpus, until=until, viterbi=viterbi)
    assert model.history[-1].stage == until
    assert (model.acoustic.adaptation is not None) == (until == "sat")
    assert recognises_a_new_speaker(model)


def test_baum_welch_raises_the_likelihood(toy_model):
    curve = [point.objective for point in asrkit.Model.load(toy_model).history if point.stage == "mono"]
    assert np.diff(curve).min() > -0.05 and curve[-1] > curve[0] + 5


def test_jobs_change_nothing(toy_corpus, toy_model, every_stage, monkeypatch):
    monkeypatch.setattr("asrkit.training.data.sharding.SHARD_SECONDS", 40)
    assert digest(asrkit.train(toy_corpus, jobs=1)) == digest(asrkit.train(toy_corpus, jobs=3))


def test_a_broken_run_resumes_to_the_same_model_unless_the_data_changed(
    toy_corpus, toy_model, every_stage, tmp_path, caplog
):
    def interrupt(*_):
        raise KeyboardInterrupt

    caplog.set_level(logging.INFO, "asrkit")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            recipe,
            "RECIPE",
            [replace(stage, run=interrupt) if stage.name == "sat" else stage for stage in recipe.RECIPE],
        )
        asrkit.train(toy_corpus, work=tmp_path / "work")
    shutil.copytree(tmp_path / "work", tmp_path / "other")
    assert digest(asrkit.train(toy_corpus, work=tmp_path / "work")) == digest(asrkit.Model.load(toy_model))
    assert "Resuming after lda" in caplog.text

    replaced = shutil.copytree(toy_corpus, tmp_path / "corpus") / "s0" / "s0-0.wav"
    soundfile.write(replaced, soundfile.read(replaced)[0][100:], RATE)
    asrkit.train(tmp_path / "corpus", work=tmp_path / "other")
    assert "Starting afresh" in caplog.text


def test_a_lexicon_with_a_missing_word_and_an_unused_variant(toy_corpus, tmp_path):
    lines = [f"{word.upper()} {' '.join(word.upper())}" for word in (*WORDS[:-1], "us", "sa")]
    (tmp_path / "lexicon").write_text("\n".join([*lines, "KIM(2) S U S", "ZOO Z O"]))
    model = asrkit.train(toy_corpus, tmp_path / "lexicon")
    assert model.lexicon.entries("asu")[0].phones == ("A", "S", "U")
    used, unused = model.lexicon.entries("kim")
    assert unused.probability < 0.1 and used.probability > 0.9 and used.pause_after > 0.9
    assert recognises_a_new_speaker(model)


@pytest.mark.parametrize("clips", [1, 3])
def test_tiny_corpora_give_a_small_model_and_say_so(tmp_path, caplog, clips):
    caplog.set_level(logging.INFO, "asrkit")
    corpus = asrkit.read_corpus(write_corpus(tmp_path / "corpus", 1, clips))
    model = asrkit.train(corpus)
    assert "Skipping tri" in caplog.text and "too little speech" in caplog.text
    assert asrkit.load(model).transcribe(corpus.utterances[0]).text == corpus.utterances[0].text


def test_unusable_utterances_are_listed_and_the_rest_is_used(tmp_path, caplog):
    caplog.set_level(logging.INFO, "asrkit")
    folder = write_corpus(tmp_path / "corpus", 1, 12) / "s0"
    (folder / "s0-0.txt").unlink()
    (folder / "s0-1.wav").write_bytes(b"not audio")
    (folder / "s0-2.txt").write_text("mask " * 200)
    soundfile.write(folder / "s0-3.wav", np.zeros(3 * RATE), RATE)
    (folder / "s0-4.wav").unlink()
    assert recognises_a_new_speaker(asrkit.train(folder.parent))
    assert "in 7 utterances, without 5" in caplog.text
    for reason in (
        "s0-0: no transcript",
        "s0-1: ",
        "s0-2: ",
        "too short for its 800 phones",
        "s0-3: the audio is silent",
        "s0-4",
    ):
        assert reason in caplog.text


def test_an_utterance_just_under_the_limit_is_used(toy_corpus, tmp_path, caplog):
    rng, folder = np.random.default_rng(1), shutil.copytree(toy_corpus, tmp_path / "corpus") / "s0"
    samples = speak(said := rng.choice(WORDS, 360), rng)[0]
    assert 150 < len(samples) / RATE < 180
    soundfile.write(folder / "long.wav", samples, RATE)
    (folder / "long.txt").write_text(" ".join(said))
    assert asrkit.train(folder.parent, until="tri").history[-1].stage == "tri"
    assert "Skipped" not in caplog.text


def test_one_odd_word_does_not_cost_the_utterance_but_a_missing_sentence_does(tmp_path, caplog):
    model = asrkit.Model.load(Path(__file__).parents[1] / "saved_models" / "format-1" / "mmi")
    soundfile.write(tmp_path / "a.wav", speak(WORDS * 2, np.random.default_rng(0))[0], RATE)
    texts = {"odd": [*WORDS, "ku", *WORDS], "missing": WORDS * 3}
    corpus = [asrkit.Utterance(name, tmp_path / "a.wav", name, " ".join(words)) for name, words in texts.items()]
    asrkit.adapt(model, corpus)
    assert "Skipped odd" not in caplog.text and "Skipped missing: the audio does not match" in caplog.text


def test_nothing_to_learn_from_is_an_error(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(RATE), RATE)
    with pytest.raises(asrkit.AsrkitError, match="no transcribed speech.*no transcript"):
        asrkit.train(tmp_path)


@pytest.mark.parametrize("until", ["mono", "mmi"])
def test_adapting_makes_a_strange_voice_fit_better(toy_corpus, toy_model, tmp_path, until):
    rng, model = (
        np.random.default_rng(3),
        asrkit.Model.load(toy_model) if until == "mmi" else asrkit.train(toy_corpus, until=until),
    )
    for number in range(12):
        soundfile.write(tmp_path / f"{number}.wav", speak(said := rng.permutation(WORDS), rng, 1.09)[0], RATE)
        (tmp_path / f"{number}.txt").write_text(" ".join(said))
    adapted, samples = asrkit.adapt(model, tmp_path), speak(WORDS, rng, 1.09)[0]

    def fit(model):
        acoustic = model.acoustic
        volume = np.linalg.slogdet(acoustic.projection.matrix @ acoustic.projection.matrix.T)[1] / 2
        (speech,) = acoustic.speech([Frames.of(samples, acoustic.front_end)])
        return acoustic.first_scorer.log_likelihoods(speech.features).max(axis=1).mean() + volume

    assert fit(adapted) > fit(model) + 1 and recognises_a_new_speaker(adapted, 1.09)


def test_a_language_model_of_the_transcripts_is_tuned_as_if_it_had_not_seen_them(toy_corpus, monkeypatch):
    from asrkit.language import estimate
    from asrkit.training import tuning

    sentences, tuned_with, decode = (
        [each.text.split() for each in asrkit.read_corpus(toy_corpus)],
        [],
        tuning.held_out_lattices,
    )
    monkeypatch.setattr(tuning, "held_out_lattices", lambda *given: tuned_with.append(given[2]) or decode(*given))
    own, mixed, other = estimate(sentences), estimate([*sentences, *[["mask", "kim"]] * 500]), estimate([WORDS])
    weights = [asrkit.train(toy_corpus, lm=lm, until="mono", gaussians=30).weights for lm in (None, own, mixed, other)]
    assert weights[0] == weights[1] == weights[2]
    assert digest(tuned_with[0]) == digest(tuned_with[1]) == digest(tuned_with[2]) and tuned_with[3] is other


def test_ample_speech_gives_a_higher_weight(toy_corpus, every_stage, monkeypatch):
    usual = recipe.train(toy_corpus, until="sat")
    monkeypatch.setattr(preparation, "AMPLE_HOURS", 0)
    ample = recipe.train(toy_corpus, until="sat")
    assert ample.weights.language > usual.weights.language
