"""From a forced alignment to the states and posteriors of its frames.

The phones and pauses that were found form one chain of states. Forward-backward over that chain tells how likely each
state is at each frame.
"""

import numpy as np

from asrkit.acoustic_model import Speech
from asrkit.alignment.background import NormalisedScorer
from asrkit.alignment.forced import Alignment
from asrkit.frame_states import NO_STATE, FrameStates
from asrkit.gmm.posteriors import Posteriors
from asrkit.hmm.context import SILENCE, with_part
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.pruned_forward_backward import state_posteriors
from asrkit.hmm.state_graph import StateGraph
from asrkit.recognition.frames import frame_states

_ACOUSTIC_SCALE = 0.1
"""Neighbouring frames are not independent, so unscaled posteriors would be far too sure."""
_WORST_SCORE, _LEAST_POSTERIOR = -30.0, 1e-7


def frames_of_alignment(
    alignment: Alignment, speech: Speech, phones: PhoneSet, scorer: NormalisedScorer
) -> FrameStates:
    """Return the frames of one aligned chunk. Their `times` are only their numbers, until the caller sets them."""
    numbers, chain = np.arange(len(speech)), _chain(alignment, phones)
    if len(speech) < len(chain):
        nothing = Posteriors(numbers[:0], numbers[:0], np.zeros(0))
        return frame_states(numbers, np.full(len(speech), NO_STATE), nothing, phones)
    used, columns = np.unique(np.append(chain, phones.silence_states), return_inverse=True)
    scores = np.maximum(scorer.scores(speech, used), _WORST_SCORE)
    # The chain has no state for speech without text, nor for digital silence, so a pause must take both.
    paused = alignment.gaps if speech.mute is None else alignment.gaps | speech.mute
    scores[paused] = np.where(np.isin(used, phones.silence_states), 0, _WORST_SCORE)
    hmm = StateGraph.chain(columns[: len(chain)], np.ones(len(chain)), np.ones(len(chain)))
    found = state_posteriors(hmm, Emissions.of_table(scores), scale=_ACOUSTIC_SCALE, least_weight=_LEAST_POSTERIOR)
    posteriors = Posteriors(found.frames, chain[found.nodes], found.weights).select(~alignment.gaps[found.frames])
    silence = phones.silence_states[scores[:, columns[len(chain) :]].argmax(axis=1)]
    states = np.where(alignment.states >= 0, alignment.states, np.where(alignment.gaps, NO_STATE, silence))
    return frame_states(numbers, states, posteriors, phones)


def _chain(alignment: Alignment, phones: PhoneSet) -> np.ndarray:
    """Return the states of the aligned phones in order, with those of silence wherever the phones leave room."""
    records = alignment.phones
    has_pause = np.append(0, records["end"]) < np.append(records["start"], len(alignment.states))
    contexts = np.insert(records["context"], np.flatnonzero(has_pause | (len(records) == 0)), SILENCE)
    return phones.tree.states(with_part(contexts[:, None], np.arange(phones.states_per_phone))).ravel()
