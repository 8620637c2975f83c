"""What recognition and alignment return. Times are seconds from the start of the recording."""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Phone:
    phone: str
    start: float
    end: float
    score: float | None = None
    """Log-likelihood per frame against the best-matching states: 0 at best, lower when doubtful."""
    start_uncertainty: float | None = None
    """The standard deviation of the start, in seconds."""
    end_uncertainty: float | None = None


@dataclass(frozen=True)
class Word:
    word: str
    start: float | None
    """None for a word of an aligned text that was not spoken."""
    end: float | None
    confidence: float | None = None
    """From recognition: the probability that the word is right."""
    score: float | None = None
    """From alignment, like the three fields below: see `Phone`."""
    start_uncertainty: float | None = None
    end_uncertainty: float | None = None
    phones: tuple[Phone, ...] | None = None

    def shifted(self, seconds: float) -> "Word":
        if self.start is None or self.end is None or not seconds:
            return self
        phones = self.phones and tuple(replace(p, start=p.start + seconds, end=p.end + seconds) for p in self.phones)
        return replace(self, start=self.start + seconds, end=self.end + seconds, phones=phones)


@dataclass(frozen=True)
class Transcript:
    id: str
    words: tuple[Word, ...]
    start: float = 0.0
    end: float = 0.0
    """With `start`, the span of the recording that was heard."""
    recording: str = ""
    """The id of the recording, where that is not `id`."""
    speaker: str = ""
    gaps: tuple[tuple[float, float], ...] | None = None
    """From alignment: the spans of speech that have no text."""
    tags: tuple[str, ...] = ()
    """The JSGF tags of the phrase."""
    final: bool = True
    """False for a stream's partial result, which may still change."""
    lattice: Any = field(default=None, repr=False, compare=False)
    """From recognition: the `asrkit.lattice.Lattice` of rival words."""

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)
