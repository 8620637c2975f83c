"""Pronunciation scores: the probability that each phone of the text is the one that was said.

This is the goodness of pronunciation of Witt and Young (2000), in context. Each phone is replaced in turn by every
other, and is aligned again together with its two neighbours, whose triphones change with it. With L(q) the
log-likelihood of those frames when the phone is q, the evidence against the expected phone p is

    d = max over q ≠ p of L(q) − L(p)

Logistic regression turns that into a probability. It also sees how much evidence there is against the speaker's other
phones, since an accent or a microphone that the model has not heard raises d everywhere.
`recipes/alignment/pronunciation.py` fits the weights, on substitutions that it plants in the lexicon.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asrkit._core.ragged import offsets_of
from asrkit.acoustic_model import AcousticModel, Speech
from asrkit.hmm.context import CENTRE, LEFT, POSITION, RIGHT, field, pack
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.phone_set import base_groups
from asrkit.lattice.states import align_chains

PHONE_WEIGHTS = np.array([5.31, -0.74, 0.46, 0.1, 0.17, 1.02])
WORD_WEIGHTS = np.array([-0.38, 1.07])
_USUAL_RATIO, _PRIOR_PHONES = -1.5, 10


class Rivals(NamedTuple):
    """For each phone of an alignment, the other phone that fits best, and the evidence for it, which is d above."""

    phones: np.ndarray
    evidence: np.ndarray


def best_rivals(phones: np.ndarray, speech: Speech, acoustic: AcousticModel) -> Rivals:
    """Find the rivals of records of `forced.PHONE`. Variants of stress or tone are no rivals of each other."""
    if not len(phones):
        return Rivals(np.zeros(0, int), np.zeros(0))
    phone_set, count = acoustic.phones, len(phones)
    groups = base_groups(phone_set.names)
    # One variant stands for each rival. The plain or the stressed one is the most distinct.
    by_clarity = sorted(range(1, len(groups)), key=lambda number: not phone_set.names[number].endswith("1"))
    rivals = np.array(by_clarity)[np.unique(groups[by_clarity], return_index=True)[1]]
    tried = np.column_stack([phones["phone"], np.tile(rivals, (count, 1))])

    joined = phones["start"][1:] == phones["end"][:-1]
    present = np.column_stack([np.append(False, joined), np.ones(count, bool), np.append(joined, False)])
    window = phones[np.arange(count)[:, None] + present * np.arange(-1, 2)]
    shape = (*tried.shape, 3)
    left, centre, right, position = (
        np.broadcast_to(field(window["context"], which)[:, None], shape).copy()
        for which in (LEFT, CENTRE, RIGHT, POSITION)
    )
    right[..., 0] = centre[..., 1] = left[..., 2] = tried
    kept = np.broadcast_to(present[:, None], shape)
    contexts = pack(left[kept], centre[kept], right[kept], position[kept], phone_set.states_per_phone)
    starts, ends = (np.repeat(each, tried.shape[1]) for each in (window["start"][:, 0], window["end"][:, 2]))
    emissions, offsets = Emissions.of(acoustic.aligning_scorer, speech.features), offsets_of(kept.sum(axis=2).ravel())
    costs, _ = align_chains(emissions, phone_set, phone_set.tree.states(contexts), offsets, starts, ends - starts)

    costs = costs.reshape(tried.shape)
    gains = np.where(groups[tried] == groups[tried[:, :1]], -1e3, costs[:, :1] - costs)
    return Rivals(tried[np.arange(count), gains.argmax(axis=1)], gains.max(axis=1))


def predictors(phones: Sequence[np.ndarray], rivals: Sequence[Rivals]) -> np.ndarray:
    """Return what the regression sees of each phone in one speaker's alignments, with the shape (phones, 6)."""
    records, evidence = np.concatenate(phones), np.concatenate([each.evidence for each in rivals])
    ratio = np.arcsinh(evidence / 5)  # Frames are not independent, so large ratios overstate the evidence.
    usual = (ratio.sum() + _PRIOR_PHONES * _USUAL_RATIO) / (len(ratio) + _PRIOR_PHONES)
    # A wrong phone also throws suspicion on its neighbours, but less than on itself.
    neighbours = np.maximum(np.r_[ratio[1:], ratio[-1:]], np.r_[ratio[:1], ratio[:-1]])
    frames = np.log(records["end"] - records["start"])
    columns = [1.0, ratio, np.maximum(neighbours - ratio, 0), records["score"].clip(-15, 5), frames, usual]
    return np.column_stack(np.broadcast_arrays(*columns))


def phone_probabilities(seen: np.ndarray) -> np.ndarray:
    """Return the probability that each phone was said, from its `predictors`."""
    return _logistic(seen @ PHONE_WEIGHTS)


def word_predictors(probabilities: Sequence[float]) -> np.ndarray:
    """Return what a second regression sees of a word: the log odds of all its phones, if they were independent."""
    product = np.clip(np.prod(probabilities), 1e-9, 1 - 1e-9)
    return np.array([1.0, np.log(product / (1 - product))])


def word_probability(probabilities: Sequence[float]) -> float:
    """Return the probability that every phone of a word was said, from that of each."""
    return float(_logistic(word_predictors(probabilities) @ WORD_WEIGHTS))


def _logistic(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
