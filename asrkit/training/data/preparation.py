"""From a corpus to shards of speech on disk, for a new model or for one that exists."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from asrkit._core.progress import log
from asrkit.acoustic_model import AcousticModel
from asrkit.alignment.dictionary import Dictionary
from asrkit.corpus import Corpus, Problem, Utterance, as_corpus
from asrkit.corpus.arrays import FeatureUtterance
from asrkit.corpus.utterance import MAX_TRAINING_SECONDS
from asrkit.errors import AsrkitError, require
from asrkit.features import FrontEnd, Mfcc, Projection
from asrkit.features.precomputed import Precomputed
from asrkit.gmm.scorer import MixtureScorer
from asrkit.hmm.phone_set import PhoneSet
from asrkit.language import LanguageModel, estimate
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.lexicon import Lexicon
from asrkit.model import Model
from asrkit.text import Vocabulary
from asrkit.training.data import sharding, transcripts
from asrkit.training.data.long_recordings import cut_by_alignment
from asrkit.training.data.shard import Shard, TrainingUtterance
from asrkit.training.expectation import QUICK_BEAM, USUAL_BEAM

CorpusLike = Corpus | Iterable[Utterance] | str | Path

SHORTEST_PHONE_SECONDS = 0.05
AMPLE_HOURS = 2
"""With more speech than this, maximum likelihood gains nothing from speed perturbation, and can save time elsewhere."""
OTHER_SPEEDS = (0.9, 1.1)
"""Speed perturbation (Ko and others, 2015): copies of the speech at these speeds sound like other speakers."""
_reported: ContextVar[set[Problem]] = ContextVar("reported")


@dataclass(frozen=True)
class TranscribedCorpus:
    """The utterances that have a transcript and audio, and why the others do not."""

    utterances: list[Utterance]
    lengths: sharding.AudioLengths
    problems: list[Problem]

    @classmethod
    def of(cls, corpus: CorpusLike) -> "TranscribedCorpus":
        corpus = as_corpus(corpus)
        problems, listed = list(corpus.problems), list(corpus)
        require(len({each.id for each in listed}) == len(listed), "Each utterance must have an id of its own.")
        problems += [Problem(each.id, "no transcript") for each in listed if each.text is None]
        lengths = sharding.audio_lengths([each for each in listed if each.text is not None])
        transcribed = cls([each for each in listed if each.id in lengths.seconds], lengths, problems + lengths.problems)
        _need(transcribed.utterances, transcribed.problems)
        return transcribed

    @property
    def long(self) -> list[Utterance]:
        """The utterances that are too long to train on as they are."""
        return [each for each in self.utterances if self.lengths.seconds[each.id] > MAX_TRAINING_SECONDS]

    @property
    def usual_front_end(self) -> FrontEnd:
        """MFCCs at a rate that suits the audio, unless the corpus has features of its own."""
        if isinstance(first := self.utterances[0], FeatureUtterance):
            return Precomputed(first.features().shape[1], first.frame_seconds)
        return Mfcc.default(self.lengths.sample_rate)

    def with_pieces(self, pieces: Sequence[Utterance], problems: Sequence[Problem] = ()) -> "TranscribedCorpus":
        """Return the corpus with these pieces in place of its long utterances."""
        seconds = {name: length for name, length in self.lengths.seconds.items() if length <= MAX_TRAINING_SECONDS}
        utterances = [*(each for each in self.utterances if each.id in seconds), *pieces]
        seconds |= {each.id: (each.end or 0) - each.start for each in pieces}
        _need(utterances, [*problems, *self.problems])
        return TranscribedCorpus(utterances, self.lengths._replace(seconds=seconds), [*self.problems, *problems])

    def cut_by(self, model: Model) -> "TranscribedCorpus":
        """Return the corpus with its long utterances cut up, by aligning them with a trained model."""
        if not (long := self.long):
            return self
        return self.with_pieces(*cut_by_alignment(Dictionary(model.for_alignment), long))

    def scripts(self, known: Container[str], language: str | None) -> list[transcripts.Script]:
        return [transcripts.script_of(each.text or "", known, language) for each in self.utterances]


@dataclass(frozen=True)
class PreparedCorpus:
    """A corpus as shards, with a part held out for tuning."""

    model: Model
    """It has a pronunciation for each word of the transcripts."""
    shards: list[Shard]
    held_out: list[Shard]
    problems: list[Problem]
    make_shards: Callable[[str, Sequence[TrainingUtterance]], tuple[list[Shard], list[Problem]]]
    """Makes more shards, in a folder with the name that is given."""

    @property
    def everything(self) -> list[Shard]:
        return self.shards + self.held_out

    @property
    def frame_count(self) -> int:
        return sum(shard.frame_count for shard in self.everything)

    @property
    def seconds(self) -> float:
        return self.frame_count * self.model.frame_seconds

    @property
    def is_ample(self) -> bool:
        return self.seconds > AMPLE_HOURS * 3600

    @property
    def beam(self) -> float:
        """The beam to align this speech with."""
        return QUICK_BEAM if self.is_ample else USUAL_BEAM

    def at_other_speeds(self, shards: Sequence[Shard], in_turn: bool = False) -> list[Shard]:
        """Make speed-perturbed copies of some shards. That takes audio, so precomputed features get none.

        With `in_turn`, the utterances take turns at the speeds, so that each has only one copy.
        """
        if isinstance(self.model.front_end, Precomputed):
            return []
        originals = [utterance for shard in shards for utterance in shard.utterances]
        utterances = [
            utterance._replace(speed=speed)
            for turn, speed in enumerate(OTHER_SPEEDS)
            for utterance in (originals[turn :: len(OTHER_SPEEDS)] if in_turn else originals)
        ]
        return self.make_shards("speeds", utterances)[0]


def _need(usable: Sequence[object], problems: Sequence[Problem]) -> None:
    if not usable:
        cause = f" ({problems[0].id}: {problems[0].reason})" if problems else ""
        raise AsrkitError(f"There is no transcribed speech to learn from{cause}.")


def blank_model(
    transcribed: TranscribedCorpus,
    lexicon: Lexicon | SpellingTable | None,
    language_model: LanguageModel | None,
    language: str | None,
    front_end: FrontEnd | None = None,
    states_per_phone: int | None = None,
) -> Model:
    """Return a model that has its words and phones, and knows nothing yet about how they sound."""
    table = SpellingTable.in_lexicon(lexicon) if isinstance(lexicon, Lexicon) else lexicon
    pronouncer: PronunciationModel | SpellingTable | None = table
    if isinstance(lexicon, Lexicon) and table is None:
        language, pronouncer = language or transcripts.language_of(lexicon), PronunciationModel.train(lexicon)
    else:
        language = language or transcripts.language_of(transcripts.written_words(transcribed.utterances))
        words = transcripts.words_in(transcribed.scripts(table or Vocabulary(()), language))
        lexicon = transcripts.spelled_lexicon(words, table)
        lack = "the spelling table spells none of its words" if table else "the transcript has no words"
        _need(lexicon.words, [Problem(transcribed.utterances[0].id, lack)])
    front_end = front_end or transcribed.usual_front_end
    # A phone cannot be shorter than its states, and real ones last as little as 30 or 40 ms.
    fitting = int(np.clip(SHORTEST_PHONE_SECONDS / front_end.frame_seconds, 1, 3))
    phones = PhoneSet.monophones(lexicon.phone_names, states_per_phone or fitting)
    flat = MixtureScorer.single(*np.ones((2, phones.state_count, 3 * front_end.dimensions)))
    acoustic = AcousticModel(front_end, phones, flat, projection=Projection.deltas(front_end.dimensions))
    language_model = language_model or estimate([lexicon.words[:1]], order=1)
    return Model(acoustic, phones.bind(lexicon), language_model, pronouncer, language=language)


def prepare(model: Model, transcribed: TranscribedCorpus, folder: Path, hold_out: bool) -> PreparedCorpus:
    """Pronounce the transcripts, and write the features of the model's front end into a folder."""
    transcribed = transcribed.cut_by(model)
    scripts = transcribed.scripts(model.lexicon, model.language)
    unknown = transcripts.commonest_spellings(transcripts.words_in(scripts), lacking_in=model.lexicon)
    model.report_guesses(unknown)
    model = replace(model, lexicon=model.lexicon.merged(model.lexicon_of(unknown).entries()))
    usable, problems = transcripts.pronounceable(transcribed.utterances, scripts, model.lexicon)
    seconds = transcribed.lengths.seconds
    held = sharding.choose_held_out([each for each, _ in usable], seconds) if hold_out else set()

    def make_shards(name: str, utterances: Sequence[TrainingUtterance]) -> tuple[list[Shard], list[Problem]]:
        return sharding.make_shards(utterances, seconds, folder / "speech" / name, model.acoustic, model.lexicon)

    shards, unreadable = make_shards(
        "training", [TrainingUtterance(each, script) for each, script in usable if each.id not in held]
    )
    held_out, more = make_shards(
        "held-out", [TrainingUtterance(each, script) for each, script in usable if each.id in held]
    )
    problems = transcribed.problems + problems + unreadable + more
    _need(shards, problems)
    return PreparedCorpus(model, shards, held_out, problems, make_shards)


@contextmanager
def reporting_once() -> Iterator[None]:
    """Within the block, list each skipped utterance once, however often the corpus is prepared."""
    token = _reported.set(set())
    try:
        yield
    finally:
        _reported.reset(token)


def report_skipped(problems: Iterable[Problem]) -> None:
    reported = _reported.get(set())
    for problem in problems:
        if problem not in reported:
            reported.add(problem)
            log.warning(f"Skipped {problem.id}: {problem.reason}")
