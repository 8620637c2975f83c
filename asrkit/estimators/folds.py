"""Ways to split utterances into a part to learn from and a part to test on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asrkit.corpus import Utterance
from asrkit.errors import AsrkitError, require

VALIDATION_SHARE = 0.2


class Split(NamedTuple):
    training: list[Utterance]
    test: list[Utterance]


def speaker_folds(utterances: Sequence[Utterance], folds: int) -> list[Split]:
    """Split so that each speaker is tested once, in folds with about equal numbers of utterances."""
    from sklearn.model_selection import GroupKFold

    require(folds > 1, "Cross-validation needs two folds or more.")
    speakers = [each.speaker for each in utterances]
    if (count := len(set(speakers))) < folds:
        raise AsrkitError(f"{folds} folds need {folds} speakers, not {count}. Use fewer, or random --splits.")
    return _splits(utterances, GroupKFold(folds).split(speakers, groups=speakers))


def random_splits(utterances: Sequence[Utterance], splits: int, test_share: float) -> list[Split]:
    """Split by utterance, so the speakers tested are also trained on."""
    from sklearn.model_selection import ShuffleSplit

    require(splits > 0 and 0 < test_share < 1, "Give one split or more, and a test share between 0 and 1.")
    require(len(utterances) * (1 - test_share) >= 1, "There are too few utterances to train on some and test others.")
    return _splits(utterances, ShuffleSplit(splits, test_size=test_share, random_state=0).split(utterances))


def validation_split(utterances: Sequence[Utterance], by_speaker: bool) -> Split:
    """Split a fold's training part again, in the way that the fold was made if it has the speakers for that."""
    speakers = len({each.speaker for each in utterances})
    if by_speaker and speakers > 1:
        return speaker_folds(utterances, min(speakers, round(1 / VALIDATION_SHARE)))[0]
    return random_splits(utterances, 1, VALIDATION_SHARE)[0]


def _splits(utterances: Sequence[Utterance], numbered: Iterable[tuple[Iterable[int], Iterable[int]]]) -> list[Split]:
    return [Split(*([utterances[number] for number in sorted(part)] for part in split)) for split in numbered]
