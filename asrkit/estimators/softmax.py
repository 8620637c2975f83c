"""Softmax layers, trained by cross-entropy, whose scores are log-likelihoods of the HMM states.

By Bayes' rule,  log p(x | state) = log p(state | x) − log p(state) + a constant.  So scores s are log-likelihoods
when softmax(s + log priors) is the posterior of the state (Bourlard and Morgan, 1994). Training minimises

    −log softmax(s + log priors)[the aligned state]

whose gradient in s is that softmax, less 1 at the aligned state.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from math import ceil

import numpy as np

from asrkit.estimators.descent import Batch, Table, descend
from asrkit.scorers.layers import Layer

BATCH_FRAMES = 512
MANY_FRAMES = 2_000_000
"""With more training frames than this, the batches are twice as large, which lowers their overhead."""
FEWEST_STEPS = 300


def initial_layers(inputs: int, hidden: Sequence[int], states: int, random: np.random.Generator) -> list[Layer]:
    """Return rectified hidden layers with random weights (He and others, 2015), and a last layer of zeros."""
    sizes = [inputs, *hidden]
    layers = [
        Layer(random.standard_normal(shape, np.float32) * (2 / shape[0]) ** 0.5, _zeros(shape[1]), rectified=True)
        for shape in pairwise(sizes)
    ]
    return [*layers, Layer(_zeros(sizes[-1], states), _zeros(states))]


def train_layers(
    inputs: Table, states: np.ndarray, log_priors: np.ndarray, passes: float, rate: float, hidden: Sequence[int] = ()
) -> tuple[Layer, ...]:
    """Train a softmax layer, after any `hidden` ones, to predict the state of each row."""
    random = np.random.default_rng(0)
    layers = initial_layers(inputs.shape[1], hidden, len(log_priors), random)
    improve_layers(layers, inputs, states, log_priors, passes, rate, random)
    return tuple(layers)


def improve_layers(
    layers: Sequence[Layer],
    inputs: Table,
    states: np.ndarray,
    log_priors: np.ndarray,
    passes: float,
    rate: float,
    random: np.random.Generator,
) -> None:
    """Train layers further, in place."""
    size = BATCH_FRAMES if len(states) < MANY_FRAMES else 2 * BATCH_FRAMES
    batches_a_pass = ceil(len(states) / size)
    passes = max(passes, FEWEST_STEPS // batches_a_pass)
    batches = (batch for _ in range(ceil(passes)) for batch in shuffled_frames(inputs, states, size, random))
    descend(
        layers, batches, ceil(passes * batches_a_pass), partial(cross_entropy_gradient, log_priors=log_priors), rate
    )


def shuffled_frames(inputs: Table, states: np.ndarray, size: int, random: np.random.Generator) -> Iterator[Batch]:
    """Yield every row once, in random batches of about this size."""
    for batch in np.array_split(random.permutation(len(states)), ceil(len(states) / size)):
        yield inputs[batch], states[batch]


def cross_entropy_gradient(states: np.ndarray, scores: np.ndarray, log_priors: np.ndarray) -> np.ndarray:
    """Return the gradient of the cross-entropy in the scores, which it overwrites."""
    scores += log_priors
    errors = _softmax(scores)
    errors[np.arange(len(states)), states] -= 1
    return errors


def best_scale(log_posteriors: np.ndarray, states: np.ndarray) -> float:
    """Return the factor for a classifier's scores that makes its probabilities fit the true states best."""
    from scipy.optimize import minimize_scalar

    def cross_entropy(log_scale: float) -> float:
        posteriors = _softmax(log_posteriors * np.float32(np.exp(log_scale)))
        return -np.log(posteriors[np.arange(len(states)), states]).mean(dtype=np.float64)

    return float(np.exp(minimize_scalar(cross_entropy, bounds=(-8, 4), options={"xatol": 0.01}).x))


def _softmax(scores: np.ndarray) -> np.ndarray:
    """Overwrite each row with its softmax. The floor keeps out denormal numbers, which are very slow."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)
