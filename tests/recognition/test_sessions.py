from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

import asrkit
from tests.toys import NOISE, RATE, WORDS, speak


def finals(stream, samples):
    results = [each for first in range(0, len(samples), 999) for each in stream.feed(samples[first : first + 999])]
    return [each for each in [*results, *stream.finish()] if each.final]


def test_sessions_share_the_search_graph_and_nothing_that_changes(recognizer, rng):
    samples, one, other = speak(["kim", "misak"], rng)[0], recognizer.session(), recognizer.session()
    assert one.transcriber.passes.decoder is other.transcriber.passes.decoder
    before = recognizer.transcribe(samples, RATE)
    one.add_word("Zed", "m i s a k")
    other.set_grammar(["kim misak"])
    assert [each.transcribe(samples, RATE).text for each in (one, other)] == ["kim Zed", "kim misak"]
    assert recognizer.transcribe(samples, RATE) == before


def test_added_words_are_saved_and_keep_a_known_words_pronunciations(recognizer, rng, tmp_path):
    recognizer.add_word("Zed", "m i s a k")
    recognizer.add_word("KIM", "s a k i")
    recognizer.model.save(tmp_path)
    samples = speak(["saki", "misak", "kim"], rng)[0]
    assert asrkit.load(tmp_path).transcribe(samples, RATE).text == "kim Zed kim"
    assert all(word.phones for word in asrkit.load(tmp_path).align(samples, "kim Zed kim", RATE).words)


def test_streams_that_run_at_once_give_what_each_gives_alone(toy_model, rng):
    sentences = [rng.choice(WORDS, 8).tolist() for _ in range(6)]
    recordings, shared = [speak(words, rng)[0] for words in sentences], asrkit.load(toy_model)
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda samples: finals(shared.stream(RATE), samples), recordings))
    assert together == [finals(asrkit.load(toy_model).stream(RATE), samples) for samples in recordings]
    assert [" ".join(each.text for each in results).split() for results in together] == sentences


def test_bytes_may_end_inside_a_sample(recognizer, rng):
    samples = (speak(WORDS, rng)[0] * 32767).astype("<i2")
    assert finals(recognizer.stream(RATE), samples.tobytes()) == finals(recognizer.stream(RATE), samples) != []


@pytest.mark.parametrize("pause", [-1, 0, float("nan"), 1e9])
def test_an_impossible_pause_is_refused(recognizer, pause):
    with pytest.raises(asrkit.UsageError, match="pause"):
        recognizer.stream(RATE, pause)


@pytest.mark.parametrize("count", [8, 110], ids=["short", "long"])
def test_different_speech_on_two_channels_is_recognised_apart(recognizer, rng, tmp_path, count):
    said = [rng.choice(WORDS, count).tolist() for _ in range(2)]
    left, right = speak(said[0], rng)[0], speak(said[1], rng, pitch=1.03, pause=0.22)[0]
    both = rng.normal(0, NOISE, (max(len(left), len(right)), 2))
    both[: len(left), 0], both[: len(right), 1] = left, right
    soundfile.write(tmp_path / "call.wav", both, RATE)
    for result in recognizer.transcribe(both, RATE), recognizer.transcribe(tmp_path / "call.wav"):
        sides = result.by_channel()
        assert [(side.channel, side.text.split()) for side in sides] == [(1, said[0]), (2, said[1])]
        assert [side.lattice.best_words() for side in sides] == said
    found = recognizer.spot(both, [said[1][0]], RATE, false_alarms=1e5).words
    assert [word.channel for word in found].count(2) == said[1].count(said[1][0])
    same = recognizer.transcribe(np.column_stack([left, left / 2]), RATE)
    assert same.text.split() == said[0] and {word.channel for word in same.words} == {None}
