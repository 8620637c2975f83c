"""Corpora of samples and of features, in memory and in Kaldi's archives."""

import kaldi_native_io
import numpy as np
import pytest
from click.testing import CliRunner

import asrkit
from asrkit.cli import main
from tests.toys import RATE, speak

SAID = ["kim", "a", "mask", "sumi", "ku"]


def in_memory(folder, change=lambda samples: samples, **rate):
    files = list(asrkit.read_corpus(folder))
    arrays = {each.id: change(each.load(RATE)) for each in files}
    return asrkit.Corpus.from_arrays(arrays, [each.text for each in files], {u.id: u.speaker for u in files}, **rate)


def test_samples_give_what_their_files_give(toy_corpus, recognizer):
    arrays, files = in_memory(toy_corpus, sample_rate=RATE), asrkit.read_corpus(toy_corpus)
    for run in recognizer.transcribe_corpus, recognizer.align_corpus:
        assert list(run(arrays.utterances[:6])) == list(run(files.utterances[:6]))
    ours, theirs = (asrkit.train(each.utterances[:12], until="mono") for each in (arrays, files))
    np.testing.assert_array_equal(ours.gmm.means, theirs.gmm.means)


def test_features_train_fit_save_decode_and_align(toy_corpus, every_stage, rng, tmp_path):
    mix = rng.normal(size=(13, 13))  # No column is the energy.

    def features(samples):
        return asrkit.Mfcc.default(RATE)(samples) @ mix

    corpus = in_memory(toy_corpus, features, frame_seconds=0.01)
    asrkit.fit(corpus, asrkit.train(corpus, until="lda"), "lda").save(tmp_path)
    recognizer, (samples, spans) = asrkit.load(tmp_path), speak(SAID, rng)
    (unheard,) = asrkit.Corpus.from_arrays([features(samples)], frame_seconds=0.01)
    for result in recognizer.transcribe(unheard), recognizer.align(unheard, " ".join(SAID)):
        assert result.text == " ".join(SAID)
        np.testing.assert_allclose([(word.start, word.end) for word in result.words], spans, atol=0.08)
    with pytest.raises(asrkit.AsrkitError, match="cannot take audio"):
        recognizer.transcribe(samples, RATE)
    (slower,) = asrkit.Corpus.from_arrays([features(samples)], frame_seconds=0.02)
    with pytest.raises(asrkit.AsrkitError, match="every 20 ms, but the model takes"):
        recognizer.transcribe(slower)


@pytest.mark.parametrize(
    "arguments, settings, message",
    [
        (([np.zeros(9)],), {}, "either sample_rate"),
        ((np.zeros(9),), {"sample_rate": RATE}, "Utterance 0: This is no array"),
        (([np.zeros((2, 900))],), {"sample_rate": RATE}, "transpose"),
        (([np.zeros(9)], ["a", "b"]), {"sample_rate": RATE}, "1 arrays, but 2 texts"),
        (([np.zeros(9)], {"x": "a"}), {"sample_rate": RATE}, "No text has the id"),
        (([np.zeros((9, 2))],), {"frame_seconds": 10}, "0.2 seconds"),
    ],
)
def test_wrong_arrays(arguments, settings, message):
    with pytest.raises(asrkit.AsrkitError, match=message):
        asrkit.Corpus.from_arrays(*arguments, **settings)


def test_the_commands_on_compressed_kaldi_features(toy_corpus, toy_model, tmp_path):
    files, data = asrkit.read_corpus(toy_corpus).utterances[:30], tmp_path / "data"
    data.mkdir()
    with kaldi_native_io.CompressedMatrixWriter(f"ark,scp:{tmp_path}/raw.ark,{data}/feats.scp") as writer:
        for each in files:
            features = asrkit.Mfcc.default(RATE)(each.load(RATE))[::2].copy()
            writer.write(each.id, features, kaldi_native_io.CompressionMethod.kAutomaticMethod)
    (data / "text").write_text("".join(f"{each.id} {each.text}\n" for each in files))
    (data / "utt2spk").write_text("".join(f"{each.id} {each.speaker}\n" for each in files))
    (data / "segments").write_text("".join(f"{each.id} r{each.id} 100 109\n" for each in files))
    (data / "frame_shift").write_text("0.02\n")

    def run(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)))

    assert "sample rates: features (30)" in run("check", data).output
    assert run("train", data, "--until", "mono", "-o", tmp_path / "model").exit_code == 0
    assert run("decode", data / "feats.scp", "--model", tmp_path / "model", "-o", tmp_path / "heard.ctm").exit_code == 0
    assert run("score", data, tmp_path / "heard.ctm").output.startswith("WER 0.00%")
    assert float((tmp_path / "heard.ctm").read_text().split()[2]) == pytest.approx(100.25, abs=0.08)
    assert "only features" in run("decode", data, "--model", toy_model).output


def test_places_in_archives_of_features(make, rng, tmp_path):
    matrix = rng.normal(size=(6, 3)).astype(np.float32)
    for name, options in ("binary", "ark"), ("text", "ark,t"):
        with kaldi_native_io.FloatMatrixWriter(f"{options}:{tmp_path}/{name}.ark") as writer:
            writer.write("u", matrix)
    table = "a binary.ark:2\nb text.ark:2\nc binary.ark:2[1:2,0:1]\nd binary.ark:5\ne pickle.ark:2\nf lost.ark:2\n"
    make({"pickle.ark": b"u PKL\x80\x04N.", "data/feats.scp": table, "data/wav.scp": "a a.wav", "a.wav": None})
    assert [each.path.name for each in asrkit.read_corpus(tmp_path / "data")] == ["a.wav"]
    corpus = asrkit.read_corpus(tmp_path / "data/feats.scp")
    for utterance, expected in zip(corpus, [matrix, matrix, matrix[1:3, :2]], strict=False):
        np.testing.assert_allclose(utterance.features(), expected, rtol=1e-5)
    for utterance in corpus.utterances[3:]:
        with pytest.raises(asrkit.AsrkitError, match="no whole matrix of features at byte"):
            utterance.features()
    assert len(corpus) == 5 and "feats.scp:6: There is no archive" in corpus.problems[0].reason
    make({"data/feats.scp": f"a touch {tmp_path}/ran |"})
    with pytest.raises(asrkit.AsrkitError, match="feats.scp:1: This is a shell command"):
        asrkit.read_corpus(tmp_path / "data/feats.scp", allow_pipes=True)


def test_an_archive_of_audio_as_kaldi_writes_it(rng, tmp_path):
    samples = rng.integers(-9000, 9000, (2, 1, 800)).astype(np.float32)
    with kaldi_native_io.WaveWriter(f"ark,scp:{tmp_path}/wav.ark,{tmp_path}/wav.scp") as writer:
        for name, each in zip("ab", samples, strict=True):
            writer.write(name, kaldi_native_io.WaveData(8000, each))
    np.testing.assert_array_equal([each.load(8000) * 32768 for each in asrkit.read_corpus(tmp_path)], samples[:, 0])
