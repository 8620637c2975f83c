"""Sound from files, arrays and pipes, as mono float32 samples between -1 and 1."""

from asrkit._core.storage.suffixes import AUDIO_SUFFIXES
from asrkit.audio.channels import ChannelComparison, separate_channels, separate_channels_of
from asrkit.audio.files import MAX_OVERSHOOT, MAX_SECONDS, audio_info, read_audio, read_blocks
from asrkit.audio.samples import as_samples
from asrkit.audio.stream import read_stream, read_stream_channels

__all__ = [
    "AUDIO_SUFFIXES",
    "MAX_OVERSHOOT",
    "MAX_SECONDS",
    "ChannelComparison",
    "as_samples",
    "audio_info",
    "read_audio",
    "read_blocks",
    "read_stream",
    "read_stream_channels",
    "separate_channels",
    "separate_channels_of",
]
