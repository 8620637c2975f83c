from pathlib import Path

import numpy as np
import pytest

import asrkit
from asrkit.audio import read_audio
from tests.toys import NOISE, RATE, speak

SAMPLES = Path(__file__).parents[2] / "sample_audio"
ORDERS = "public <order> = kim <what> {what} [a ku {more=yes}]; public <other> = asu asu;"
WINDOW = "please open the window and turn off the light"


@pytest.fixture
def ordering(recognizer):
    recognizer.set_grammar(asrkit.Grammar.from_jsgf(ORDERS, lists={"what": ["mask", "sumi"]}))
    return recognizer


def quiet(seconds, rng):
    return rng.normal(0, NOISE, int(seconds * RATE))


def said(text, rng, then=0.0):
    """The samples up to the end of the last word, and then quiet."""
    samples, spans = speak(text.split(), rng)
    return np.append(samples[: int(spans[-1][1] * RATE)], quiet(then, rng))


def finals(stream, samples, size=160):
    """Each final result, with the time at which `feed` gave it."""
    chunks = ((first + size, samples[first : first + size]) for first in range(0, len(samples), size))
    return [(end / RATE, result) for end, chunk in chunks for result in stream.feed(chunk) if result.final]


def test_a_result_has_its_intent_and_slots_and_lists_change(ordering, rng):
    result = ordering.transcribe(said("kim sumi a ku", rng, 0.3), RATE)
    assert (result.intent, result.slots, result.rejected) == ("order", {"what": "sumi", "more": "yes"}, False)
    assert result.confidence > 0.9
    samples = said("kim ku ku", rng, 0.3)
    rejection = ordering.transcribe(samples, RATE)
    assert (rejection.text, rejection.intent, rejection.rejected, rejection.heard) == ("", None, True, "kim ku ku")
    ordering.set_lists({"what": ["Ku Ku"]})
    assert ordering.transcribe(samples, RATE).slots == {"what": "Ku Ku"}


def test_noise_is_not_a_rejection(ordering, rng):
    result = ordering.transcribe(quiet(2, rng), RATE)
    assert (result.text, result.rejected, result.confidence) == ("", False, None)


def test_a_series_keeps_each_phrase_and_each_rejection(ordering, rng):
    result = ordering.transcribe(np.hstack([said(text, rng, 1) for text in ("ku", "kim mask", "asu asu")]), RATE)
    assert [(each.intent, each.heard) for each in result.phrases] == [(None, "ku"), ("order", ""), ("other", "")]
    assert (result.intent, result.slots, result.rejected) == ("order", {"what": "mask"}, False)
    assert result.phrases[2].words == result.words[2:]


@pytest.fixture(scope="module")
def bundled():
    return asrkit.load()


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("off", "on"), ("open", "close"), ("window", "door"), ("off the", "the"), ("turn", "do not turn")],
)
def test_one_wrong_word_in_a_long_phrase_is_rejected_and_blamed(bundled, right, wrong):
    session = bundled.session()
    session.set_grammar([phrase := WINDOW.replace(right, wrong)])
    result = session.transcribe(SAMPLES / "window.wav")
    assert (result.rejected, result.heard, result.words) == (True, WINDOW, ())
    stream = session.stream(RATE)
    last = [*stream.feed(read_audio(SAMPLES / "window.wav", RATE)), *stream.finish()][-1]
    assert (last.final, last.rejected, last.words) == (True, True, ())
    session.threshold = 0.0
    result = session.transcribe(SAMPLES / "window.wav")
    assert result.text == phrase and result.confidence < 0.5
    place = len(WINDOW.partition(right)[0].split())
    assert min(word.confidence for word in result.words[place - 1 : place + 1]) < 0.7
    assert result.words[0 if place > 3 else -1].confidence > 0.9


@pytest.mark.parametrize(("text", "wait"), [("asu asu", 0.28), ("kim mask", 0.39), ("ku sumi", 0.7), ("kim", 2.1)])
def test_the_pause_that_ends_an_utterance_depends_on_the_grammar(ordering, rng, text, wait):
    speech = np.append(quiet(1, rng), said(text, rng))
    ((now, result),) = finals(ordering.stream(RATE), np.append(speech, quiet(3, rng)))
    assert now - len(speech) / RATE == pytest.approx(wait, abs=0.1)
    assert (result.heard if wait > 0.5 else result.text) == text


def test_a_hesitation_does_not_end_an_unfinished_phrase(ordering, rng):
    samples = np.hstack([said("kim", rng, 1.3), said("sumi", rng, 1)])
    assert [result.slots for _, result in finals(ordering.stream(RATE), samples)] == [{"what": "sumi"}]


def test_a_phrase_that_runs_on_into_other_speech_does_not_pass(ordering, rng):
    ((_, result),) = finals(ordering.stream(RATE), said("asu asu mask sumi kim", rng, 3))
    assert result.rejected


def test_a_stream_has_its_own_grammar_and_can_change_it(recognizer, rng):
    stream, samples = recognizer.stream(RATE, grammar=["kim mask"]), said("kim sumi", rng, 1.5)
    assert [result.rejected for _, result in finals(stream, samples)] == [True]
    stream.set_grammar(asrkit.Grammar.from_jsgf(ORDERS, lists={"what": ["mask"]}))
    assert finals(stream, samples[: RATE // 2]) == []
    stream.set_lists({"what": ["SUMI"]})
    assert [result.text for _, result in finals(stream, samples[RATE // 2 :])] == ["kim SUMI"]
    assert recognizer.grammar is None


def test_a_live_keyword_fires_once_and_needs_no_pause(recognizer, rng):
    samples, spans = speak(["ku", "sumi", "kim", "misak", "a", "mask", "sumi", "misak", "ku", "kim"], rng, pause=0)
    found = finals(recognizer.stream(RATE, keywords=["Misak"]), samples)
    assert [(result.keyword, result.text) for _, result in found] == [("Misak", "Misak")] * 2
    for (now, result), (start, end) in zip(found, (spans[3], spans[7]), strict=True):
        assert (result.start, result.end) == pytest.approx((start, end), abs=0.06) and 0 < now - end < 0.3
    whole = recognizer.stream(RATE, keywords=["Misak"])
    assert whole.feed(samples) + whole.finish() == [result for _, result in found]


def test_only_a_command_after_the_keyword_counts(ordering, rng):
    texts = (
        ("kim mask", 2),
        ("misak kim sumi", 2),
        ("kim mask", 2),
        ("misak", 2),
        ("asu asu", 2),
        ("misak", 6),
        ("kim mask", 2),
    )
    samples = np.hstack([said(text, rng, pause) for text, pause in texts])
    found = [result.text for _, result in finals(ordering.stream(RATE, keywords=["misak"]), samples, 1600)]
    assert found == ["misak", "kim sumi", "misak", "asu asu", "misak"]


def test_a_keyword_and_its_command_at_the_very_end_are_not_lost(ordering, rng):
    stream = ordering.stream(RATE, keywords=["misak"])
    results = stream.feed(said("misak kim sumi", rng)) + stream.finish()
    assert [result.text for result in results if result.final] == ["misak", "kim sumi"]


@pytest.mark.parametrize(
    ("texts", "commands"),
    [
        ([("misak", 2), ("misak kim sumi", 1)], ["kim sumi"]),
        ([("misak misak kim sumi", 1)], ["kim sumi"]),
        ([("misak", 0.5), ("ku", 1.5), ("kim sumi", 1)], ["kim sumi"]),
        ([("misak", 4.6), ("kim sumi", 1)], ["kim sumi"]),
        ([("misak kim misak", 1)], ["kim misak"]),
    ],
    ids=["said again", "said twice", "after other speech", "at the last moment", "inside the command"],
)
def test_a_wake_word_leads_to_its_command(recognizer, rng, texts, commands):
    stream = recognizer.stream(RATE, keywords=["misak"], grammar=commands)
    found = finals(stream, np.hstack([said(text, rng, pause) for text, pause in texts]), 1600)
    assert [result.text for _, result in found if result.words and not result.keyword] == commands
    assert not stream.is_awake


def test_a_phrase_in_a_series_may_have_a_long_pause_inside(ordering, rng):
    result = ordering.transcribe(np.hstack([said(text, rng, 1) for text in ("kim", "mask", "asu asu")]), RATE)
    assert [each.text for each in result.phrases] == ["kim mask", "asu asu"]


def test_homophones_in_a_list_do_not_reject_each_other(ordering, rng):
    for name in "Sue", "Su", "Soo":
        ordering.add_word(name, "s u")
    ordering.set_lists({"what": ["Sue", "Su", "Soo"]})
    result = ordering.transcribe(said("kim su", rng, 0.3), RATE)
    assert result.confidence > 0.9 and result.words[1].confidence < 0.5


def test_quiet_talk_in_the_background_fills_no_slot_and_delays_no_result(bundled):
    session, samples = bundled.session(), read_audio(SAMPLES / "window.wav", RATE)
    session.set_grammar(asrkit.Grammar.from_jsgf(f"public <a> = {WINDOW} [it was raining {{more}}];"))
    talk = read_audio(SAMPLES / "weather.wav", RATE)[: int(1.1 * RATE)]
    talk *= 0.05 * samples.std() / talk.std()
    both = np.hstack([samples, talk, np.zeros(RATE)]) + np.random.default_rng(0).normal(
        0, talk.std() / 3, len(samples) + len(talk) + RATE
    )
    (now, live), *_ = finals(session.stream(RATE), both, 1600)
    assert live.text == session.transcribe(both, RATE).text == WINDOW and now < live.words[-1].end + 0.7
