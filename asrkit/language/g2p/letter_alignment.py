"""Letter-to-phone alignment by expectation maximisation (Jiampojamarn, Kondrak and Sherif, 2007).

A graphone is a letter with a chunk of zero or more phones. An entry's probability is a sum over every way
to cut its phones into one chunk a letter:

    forward(i, j) = sum over k of forward(i - 1, j - k) p(letter i, phones j - k to j)

The forward-backward algorithm gives each graphone's expected count, and the counts give the new probabilities.
At the end, the Viterbi algorithm picks each entry's best cut. Entries with the same numbers of letters and phones
are worked on together.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from math import ceil

import numpy as np

from asrkit.language.g2p.letters import characters
from asrkit.lexicon import Lexicon

ITERATIONS = 6
MAX_LETTERS, MAX_PHONES, MAX_CHUNK = 40, 60, 12
"""Entries beyond these teach nothing and are passed over."""
_FIRST_GUESS = 0.3  # the weight of a chunk, for each phone more or fewer than one


@dataclass(frozen=True)
class _Batch:
    """Entries that have the same number of letters and the same number of phones."""

    spellings: list[str]
    phones: np.ndarray
    """The phones of each entry, with the shape (entries, phones)."""
    graphones: list[np.ndarray]
    """For each chunk size: the graphone of each (letter, first phone of the chunk, entry)."""

    def add_counts(self, weights: np.ndarray, counts: np.ndarray) -> None:
        """The E-step: add how often each graphone is expected to be used."""
        steps = [weights[graphones] for graphones in self.graphones]
        forward = _forward_table(steps, np.add)
        backward = _forward_table([step[::-1, ::-1] for step in steps], np.add)[::-1, ::-1]
        backward /= forward[-1, -1].clip(1e-300)
        for size, (graphones, step) in enumerate(zip(self.graphones, steps, strict=True)):
            shares = forward[:-1, : step.shape[1]] * step * backward[1:, size:]
            np.add.at(counts, graphones.ravel(), shares.ravel())

    def viterbi_boundaries(self, weights: np.ndarray) -> np.ndarray:
        """Find where each letter's phones begin and end, with the shape (entries, letters + 1)."""
        steps = [weights[graphones] for graphones in self.graphones]
        best, entries = _forward_table(steps, np.maximum), np.arange(len(self.phones))
        boundaries = [np.full(len(entries), self.phones.shape[1])]
        for letter in reversed(range(len(best) - 1)):
            starts = boundaries[-1] - np.arange(len(steps))[:, None]
            ways = [
                best[letter, at, entries] * step[letter, at.clip(0), entries]
                for step, at in zip(steps, starts, strict=True)
            ]
            boundaries.append(boundaries[-1] - np.where(starts < 0, -1, ways).argmax(axis=0))
        return np.column_stack(boundaries[::-1])


def _forward_table(steps: list[np.ndarray], combine: np.ufunc) -> np.ndarray:
    """Compute the sum, or the maximum, over the paths to each (letters done, phones done, entry)."""
    letters, places, entries = steps[0].shape
    table = np.zeros((letters + 1, places, entries))
    table[0, 0] = 1
    for letter in range(letters):
        for size, step in enumerate(steps):
            after = table[letter + 1, size:]
            combine(after, table[letter, : places - size] * step[letter], out=after)
    return table


def align_letters(lexicon: Lexicon) -> Iterator[list[str]]:
    """Yield each entry as graphones, which are written as a letter and its phones with spaces between: "x K S"."""
    batches, weights = _make_batches(lexicon)
    for _ in range(ITERATIONS if batches else 0):
        counts = np.zeros(len(weights))
        for batch in batches:
            batch.add_counts(weights, counts)
        weights = counts / counts.sum()
    names = np.array([f" {name}" for name in lexicon.phone_names], object)
    for batch in batches:
        rows = zip(
            batch.spellings, names[batch.phones].tolist(), batch.viterbi_boundaries(weights).tolist(), strict=True
        )
        for letters, phones, boundaries in rows:
            yield [letter + "".join(phones[boundaries[i] : boundaries[i + 1]]) for i, letter in enumerate(letters)]


def _make_batches(lexicon: Lexicon) -> tuple[list[_Batch], np.ndarray]:
    """Group the entries into batches, and give each graphone its initial weight."""
    spellings = np.array([characters(word) for word in lexicon.words], object)[lexicon.word_of]
    by_shape = defaultdict(list)
    for entry, shape in enumerate(zip(map(len, spellings), np.diff(lexicon.phone_offsets).tolist(), strict=True)):
        if shape[0] <= MAX_LETTERS and shape[1] <= min(MAX_PHONES, MAX_CHUNK * shape[0]):
            by_shape[shape].append(entry)
    # Two phones a letter suit an alphabet. Syllables and ideographs need more.
    usual_chunk = max(2, ceil(1.5 * len(lexicon.phones) / max(1, sum(map(len, spellings)))))
    chunks = [np.zeros(len(lexicon.phones) + 1, np.int64)]
    numbers: dict[int, int] = defaultdict(count().__next__)
    batches = []
    for (letter_count, phone_count), entries in by_shape.items():
        letters = np.array([list(map(ord, spelling)) for spelling in spellings[entries]]).T[:, None]
        places = lexicon.phone_offsets[entries] + np.arange(phone_count + 1)[:, None]
        longest = min(max(usual_chunk, ceil(phone_count / letter_count)), phone_count, MAX_CHUNK)
        while len(chunks) <= longest:
            chunks.append(_lengthened(chunks[-1], lexicon.phones[len(chunks) - 1 :]))
        keys = (letters << 32 | chunks[size][places[: len(places) - size]] for size in range(longest + 1))
        graphones = [_numbered(each, numbers) for each in keys]
        batches.append(_Batch(spellings[entries].tolist(), lexicon.phones[places[:-1].T], graphones))
    weights = np.zeros(len(numbers))
    for batch in batches:
        for size, used in enumerate(batch.graphones):
            weights[used] = _FIRST_GUESS ** abs(size - 1)
    return batches, weights


def _lengthened(chunks: np.ndarray, next_phones: np.ndarray) -> np.ndarray:
    """Number the chunks that result when the chunk at each place takes one more phone."""
    return chunks.max() + 1 + np.unique(chunks[:-1] << 16 | next_phones, return_inverse=True)[1]


def _numbered(keys: np.ndarray, numbers: dict[int, int]) -> np.ndarray:
    """Replace each key with its number, giving new keys new numbers."""
    distinct, places = np.unique(keys, return_inverse=True)
    return np.array([numbers[key] for key in distinct.tolist()], np.int32)[places].reshape(keys.shape)
