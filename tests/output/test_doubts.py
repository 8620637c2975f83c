import numpy as np

from asrkit.corpus import Problem
from asrkit.output.doubts import MAX_KEPT, MAX_LINES, Doubts
from asrkit.transcript import Transcript, Word


def scored(id, scores):
    return Transcript(id, tuple(Word(f"w{n}", n, n + 1, score=score) for n, score in enumerate(scores)))


def test_results_pass_through_and_every_one_is_counted():
    words = (
        Word("one", 60, 61, score=-1),
        Word("—", None, None),
        Word("[laughs", None, None),
        Word("aloud]", None, None),
        Word("two", 61, 62, score=-1),
        Word("never", None, None),
        Word("said", None, None),
        Word("three", 70, 71, score=-1),
        Word("four", 71, 72, score=-6),
        Word("five", 72, 73, score=-1),
    )
    results = [Transcript("a", words, gaps=((80, 83),)), Problem("b", "empty"), scored("c", [-1])]
    doubts = Doubts([])
    assert list(doubts.noting(results)) == results
    assert doubts.summary() == [
        "Aligned 2 of 3; 1 failed.",
        "Words: 6 placed, of which 1 fit poorly; 2 not spoken. Stretches of speech without text: 1.",
        "Most doubtful (3 of 3):",
        "  a at 1:20.0: speech without text: 3.0 s",
        "  a at 1:02.0: text not spoken: 'never said'",
        "  a at 1:11.0: poor fit: 'four'",
    ]


def test_neighbouring_doubts_are_one_stretch():
    words = (Word("a", 0, 1, score=-1), Word("b", None, None), Word("c", 3, 4, score=-9))
    doubts = Doubts([])
    doubts.note(Transcript("x", words, gaps=((1, 3),)))
    (doubt,) = doubts.worst
    assert [piece.kind for piece in doubt.pieces] == ["unspoken", "gap", "poor"]
    assert [piece.text for piece in doubt.before] == ["a"]


def test_only_the_worst_of_a_large_corpus_are_kept():
    scores = np.random.default_rng(0).uniform(-20, -6, 1000)
    doubts = Doubts([])
    for number, score in enumerate(scores):
        doubts.note(scored(str(number), [-1, score, -1]))
    assert [int(doubt.id) for doubt in doubts.worst] == scores.argsort()[:MAX_KEPT].tolist()
    assert (doubts.stretches, len(doubts.opening)) == (1000, MAX_LINES)


def test_lines_hold_every_word_once():
    doubts, transcript = Doubts([]), scored("x", [-1] * 100)
    doubts.note(transcript)
    assert " ".join(piece.text for line in doubts.opening for piece in line.pieces) == transcript.text
    assert len(doubts.opening) > 1 and len(doubts.summary()) == 2
