"""The one EM loop, which every maximum-likelihood stage runs on its own schedule."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

import numpy as np

from asrkit._core.progress import progress
from asrkit.model import Iteration, Model
from asrkit.scorers import gmm_update
from asrkit.training.speech import TrainingSpeech

Step = Callable[[Model, TrainingSpeech], Model]


@dataclass(frozen=True)
class Schedule:
    name: str
    iterations: int
    realign: Container[int] = ()
    """The iterations that begin with forward-backward. The others keep the state posteriors, and only share
    them out anew among each state's Gaussians, which costs a tenth as much."""
    grow_until: int = 0
    """The mixtures reach their full size at this iteration."""
    transform: Step | None = None
    transform_at: Container[int] = ()


def run_em(model: Model, speech: TrainingSpeech, schedule: Schedule, gaussians: int, longest: float = np.inf) -> Model:
    """`longest` leaves out the utterances with more frames."""
    for iteration in progress(range(schedule.iterations), schedule.name):
        if iteration in schedule.realign:
            model = speech.align(model, longest=longest)
        if schedule.transform and iteration in schedule.transform_at:
            model = schedule.transform(model, speech)
        statistics = speech.accumulate(model)
        gmm = gmm_update.update(model.gmm, statistics)
        if iteration < schedule.grow_until:
            size = len(gmm.weights)
            target = size + (gaussians - size) // (schedule.grow_until - iteration)
            gmm = gmm_update.split(gmm, gmm_update.sum_by_state(model.gmm, statistics.counts), target)
        point = Iteration(schedule.name, len(model.gmm.weights), statistics.log_likelihood / statistics.counts.sum())
        model = replace(model, scorer=gmm, history=(*model.history, point))
    return model
