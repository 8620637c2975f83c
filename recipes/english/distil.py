"""Knowledge distillation (Hinton and others, 2015): the student learns to give the teacher's answers.

The loss is the squared error of the teacher's directions, plus the cross-entropy to its states. A second stage adds
lattice-free MMI, as in `asrkit.estimators.lfmmi`. Matrices are trained by Muon (Jordan and others, 2024) and the rest
by AdamW. In each stage the learning rate follows the clock.
"""

import logging
import time
from typing import NamedTuple

import numpy as np
import torch
from channels import RATE
from hearing import FRAME, PAUSE, ROW_FRAMES, ROWS
from student import OUTER, Block, Student
from teacher import DIRECTIONS, HAS_BFLOAT16, STATES
from torch import nn

from asrkit.estimators.lfmmi import BATCH_CHUNKS, SequenceLoss, StateBigram

WEIGHT_DECAY, WARM_UP_STEPS, DECAYING_SHARE = 0.05, 40, 0.75
STEPS_A_CHECKPOINT = 100
NEWTON_SCHULZ = (3.7418, -5.5913, 2.3037), (2.8769, -3.1427, 1.2046), (2.8366, -3.0525, 1.2012)


class Stage(NamedTuple):
    name: str
    rate: float
    """The highest learning rate."""
    entropy_weights: tuple[float, float]
    """At the start and at the end. The directions teach fastest, but it is the states that are searched."""
    sequence_weight: float


FRAMES, SEQUENCES = Stage("frames", 0.004, (0.3, 1.0), 0), Stage("sequences", 0.0012, (0.7, 1.0), 1)


class Loss(nn.Module):
    """The student's two output layers. That of the states becomes the bundled model's scorer."""

    def __init__(self):
        super().__init__()
        self.directions, self.states = nn.Linear(OUTER, DIRECTIONS), nn.Linear(OUTER, STATES)

    def forward(self, hidden, spoken, values, likeliest, shares):
        squares = (self.directions(hidden).float() - values).square().mean(2) * spoken
        scores = self.states(hidden).float()
        wanted = (torch.arange(STATES) == likeliest[..., None]) * shares[..., None]
        entropies = scores.logsumexp(2) * shares.sum(2) - (scores * sum(wanted.unbind(2))).sum(2)
        return squares.mean(), entropies.mean(), scores


class Sequences:
    """Gives a loss whose gradient is that of lattice-free MMI."""

    def __init__(self, lessons):
        bigram = StateBigram.of(lessons.likeliest[: len(lessons.contexts), 0].long().numpy(), STATES)
        self.loss, self.log_priors = SequenceLoss(bigram, lessons.phones.tree.phone_of_states), lessons.log_priors()

    def __call__(self, scores, states, shares):
        """A frame with no transcript takes the teacher's likeliest state. The rows are cut again into chunks."""
        path = states[..., 0].where(shares[..., 0] > 0, states[..., 1]).view(BATCH_CHUNKS, -1).T
        chunks = scores.view(BATCH_CHUNKS, -1, STATES).transpose(0, 1)
        likelihoods = np.subtract(chunks.detach().numpy(), np.float32(self.log_priors), order="C")
        gradient = torch.from_numpy(self.loss.gradient(path.numpy(), likelihoods.reshape(-1, STATES)))
        return (chunks * gradient.view(chunks.shape)).sum() / path.numel()


def orthogonalised(matrix):
    """Push all singular values towards 1. Scaling the rows first (Boissin and others, 2025) saves iterations."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = (matrix / (matrix.norm() + 1e-12)).to(torch.bfloat16 if HAS_BFLOAT16 else torch.float32)
    gram = matrix @ matrix.T
    scales = (gram.abs().sum(1, keepdim=True) + 1e-12).rsqrt()
    matrix, gram = matrix * scales, gram * scales * scales.T
    for number, (a, b, c) in enumerate(NEWTON_SCHULZ):
        gram = matrix @ matrix.T if number else gram
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


@torch.no_grad()
def muon_step(matrices, momenta, rate):
    for matrix, momentum in zip(matrices, momenta, strict=True):
        momentum.lerp_(matrix.grad, 0.08)
        step = orthogonalised(matrix.grad.lerp_(momentum, 0.92))
        matrix.mul_(1 - rate * WEIGHT_DECAY).sub_(step, alpha=0.2 * rate * max(matrix.shape) ** 0.5)


def untrained(lessons):
    """The student and its output layers."""
    torch.manual_seed(0)
    both = nn.ModuleList([Student(), Loss()])
    both[1].states.bias.data[:] = torch.from_numpy(lessons.log_priors())
    return both


def train(both, hearings, lessons, stage, minutes, checkpoint):
    """Train the student and its output layers in place, for that long in all, going on from any checkpoint."""
    torch.set_flush_denormal(True)
    student, loss = both
    matrices = [each.weight for each in student.modules() if isinstance(each, nn.Linear)]
    others = [each for each in both.parameters() if all(each is not matrix for matrix in matrices)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)
    momenta, steps, seconds = [torch.zeros_like(each) for each in matrices], 0, 0.0
    if checkpoint.exists():
        weights, adam_state, momenta, steps, seconds = torch.load(checkpoint)
        both.load_state_dict(weights)
        adam.load_state_dict(adam_state)
    for module in both.modules():
        if isinstance(module, Block | Loss):
            module.compile(dynamic=False)
    values, likeliest, shares = lessons.values, lessons.likeliest, lessons.shares
    pause, recent, sequences = likeliest[shares[:, 0] > 0, 0].long().bincount().argmax(), [], Sequences(lessons)
    while seconds < 60 * minutes:
        began, (inputs, frames) = time.perf_counter(), hearings.batch()
        spoken = frames >= 0
        states = likeliest[frames].long().where(spoken[..., None], pause)
        weights = shares[frames].float().where(spoken[..., None], (frames == PAUSE)[..., None] / shares.shape[1])
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            squares, entropy, scores = loss(student(inputs), spoken, values[frames], states, weights)
        both.zero_grad()
        steps, left = steps + 1, 1 - seconds / (60 * minutes)
        total = squares + float(np.interp(1 - left, (0, 1), stage.entropy_weights)) * entropy
        if stage.sequence_weight:
            total = total + stage.sequence_weight * sequences(scores, states, weights)
        total.backward()
        rate = adam.param_groups[0]["lr"] = stage.rate * min(steps / WARM_UP_STEPS, 1, left / DECAYING_SHARE)
        adam.step()
        muon_step(matrices, momenta, rate)
        seconds += time.perf_counter() - began
        recent.append((squares.item(), entropy.item()))
        if steps % STEPS_A_CHECKPOINT == 0 or seconds >= 60 * minutes:
            torch.save((both.state_dict(), adam.state_dict(), momenta, steps, seconds), checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            hours = steps * ROWS * ROW_FRAMES * FRAME / RATE / 3600
            message = "%.1f minutes, %.1f hours heard: squared error %.3f, cross-entropy %.3f"
            logging.info(message, seconds / 60, hours, *np.mean(recent[-STEPS_A_CHECKPOINT:], axis=0))


def averaged(both, checkpoints):
    """Return the student and its layer for the states, with the mean of the checkpoints' weights.

    Sequence training gains on speech like the training speech, and loses on other kinds. Halfway back, it keeps most
    of the gain and none of the loss (Wortsman and others, 2022).
    """
    weights = [torch.load(path)[0] for path in checkpoints]
    both.load_state_dict({name: sum(each[name] for each in weights) / len(weights) for name in weights[0]})
    return both[0], both[1].states
