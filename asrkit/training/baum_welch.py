"""Baum-Welch: training a GMM-HMM by expectation maximisation (Baum and others, 1970; Rabiner, 1989).

A transcript says which states an utterance passes through, but not when. If we knew the state of each frame, training
would be counting and averaging. If we had a trained model, we could work out the states. Baum-Welch alternates
between the two, and each round makes the speech more likely.

**The model.** The frames are x = x_1 … x_T, and a_rs is the probability of going from state r to state s. Each state
has a mixture of Gaussians g, with weights, means and variances:  p(x_t | s) = Σ_g w_g N(x_t; μ_g, σ_g²).

**E step.** The HMMs of a transcript's phones are joined into one HMM for the utterance (embedded training). On it,
`hmm/forward_backward.py` computes the forward and the backward probabilities, a frame at a time:

    α_t(s) = p(x_1 … x_t, state s at t)       = p(x_t | s) Σ_r α_{t−1}(r) a_rs
    β_t(s) = p(x_{t+1} … x_T | state s at t)  = Σ_r a_sr p(x_{t+1} | r) β_{t+1}(r)

With p(x) = Σ_s α_t(s) β_t(s), they give the posterior γ of each state, and the posterior ξ of its self-loop:

    γ_t(s) = α_t(s) β_t(s) / p(x)            ξ_t(s) = α_t(s) a_ss p(x_{t+1} | s) β_{t+1}(s) / p(x)

The Gaussians of a state then share its posterior, in proportion to how well each explains the frame:

    γ_t(g) = γ_t(s) w_g N(x_t; μ_g, σ_g²) / p(x_t | s)

**M step.** Each parameter becomes an average over all frames, weighted by those posteriors:

    a_ss = Σ_t ξ_t(s) / Σ_t γ_t(s)           w_g = Σ_t γ_t(g) / Σ_t γ_t(s)
    μ_g = Σ_t γ_t(g) x_t / Σ_t γ_t(g)        σ_g² = Σ_t γ_t(g) (x_t − μ_g)² / Σ_t γ_t(g)

Those sums add across utterances, so workers can each take a part of the corpus. Viterbi training is the same, with
γ_t(s) set to 1 on the best path and to 0 elsewhere.

EM finds only a local maximum. So each state starts with one Gaussian, and those with the largest weights are split as
training goes on. `gmm/update.py` also smooths the variances. Either step can lower the likelihood for a round.
"""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

from asrkit._core.progress import progress
from asrkit.gmm.update import split, sum_by_state, update
from asrkit.model import Iteration, Model
from asrkit.training.speech import TrainingSpeech


@dataclass(frozen=True)
class Schedule:
    """What a stage of training does in which iteration."""

    name: str
    iterations: int
    realign: Container[int] = ()
    """The iterations that run forward-backward. The others keep γ_t(s), which changes slowly, and only compute γ_t(g)
    anew. That costs a tenth as much."""
    grow_until: int = 0
    """The mixtures reach their full size at this iteration."""
    transform: Callable[[Model, TrainingSpeech], Model] | None = None
    """Re-estimates a transform of the features, such as MLLT or fMLLR, in the iterations `transform_at`."""
    transform_at: Container[int] = ()


def baum_welch(model: Model, speech: TrainingSpeech, schedule: Schedule, gaussians: int) -> Model:
    """Improve a model, and grow it to that many Gaussians."""
    for iteration in progress(range(schedule.iterations), schedule.name):
        # E step for the states, by forward-backward, and M step for a_ss (training/expectation.py).
        if iteration in schedule.realign:
            model = speech.align(model)
        if schedule.transform and iteration in schedule.transform_at:
            model = schedule.transform(model, speech)

        # E step for the Gaussians: Σγ, Σγx and Σγx² of each (gmm/statistics.py). A sample will do while they are split.
        is_growing = iteration < schedule.grow_until
        statistics = speech.accumulate_roughly(model, iteration) if is_growing else speech.accumulate(model)

        # M step for w, μ and σ² (gmm/update.py).
        gmm = update(model.gmm, statistics)

        if is_growing:
            size = len(gmm.weights)
            target = size + (gaussians - size) // (schedule.grow_until - iteration)
            gmm = split(gmm, sum_by_state(model.gmm, statistics.counts), target)
        point = Iteration(schedule.name, len(model.gmm.weights), statistics.log_likelihood / statistics.counts.sum())
        model = replace(model.with_acoustic(scorer=gmm), history=(*model.history, point))
    return model
