"""Train the residual neural language model for the trigram of words.py.

usage: residual.py FOLDER --work WORK [--minutes N]

FOLDER and WORK are those of words.py, and FOLDER gets a subfolder, residual. It needs PyTorch.

By noise-contrastive estimation (Gutmann and Hyvärinen, 2012), the network learns to tell each real word from words
that the trigram draws. Its log odds are then the correction, and no sum over the vocabulary is ever needed.
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
import torch
from distil import DECAYING_SHARE, WARM_UP_STEPS, muon_step
from examples import Sampler, Texts, numbered
from torch import nn
from words import HELD_OUT, sources, spoken

import asrkit
from asrkit._core.jit import kernel
from asrkit._core.storage import save_record
from asrkit.language.automaton import MARKERS, UNKNOWN
from asrkit.language.residual import ResidualModel, ending_row
from asrkit.model_format import PARTS
from asrkit.scorers.layers import Layer

WORDS, ENDINGS, DIMENSIONS, GATES = 40_000, 2_000, 128, 288
NEAR_WORDS, FAR_WORDS = 3, 11
POOLING = np.float32(
    [*np.eye(NEAR_WORDS, NEAR_WORDS + FAR_WORDS), np.pad(0.4 * 0.85 ** np.arange(FAR_WORDS), (NEAR_WORDS, 0))]
)
BATCH, DRAWN_TOGETHER = 8192, 1_000_000
RATE, EMBEDDING_RATE, EMBEDDING_DECAY, FORGETTING = 0.004, 0.25, 0.01, 0.999


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.output = nn.Linear(len(POOLING) * DIMENSIONS, 2 * GATES), nn.Linear(GATES, DIMENSIONS + 1)
        self.output.weight.data *= 0.1
        self.output.bias.data *= 0

    def forward(self, inputs):
        gates, values = self.hidden(inputs.flatten(1)).chunk(2, 1)
        return self.output(gates.relu() * values)


@kernel
def add_pooled(inputs, embeddings, contexts, is_backward):
    """Add the embeddings of each context to its inputs. Backward, add the inputs' gradients to the embeddings'."""
    places, slots = np.nonzero(POOLING.T)
    for example in range(len(contexts)):
        for place, slot in zip(places, slots):  # noqa: B905 (numba's zip takes no keyword)
            row, pooled, weight = embeddings[contexts[example, place]], inputs[example, slot], POOLING[slot, place]
            source, target = (pooled, row) if is_backward else (row, pooled)
            for d in range(DIMENSIONS):
                target[d] += weight * source[d]


@kernel
def contrast(predictions, embeddings, gradients, candidates):
    """The first candidate is real. Add to the embeddings' gradients, and return those of the predictions."""
    errors, noise_odds = np.zeros_like(predictions), np.float32(np.log(candidates.shape[1] - 1))
    for example, (prediction, error) in enumerate(zip(predictions, errors)):  # noqa: B905
        for number, row in enumerate(candidates[example]):
            embedding, gradient, log_odds = embeddings[row], gradients[row], prediction[-1] - noise_odds
            for d in range(DIMENSIONS):
                log_odds += prediction[d] * embedding[d]
            excess = np.float32(1 / (1 + np.exp(-log_odds)) - (number == 0))
            error[-1] += excess
            for d in range(DIMENSIONS):
                error[d] += excess * embedding[d]
                gradient[d] += excess * prediction[d]
    return errors


@kernel
def adagrad_step(embeddings, gradients, squares, rate):
    """AdaGrad (Duchi and others, 2011) with one slowly fading sum for each row. It clears the gradients."""
    for row, (embedding, gradient) in enumerate(zip(embeddings, gradients)):  # noqa: B905
        square = np.float32(0)
        for d in range(DIMENSIONS):
            square += gradient[d] * gradient[d]
        squares[row] = FORGETTING * squares[row] + square / DIMENSIONS
        kept, stride = np.float32(1 - EMBEDDING_DECAY * rate), np.float32(rate / np.sqrt(squares[row] + 1e-3))
        for d in range(DIMENSIONS if square else 0):
            embedding[d], gradient[d] = kept * embedding[d] - stride * gradient[d], 0


def commonest(trigram):
    costs = trigram.arc_costs[len(MARKERS) : len(trigram.words)]
    return (*MARKERS, *(trigram.words[len(MARKERS) + each] for each in np.argsort(costs, kind="stable")))[:WORDS]


def batches(trigram, words, work, rng):
    """Yield the rows of contexts and of candidates, without end."""
    own = {word: row for row, word in enumerate(words)}
    rows = np.int32([own.get(word, ending_row(word, len(words), len(words) + ENDINGS)) for word in trigram.words])
    texts, sampler = Texts(trigram, work), Sampler(trigram)
    while True:
        contexts, candidates = sampler.examples(texts.drawn(DRAWN_TOGETHER, rng), POOLING.shape[1], rng)
        for batch in np.array_split(rng.permutation(len(contexts)), len(contexts) // BATCH):
            yield rows[contexts[batch]], rows[candidates[batch]]


def trained(trigram, work, minutes):
    torch.manual_seed(0)
    rng, words, network = np.random.default_rng(0), commonest(trigram), Network()
    embeddings = np.float32(rng.normal(0, 0.1, (len(words) + ENDINGS, DIMENSIONS)))
    gradients, squares = np.zeros_like(embeddings), np.zeros(len(embeddings), np.float32)
    matrix, *others = network.parameters()
    adam, momentum = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True), torch.zeros_like(matrix)
    began = None
    for steps, (contexts, candidates) in enumerate(batches(trigram, words, work, rng), 1):
        began = began or time.process_time()
        if (left := 1 - (time.process_time() - began) / (60 * minutes)) <= 0:
            logging.info(f"Learned from {steps * BATCH:,} words")
            break
        inputs = torch.zeros(len(contexts), len(POOLING), DIMENSIONS)
        add_pooled(inputs.numpy(), embeddings, contexts, False)
        predictions = network(inputs.requires_grad_())
        network.zero_grad()
        predictions.backward(
            torch.from_numpy(contrast(predictions.detach().numpy(), embeddings, gradients, candidates))
        )
        add_pooled(inputs.grad.numpy(), gradients, contexts, True)
        pace = min(steps / WARM_UP_STEPS, 1, left / DECAYING_SHARE)
        adagrad_step(embeddings, gradients, squares, EMBEDDING_RATE * pace)
        adam.param_groups[0]["lr"] = RATE * pace / 2
        adam.step()
        muon_step([matrix], [momentum], RATE * pace)
    scales = np.abs(embeddings).max(axis=1) / 127
    layers = (Layer(each.weight.detach().numpy().T.copy(), each.bias.detach().numpy()) for each in network.children())
    return ResidualModel(words, np.int8(np.round(embeddings / scales[:, None])), scales, POOLING, *layers)


def perplexity_ratio(model, trigram, sentences):
    """The perplexity with the network, over that without. The normaliser is estimated from 400 noise words."""
    rows, rng = np.array([model.row(word) for word in trigram.words]), np.random.default_rng(0)
    contexts, candidates = Sampler(trigram).examples(numbered(sentences, trigram), model.context, rng, 400)
    predictions = model.predictions(rows[contexts])
    real, *noise = (model.costs(predictions, rows[words]) for words in candidates.T)
    return np.exp((real + np.log(np.exp(-np.array(noise)).mean(axis=0)))[candidates[:, 0] != UNKNOWN].mean())


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=60)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    trigram = asrkit.read_arpa(arguments.folder / "english.arpa.gz")
    model = trained(trigram, arguments.work, arguments.minutes)
    save_record(model, arguments.folder / "residual", PARTS)
    for name in sources():
        ratio = perplexity_ratio(model, trigram, spoken(name, arguments.work, 0, HELD_OUT))
        logging.info(f"{name}: {ratio:.2f} of the trigram's perplexity")


if __name__ == "__main__":
    main()
