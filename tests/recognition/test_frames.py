from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit.hmm.context import CENTRE, PART, field, pack
from asrkit.hmm.emissions import Emissions
from asrkit.language import estimate
from asrkit.lattice.states import align_arcs
from asrkit.lexicon import Entry, Lexicon
from asrkit.recognition.frames import frames_of_lattice
from asrkit.recognition.segmentation import WHOLE_SECONDS
from asrkit.search import Decoder
from tests.toys import RATE, WORDS, all_paths, random_phones, speak

SAID = ["kim", "a", "mask", "sumi", "ku"]


def heard(frames):
    """The phones of the best path, without silence. A phone begins where the position in the HMM falls back."""
    positions = frames.state_map.positions[frames.states]
    begins = np.diff(positions, prepend=9) < 0
    return "".join(phone for phone in frames.phones[begins] if phone != "<sil>")


def check(frames, words, spans):
    assert heard(frames) == "".join(words)
    np.testing.assert_allclose(frames.posteriors.sum(axis=1), 1, atol=1e-3)
    silence = frames.phone_posteriors["<sil>"]
    for start, end in spans:
        assert silence[frames.times.searchsorted((start + end) / 2)] < 0.1
        assert silence[frames.times.searchsorted(end + 0.055)] > 0.5


def test_the_map_names_the_phone_of_every_context(rng):
    phones = random_phones(rng)
    contexts = pack(*np.meshgrid(*[range(4)] * 4), 3).ravel()
    names, positions = asrkit.state_map(phones)
    states = phones.tree.states(contexts)
    assert names[states].tolist() == [phones.names[each] for each in field(contexts, CENTRE)]
    assert positions[states].tolist() == field(contexts, PART).tolist()


def test_posteriors_are_a_sum_over_all_paths(rng):
    phones = random_phones(rng)
    lexicon = Lexicon.from_entries([Entry("x", ("a",)), Entry("y", ("b", "c")), Entry("z", ("c",))])
    decoder = Decoder.build(phones, lexicon, estimate([["x", "y"], ["z"]], order=1))
    scores = rng.normal(size=(10, phones.state_count))
    lattice, emissions = decoder.decode(scores, asrkit.Weights(1.0), asrkit.Beams()), Emissions.of_table(scores)
    expected, paths = np.zeros(scores.shape), all_paths(lattice)
    for arcs in paths:
        states = align_arcs(lattice._with_arcs(np.array(arcs)), decoder.lexicon, phones, emissions, 0.01).states
        expected[np.arange(10), states] += np.exp(-lattice.costs[arcs].sum())
    assert len(paths) > 5
    found = frames_of_lattice(lattice, decoder, emissions, 0.01).posteriors
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-5)


@pytest.mark.parametrize("repeats", [1, int(WHOLE_SECONDS / 2.3)])
def test_frames_of_recognition_and_alignment(recognizer, rng, repeats):
    words = SAID if repeats == 1 else rng.choice(WORDS, 5 * repeats).tolist()
    samples, spans = speak(words, rng)
    samples, spans = np.pad(samples, (RATE, 0)), np.add(spans, 1)
    plain, result = (recognizer.transcribe(samples, RATE, frames=frames) for frames in (False, True))
    assert plain.frames is None and plain == result
    check(result.frames, words, spans)
    plain, result = (recognizer.align(samples, " ".join(words), RATE, frames=frames) for frames in (False, True))
    assert plain.frames is None and plain == result
    check(result.frames, words, spans)


def test_speech_without_text_has_no_state(recognizer, rng):
    samples, spans = speak(["kim", "a", "sumi", "mask", "sumi", "ku"], rng)
    result = recognizer.align(samples, "kim a ku", RATE, frames=True)
    frames, gap = result.frames, result.frames.states == -1
    assert result.gaps and heard(replace(frames, states=frames.states[~gap])) == "kimaku"
    assert spans[1][1] < frames.times[gap].min() and frames.times[gap].max() < spans[-1][0]
    np.testing.assert_allclose(frames.posteriors.sum(axis=1), ~gap, atol=1e-3)


def test_a_series_of_commands_and_a_corpus(recognizer, toy_corpus, rng):
    whole = next(iter(asrkit.read_corpus(toy_corpus)))
    (result,) = recognizer.transcribe_corpus([replace(whole, start=0.1)], frames=True)
    assert result.lattice is None and result.frames.times[0] == pytest.approx(0.1)
    assert heard(result.frames) == whole.text.replace(" ", "")
    recognizer.set_grammar(["kim", "mask"])
    samples, spans = speak(["kim", "mask"], rng, pause=1.5)
    check(recognizer.transcribe(samples, RATE, frames=True).frames, ["kim", "mask"], spans)


def test_no_speech_has_no_frames(recognizer):
    frames = recognizer.transcribe(np.zeros(RATE), RATE, frames=True).frames
    assert frames.posteriors.shape == (0, recognizer.model.phones.state_count)


def test_each_channel_has_its_own_frames(recognizer, rng):
    left, right = (speak(words, rng)[0] for words in (SAID, SAID[::-1]))
    stereo = np.column_stack([np.pad(left, (0, len(right))), np.pad(right, (len(left), 0))])
    result = recognizer.transcribe(stereo, RATE, frames=True)
    assert result.frames is None
    assert [heard(each.frames) for each in result.by_channel()] == ["".join(SAID), "".join(SAID[::-1])]
