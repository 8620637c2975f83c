"""The states of an aligned text against time: how likely each is at each frame, and the best path."""

from collections.abc import Sequence

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.hmm.context import CENTRE, field
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.pruned_forward_backward import state_posteriors
from asrkit.hmm.state_graph import StateGraph, expand
from asrkit.hmm.word_graph import word_graph
from asrkit.lexicon import Entry, Lexicon
from asrkit.lexicon.phone_map import PhoneMap
from asrkit.model import Model
from asrkit.output.plots.alignment import excerpt, within
from asrkit.output.plots.canvas import RED, Figure, plain, window
from asrkit.recognition.recognizer import Recognizer
from asrkit.recognition.sources import Audio, source_of
from asrkit.transcript import Transcript, Word

_CONTEXT_SECONDS = 10  # for normalisation and adaptation
_PAUSE_SECONDS = 0.15


def plot_trellis(
    recognizer: Recognizer,
    audio: Audio,
    transcript: Transcript,
    sample_rate: int | None = None,
    *,
    start: float | None = None,
    end: float | None = None,
    scale: float = 0.1,
) -> Figure:
    """Draw the trellis of an alignment: the posterior of each state at each frame, and the Viterbi path.

    Parameters
    ----------
    recognizer : Recognizer
    audio, sample_rate
        The recording, as for `Recognizer.align`.
    transcript : Transcript
        What `Recognizer.align` gave for it.
    start, end : float, optional
        The span to draw, in seconds.
    scale : float
        Multiplies the log-likelihoods. At 1, nearly every posterior is 0 or 1.

    Returns
    -------
    matplotlib.figure.Figure
    """
    words = [w for w in within(transcript.words, *window(transcript.start, transcript.end, start, end)) if w.is_speech]
    if not words or not all(word.phones for word in words):
        raise AsrkitError("A trellis needs aligned words, and there are none between the start and the end.")
    model = recognizer.model.for_alignment
    recognizer, step = recognizer if model is recognizer.model else Recognizer(model), model.frame_seconds
    start, end = _with_pauses(words, transcript)
    first, rate = max(transcript.start, start - _CONTEXT_SECONDS), model.sample_rate
    samples = excerpt(source_of(audio, sample_rate), first, min(transcript.end, end + _CONTEXT_SECONDS), rate)
    features = recognizer.features(samples, rate)[round((start - first) / step) : round((end - first) / step)]
    contexts, path, occupancies = _trellis(model, words, features, scale)

    parts = model.phones.states_per_phone
    phones = [plain(model.phones.names[phone]) for phone in field(contexts[::parts], CENTRE)]
    figure = Figure(max(8.0, 1.5 * (end - start)), max(4.0, 1.2 + 0.2 * len(phones)))
    axes, times = figure.subplots(), start + step * np.arange(len(path) + 1)
    extent = (start, times[-1], 0, len(contexts))
    image = axes.imshow(
        occupancies.T, "Blues", vmin=0, vmax=1, origin="lower", aspect="auto", extent=extent, interpolation="none"
    )
    axes.stairs(path + 0.5, times, baseline=None, color=RED, linewidth=1.2, label="Best path")
    edges = np.arange(0, len(contexts), parts)
    axes.set_yticks(edges + parts / 2, phones, size=8)
    axes.hlines(edges, start, times[-1], color="black", linewidth=0.4, alpha=0.12)
    axes.set(xlabel="Seconds", ylabel=f"{parts} states for each phone")
    axes.tick_params(left=False)
    above = axes.secondary_xaxis("top")
    above.set_xticks([(word.start + word.end) / 2 for word in words], [plain(word.word) for word in words])
    above.tick_params(top=False)
    axes.legend(loc="upper left")
    figure.colorbar(image, label="Occupancy", shrink=0.6, pad=0.02)
    return figure


def _with_pauses(words: Sequence[Word], transcript: Transcript) -> tuple[float, float]:
    """The words' span, and a little of the silence on either side."""
    start, end = words[0].start or 0, words[-1].end or 0
    earlier = (word.end for word in within(transcript.words, transcript.start, start))
    later = (word.start for word in within(transcript.words, end, transcript.end))
    return max(transcript.start, start - _PAUSE_SECONDS, *earlier), min(transcript.end, end + _PAUSE_SECONDS, *later)


def _trellis(
    model: Model, words: Sequence[Word], features: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best path's nodes as a chain: their contexts, the one at each frame, and their occupancies."""
    own = PhoneMap(model.phones.names)  # The words may have the symbols of a user's lexicon.
    said = (tuple(each for phone in word.phones or () for each in own[phone.phone]) for word in words)
    entries = (Entry(str(number), phones) for number, phones in enumerate(said))
    lexicon = model.phones.bind(Lexicon.from_entries(entries))
    tokens = [[[lexicon.variants(str(number))]] for number in range(len(words))]
    graph = expand(word_graph([tokens]), lexicon, model.phones)
    emissions = Emissions.of(model.acoustic.aligning_scorer, features)
    nodes = state_posteriors(graph.hmm, emissions, best_path=True, scale=scale).nodes
    if not len(nodes):
        raise AsrkitError("The words do not fit this audio.")
    arrivals = np.diff(nodes, prepend=-1) != 0
    states = graph.hmm.states[nodes[arrivals]]
    loops = model.phones.loops[states]
    found = state_posteriors(StateGraph.chain(states, loops, 1 - loops), emissions, scale=scale)
    occupancies = np.zeros((len(nodes), len(states)))
    occupancies[found.frames, found.nodes] = found.weights
    return graph.contexts[nodes[arrivals]], np.cumsum(arrivals) - 1, occupancies
