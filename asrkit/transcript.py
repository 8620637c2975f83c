"""What recognition and alignment return. Times are seconds from the start of the recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asrkit.frame_states import FrameStates
    from asrkit.text.annotation import Annotation

TURN_PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Phone:
    """One phone of an aligned word."""

    phone: str
    start: float
    end: float
    score: float | None = None
    """Its log-likelihood for each frame, less that of roughly the best state. Below -5 is doubtful."""
    start_uncertainty: float | None = None
    """The error to expect in the start, in seconds. About three boundaries in four are within it."""
    end_uncertainty: float | None = None
    pronunciation: float | None = None
    """If pronunciation was scored: the probability that this phone was said, and not another."""
    heard: str | None = None
    """The phone that was said in its place, if `pronunciation` is below one half."""


@dataclass(frozen=True)
class Word:
    """One word of a result. Its times are in seconds from the start of the recording."""

    word: str
    start: float | None
    """It is None for a word of an aligned text that was not spoken."""
    end: float | None
    confidence: float | None = None
    """From recognition: the probability that the word is right."""
    score: float | None = None
    """From alignment, like the three fields below. `Phone` describes them."""
    start_uncertainty: float | None = None
    end_uncertainty: float | None = None
    phones: tuple[Phone, ...] | None = None
    channel: int | None = None
    """The channel that the word was heard on, counted from 1, if the channels were recognised one by one."""
    pronunciation: float | None = None
    """If pronunciation was scored: the probability that every phone of the word was said."""
    speaker: str = ""
    """Who says the word, if a label in the aligned text, such as "ANN:", names them."""
    is_speech: bool = True
    """False for a token of an aligned text that is no word: punctuation, a speaker's label, or a tag like [laughs]."""

    def __repr__(self) -> str:
        numbers = {name: getattr(self, name) for name in ("start", "end", "confidence", "score", "channel")}
        shown = "".join(f", {name}={round(value, 3)}" for name, value in numbers.items() if value is not None)
        return f"Word({self.word!r}{shown})"

    def shifted(self, seconds: float) -> "Word":
        """Return the word with all of its times later by that much."""
        if self.start is None or self.end is None or not seconds:
            return self
        phones = self.phones and tuple(replace(p, start=p.start + seconds, end=p.end + seconds) for p in self.phones)
        return replace(self, start=self.start + seconds, end=self.end + seconds, phones=phones)


@dataclass(frozen=True)
class Transcript:
    """The words of one utterance, as they were recognised or aligned. `text` joins them."""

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
    channel: int | None = None
    """The channel of the recording that was heard, counted from 1. None is the mix of all channels."""
    channel_label: str = ""
    """What the corpus calls that channel, such as "B" in Kaldi's reco2file_and_channel."""
    channel_lattices: dict[int | None, Any] = field(default_factory=dict, compare=False)
    """In place of `lattice`, if the channels were recognised one by one. `by_channel` hands them out."""
    audio: Path | None = field(default=None, compare=False)
    """The file of the recording."""
    annotation: "Annotation | None" = field(default=None, compare=False)
    """From alignment: the tiers or the cues of the file that the text came from, which outputs keep."""
    frames: "FrameStates | None" = field(default=None, compare=False)
    """The state and the posteriors of each frame, if they were asked for with `frames=True`."""
    channel_frames: "dict[int | None, FrameStates | None]" = field(default_factory=dict, compare=False)
    """In place of `frames`, as `channel_lattices` is in place of `lattice`."""

    intent: str | None = None
    """Under a JSGF grammar: the name of the public rule that matched."""
    slots: dict[str, str] = field(default_factory=dict, hash=False)
    """The words that each tagged item matched, or the value that a tag like {state=1} gives."""
    confidence: float | None = None
    """Under a grammar: the probability that its closest phrase is what was said."""
    rejected: bool = False
    """Whether there was speech, but none of the grammar's phrases. There are then no words."""
    heard: str = ""
    """If the speech was rejected: what dictation hears in it."""
    phrases: tuple["Transcript", ...] = ()
    """If a recording holds a series of phrases: each of them, also those that were rejected."""
    keyword: str | None = None
    """From a stream that listens for keywords: the one that this result reports."""

    def __repr__(self) -> str:
        text = shorten(" ".join(word.word for word in self.words[:40]) or self.heard, 80, placeholder=" ...")
        return (
            f"<Transcript {self.id!r} from {self.start:.2f} to {self.end:.2f} s: {'rejected ' * self.rejected}{text!r}>"
        )

    def shifted(self, seconds: float) -> "Transcript":
        """Return the transcript with the times of its span, words, phrases and lattice later by that much."""
        return replace(
            self,
            words=tuple(word.shifted(seconds) for word in self.words),
            start=self.start + seconds,
            end=self.end + seconds,
            phrases=tuple(phrase.shifted(seconds) for phrase in self.phrases),
            lattice=self.lattice and self.lattice.shifted(seconds),
        )

    @staticmethod
    def meaning_of(parts: Sequence["Transcript"]) -> dict[str, Any]:
        """Return the grammar's fields for the parts together: all tags, and the rest from the first accepted phrase."""
        phrases = [phrase for part in parts for phrase in part.phrases or [part] if phrase.confidence is not None]
        if not phrases:
            return {}
        first = next((phrase for phrase in phrases if not phrase.rejected), phrases[0])
        meaning = {name: getattr(first, name) for name in ("intent", "slots", "confidence", "rejected")}
        series = sorted(phrases, key=lambda phrase: phrase.start) if len(phrases) > 1 else []
        return meaning | {
            "tags": tuple(tag for phrase in phrases for tag in phrase.tags),
            "heard": " ".join(phrase.heard for phrase in phrases) if first.rejected else "",
            "phrases": tuple(replace(phrase, lattice=None, frames=None) for phrase in series),
        }

    @staticmethod
    def of_channels(channels: Sequence["Transcript"]) -> "Transcript":
        """Merge the transcripts of a recording's channels. Each turn stays whole, and turns are in order of time."""
        channels = sorted(channels, key=lambda each: each.channel or 0)
        turns: list[list[Word]] = []
        for transcript in channels:
            end = float("-inf")
            for word in transcript.words:
                if (word.start or 0) - end > TURN_PAUSE_SECONDS:
                    turns.append([])
                turns[-1].append(replace(word, channel=transcript.channel))
                end = word.end or 0
        return replace(
            channels[0],
            words=tuple(word for turn in sorted(turns, key=lambda turn: turn[0].start or 0) for word in turn),
            **Transcript.meaning_of(channels),
            lattice=None,
            channel=None,
            channel_lattices={each.channel: each.lattice for each in channels},
            frames=None,
            channel_frames={each.channel: each.frames for each in channels},
        )

    @property
    def source(self) -> str:
        """The id under which times in the recording are reported."""
        return self.recording or self.id

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    def by_channel(self) -> list["Transcript"]:
        """Return one transcript for each channel that has words of its own, or else just this transcript."""
        channels = sorted({word.channel for word in self.words if word.channel is not None})
        return [
            replace(
                self,
                words=tuple(word for word in self.words if word.channel == channel),
                channel=channel,
                lattice=self.channel_lattices.get(channel),
                frames=self.channel_frames.get(channel),
            )
            for channel in channels
        ] or [self]

    def _repr_html_(self) -> str:
        """Show the words in a notebook. The two classes stop its MathJax from reading dollar signs."""
        more = f" … {len(self.words) - _WORDS_SHOWN:,} more" if len(self.words) > _WORDS_SHOWN else ""
        words = "".join(map(_word_html, self.words[:_WORDS_SHOWN])) or "<i>no words</i>"
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(self.id)}</b><br>{words}{more}</div>'


_WORDS_SHOWN = 500


def _word_html(word: Word) -> str:
    facts = [
        "not spoken" if word.start is None else f"{word.start:.2f}–{word.end:.2f}",
        " ".join(phone.phone for phone in word.phones or ()),
        "" if word.confidence is None else f"{word.confidence:.0%}",
        "" if word.score is None else f"score {word.score:.1f}",
    ]
    small = "".join(f"<br><small>{escape(fact)}</small>" for fact in facts if fact)
    style = "display:inline-block;vertical-align:top;text-align:center;padding:2px 8px"
    return f'<span style="{style}">{escape(word.word)}{small}</span>'
