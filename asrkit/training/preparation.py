"""From a corpus to shards of speech on disk, for a new model or for one that exists."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from asrkit._core.progress import log
from asrkit.corpus import Corpus, Problem, Utterance, read_corpus
from asrkit.errors import AsrkitError, require
from asrkit.features import FrontEnd, Mfcc, delta_matrix
from asrkit.features.context import DELTA_CONTEXT
from asrkit.hmm.phone_set import PhoneSet
from asrkit.language import LanguageModel, estimate
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.lexicon import Lexicon
from asrkit.model import Model
from asrkit.scorers.gmm import GmmScorer
from asrkit.text import Vocabulary
from asrkit.training import sharding, transcripts
from asrkit.training.shard import Shard, Take

CorpusLike = Corpus | Iterable[Utterance] | str | Path

OTHER_SPEEDS = (0.9, 1.1)
"""Copies of the speech at these speeds sound like other speakers."""


@dataclass(frozen=True)
class Material:
    """The utterances that have a transcript and audio, and why the others do not."""

    utterances: list[Utterance]
    lengths: sharding.AudioLengths
    problems: list[Problem]

    @classmethod
    def of(cls, corpus: CorpusLike) -> "Material":
        corpus = read_corpus(corpus) if isinstance(corpus, str | Path) else corpus
        problems, listed = list(corpus.problems) if isinstance(corpus, Corpus) else [], list(corpus)
        require(len({each.id for each in listed}) == len(listed), "each utterance to have its own id")
        problems += [Problem(each.id, "no transcript") for each in listed if each.text is None]
        lengths = sharding.audio_lengths([each for each in listed if each.text is not None])
        material = cls([each for each in listed if each.id in lengths.seconds], lengths, problems + lengths.problems)
        _need(material.utterances, material.problems)
        return material

    def scripts(self, known: Lexicon | Vocabulary, language: str | None) -> list[transcripts.Script]:
        return [transcripts.script_of(each.text or "", known, language) for each in self.utterances]


@dataclass(frozen=True)
class Prepared:
    model: Model
    """With a pronunciation for each word of the transcripts."""
    shards: list[Shard]
    held_out: list[Shard]
    problems: list[Problem]
    make_shards: Callable[[str, Sequence[Take]], tuple[list[Shard], list[Problem]]]
    """More of them, under a name of their own."""

    @property
    def everything(self) -> list[Shard]:
        return self.shards + self.held_out

    @property
    def frame_count(self) -> int:
        return sum(shard.frame_count for shard in self.everything)

    @property
    def seconds(self) -> float:
        return self.frame_count * self.model.frame_seconds

    def at_other_speeds(self, shards: Sequence[Shard]) -> list[Shard]:
        takes = [take._replace(speed=speed) for speed in OTHER_SPEEDS for shard in shards for take in shard.takes]
        return self.make_shards("speeds", takes)[0]


def _need(usable: Sequence[object], problems: Sequence[Problem]) -> None:
    if not usable:
        cause = f" ({problems[0].id}: {problems[0].reason})" if problems else ""
        raise AsrkitError(f"there is no transcribed speech to learn from{cause}")


def blank_model(
    material: Material, lexicon: Lexicon | None, language_model: LanguageModel | None, language: str | None
) -> Model:
    """A model with its words and phones, and nothing yet about how they sound."""
    language = language or transcripts.language_of(lexicon or transcripts.written_words(material.utterances))
    pronouncer = PronunciationModel.train(lexicon) if lexicon else None
    if lexicon is None:
        lexicon = transcripts.spelled_lexicon(transcripts.words_in(material.scripts(Vocabulary(()), language)))
        _need(lexicon.words, [Problem(material.utterances[0].id, "the transcript has no words")])
    phones, mfcc = PhoneSet.monophones(lexicon.phone_names), Mfcc.default(material.lengths.sample_rate)
    coefficients = len(mfcc.basis)
    front_end = FrontEnd(mfcc, np.zeros(coefficients, np.float32), DELTA_CONTEXT, delta_matrix(coefficients))
    flat = GmmScorer.single(*np.ones((2, phones.state_count, front_end.dimensions)))
    language_model = language_model or estimate([lexicon.words[:1]], order=1)
    return Model(front_end, phones, flat, phones.bind(lexicon), language_model, pronouncer, language=language)


def prepare(model: Model, material: Material, folder: Path, hold_out: bool) -> Prepared:
    scripts = material.scripts(model.lexicon, model.language)
    unknown = transcripts.commonest_spellings(transcripts.words_in(scripts), lacking_in=model.lexicon)
    model.report_guesses(unknown)
    model = replace(model, lexicon=model.lexicon.extended(model.lexicon_of(unknown).entries()))
    usable, problems = transcripts.pronounceable(material.utterances, scripts, model.lexicon)
    seconds = material.lengths.seconds
    held = sharding.choose_held_out([each for each, _ in usable], seconds) if hold_out else set()

    def make_shards(name: str, takes: Sequence[Take]) -> tuple[list[Shard], list[Problem]]:
        return sharding.make_shards(takes, seconds, folder / "speech" / name, model.front_end.mfcc, model.lexicon)

    shards, unreadable = make_shards("training", [Take(each, script) for each, script in usable if each.id not in held])
    held_out, more = make_shards("held-out", [Take(each, script) for each, script in usable if each.id in held])
    problems = material.problems + problems + unreadable + more
    _need(shards, problems)
    return Prepared(model, shards, held_out, problems, make_shards)


def report_skipped(problems: Iterable[Problem]) -> None:
    for problem in dict.fromkeys(problems):
        log.warning(f"Skipped {problem.id}: {problem.reason}")
