"""From a corpus and a trained GMM-HMM to aligned speech, with the GMM's features or with an encoder's."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from asrkit._core.parallel import workers
from asrkit._core.progress import log
from asrkit.acoustic_model import AcousticModel
from asrkit.errors import UsageError, require
from asrkit.estimators.aligned import AlignedSpeech, best_states
from asrkit.estimators.encoded import aligned_utterances, augmented, encode
from asrkit.estimators.layer_choice import best_layers
from asrkit.estimators.topology import phones_for
from asrkit.features import FrontEnd
from asrkit.features.encoders import Encoder
from asrkit.features.protocol import check_front_end
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.tree import Tree
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.language.ngram.generation import with_generated_words
from asrkit.lattice import Weights
from asrkit.lattice.calibration import Calibration
from asrkit.model import Model
from asrkit.training.checkpoints import work_folder
from asrkit.training.data.preparation import CorpusLike, TranscribedCorpus, prepare, report_skipped
from asrkit.training.data.shard import Shard, sentences_of
from asrkit.training.expectation import AlignmentStatistics
from asrkit.training.speech import TrainingSpeech

COPIES_UNDER_HOURS = 10
ENCODED_HOURS, ENCODED_COPIES = 8, (0.2, 4)
"""Altered copies are added until there are this many hours, with this least and most number for each utterance."""


@contextmanager
def aligned_speech(
    corpus: CorpusLike,
    model: Model,
    *,
    encoder: str | Path | FrontEnd | None = None,
    layers: Sequence[int] | None = None,
    states: int | None = None,
    states_per_phone: int | None = None,
    hold_out: bool = True,
    copies: bool = True,
    generated_words: bool = True,
    jobs: int | None = None,
    work: str | Path | None = None,
) -> Iterator[AlignedSpeech]:
    """Align a corpus with a model's GMM, so that estimators can learn from it. Use it in a `with` statement.

    Parameters
    ----------
    corpus : path, Corpus or iterable of Utterance
    model : Model
    encoder, layers, states, states_per_phone, copies, generated_words, jobs, work
        As in `fit`. If the encoder is the model's own `front_end`, the model's states are kept too.
    hold_out : bool
        Whether to keep a small part of the speech apart, to choose settings on.

    Yields
    ------
    AlignedSpeech
        Its features stay on disk until the `with` statement ends.

    Examples
    --------
    >>> with aligned_speech("sample_audio", Model.load(), copies=False) as speech:
    ...     rows, states = speech.sample(100)
    >>> rows.shape[1] == speech.dimensions and len(rows) == len(states)
    True
    """
    require(isinstance(model, Model), "Give a Model, such as asrkit.Model.load(folder) or a recognizer's `model`.")
    if encoder is None and (layers, states, states_per_phone, generated_words) != (None, None, None, True):
        raise UsageError("Layers, states, states per phone and generated words can be set only with an encoder.")
    if states_per_phone not in (None, 1, 2, 3) or not (states is None or states > 0):
        raise UsageError("There must be some states, and 1, 2 or 3 in each phone.")
    is_own = encoder is model.front_end and model.aligner and (states, states_per_phone) == (None, None)
    front_end = None if encoder is None else open_encoder(encoder, layers)
    with workers(jobs), work_folder(work) as folder:
        prepared = prepare(model.for_alignment, TranscribedCorpus.of(corpus), folder, hold_out)
        speech = AlignedSpeech(prepared.model, TrainingSpeech(prepared.shards, beam=prepared.beam), TrainingSpeech([]))
        speech.training.realign(prepared.model)
        if prepared.held_out:
            speech.held_out.add(prepared.held_out, prepared.model)
        report_skipped(prepared.problems + speech.training.failures + speech.held_out.failures)
        if front_end is None:
            if copies and prepared.seconds < COPIES_UNDER_HOURS * 3600:
                speech.training.add(prepared.at_other_speeds(prepared.shards), prepared.model)
            yield speech
            return
        phones = model.phones if is_own else phones_for(speech, front_end.frame_seconds, states, states_per_phone)
        count = float(np.clip(ENCODED_HOURS * 3600 / prepared.seconds - 1, *ENCODED_COPIES)) if copies else 0
        kept = folder / "checkpoints" / "encoded"
        if generated_words and not is_own and not isinstance(model.pronouncer, PronunciationModel):
            speech = _with_generated_words(speech, prepared.everything)
        speech = encoded_speech(speech, front_end, phones, count, kept)
        yield speech if is_own or layers else _with_best_layers(speech)
        shutil.rmtree(kept)  # After a failure it stays, for the next run.


def _with_generated_words(speech: AlignedSpeech, shards: Sequence[Shard]) -> AlignedSpeech:
    given = speech.model.language_model
    expanded = with_generated_words(given, sentences_of(shards, speech.model.lexicon))
    if expanded is not given:
        log.info(f"Added {len(expanded.words) - len(given.words):,} words that are spelled like the transcripts' words")
    return replace(speech, model=replace(speech.model, language_model=expanded))


def open_encoder(encoder: str | Path | FrontEnd, layers: Sequence[int] | None = None) -> FrontEnd:
    """Return the encoder of a name, or check one that is given as an object."""
    if isinstance(encoder, str | Path):
        return Encoder.open(encoder, layers)
    if layers is not None:
        raise UsageError("Layers can be chosen only from an encoder that is given by its name.")
    check_front_end(encoder)
    if isinstance(encoder, Encoder):
        encoder.load()
    return encoder


@dataclass(frozen=True)
class _Unfitted:
    """The scorer of a model that is waiting for one. All states are equally likely."""

    state_count: int
    context = 0

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        return np.zeros((len(features), self.state_count), np.float32)


def unfitted(gmm: Model, encoder: FrontEnd, phones: PhoneSet) -> Model:
    """Return a model on the encoder that has the GMM as its aligner, and still lacks a scorer."""
    acoustic = AcousticModel(encoder, phones, _Unfitted(phones.state_count))
    return replace(gmm, acoustic=acoustic, aligner=gmm.acoustic, weights=Weights(), calibration=Calibration())


def encoded_speech(
    speech: AlignedSpeech, encoder: FrontEnd, phones: PhoneSet, copies: float, folder: Path
) -> AlignedSpeech:
    """Return speech that a GMM has aligned as an encoder's frames, with the states of `phones`, kept in a folder."""
    gmm, model = speech.model, unfitted(speech.model, encoder, phones)
    originals, held = (
        aligned_utterances(part.shards, gmm.frame_seconds) for part in (speech.training, speech.held_out)
    )
    parts = {"training": originals + augmented(originals, copies), "held-out": held}
    training, held_out = (
        TrainingSpeech(encode(part, model.acoustic, gmm.lexicon, folder / name)) for name, part in parts.items()
    )
    loops = training.sum("Durations", _durations, tree=phones.tree).loops()
    return AlignedSpeech(model.with_acoustic(phones=replace(phones, loops=loops)), training, held_out)


def _durations(shard: Shard, tree: Tree) -> AlignmentStatistics:
    states = best_states(shard, tree)
    stays = np.bincount(states[1:][states[1:] == states[:-1]], minlength=tree.state_count)
    return AlignmentStatistics(np.bincount(states, minlength=tree.state_count), stays, [])


def _with_best_layers(speech: AlignedSpeech) -> AlignedSpeech:
    encoder = speech.encoder
    if not isinstance(encoder, Encoder) or len(encoder.layers) < 2 or not speech.held_out.shards:
        return speech
    if (layers := best_layers(speech, encoder)) == encoder.layers:
        return speech
    training, held_out = (
        TrainingSpeech([replace(shard, columns=encoder.columns_of(layers)) for shard in part.shards])  # type: ignore[call-arg]
        for part in (speech.training, speech.held_out)
    )
    return AlignedSpeech(speech.model.with_acoustic(front_end=encoder.with_layers(layers)), training, held_out)
