from itertools import product

import numpy as np
import pytest

from asrkit import AsrkitError, load
from asrkit.alignment import aligner
from asrkit.lexicon import Entry, Lexicon
from tests.toys import RATE, WORDS, speak


def times(result):
    return np.array([(word.start, word.end) for word in result.words], float)


def test_tokens_keep_their_spelling_and_get_phones(recognizer, rng):
    samples, spans = speak(["kim", "mask", "sumi", "kimask"], rng)
    result = recognizer.align(samples, "“Kim,” — MASK-sumi [laughs] kimask!", RATE)
    assert result.text == "“Kim,” — MASK-sumi [laughs] kimask!"
    assert ["".join(phone.phone for phone in word.phones) for word in result.words] == [
        "kim",
        "",
        "masksumi",
        "",
        "kimask",
    ]
    nothing = (np.nan, np.nan)
    np.testing.assert_allclose(
        times(result), [spans[0], nothing, (spans[1][0], spans[2][1]), nothing, spans[3]], atol=0.05
    )
    assert result.gaps == ()
    assert all(
        0 < phone.end_uncertainty < 0.05 and phone.score is not None for word in result.words for phone in word.phones
    )


def test_framing_adds_no_constant_offset(recognizer, rng):
    """A word may come out a little wide, but its middle must not move."""
    said = rng.choice(WORDS, 50).tolist()
    samples, spans = speak(said, rng)
    assert abs((times(recognizer.align(samples, " ".join(said), RATE)) - spans).mean()) < 0.005


@pytest.mark.parametrize("count", [24, 400], ids=["short", "long"])
def test_missing_and_extra_text(recognizer, rng, count):
    said = rng.choice(WORDS[:3], count).tolist()
    said[8:14] = ["usiuk", "kukus", "isasu", "umaki", "sikau", "usiuk"]
    samples, spans = speak(said, rng)
    written = [*said[:8], *said[14:-5], *["amisa"] * 11, *said[-5:]]
    result = recognizer.align(samples, " ".join(written), RATE)
    np.testing.assert_allclose(
        times(result), [*spans[:8], *spans[14:-5], *[(np.nan, np.nan)] * 11, *spans[-5:]], atol=0.1
    )
    np.testing.assert_allclose(result.gaps, [(spans[8][0], spans[13][1])], atol=0.3)


def test_minutes_of_other_speech_around_the_text(recognizer, rng):
    said, other = rng.choice(WORDS[:3], 30).tolist(), rng.choice(["usiuk", "kukus", "asu"], 130).tolist()
    samples, spans = speak([*other, *said, *other], rng)
    result = recognizer.align(samples, " ".join(said), RATE)
    np.testing.assert_allclose(times(result), spans[130:160], atol=0.1)
    assert sum(end - start for start, end in result.gaps) > 0.8 * (
        len(samples) / RATE - (spans[160][0] - spans[130][0])
    )


def test_a_passage_read_twice(recognizer, rng):
    said = ["kim", "mask", "sumi", "asu", "ku", "mask"]
    result = recognizer.align(speak([*said[:4], *said], rng)[0], " ".join(said), RATE)
    assert np.ptp(times(result), axis=1).max() < 0.65 and len(result.gaps) == 1, result.gaps


def test_a_wrong_word_scores_worst(recognizer, rng):
    result = recognizer.align(speak(["kim", "mask", "ku", "sumi"], rng)[0], "kim mask ki sumi", RATE)
    assert np.argmin([-np.inf if word.score is None else word.score for word in result.words]) == 2


def test_failures_say_why(recognizer, rng):
    with pytest.raises(AsrkitError, match="no word of the text can be pronounced"):
        recognizer.align(speak(WORDS, rng)[0], "привет мир", RATE)
    with pytest.raises(AsrkitError, match="no speech"):
        recognizer.align(np.zeros(RATE), "kim", RATE)
    with pytest.raises(AsrkitError, match="not heard"):
        recognizer.align(speak(["ku"], rng)[0], "sasimisasimisasimisasimisasimi", RATE)


def test_words_do_not_reach_into_pauses_and_boundaries_leave_the_grid(recognizer, rng):
    said = rng.choice(["mask", "sumi", "asu"], 30).tolist()
    samples, spans = speak(said, rng)
    found = times(recognizer.align(samples, " ".join(said), RATE))
    assert np.abs(np.median(found - spans, axis=0)).max() < 0.01
    assert np.mean(np.abs(found * 100 - np.rint(found * 100)) > 0.05) > 0.5


@pytest.mark.parametrize("tag", ["[laughs]", "{LG}", "<noise>", "(laughs)", "((coughs))", "xxx", "[a mask slams]"])
def test_a_tag_takes_the_sound_that_it_stands_for(recognizer, rng, tag):
    samples, spans = speak(["kim", "usiukisa", "mask"], rng)
    result = recognizer.align(samples, f"kim {tag} mask", RATE)
    assert result.text == f"kim {tag} mask" and result.gaps == ()
    assert not any(word.phones or word.is_speech for word in result.words[1:-1])
    found = times(result)
    np.testing.assert_allclose([found[0], (found[1, 0], found[-2, 1]), found[-1]], spans, atol=0.06)


def test_a_recording_fails_if_most_of_it_and_of_its_text_is_left_over(recognizer, rng):
    samples, _ = speak(["kim", "mask", "sumi", *["usiuk", "kukus"] * 5], rng)
    with pytest.raises(AsrkitError, match="only 3 of 15 words were heard"):
        recognizer.align(samples, "kim mask sumi" + " amama" * 12, RATE)


def test_a_badly_matched_model_does_not_skip_the_text(recognizer, rng, monkeypatch):
    monkeypatch.setattr(aligner, "UNADAPTED_GAP_COST", aligner.ADAPTED_GAP_COST)  # so that adaptation cannot help
    said = rng.choice(WORDS[:3], 35).tolist()
    samples, spans = speak(said, rng, pitch=1.18)
    middles, (starts, ends) = times(recognizer.align(samples, " ".join(said), RATE)).mean(axis=1), np.transpose(spans)
    assert ((starts < middles) & (middles < ends)).all()
    monkeypatch.setattr(aligner, "MISMATCHED_GAP_COSTS", (aligner.ADAPTED_GAP_COST,) * 2)
    with pytest.raises(AsrkitError, match="heard"):
        recognizer.align(samples, " ".join(said), RATE)


def test_a_large_lexicon_in_ipa_guesses_the_words_that_it_lacks(toy_model, rng):
    ipa = dict(zip("аиумск", "ɑɪʊɱʃq", strict=True))
    entries = [Entry("".join(letters), tuple(map(ipa.get, letters))) for letters in product(ipa, repeat=3)]
    result = load(toy_model, lexicon=Lexicon.from_entries(entries)).align(speak(["mask"], rng)[0], "маск", RATE)
    assert [phone.phone for phone in result.words[0].phones] == ["ɱ", "ɑ", "ʃ", "q"]


def test_a_short_recording_is_found_in_far_too_much_text(recognizer, rng, monkeypatch):
    said, sizes, build = ["usiuk", "kukus", "isasu", "umaki", "sikau", "usiuk"], [], aligner.TextGraph.of
    monkeypatch.setattr(aligner.TextGraph, "of", lambda text, *rest: sizes.append(len(text)) or build(text, *rest))
    samples, spans = speak(said, rng)
    other = rng.choice(WORDS[:3], 3000).tolist()
    found = times(recognizer.align(samples, " ".join([*other, *said, *other]), RATE))
    np.testing.assert_allclose(found[3000:3006], spans, atol=0.1)
    assert np.isfinite(found[:, 0]).sum() == len(said) and max(sizes) < 400
