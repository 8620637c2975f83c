"""The whole recipe, from a corpus to a finished model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asrkit._core.parallel import parallel_map, workers
from asrkit._core.progress import log
from asrkit._core.storage import digest
from asrkit.corpus import Problem
from asrkit.errors import AsrkitError
from asrkit.language import LanguageModel, estimate, read_arpa
from asrkit.lexicon import Lexicon, read_lexicon
from asrkit.model import Model
from asrkit.training import stages, tuning
from asrkit.training.checkpoints import Checkpoints, work_folder
from asrkit.training.em import Schedule, run_em
from asrkit.training.mmi import boosted_mmi
from asrkit.training.preparation import CorpusLike, Material, Prepared, blank_model, prepare, report_skipped
from asrkit.training.pronunciations import with_probabilities
from asrkit.training.shard import Shard
from asrkit.training.speech import TrainingSpeech
from asrkit.training.stages import Size
from asrkit.training.transcripts import sentence_of


@dataclass(frozen=True)
class Stage:
    name: str
    run: Callable[[Model, TrainingSpeech, Size], Model]
    fewest_minutes: float = 0
    fewest_seconds_a_speaker: float = 0
    share: float = 1.0
    """Of the full model size, where the stage only prepares for a later one."""
    discriminative: bool = False
    copies_under_hours: float = 2
    """With more speech than this, copies at other speeds teach the stage nothing. Only the last stage gets them."""

    def unmet_need(self, prepared: Prepared) -> str | None:
        speakers = sum(len(shard.speaker_means) for shard in prepared.everything)
        if prepared.seconds < 60 * self.fewest_minutes:
            return f"{self.fewest_minutes} minutes of speech"
        if prepared.seconds < speakers * self.fewest_seconds_a_speaker:
            return f"{self.fewest_seconds_a_speaker} s from each speaker"
        return None

    def copies(self, prepared: Prepared) -> list[Shard]:
        return (
            prepared.at_other_speeds(prepared.everything) if prepared.seconds / 3600 < self.copies_under_hours else []
        )

    def shards(self, prepared: Prepared) -> list[Shard]:
        """A discriminative stage learns from mistakes, and the model makes more on copies that are new to it."""
        return (self.copies(prepared) or prepared.everything) if self.discriminative else prepared.shards


RECIPE = (
    Stage("mono", stages.monophones),
    Stage("tri", stages.triphones, fewest_minutes=3, share=0.4),
    Stage("lda", stages.lda_mllt, fewest_minutes=5, share=0.5),
    Stage("sat", stages.speaker_adaptive, fewest_minutes=10, fewest_seconds_a_speaker=4),
    Stage("mmi", boosted_mmi, fewest_minutes=20, discriminative=True, copies_under_hours=15),
)
STAGES = tuple(stage.name for stage in RECIPE)


def train(
    corpus: CorpusLike,
    lexicon: Lexicon | str | Path | None = None,
    lm: LanguageModel | str | Path | None = None,
    *,
    until: str = "mmi",
    language: str | None = None,
    states: int | None = None,
    gaussians: int | None = None,
    viterbi: bool = False,
    jobs: int | None = None,
    work: str | Path | None = None,
) -> Model:
    """Train from a flat start. Without a lexicon words are spelled, and without `lm` the transcripts make one.

    `language` is a code such as "it", in which numbers are read out; English is recognised by itself.
    `states` and `gaussians` follow from the amount of speech unless they are given. `viterbi` trains on best
    paths in place of Baum-Welch's soft counts. `work` is a folder for features and checkpoints, from which the
    same call resumes.
    """
    if until not in STAGES:
        raise AsrkitError(f"unknown stage {until!r}: choose from {', '.join(STAGES)}")
    with workers(jobs), work_folder(work) as folder:
        lexicon = read_lexicon(lexicon) if isinstance(lexicon, str | Path) else lexicon
        lm = read_arpa(lm) if isinstance(lm, str | Path) else lm
        material = Material.of(corpus)
        prepared = prepare(blank_model(material, lexicon, lm, language), material, folder, hold_out=True)
        plan, usual = _plan(until, prepared), Size.for_frames(prepared.frame_count)
        size = Size(states or usual.states, gaussians or usual.gaussians)
        model = _with_typical_mean(prepared.model, prepared.shards)
        if lm is None:
            model = replace(model, language_model=_language_model(model.lexicon, prepared.everything))
            lm = _language_model(model.lexicon, prepared.shards)  # it must not know the held-out sentences

        speech_digests = list(parallel_map(Shard.digest, prepared.everything, "Fingerprinting"))
        checkpoints = Checkpoints(folder, digest(model, until, size, viterbi, speech_digests))
        done, resumed = checkpoints.latest([stage.name for stage in plan])
        model = resumed or model
        last_plain = [stage for stage in plan if not stage.discriminative][-1]
        failures: list[Problem] = []
        for stage in plan[done:]:
            began, speech = time.monotonic(), TrainingSpeech(stage.shards(prepared), viterbi)
            model = stage.run(model, speech, size if stage is last_plain else size.times(stage.share))
            if stage is last_plain:
                model = _tuned(model, speech, prepared.held_out, lm)
                copies = stage.copies(prepared) if stage is plan[-1] else []
                model = _finished(model, speech, prepared.held_out, copies, gaussians or 2 * size.gaussians)
                failures = speech.failures
            sizes = f"{model.phones.state_count:,} states, {len(model.gmm.weights):,} Gaussians"
            log.info(f"Trained {stage.name} in {time.monotonic() - began:.0f} s: {sizes}")
            if work is not None:
                checkpoints.save(stage.name, model)
        report_skipped(prepared.problems + failures)
    return model


def _plan(until: str, prepared: Prepared) -> list[Stage]:
    utterances = sum(len(shard.takes) for shard in prepared.everything)
    left_out = f", without {len(prepared.problems):,} that are listed at the end" if prepared.problems else ""
    log.info(f"Training on {prepared.seconds / 60:,.1f} minutes in {utterances:,} utterances{left_out}")
    plan = []
    for stage in RECIPE[: STAGES.index(until) + 1]:
        if need := stage.unmet_need(prepared):
            log.info(f"Skipping {stage.name}: it needs {need}")
        else:
            plan.append(stage)
    return plan


def _with_typical_mean(model: Model, shards: Sequence[Shard]) -> Model:
    first, *others = (mean for shard in shards for mean in shard.speaker_means)
    return replace(model, front_end=replace(model.front_end, typical_mean=sum(others, first).mean()))


def _language_model(lexicon: Lexicon, shards: Sequence[Shard]) -> LanguageModel:
    sentences = (sentence_of(take.script, lexicon) for shard in shards for take in shard.takes)
    return estimate(sentences, extra_words=lexicon.words)


def _tuned(model: Model, speech: TrainingSpeech, held_out: Sequence[Shard], tuning_lm: LanguageModel) -> Model:
    model = replace(model, lexicon=with_probabilities(model.lexicon, speech))
    if not held_out:
        log.info("Keeping the usual LM weight: there is too little speech to hold some out")
        return model
    return tuning.tuned(model, tuning.held_out_lattices(model, held_out, tuning_lm))


def _finished(
    model: Model, speech: TrainingSpeech, held_out: list[Shard], copies: list[Shard], gaussians: int
) -> Model:
    """Learn also from the speech that the stages have not heard. With copies, grow to `gaussians`."""
    if not held_out + copies:
        return model
    speech.take_in(held_out + copies, model)
    name = model.history[-1].stage
    model = run_em(model, speech, Schedule(name, 7, grow_until=3) if copies else Schedule(name, 3), gaussians)
    return stages.with_adaptation(model, speech) if model.adaptation else model
