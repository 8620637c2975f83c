"""Naming the speakers and channels of a recording, so that an output says who said what."""

from collections import defaultdict
from collections.abc import Sequence

from asrkit.transcript import Transcript


def channel_name(transcript: Transcript) -> str:
    """The channel as the corpus names it, such as B, or else its number. A mix of channels has no name."""
    return transcript.channel_label or str(transcript.channel or "")


def voices(transcripts: Sequence[Transcript], name_speakers: bool = True) -> list[tuple[str, Transcript]]:
    """Split one recording's transcripts by channel, and pair each part with a label such as "Ann" or "channel 2".

    A label says only what is needed to tell the parts apart, so it is empty for one speaker on one channel.
    """
    parts = [part for transcript in transcripts for part in transcript.by_channel()]
    speakers = [part.speaker if name_speakers else "" for part in parts]
    channels: dict[str, set[str]] = defaultdict(set)
    for speaker, part in zip(speakers, parts, strict=True):
        channels[speaker].add(channel_name(part))
    labelled = []
    for speaker, part in zip(speakers, parts, strict=True):
        label = speaker if len(channels) > 1 else ""
        if channel_name(part) and (len(channels[speaker]) > 1 or any(word.channel for word in part.words)):
            label = f"{label} channel {channel_name(part)}".strip()
        labelled.append((label, part))
    return labelled
