"""Everything that training produces and recognition needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from asrkit._core.progress import log, some
from asrkit._core.storage import load_record, save_record
from asrkit.acoustic_model import AcousticModel
from asrkit.errors import AsrkitError, require
from asrkit.features import FrontEnd
from asrkit.gmm.scorer import MixtureScorer
from asrkit.hmm.phone_set import PhoneSet
from asrkit.language.automaton import MARKERS, LanguageModel
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.language.pronunciation import Pronouncer
from asrkit.lattice import Weights
from asrkit.lattice.calibration import Calibration
from asrkit.lexicon import Entry, Lexicon
from asrkit.model_format import PARTS, UPGRADES
from asrkit.ready import Variant, model_folder
from asrkit.scorers.protocol import StateScorer
from asrkit.text import fold

_GUESSING = {
    PronunciationModel: "guessed from the lexicon's patterns",
    SpellingTable: "pronounced by a spelling table",
    type(None): "pronounced as spelled",
}


@dataclass(frozen=True)
class Iteration:
    """A point of the training curve."""

    stage: str
    gaussians: int
    objective: float
    """The mean log-likelihood of a frame or, in MMI, the expected share of frames that are in the right state."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """How speech sounds, how words are pronounced, and which words follow which.

    `asrkit.train` makes one, and `asrkit.load` makes a recognizer of one. It never changes once it is made.

    Examples
    --------
    >>> model = Model.load()
    >>> model.sample_rate, model.frame_seconds
    (16000, 0.02)
    >>> model.lexicon.entries("speech")[0].phones
    ('S', 'P', 'IY1', 'CH')
    """

    acoustic: AcousticModel
    """The acoustic model that recognises."""
    lexicon: Lexicon
    language_model: LanguageModel
    pronouncer: PronunciationModel | SpellingTable | None = None
    """Guesses the pronunciations of unknown words. It is None if words are pronounced as they are spelled."""
    weights: Weights = Weights()
    calibration: Calibration = Calibration()
    language: str | None = None
    """The language in which numbers and abbreviations in a text are read out."""
    history: tuple[Iteration, ...] = ()
    aligner: AcousticModel | None = None
    """A GMM that aligns text in place of `acoustic`, whose frames may be too long for phonetic work."""
    added_words: Lexicon | None = None
    """The pronunciations from `Recognizer.add_word`. They go before the lexicon's."""

    def __post_init__(self) -> None:
        others = (self.lexicon.phone_names, (self.aligner or self.acoustic).phones.names)
        require(set(others) == {self.phones.names}, "The lexicon and the acoustic models must have the same phones.")

    def __repr__(self) -> str:
        words = len(self.language_model.words) - len(MARKERS)
        return f"<Model of {words:,} words and {self.phones.state_count:,} states, on {self.front_end}>"

    @property
    def front_end(self) -> FrontEnd:
        return self.acoustic.front_end

    @property
    def phones(self) -> PhoneSet:
        return self.acoustic.phones

    @property
    def scorer(self) -> StateScorer:
        return self.acoustic.scorer

    @property
    def sample_rate(self) -> int:
        return self.front_end.sample_rate

    @property
    def frame_seconds(self) -> float:
        return self.front_end.frame_seconds

    @property
    def gmm(self) -> MixtureScorer:
        """The scorer if it is a GMM, the GMM that is fused in it, or the GMM that aligns."""
        if (gmm := (self.aligner or self.acoustic).gmm) is None:
            raise AsrkitError("This needs a model with a GMM: one from `asrkit train`, or from `asrkit fit --fuse`.")
        return gmm

    @cached_property
    def for_alignment(self) -> "Model":
        """The model with its `aligner` as the acoustic model, or itself if it has none."""
        if self.aligner is None:
            return self
        return replace(self, acoustic=self.aligner, aligner=None, weights=Weights(), calibration=Calibration())

    def save(self, folder: str | Path, compact: bool = False) -> None:
        """Write the model as a folder of JSON and arrays.

        Parameters
        ----------
        folder : str or Path
            It is made if need be. An earlier model there stays whole until the new one is; anything else is refused.
        compact : bool
            Nearly halves the size, by keeping three digits of each number in large arrays.
        """
        save_record(self, folder, PARTS, compact)

    @staticmethod
    def load(folder: str | Path | None = None) -> "Model":
        """Read a model that this or any earlier release saved. No code from the folder is run.

        Parameters
        ----------
        folder : str or Path, optional
            A folder, or the name of a ready model: "english" or "english-fast". By default it is what the
            environment variable ASRKIT_MODEL names, or else the bundled model.

        Returns
        -------
        Model
        """
        model = load_record(folder := model_folder(folder), PARTS, UPGRADES)
        if isinstance(model, Variant):
            model = replace(Model.load(folder.parent), **vars(model))
        if not isinstance(model, Model):
            raise AsrkitError("This is not an asrkit model.", folder)
        return model

    def describe(self) -> dict[str, str]:
        """Return the facts that `asrkit info` prints, by their headings."""
        acoustic, lm = self.acoustic, self.language_model
        context = f" over ±{acoustic.projection.context} frames" if acoustic.projection else ""
        vocabulary = len(lm.words) - len(MARKERS)
        every = f"every {1000 * self.frame_seconds:.3g} ms"
        facts = {
            "Stages": ", ".join(dict.fromkeys(point.stage for point in self.history)),
            "Sample rate": f"{self.sample_rate} Hz",
            "Features": f"{acoustic.dimensions} {every}, from {self.front_end}{context}",
            "Adaptation": "fMLLR, in two passes" if acoustic.adaptation else "none",
            "Phones": " ".join(self.phones.names),
            "States": f"{self.phones.state_count:,}, with {self.phones.states_per_phone} in each phone",
            "Scorer": str(self.scorer),
            "Aligner": self.aligner and f"{self.aligner.scorer}, on {self.aligner.front_end}",
            "Lexicon": f"{len(self.lexicon.words):,} words, {len(self.lexicon.word_of):,} pronunciations",
            "Added words": self.added_words and some(self.added_words.words, "word"),
            "Unknown words": _GUESSING[type(self.pronouncer)],
            "Language model": f"order {lm.order}, {vocabulary:,} words, {len(lm.arc_words):,} n-grams",
            "Rescoring": lm.residual and f"a neural model of the last {lm.residual.context} words",
            "Weights": f"language model {self.weights.language:g}, word penalty {self.weights.word_penalty:g}",
        }
        return {heading: fact for heading, fact in facts.items() if isinstance(fact, str)}

    def with_acoustic(self, **changes: Any) -> Self:
        """Return the model with those fields of its acoustic model replaced, as in `with_acoustic(scorer=mine)`."""
        return replace(self, acoustic=replace(self.acoustic, **changes))

    def with_lexicon(self, lexicon: Lexicon) -> Self:
        """Return the model with another lexicon. Entries without probabilities take those that training found."""
        plain, probabilities = Entry("", ())[2:], lexicon.probabilities.copy()
        usual = 1, self._pronouncer.usual_pause, 1, 1
        for number, entry in enumerate(lexicon.entries()):
            if entry[2:] == plain:
                learned = (each[2:] for each in self.lexicon.entries(entry.word) if each.phones == entry.phones)
                probabilities[number] = next(learned, usual)
        return replace(self, lexicon=self.phones.bind(replace(lexicon, probabilities=probabilities)))

    def with_words(self, entries: Iterable[Entry]) -> Self:
        """Return the model with more pronunciations. A word that the language model lacks becomes a rare one in it."""
        new = self.phones.bind(Lexicon.from_entries(entries))
        earlier = [] if self.added_words is None else self.added_words.entries()
        first_time = [word for word in new.words if fold(word) not in self._added_entries]
        kept = [entry._replace(word=word) for word in first_time for entry in self.lexicon.entries(word)]
        return replace(self, added_words=Lexicon.from_entries([*earlier, *kept]).merged(new.entries()))

    def lexicon_of(self, words: Iterable[str]) -> Lexicon:
        """Return a lexicon of just these words, spelled as given. Unknown ones are guessed, or else left out."""
        return self._pronouncer.lexicon_of(words, self._added_entries)

    def pronounce(self, phrase: str) -> list[Entry]:
        """Return the likeliest ways to say any text, such as an unknown word, a number or several words."""
        return self._added_entries.get(fold(phrase)) or self._pronouncer.pronounce(phrase)

    def __contains__(self, word: object) -> bool:
        """Whether the word has a pronunciation that need not be guessed."""
        return word in self.lexicon or (self.added_words is not None and word in self.added_words)

    def report_guesses(self, words: Iterable[str]) -> None:
        """Log which of the words will have their pronunciation guessed."""
        if isinstance(self.pronouncer, PronunciationModel) and (
            unknown := [word for word in words if word not in self]
        ):
            log.info(f"Guessing the pronunciation of {some(unknown, 'word')}")

    @cached_property
    def _pronouncer(self) -> Pronouncer:
        return Pronouncer(self.lexicon, self.pronouncer, self.language)

    @cached_property
    def _added_entries(self) -> dict[str, list[Entry]]:
        added = self.added_words
        return {} if added is None else {fold(word): added.entries(word) for word in added.words}
