"""What a corpus holds, and what would go wrong in training on it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.corpus.arrays import FeatureUtterance
from asrkit.corpus.utterance import Corpus, Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.lexicon import Lexicon
from asrkit.text import Token, fold, spoken_forms
from asrkit.text.punctuation import Known

SECONDS_PER_PHONE = 0.03
"""The shortest that a phone can be: three states, each with a frame of 10 ms."""


@dataclass(frozen=True)
class Survey:
    """Counts over the utterances whose audio can be read, and the problems of the whole corpus."""

    seconds: float
    speakers: int
    sample_rates: Counter[int]
    """The number of utterances at each sample rate."""
    words: Counter[str]
    unknown_words: Counter[str]
    problems: list[Problem]

    def lines(self, max_words: int | None = None) -> Iterator[str]:
        """Yield the report of `asrkit check`, with at most `max_words` unknown words."""
        rates = ", ".join(
            f"{f'{rate} Hz' if rate else 'features'} ({count})" for rate, count in self.sample_rates.most_common()
        )
        yield f"utterances: {self.sample_rates.total()}"
        yield f"speakers: {self.speakers}"
        yield f"hours: {self.seconds / 3600:.2f} ({self.seconds:.1f} s)"
        yield f"sample rates: {rates}"
        yield f"words: {self.words.total()} ({len(self.words)} different)" if self.words else "no transcripts"
        if unknown := self.unknown_words:
            yield f"unknown words: {unknown.total()} ({len(unknown)} different)"
            yield from (f"  {word} {count}" for word, count in unknown.most_common(max_words))
            if max_words is not None and len(unknown) > max_words:
                yield f"  and {len(unknown) - max_words} more"
        yield f"problems: {len(self.problems)}"
        yield from (f"  {name}: {reason}" for name, reason in self.problems)


def survey(corpus: Corpus, lexicon: Known | None = None, language: str | None = "en") -> Survey:
    """Examine a corpus. All audio is read, since damage may lie anywhere. With no lexicon, a letter is a phone."""
    rates = dict(parallel_map(_sample_rate, list({each.path: each for each in corpus}.values()), "Opening"))
    lengths = parallel_map(lambda each: _measure(each, rates[each.path]), corpus.utterances, "Reading")
    transcribed = any(each.text for each in corpus)
    total, speakers, problems = 0.0, set(), list(corpus.problems)
    sample_rates: Counter[int] = Counter()
    words: Counter[str] = Counter()
    for utterance, seconds in zip(corpus, lengths, strict=True):
        if isinstance(seconds, str):
            problems.append(Problem(utterance.id, seconds))
            continue
        total += seconds
        speakers.add(utterance.speaker)
        sample_rates[rates[utterance.path]] += 1
        tokens = spoken_forms(utterance.text or "", lexicon or (), language)
        words.update(fold(word) for token in tokens for word in token.readings[0])
        phones = sum(_fewest_phones(token, lexicon) for token in tokens)
        if reason := _why_unusable(utterance, seconds, phones, transcribed):
            problems.append(Problem(utterance.id, reason))
    unknown = Counter({word: count for word, count in words.items() if lexicon and word not in lexicon})
    return Survey(total, len(speakers), sample_rates, words, unknown, problems)


def _why_unusable(utterance: Utterance, seconds: float, phones: int, needs_text: bool) -> str | None:
    """Say what is wrong with an utterance whose audio has `seconds` and whose text has at least `phones`."""
    if not utterance.text:
        return f"{utterance.path}: This audio has no transcript." if needs_text else None
    if phones * SECONDS_PER_PHONE > seconds:
        return f"There are more phones than frames: {phones} phones do not fit in {seconds:.2f} s."
    return None


def _sample_rate(utterance: Utterance) -> tuple[Path, int]:
    try:
        return utterance.path, utterance.info().sample_rate
    except AsrkitError:
        return utterance.path, 16000  # Any rate will do, since reading the audio will say what is wrong.


def _measure(utterance: Utterance, sample_rate: int) -> float | str:
    """Return the length in seconds, or the reason why the audio is of no use."""
    try:
        if isinstance(utterance, FeatureUtterance):
            return len(utterance.features()) * utterance.frame_seconds
        blocks = [(len(block), bool(np.ptp(block))) for block in utterance.blocks(sample_rate)]
    except AsrkitError as error:
        return str(error)
    if not any(sounds for _, sounds in blocks):
        return f"{utterance.path}: The audio is {'silent' if blocks else 'empty'}."
    return sum(length for length, _ in blocks) / sample_rate


def _fewest_phones(token: Token, lexicon: Known | None) -> int:
    def count(word: str) -> int:
        if isinstance(lexicon, Lexicon):
            return min((len(entry.phones) for entry in lexicon.entries(word)), default=len(word))
        return len(word) if lexicon is None else (len(word) + 1) // 2  # A phone seldom takes over two letters.

    return min(sum(map(count, reading)) for reading in token.readings)
