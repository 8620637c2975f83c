"""Finding the speakers and utterances of a recording in the tiers of its TextGrid or ELAN document."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from asrkit._core.progress import log
from asrkit.corpus.speaker_channels import speaker_channels
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError
from asrkit.text import fold
from asrkit.text.annotation import Annotation, Interval, PointTier, Tier

ALIGNED_TIER = re.compile(
    r"(?:(?P<speaker>.+) - )?(?P<kind>word|phone|gap|unplaced|doubt)s?", re.IGNORECASE | re.DOTALL
)
"""The names that Montreal Forced Aligner and asrkit give to the tiers of an alignment."""
_ANNOTATION_TIER = re.compile(
    r"(?<![^\W\d_])(?:note|comment|remark|translation|gloss(?:e(?=s))?|noise|event|tones|syllable|phone|phoneme"
    r"|morpheme|gesture|gls|segnum|title|tradu(?:ction|cción|zione|ção)|übersetzung|перевод|nota|notiz(?:en)?"
    r"|kommentare?|commentaire|comentario)s?(?![^\W\d_])"
    r"|^(?:ft|nt|ge|mb|ps|ref)@|^(?-i:ft[a-z]?|nt|ge|mb|ps|ref)(?:$|[-_@])|^(?:pos|ipa)$",
    re.IGNORECASE,
)
"""Tiers about the speech, and not of it. The short names are those of Toolbox, FLEx and ELAN. In capitals,
they are more likely someone's initials."""
_NUMBERING_TIER = re.compile(r"^ref\b|^ref_|segnum|title", re.IGNORECASE)
_CHANNEL_NAME = re.compile(r"channel ([1-9]\d?)")
_UNNAMED_TIERS = {"", "text", "transcript", "transcription", "utterance", "utterances", "sentence", "sentences"}
PAUSE_LABELS = {"sil", "sp", "<sil>", "<eps>"}
_SECONDS_BETWEEN_TURNS = 0.5
_FEWEST_SHARED_SPANS = 3


def utterances_of_tiers(
    whole: Utterance, annotation: Annotation, path: Path, chosen: Collection[str] | None = None
) -> list[Utterance]:
    """Split a whole recording into the utterances that its tiers mark, in order of time.

    `chosen` names the tiers that hold speech. By default their names and their hierarchy decide. `path` is their file.
    """
    whole = replace(whole, annotation=annotation)
    tiers = [tier for tier in annotation.tiers if not isinstance(tier, PointTier)]
    listed = ", ".join(tier.name for tier in tiers)
    usual = _usual_tiers(tiers, annotation, warn=chosen is None)
    speech = usual if chosen is None else [tier for tier in tiers if fold(tier.name) in map(fold, chosen)]
    if not speech and chosen is not None:
        raise AsrkitError(f"None of the tiers that --tiers names is here. It has: {listed}.", path)
    if not speech and any(tier.intervals for tier in tiers):
        log.warning(f"{path}: No tier seems to hold speech. Choose among {listed} with --tiers.")
    if len(speech) == 1 and _speaker_of_words(speech[0]) is not None:  # These intervals are words, not utterances.
        return [replace(whole, text=_text([word for word in speech[0].intervals if word.label not in PAUSE_LABELS]))]

    def turns_of(own: Iterable[Tier]) -> list[tuple[str, Interval]]:
        turns = (each for tier in own for each in _turns(tier, annotation) if each[1].end > max(each[1].start, 0))
        return [(whole.speaker if speaker.lower() in _UNNAMED_TIERS else speaker, turn) for speaker, turn in turns]

    # A speaker who was not chosen still shows whose microphone is whose. Scoring reads tiers that have no audio.
    everyone = turns_of(tier for tier in tiers if tier in speech or tier in usual)
    channels = {} if whole.channel or whole.path == path else speaker_channels(whole.path, everyone)
    return [
        replace(
            whole,
            id=f"{whole.id}-{number:04}",
            speaker=speaker,
            text=_text([turn]),
            start=max(turn.start, 0.0),
            end=turn.end,
            recording=whole.id,
            channel=int(named[1]) if named else channels.get(speaker, whole.channel),
        )
        for number, (speaker, turn) in enumerate(sorted(turns_of(speech), key=lambda each: each[1].start), 1)
        for named in [_CHANNEL_NAME.fullmatch(speaker.lower())]
    ] or [whole]


def _usual_tiers(tiers: list[Tier], annotation: Annotation, warn: bool) -> list[Tier]:
    """Return the speakers' own tiers or, if some speaker has only the words of an alignment, the tiers of words."""
    words = [tier for tier in tiers if _speaker_of_words(tier) is not None and tier.name not in annotation.parents]
    speech = _speech_tiers([tier for tier in tiers if not ALIGNED_TIER.fullmatch(tier.name)], annotation, warn)
    has_all = {_speaker(tier, annotation) for tier in speech} >= set(map(_speaker_of_words, words))
    return speech if has_all else words


def _speaker_of_words(tier: Tier) -> str | None:
    """Return the speaker of a tier of aligned words, who may have no name. Any other tier gives None."""
    name = ALIGNED_TIER.fullmatch(tier.name)
    return (name["speaker"] or "") if name and name["kind"].lower() == "word" else None


def _turns(tier: Tier, annotation: Annotation) -> list[tuple[str, Interval]]:
    if (speaker := _speaker_of_words(tier)) is not None:
        return [(speaker, turn) for turn in _join_into_turns(tier.intervals)]
    return [(_speaker(tier, annotation), turn) for turn in tier.intervals]


def _speech_tiers(tiers: list[Tier], annotation: Annotation, warn: bool) -> list[Tier]:
    """Pass over the tiers that are about the speech: by name, by type, or because they depend on another tier."""
    labelled = {tier.name for tier in tiers if tier.intervals}
    kept: list[Tier] = []
    families: set[str] = set()
    for tier in sorted(tiers, key=lambda each: len(_ancestors(each.name, annotation))):
        if not tier.intervals or any(map(_ANNOTATION_TIER.search, (tier.name, annotation.types.get(tier.name, "")))):
            continue
        # The transcription may depend on a tier that only numbers the sentences. Later tiers there are about it.
        above, parent = _ancestors(tier.name, annotation), annotation.parents.get(tier.name)
        if parent in families or any(name in labelled and not _NUMBERING_TIER.search(name) for name in above):
            continue
        # Two people do not start and stop together time after time, but a translation does.
        if len(tier.intervals) >= _FEWEST_SHARED_SPANS and _spans(tier) in map(_spans, kept):
            if warn:
                log.warning(f"The tier {tier.name!r} repeats another's times. If it is a speaker, give --tiers.")
            continue
        kept.append(tier)
        families.update([parent] if parent else [])
    return [tier for tier in tiers if tier in kept]


def _spans(tier: Tier) -> list[tuple[float, float]]:
    return [interval[:2] for interval in tier.intervals]


def _ancestors(name: str, annotation: Annotation) -> list[str]:
    found: list[str] = []
    while (name := annotation.parents.get(name, "")) and name not in found:
        found.append(name)
    return found


def _speaker(tier: Tier, annotation: Annotation) -> str:
    """Return the participant that ELAN names, or the Ann of `tx@Ann`, or else the tier's name."""
    named = (annotation.participants.get(name) for name in (tier.name, *_ancestors(tier.name, annotation)))
    return next(filter(None, named), tier.name.rpartition("@")[2] if annotation.xml else tier.name)


def _join_into_turns(words: list[Interval]) -> list[Interval]:
    """Join one speaker's words, except across pauses."""
    runs: list[list[Interval]] = []
    for word in words:
        if word.label not in PAUSE_LABELS:
            if not runs or word.start - runs[-1][-1].end > _SECONDS_BETWEEN_TURNS:
                runs.append([])
            runs[-1].append(word)
    return [Interval(run[0].start, run[-1].end, _text(run)) for run in runs]


def _text(intervals: list[Interval]) -> str:
    return " ".join(token for interval in intervals for token in interval.label.split())
