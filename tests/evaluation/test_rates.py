import math
import random
from functools import cache

import pytest
from sklearn.metrics import log_loss

from asrkit.evaluation import align_words, correct_words, edit_distance, edits, error_rate, normalised_cross_entropy


@cache
def distance(said, heard):
    if not said or not heard:
        return len(said) + len(heard)
    kept = distance(said[1:], heard[1:]) + (said[0] != heard[0])
    return min(kept, distance(said[1:], heard) + 1, distance(said, heard[1:]) + 1)


@pytest.mark.parametrize("table", [0, 1000])
def test_errors_are_the_fewest_possible(monkeypatch, table):
    monkeypatch.setattr(edits, "_MAX_TABLE", table)
    draw = random.Random(0)
    for _ in range(500):
        said, heard = ("".join(draw.choices("abcdef", k=draw.randrange(10))) for _ in range(2))
        pairs = align_words(list(said), list(heard))
        assert ["".join(pair[side] for pair in pairs) for side in (0, 1)] == [said, heard]
        assert sum(first != second for first, second in pairs) == distance(said, heard)


def test_ties_go_to_the_alignment_with_the_fewest_substitutions():
    @cache
    def best(said, heard):
        if not said or not heard:
            return len(said) + len(heard), 0
        wrong = said[0] != heard[0]
        steps = [
            (best(said[1:], heard[1:]), wrong, wrong),
            (best(said[1:], heard), 1, 0),
            (best(said, heard[1:]), 1, 0),
        ]
        return min((rest[0] + error, rest[1] + substitution) for rest, error, substitution in steps)

    draw = random.Random(1)
    for _ in range(500):
        said, heard = ("".join(draw.choices("abcd", k=draw.randrange(10))) for _ in range(2))
        wrong = [pair for pair in align_words(list(said), list(heard)) if pair[0] != pair[1]]
        assert (len(wrong), sum(map(all, wrong))) == best(said, heard)
        assert edit_distance(list(said), list(heard)) == len(wrong)


def test_counts():
    result = error_rate({"a": "go left now", "b": "stop it", "c": ""}, {"a": "go right now", "c": "uh", "d": "x"})
    assert (result.substitutions, result.deletions, result.insertions, result.words) == (1, 2, 1, 5)
    assert result.rate == 0.8
    letters = error_rate({"a": "go left"}, {"a": "golift"}, characters=True)
    assert (letters.substitutions, letters.deletions, letters.insertions, letters.words) == (1, 1, 0, 7)
    assert error_rate({}, {}).rate == 0


def test_only_the_words_count():
    result = error_rate({"a": "<s> “Don’t,” — [laughs]. CAFE\u0301! </s>"}, {"a": "don't café <unk>"})
    assert (result.errors, result.words) == (0, 2)


def test_the_interval_is_the_binomial_one_and_repeats():
    sides = {str(n): "a" for n in range(1000)}, {str(n): "a" if n % 5 else "b" for n in range(1000)}
    margin = 1.96 * math.sqrt(0.2 * 0.8 / 1000)
    assert error_rate(*sides).interval == pytest.approx((0.2 - margin, 0.2 + margin), abs=0.004)
    assert error_rate(*sides) == error_rate(*sides)


def test_correct_words():
    assert correct_words(["Go,", "far", "left"], ["<unk>", "go", "LEFT"]) == [False, True, True]


def test_normalised_cross_entropy():
    right, confidences = [True, True, True, False], [0.9, 0.8, 0.6, 0.3]
    expected = 1 - log_loss(right, confidences) / log_loss(right, [0.75] * 4)
    assert normalised_cross_entropy(confidences, right) == pytest.approx(expected)
    assert -10 < normalised_cross_entropy([1] * 4, right) < 0
    assert math.isnan(normalised_cross_entropy([0.5], [True]))
