"""What the student learns from: ridge on whisper-base, and a small classifier of states on ridge's directions."""

from typing import NamedTuple

import numpy as np
import torch
from channels import RATE
from scipy.linalg import eigh
from scipy.sparse import csr_array
from torch.nn import functional

from asrkit.estimators.topology import alignment_of, retimed
from asrkit.features import Frames
from asrkit.hmm.phone_set import PhoneSet
from asrkit.training.tying import ContextStatistics, grow_tree

DIRECTIONS, STATES, LIKELIEST = 256, 2000, 4
PENALTY = 0.001
NEIGHBOURS = torch.tensor([-2, 0, 2])
BATCH, CLASSIFIER_FRAMES = 1024, 1_800_000
HAS_BFLOAT16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()
"""Where the processor has it, bfloat16 is about three times as fast. Elsewhere it is far slower."""


class Lessons(NamedTuple):
    """The frames of all the utterances lie end to end, with the transcribed ones first."""

    utterances: list
    offsets: np.ndarray
    contexts: np.ndarray
    """The triphone context of each transcribed frame."""
    values: torch.Tensor
    """The teacher's directions."""
    likeliest: torch.Tensor
    """The transcript's state, and then the teacher's likeliest ones."""
    shares: torch.Tensor
    """The weights of those states, which add up to 1 in each frame."""
    phones: PhoneSet

    def add_labels(self, first, labels):
        """Add the states of model-labelled transcripts, in the frames that have one, from utterance `first` on."""
        for offset, states in zip(self.offsets[first:], labels, strict=False):
            labelled = torch.from_numpy(np.flatnonzero(states >= 0))
            frames = labelled + offset
            self.likeliest[frames, 0], self.shares[frames, 0] = torch.from_numpy(states)[labelled], 1
            self.shares[frames] /= 2

    def log_priors(self):
        counts = np.bincount(self.likeliest.ravel().numpy(), self.shares.ravel().float().numpy(), STATES) + 1
        return np.log(counts / counts.sum())


def encoded(utterance, encoder):
    return Frames.of(utterance.load(RATE), encoder).features


def ridge_directions(aligned, encoder, tree):
    """The mean of the features, and the main directions of ridge's outputs, each as long as it is informative."""
    centre, size = encoded(aligned[0][0], encoder).mean(axis=0), encoder.dimensions
    sums, counts = np.zeros((tree.state_count, size), np.float32), np.ones(tree.state_count)
    products, sampled, sampled_sum = np.zeros((size, size)), 0, 0
    for first in range(0, len(aligned), 50):
        pairs = [(encoded(each, encoder), contexts) for each, contexts in aligned[first : first + 50]]
        rows = np.vstack([features for features, _ in pairs]) - centre
        states = tree.states(np.hstack([each.take(2 * np.arange(len(x)) + 1, mode="clip") for x, each in pairs]))
        one_hot = csr_array((np.ones(len(rows), np.float32), (states, np.arange(len(rows)))), (len(sums), len(rows)))
        sums, counts, sample = sums + one_hot @ rows, counts + one_hot.sum(axis=1), rows[::5]
        products, sampled = products + sample.T @ sample, sampled + len(sample)
        sampled_sum += sample.sum(axis=0)
    covariance = products / sampled - np.outer(sampled_sum / sampled, sampled_sum / sampled)
    mean = sums.sum(axis=0) / counts.sum()
    cross = (sums - counts[:, None] * mean) / np.sqrt(counts * counts.sum())[:, None]
    explained, directions = eigh(cross.T @ cross, covariance + PENALTY * covariance.diagonal().mean() * np.eye(size))
    lengths = (explained[-DIRECTIONS:] / explained[-DIRECTIONS:].mean()) ** 0.5
    return np.float32(centre + mean), np.float32(directions[:, -DIRECTIONS:] * lengths)[:, ::-1].copy()


def projected(utterance, encoder, mean, directions):
    return torch.from_numpy((encoded(utterance, encoder) - mean) @ directions).bfloat16()


def phone_set(values, contexts, names):
    """HMMs of two states, tied by a tree that is grown on the main directions. All the ready models share them."""
    tree = grow_tree(ContextStatistics.of(values[:, :64].float().numpy(), alignment_of(contexts)), names, STATES, 2)
    states = tree.states(contexts)
    stays = np.bincount(states[1:][states[1:] == states[:-1]], minlength=STATES)
    return PhoneSet(
        names, tree, np.float32((stays + 2.5) / (np.bincount(states, minlength=STATES) + 5)).clip(0.05, 0.99)
    )


def classifier(values, states):
    """Train on the first frames, which have states. Return a function from frames to their likeliest states."""
    sizes = len(NEIGHBOURS) * DIRECTIONS, 384, 160, STATES
    hidden, narrow, output = map(torch.nn.Linear, sizes, sizes[1:])
    network = torch.nn.Sequential(hidden, torch.nn.ReLU(), narrow, output)

    @torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16)
    def scores(frames):
        return network(values[(frames[:, None] + NEIGHBOURS).clamp(0, len(values) - 1)].flatten(1).float())

    batches = torch.randperm(len(states))[:CLASSIFIER_FRAMES].split(BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    for step, frames in enumerate(batches):
        optimiser.param_groups[0]["lr"] = 0.003 * min((step + 1) / 20, 1 - step / len(batches))
        optimiser.zero_grad()
        functional.cross_entropy(scores(frames), states[frames]).backward()
        optimiser.step()

    @torch.no_grad()
    def classify(frames):
        best = scores(frames).float().topk(LIKELIEST)
        return best.indices.short(), best.values.softmax(1).bfloat16()

    return classify


def lessons(aligned, untranscribed, encoder, phones):
    """The answers for each frame of all the utterances. A transcript shares each frame's weight with the teacher."""
    projection = ridge_directions(aligned[::2], encoder, phones.tree)
    values = [projected(each, encoder, *projection) for each, _ in aligned]
    contexts = np.hstack([retimed(each, len(x), 2, ratio=0.5) for (_, each), x in zip(aligned, values, strict=True)])
    values += [projected(each, encoder, *projection) for each in untranscribed]
    offsets, values = np.cumsum([0, *map(len, values)]), torch.cat(values)
    transcribed = len(contexts)
    values /= values[:transcribed:100].float().std()
    shared = phone_set(values[:transcribed], contexts, phones.names)
    states = torch.from_numpy(shared.tree.states(contexts)).long()
    classify = classifier(values, states)
    likeliest = torch.zeros(len(values), LIKELIEST + 1, dtype=torch.int16)
    shares = torch.zeros(len(values), LIKELIEST + 1, dtype=torch.bfloat16)
    for frames in torch.arange(len(values)).split(BATCH):
        likeliest[frames, 1:], shares[frames, 1:] = classify(frames)
    likeliest[:transcribed, 0], shares[:transcribed, 0] = states.short(), 1
    shares[:transcribed] /= 2
    return Lessons([each for each, _ in aligned] + untranscribed, offsets, contexts, values, likeliest, shares, shared)
