"""A residual neural language model: a small network that corrects the probabilities of an n-gram model.

    P(w | the words before it) = P_ngram(w | the last few) · exp(h · e_w + z)

Here e_w is the word's embedding. The vector h and the normaliser z come from a feed-forward network, which sees the
embeddings of the last few words, and a fading sum of those before them. The n-grams know the common phrases by heart,
so the network need only learn what they cannot: which words are alike, and what the sentence is about.

Sources: Y. Bengio and others, "A neural probabilistic language model", JMLR 3, 2003. A. Bakhtin and others, "Residual
energy-based models for text", JMLR 22, 2021.
"""

from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np

from asrkit.errors import require
from asrkit.scorers.layers import Layer
from asrkit.text import fold

ENDING_LETTERS = 3


def ending_row(word: str, words: int, rows: int) -> int:
    """Return the row that a rare word shares with others that end alike, since endings show the part of speech."""
    return words + crc32(word[-ENDING_LETTERS:].encode()) % (rows - words)


@dataclass(frozen=True, eq=False, repr=False)
class ResidualModel:
    """Words are given to it as their rows. A context has the latest word first, and is filled up with START."""

    words: tuple[str, ...]
    """Those with a row of their own, in the order of their rows and beginning with the markers."""
    embeddings: np.ndarray
    """(rows, dimensions), as 8-bit integers."""
    scales: np.ndarray
    """The factor for each row of `embeddings`."""
    pooling: np.ndarray
    """(inputs, words of context): the weight of each word's embedding in each input of the network."""
    hidden: Layer
    """Half of its outputs are rectified, and multiply the other half (a gated linear unit)."""
    output: Layer
    """It gives h, and then z."""

    def __post_init__(self) -> None:
        require(self.embeddings.ndim == self.pooling.ndim == 2, "The embeddings and the pooling must be matrices.")
        rows, size = self.embeddings.shape
        require(self.scales.shape == (rows,) and rows > len(self.words), "Each word needs a row, with a scale.")
        shapes = (len(self.pooling) * size, 2 * self.output.shape[0]), size + 1
        require((self.hidden.shape, self.output.shape[1]) == shapes, "The layers must fit the embeddings.")

    def __repr__(self) -> str:
        return f"<ResidualModel of {len(self.words):,} words, which looks {self.context} words back>"

    @property
    def context(self) -> int:
        return self.pooling.shape[1]

    def row(self, word: str) -> int:
        own = self._rows.get(word := fold(word))
        return ending_row(word, len(self.words), len(self.embeddings)) if own is None else own

    def predictions(self, contexts: np.ndarray) -> np.ndarray:
        """Return h and z, side by side, for contexts of shape (n, `context`)."""
        inputs = (self.pooling @ self._embedded(contexts)).reshape(len(contexts), -1)
        gates, values = np.split(self.hidden(inputs), 2, axis=1)
        return self.output(np.maximum(gates, 0) * values)

    def costs(self, predictions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return what to add to the n-gram cost of each word, given the prediction for its context."""
        return -np.einsum("nd,nd->n", predictions[:, :-1], self._embedded(rows)) - predictions[:, -1]

    def _embedded(self, rows: np.ndarray) -> np.ndarray:
        return self.embeddings[rows] * self.scales[rows, None]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))
