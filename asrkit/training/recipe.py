"""The whole recipe, from a corpus to a finished model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asrkit._core.parallel import parallel_map, workers
from asrkit._core.progress import log, some
from asrkit._core.storage import digest
from asrkit.corpus import Problem
from asrkit.errors import UsageError
from asrkit.features import FrontEnd, Normaliser
from asrkit.features.protocol import check_front_end
from asrkit.language import LanguageModel, estimate, read_arpa
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.lattice import Weights
from asrkit.lexicon import Lexicon, read_lexicon
from asrkit.model import Model
from asrkit.model_format import PARTS
from asrkit.training import stages, tuning
from asrkit.training.baum_welch import Schedule, baum_welch
from asrkit.training.bootstrap import first_utterances
from asrkit.training.checkpoints import Checkpoints, work_folder
from asrkit.training.data import subsets
from asrkit.training.data.preparation import (
    AMPLE_HOURS,
    CorpusLike,
    PreparedCorpus,
    TranscribedCorpus,
    blank_model,
    prepare,
    report_skipped,
)
from asrkit.training.data.shard import Shard, sentences_of
from asrkit.training.mmi import boosted_mmi
from asrkit.training.pronunciations import with_probabilities
from asrkit.training.speech import TrainingSpeech
from asrkit.training.stages import Size

FLAT_START_FRAMES = 150_000
SHARP_WEIGHTS = Weights(language=18.0)
"""Where tuning starts after SAT on ample speech, whose scores lie further apart. Minutes of held-out speech move the
weights only part of the way, and too low a weight also narrows the search."""


@dataclass(frozen=True)
class Stage:
    """A step of the recipe, and the speech that it needs."""

    name: str
    run: Callable[[Model, TrainingSpeech, Size], Model]
    fewest_minutes: float = 0
    fewest_seconds_a_speaker: float = 0
    share: float = 1.0
    """The share of the full model size that the stage gets, if it only prepares for a later one."""
    speech_share: float = 1.0
    """The same for the speech, of which it keeps at least `AMPLE_HOURS`."""
    flat_start: bool = False
    discriminative: bool = False
    copies_under_hours: float = AMPLE_HOURS
    """With more speech than this, speed perturbation gains the stage nothing. Only the last stage gets it."""

    def unmet_need(self, prepared: PreparedCorpus) -> str | None:
        speakers = sum(shard.speaker_count for shard in prepared.everything)
        if prepared.seconds < 60 * self.fewest_minutes:
            return f"{self.fewest_minutes} minutes of speech"
        if prepared.seconds < speakers * self.fewest_seconds_a_speaker:
            return f"{self.fewest_seconds_a_speaker} s from each speaker"
        return None

    def copies(self, prepared: PreparedCorpus) -> list[Shard]:
        """With ample speech, each utterance is copied at only one of the other speeds."""
        hours = prepared.seconds / 3600
        if hours >= self.copies_under_hours:
            return []
        return prepared.at_other_speeds(prepared.everything, in_turn=prepared.is_ample)

    def shards(self, prepared: PreparedCorpus, folder: Path, is_last: bool = True) -> list[Shard]:
        """Return the speech that the stage learns from. A part of the corpus is written into the folder."""
        if self.discriminative:  # It learns from mistakes, and the model makes more on copies that are new to it.
            return self.copies(prepared) or prepared.everything
        if self.flat_start:  # A poor model errs least on short utterances.
            selection = subsets.shortest(prepared.shards, FLAT_START_FRAMES)
        else:
            share = 1.0 if is_last else max(self.speech_share, AMPLE_HOURS * 3600 / prepared.seconds)
            selection = subsets.evenly(prepared.shards, min(share, 1.0))
        return subsets.copied(selection, folder / self.name, prepared.model.lexicon)


RECIPE = (
    Stage("mono", stages.monophones, flat_start=True),
    Stage("tri", stages.triphones, fewest_minutes=3, share=0.4, speech_share=0.4),
    Stage("lda", stages.lda_mllt, fewest_minutes=5, share=0.5, speech_share=0.4),
    Stage("sat", stages.speaker_adaptive, fewest_minutes=10, fewest_seconds_a_speaker=4),
    Stage("mmi", boosted_mmi, fewest_minutes=20, discriminative=True, copies_under_hours=15),
)
STAGES = tuple(stage.name for stage in RECIPE)
_SECONDS_FOR_FIRST_MODEL = 1200


def train(
    corpus: CorpusLike,
    lexicon: Lexicon | SpellingTable | str | Path | None = None,
    lm: LanguageModel | str | Path | None = None,
    *,
    until: str = "mmi",
    language: str | None = None,
    states: int | None = None,
    gaussians: int | None = None,
    states_per_phone: int | None = None,
    front_end: FrontEnd | None = None,
    viterbi: bool = False,
    jobs: int | None = None,
    work: str | Path | None = None,
) -> Model:
    """Train a GMM-HMM from a flat start. `asrkit.train` explains the parameters."""
    if until not in STAGES:
        raise UsageError(f"There is no stage {until!r}. Choose from {', '.join(STAGES)}.")
    if states_per_phone not in (None, 1, 2, 3):
        raise UsageError(f"A phone has 1, 2 or 3 states, not {states_per_phone}.")
    if states is not None and until == "mono":
        raise UsageError("The number of states does not apply to monophones, which have a fixed number for each phone.")
    if front_end is not None:
        check_front_end(front_end)
    with workers(jobs), work_folder(work) as folder:
        lexicon = read_lexicon(lexicon) if isinstance(lexicon, str | Path) else lexicon
        lm = read_arpa(lm) if isinstance(lm, str | Path) else lm
        transcribed = TranscribedCorpus.of(corpus)
        blank = blank_model(transcribed, lexicon, lm, language, front_end, states_per_phone)
        if transcribed.long:
            transcribed = transcribed.cut_by(_first_model(blank, transcribed, folder / "speech" / "first"))
        prepared = prepare(blank, transcribed, folder, hold_out=True)
        plan, usual = _plan(until, prepared), Size.for_frames(prepared.frame_count)
        size = Size(states or usual.states, gaussians or usual.gaussians)
        model = _with_normaliser(prepared.model, prepared.shards)
        if lm is None:
            sentences = sentences_of(prepared.everything, model.lexicon)
            model = replace(model, language_model=estimate(sentences, extra_words=model.lexicon.words))

        speech_digests = list(parallel_map(Shard.digest, prepared.everything, "Fingerprinting"))
        checkpoints = Checkpoints(folder, digest(model, until, size, viterbi, speech_digests))
        done, resumed = checkpoints.latest([stage.name for stage in plan])
        model = resumed or model
        last_ml = [stage for stage in plan if not stage.discriminative][-1]
        failures: list[Problem] = []
        for stage in plan[done:]:
            began = time.monotonic()
            speech = TrainingSpeech(stage.shards(prepared, folder / "speech", stage is last_ml), viterbi, prepared.beam)
            model = stage.run(model, speech, size if stage is last_ml else size.times(stage.share))
            if stage is last_ml:
                model = _tuned(model, speech, prepared)
                copies = stage.copies(prepared) if stage is plan[-1] else []
                model = _finished(model, speech, prepared.held_out, copies, gaussians or 2 * size.gaussians)
                failures = speech.failures
            sizes = f"{model.phones.state_count:,} states, {len(model.gmm.weights):,} Gaussians"
            log.info(f"Trained {stage.name} in {time.monotonic() - began:.0f} s: {sizes}")
            if work is not None and PARTS.knows(type(model.front_end)):
                checkpoints.save(stage.name, model)
        report_skipped(prepared.problems + failures)
    return model


def _first_model(blank: Model, transcribed: TranscribedCorpus, folder: Path) -> Model:
    """Train monophones to cut long recordings with, on the short utterances and, if those are few, on first cuts."""
    long, seconds = transcribed.long, transcribed.lengths.seconds
    log.info(f"Training a first model, to cut up {some([each.id for each in long], 'long recording')}")
    short = sum(seconds.values()) - sum(seconds[each.id] for each in long)
    pieces, problems = first_utterances(blank, long, _SECONDS_FOR_FIRST_MODEL - short)
    prepared = prepare(blank, transcribed.with_pieces(pieces, problems), folder, hold_out=False)
    model = _with_normaliser(prepared.model, prepared.shards)
    return stages.monophones(
        model, TrainingSpeech(RECIPE[0].shards(prepared, folder)), Size.for_frames(prepared.frame_count)
    )


def _plan(until: str, prepared: PreparedCorpus) -> list[Stage]:
    utterances = sum(len(shard.utterances) for shard in prepared.everything)
    left_out = f", without {len(prepared.problems):,} that are listed at the end" if prepared.problems else ""
    log.info(f"Training on {prepared.seconds / 60:,.1f} minutes in {utterances:,} utterances{left_out}")
    plan = []
    for stage in RECIPE[: STAGES.index(until) + 1]:
        if need := stage.unmet_need(prepared):
            log.info(f"Skipping {stage.name}: it needs {need}")
        else:
            plan.append(stage)
    return plan


def _with_normaliser(model: Model, shards: Sequence[Shard]) -> Model:
    statistics = [each for shard in shards for each in shard.mean_statistics]
    return model.with_acoustic(normaliser=Normaliser.fit(model.front_end, statistics))


def _tuned(model: Model, speech: TrainingSpeech, prepared: PreparedCorpus) -> Model:
    model = replace(model, lexicon=with_probabilities(model.lexicon, speech))
    if model.acoustic.adaptation and prepared.is_ample:
        model = replace(model, weights=SHARP_WEIGHTS)
    if not (held_out := prepared.held_out):
        log.info("Keeping the usual LM weight: there is too little speech to hold some out")
        return model
    language_model = tuning.unbiased_language_model(model, prepared.shards, held_out)
    return tuning.tuned(model, tuning.held_out_lattices(model, held_out, language_model))


def _finished(
    model: Model, speech: TrainingSpeech, held_out: list[Shard], copies: list[Shard], gaussians: int
) -> Model:
    """Train on the held-out speech too, now that tuning is done. With perturbed copies, grow to `gaussians`."""
    if not held_out + copies:
        return model
    speech.add(held_out + copies, model)
    name = model.history[-1].stage
    model = baum_welch(model, speech, Schedule(name, 7, grow_until=3) if copies else Schedule(name, 3), gaussians)
    return stages.with_adaptation(model, speech) if model.acoustic.adaptation else model
