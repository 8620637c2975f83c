"""Sampled softmax (Bengio and Senécal, 2008): a quicker way to train a softmax layer of thousands of states.

Each batch of frames is scored against only the states that occur in it. A state is in a batch of n frames with the
probability q = 1 − (1 − prior)ⁿ, so common states are rivals too often. Among the batch's states, the posterior is

    softmax(s + log priors − log q)

and training on that gives the same scores s as training against all the states.
"""

from itertools import chain, count, islice
from math import ceil

import numpy as np

from asrkit._core.progress import progress
from asrkit.estimators.descent import Table, adam, scheduled
from asrkit.estimators.softmax import FEWEST_STEPS, cross_entropy_gradient, shuffled_frames
from asrkit.scorers.layers import Layer

BATCH_FRAMES = 1024


def train_sampled(inputs: Table, states: np.ndarray, log_priors: np.ndarray, passes: float, rate: float) -> Layer:
    """Train a softmax layer to predict the state of each row. The rows should have a mean of zero."""
    random, steps = np.random.default_rng(0), max(ceil(passes * len(states) / BATCH_FRAMES), FEWEST_STEPS)
    batches = chain.from_iterable(shuffled_frames(inputs, states, BATCH_FRAMES, random) for _ in count())
    corrected = log_priors - np.log(-np.expm1(-min(BATCH_FRAMES, len(states)) * np.exp(log_priors)))
    # Each state has a row of weights, which ends with its bias, and two such rows for Adam.
    weights, means, squares = np.zeros((3, len(log_priors), inputs.shape[1] + 1), np.float32)
    for step, (rows, labels) in enumerate(progress(islice(batches, steps), "Learning", steps)):
        present, columns = np.unique(labels, return_inverse=True)
        rows = np.hstack([rows, np.ones((len(rows), 1), np.float32)])
        changes = cross_entropy_gradient(columns, rows @ weights[present].T, corrected[present]).T @ rows
        moments = means[present], squares[present]
        adam(changes.ravel(), moments[0].ravel(), moments[1].ravel(), step + 1, scheduled(rate, step, steps))
        weights[present] += changes
        means[present], squares[present] = moments
    return Layer(np.ascontiguousarray(weights[:, :-1].T), weights[:, -1].copy())
