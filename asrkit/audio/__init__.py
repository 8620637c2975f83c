"""Sound from files, arrays and pipes, as mono float32 samples between -1 and 1."""

from asrkit.audio.channels import separate_channels, separate_channels_of
from asrkit.audio.files import AUDIO_SUFFIXES, MAX_SECONDS, audio_info, read_audio, read_blocks
from asrkit.audio.samples import as_samples
from asrkit.audio.stream import read_stream

__all__ = [
    "AUDIO_SUFFIXES",
    "MAX_SECONDS",
    "as_samples",
    "audio_info",
    "read_audio",
    "read_blocks",
    "read_stream",
    "separate_channels",
    "separate_channels_of",
]
