"""The first half of Baum-Welch's E step: forward-backward over the HMM of each transcript in a shard."""

from dataclasses import dataclass

import numpy as np

from asrkit._core.parallel import Additive
from asrkit.corpus import Problem
from asrkit.gmm.posteriors import Posteriors
from asrkit.hmm.context import PART, field
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.phone_set import USUAL_LOOP, PhoneSet
from asrkit.hmm.pruned_forward_backward import WIDEST_BEAM, state_posteriors
from asrkit.hmm.state_graph import expand
from asrkit.lexicon import Lexicon
from asrkit.scorers.protocol import StateScorer
from asrkit.training.data.shard import Alignment, Shard

USUAL_BEAM, QUICK_BEAM = 80.0, 50.0
"""The quick beam sometimes loses the best path, which does no harm if there is ample speech."""
WIDER_BEAMS = (300.0, WIDEST_BEAM)
LAST_RESORT_SCALE = 0.3
"""One odd word can put the right path beyond the widest beam. Flatter scores bring it back within."""
LEAST_WEIGHT = 0.03
_LOOP_PRIOR_FRAMES = 20
_MISMATCH = "the audio does not match the transcript; `asrkit align` shows the words that are not spoken"


@dataclass(frozen=True)
class AlignmentStatistics(Additive):
    """What the transitions are re-estimated from, and the utterances that could not be aligned."""

    frames: np.ndarray
    """The expected number of frames in each state."""
    stays: np.ndarray
    """The expected number of times that each state's self-loop is taken."""
    failures: list[Problem]

    def loops(self) -> np.ndarray:
        """The M step for transitions: return the probability of each self-loop, smoothed towards the usual one."""
        loops = (self.stays + _LOOP_PRIOR_FRAMES * USUAL_LOOP) / (self.frames + _LOOP_PRIOR_FRAMES)
        return np.clip(loops, 0.05, 0.99).astype(np.float32)


def align_shard(
    shard: Shard, phones: PhoneSet, scorer: StateScorer, lexicon: Lexicon, viterbi: bool, beam: float
) -> AlignmentStatistics:
    """Write the posteriors into the shard."""
    words, features = shard.word_graph, shard.features
    graph = expand(words, lexicon, phones)
    columns, failures = [], []
    for number, frames in enumerate(shard.utterance_frames()):
        emissions = Emissions.of(scorer, features[frames])
        found = state_posteriors(graph.hmm, emissions, number, (beam, *WIDER_BEAMS), viterbi, least_weight=LEAST_WEIGHT)
        if found.log_likelihood == -np.inf:
            found = state_posteriors(
                graph.hmm, emissions, number, (WIDEST_BEAM,), viterbi, LAST_RESORT_SCALE, LEAST_WEIGHT
            )
        columns.append((found.frames + np.int32(frames.start), found.nodes, found.weights, found.stays))
        if found.log_likelihood == -np.inf and shard.utterances[number].speed == 1:
            failures.append(Problem(shard.utterances[number].source.id, _MISMATCH))
    times, nodes, weights, stays = map(np.concatenate, zip(*columns, strict=True))

    contexts, context_of_node = np.unique(graph.contexts, return_inverse=True)
    posteriors = Posteriors(times, context_of_node[nodes].astype(np.int32), weights)
    states = graph.hmm.states[nodes]
    shard.write_alignment(Alignment(contexts, posteriors.select(Posteriors(times, states, weights).order_by_state())))
    leaving = (weights - stays) * (field(graph.contexts, PART)[nodes] == phones.states_per_phone - 1)
    phone_counts = np.bincount(graph.arcs[nodes], leaving, len(words.sources))
    phones_in_arc = np.bincount(graph.arcs[np.diff(graph.phones, prepend=-1) > 0])
    shard.write(arc_counts=np.minimum(phone_counts / phones_in_arc, 1))
    count = phones.state_count
    return AlignmentStatistics(np.bincount(states, weights, count), np.bincount(states, stays, count), failures)
