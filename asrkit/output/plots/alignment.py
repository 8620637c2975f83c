"""A waveform and a spectrogram, above tiers of words and phones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from asrkit.output.doubts import DOUBTFUL_SCORE
from asrkit.output.plots.canvas import BLUE, GREY, ORANGE, SKY, Figure, plain, width_for, window
from asrkit.recognition.sources import Audio, Source, source_of
from asrkit.transcript import Phone, Transcript, Word

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HIGHEST_RATE = 16000
_FRAME_SECONDS, _SHIFT_SECONDS = 0.007, 0.001  # Frames this short show formants rather than harmonics.
_RANGE_DECIBELS = 62


def plot_alignment(
    audio: Audio,
    transcript: Transcript,
    sample_rate: int | None = None,
    *,
    start: float | None = None,
    end: float | None = None,
) -> Figure:
    """Draw a waveform and a spectrogram above tiers of words and phones, to check their times by eye.

    Parameters
    ----------
    audio : str, Path, Utterance or array of shape (samples,)
        The recording.
    transcript : Transcript
        Its alignment, or its recognition, which has no phones.
    sample_rate : int, optional
        The rate in hertz, if `audio` is an array.
    start, end : float, optional
        The span to draw, in seconds, of up to a minute. By default it lasts at most ten seconds.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import asrkit
    >>> result = asrkit.Transcript("weather", (asrkit.Word("raining", 0.5, 1.0),), end=2.0)
    >>> figure = asrkit.plot_alignment("sample_audio/weather.wav", result)
    >>> figure.axes[-1].get_xlabel()
    'Seconds'
    """
    start, end = window(transcript.start, transcript.end, start, end)
    source = source_of(audio, sample_rate)
    rate = min(_HIGHEST_RATE, source.info().sample_rate)
    samples = excerpt(source, start, end, rate)
    words = within(transcript.words, start, end)
    phones = within((phone for word in words for phone in word.phones or ()), start, end)
    heights = [0.7, 2.4, 0.45, 0.45][: 4 if phones else 3]
    figure = Figure(width_for(end - start), sum(heights) + 0.6)
    wave, spectrum, *tiers = figure.subplots(len(heights), sharex=True, height_ratios=heights)

    wave.plot(start + np.arange(len(samples)) / rate, samples, color=BLUE, linewidth=0.4)
    wave.set_axis_off()
    _draw_spectrogram(spectrum, samples, rate, start)
    for time in {time for word in words for time in (word.start, word.end)}:
        spectrum.axvline(time, color="white", linewidth=0.8, alpha=0.7)
    tiers[-1].set(xlim=(start, end), xlabel="Seconds")
    _draw_tier(tiers[0], "Words", [(word.word, word) for word in words], size=11)
    for first, last in transcript.gaps or ():
        _draw_interval(tiers[0], "no text", first, last, SKY, size=9)
    if phones:
        _draw_tier(tiers[1], "Phones", [(phone.phone, phone) for phone in phones], size=8)
        starts, spreads = zip(*((phone.start, phone.start_uncertainty or 0) for phone in phones), strict=True)
        tiers[1].errorbar(starts, np.full(len(starts), 0.08), xerr=spreads, fmt="none", color=BLUE, linewidth=2)
    return figure


def excerpt(source: Source, start: float, end: float, sample_rate: int) -> np.ndarray:
    """Read the samples between two times."""
    return replace(source, start=start, end=end).load(sample_rate)


def within(items: Iterable[Word | Phone], start: float, end: float) -> list[Any]:
    """Select the words or phones that were spoken, at least partly, between two times."""
    return [each for each in items if each.start is not None and each.start < end and (each.end or 0) > start]


def _draw_spectrogram(axes: "Axes", samples: np.ndarray, rate: int, start: float) -> None:
    length, shift = round(_FRAME_SECONDS * rate), round(_SHIFT_SECONDS * rate)
    padded = np.pad(samples, length // 2 + 1)
    emphasised = padded[1:] - 0.97 * padded[:-1]
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, length)[::shift]
    levels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(length), 256)) + 1e-9).T
    top, extent = np.percentile(levels, 99.9), (start, start + len(samples) / rate, 0, rate / 2000)
    axes.imshow(levels, "magma", vmin=top - _RANGE_DECIBELS, vmax=top, origin="lower", aspect="auto", extent=extent)
    axes.set_ylabel("kHz")
    axes.tick_params(bottom=False)


def _draw_tier(axes: "Axes", name: str, items: Sequence[tuple[str, Any]], size: int) -> None:
    axes.set(ylim=(0, 1), yticks=[0.5], yticklabels=[name], frame_on=False)
    axes.tick_params(left=False, bottom=axes.get_subplotspec().is_last_row())  # type: ignore[union-attr]
    for label, item in items:
        colour = ORANGE if (item.score or 0) < DOUBTFUL_SCORE else "#d5dde5"
        _draw_interval(axes, label, item.start, item.end, colour, size=size)


def _draw_interval(axes: "Axes", label: str, start: float, end: float, colour: str, size: int) -> None:
    left, right = axes.get_xlim()
    if (start := max(start, left)) < (end := min(end, right)):
        axes.axvspan(start, end, facecolor=(colour, 0.5), edgecolor=GREY, linewidth=0.6)
        room = (end - start) / (right - left) * 72 * (width_for(right - left) - 1)  # in points
        upright = len(label) < 2 or room > 0.62 * size * len(label)
        font: dict[str, Any] = {"size": size} if upright else {"size": 7, "rotation": 90}
        axes.text((start + end) / 2, 0.54, plain(label), ha="center", va="center", clip_on=True, **font)
