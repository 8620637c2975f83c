"""A model, ready to use."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from asrkit._core.parallel import workers
from asrkit.corpus import Problem, Utterance
from asrkit.errors import AsrkitError, require
from asrkit.language import Grammar, LanguageModel, read_arpa, read_grammar
from asrkit.lexicon import Entry, Lexicon, read_lexicon
from asrkit.model import Model
from asrkit.recognition.decoders import Dictation, build_decoder
from asrkit.recognition.keywords import Keywords
from asrkit.recognition.passages import Passage
from asrkit.recognition.passes import Passes, Speech, usual_beams
from asrkit.recognition.rejection import Rival
from asrkit.recognition.sources import Audio, by_speaker, source_of
from asrkit.recognition.stream import Stream
from asrkit.recognition.transcriber import Transcriber
from asrkit.search import Beams, Decoder
from asrkit.text import fold
from asrkit.transcript import Transcript

if TYPE_CHECKING:
    from asrkit.recognition.alignment.aligner import Aligner

GrammarLike = Grammar | str | PathLike[str] | Iterable[str] | None
Results = Iterator[Transcript | Problem]


def load(
    model: Model | str | Path | None = None,
    *,
    lexicon: Lexicon | str | Path | None = None,
    lm: LanguageModel | str | Path | None = None,
    grammar: GrammarLike = None,
    reject: bool = True,
    beams: Beams | None = None,
) -> "Recognizer":
    """A recognizer for a model folder, or for the bundled model. `lexicon` and `lm` replace the model's."""
    model = model if isinstance(model, Model) else Model.load(model)
    if lexicon is not None:
        model = model.with_lexicon(lexicon if isinstance(lexicon, Lexicon) else read_lexicon(lexicon))
    if lm is not None:
        model = replace(model, language_model=lm if isinstance(lm, LanguageModel) else read_arpa(lm))
    return Recognizer(model, grammar, reject, beams)


class Recognizer:
    """Audio is a file's path, or an array of samples with its `sample_rate`.

    The methods for a corpus yield a Transcript or a Problem for each utterance, in order. There the
    utterances of one speaker share normalisation and adaptation.
    """

    def __init__(self, model: Model, grammar: GrammarLike = None, reject: bool = True, beams: Beams | None = None):
        require(beams is None or isinstance(beams, Beams), "`beams` to be a Beams, such as Beams.of_width(10)")
        self.model, self.reject, self.beams = model, reject, beams or usual_beams(model)
        self._dictation = Dictation(model)
        self._own_words: dict[str, list[Entry]] = {}
        self.set_grammar(grammar)

    def set_grammar(self, grammar: GrammarLike) -> None:
        """A grammar, its file, or a list of phrases. None goes back to the language model."""
        if isinstance(grammar, str | PathLike):
            if not os.path.exists(grammar):  # noqa: PTH110 (raises no error)
                raise AsrkitError("there is no such file; to give phrases, put them in a list", grammar)
            grammar = read_grammar(Path(grammar))
        elif grammar is not None and not isinstance(grammar, Grammar):
            grammar = Grammar.from_phrases(grammar)
        self._grammar_decoder = build_decoder(self.model, grammar.language_model, self._own_words) if grammar else None
        self.grammar = grammar

    def add_word(self, word: str, phones: str | Sequence[str] | None = None) -> None:
        """Teach a word, or another way to say one. Without `phones` they are guessed."""
        require(len(word.split()) == 1, f"one word, not {word!r}")
        names = tuple(phones.split() if isinstance(phones, str) else phones or ())
        entries = (
            self.model.phones.bind(Lexicon.from_entries([Entry(word, names)])).entries()
            if names
            else self.model.pronounce(word)
        )
        if not entries:
            raise AsrkitError(f"found no pronunciation for {word!r}: give its phones")
        self._own_words[fold(word)] = [*entries, *self._own_words.get(fold(word), self.model.lexicon.entries(word))]
        self.__dict__.pop("_dictation_decoder", None)
        self.set_grammar(self.grammar)

    def transcribe(self, audio: Audio, sample_rate: int | None = None) -> Transcript:
        with workers():
            return _only(self.transcriber.transcribe_speaker([source_of(audio, sample_rate)]))

    def transcribe_corpus(
        self, corpus: Iterable[Utterance], lattices: bool = False, rescore: LanguageModel | None = None
    ) -> Results:
        """`lattices` keeps them in the results. `rescore` is a larger language model to apply to them."""
        transcriber = replace(self.transcriber, keep_lattices=lattices, rescoring=rescore)
        return by_speaker(transcriber.transcribe_speaker, _listed(corpus), "Decoding")

    def features(self, audio: Audio, sample_rate: int | None = None) -> np.ndarray:
        """(frames, dimensions), normalised and adapted, as the model's scorer takes them."""
        mfcc = self.model.front_end.mfcc
        samples = np.concatenate([np.zeros(0, np.float32), *source_of(audio, sample_rate).blocks(mfcc.sample_rate)])
        with workers():
            speech = Speech.of_speaker(self.model, [Passage.untrimmed(samples, mfcc)])
            return self.transcriber.passes.adapted(speech)[0].features

    def decode_scores(self, log_likelihoods: np.ndarray) -> Transcript:
        """From your own (frames, states) scores."""
        passes, model = self.transcriber.passes, self.model
        return self.transcriber.read(
            passes.decoder.decode(np.asarray(log_likelihoods), model.weights, self.beams, model.frame_seconds)
        )

    def stream(self, sample_rate: int = 16000, pause: float = 0.7) -> Stream:
        """For live audio. A pause of that many seconds ends an utterance."""
        return Stream(self.transcriber, sample_rate, pause)

    def align(self, audio: Audio, text: str, sample_rate: int | None = None) -> Transcript:
        """One word for each token of the text, with its phones."""
        require(isinstance(text, str), "the text itself, as a string")
        with workers():
            return _only(self._aligner.align_speaker([replace(source_of(audio, sample_rate), text=text)]))

    def align_corpus(self, corpus: Iterable[Utterance]) -> Results:
        return by_speaker(self._aligner.align_speaker, _listed(corpus), "Aligning")

    def spot(
        self, audio: Audio, keywords: Sequence[str], sample_rate: int | None = None, false_alarms: float = 1.0
    ) -> Transcript:
        """Each time a keyword is said. `false_alarms` is how many an hour are bearable for each keyword."""
        wanted, spotter = self._spotter(keywords, false_alarms)
        with workers():
            return wanted.found_in(_only(spotter.transcribe_speaker([source_of(audio, sample_rate)])))

    def spot_corpus(self, corpus: Iterable[Utterance], keywords: Sequence[str], false_alarms: float = 1.0) -> Results:
        wanted, spotter = self._spotter(keywords, false_alarms)
        results = by_speaker(spotter.transcribe_speaker, _listed(corpus), "Spotting")
        return (result if isinstance(result, Problem) else wanted.found_in(result) for result in results)

    @property
    def transcriber(self) -> Transcriber:
        if self._grammar_decoder is None:
            return Transcriber(self._passes(self._dictation_decoder))
        return Transcriber(self._passes(self._grammar_decoder), self.grammar, self._rival if self.reject else None)

    @cached_property
    def _dictation_decoder(self) -> Decoder:
        return self._dictation.with_words(self._own_words) if self._own_words else self._dictation.decoder

    @cached_property
    def _rival(self) -> Rival:
        return Rival.of(self.model, self._dictation.decoder)

    @property
    def _aligner(self) -> "Aligner":
        from asrkit.recognition.alignment.aligner import Aligner

        return Aligner(self.model, self._own_words)

    def _passes(self, decoder: Decoder) -> Passes:
        return Passes(self.model, decoder, self.beams)

    def _spotter(self, phrases: Sequence[str], false_alarms: float) -> tuple[Keywords, Transcriber]:
        keywords = Keywords(self.model, phrases, false_alarms, self._own_words)
        decoder = self._dictation.with_words(self._own_words).extended(keywords.entries, keywords.cost)
        return keywords, Transcriber(self._passes(decoder), keep_lattices=False)


def _listed(corpus: Iterable[Utterance]) -> list[Utterance]:
    require(not isinstance(corpus, str | PathLike), "utterances, such as those of asrkit.read_corpus(path)")
    return list(corpus)


def _only(results: Sequence[Transcript | Problem]) -> Transcript:
    if isinstance(results[0], Problem):
        raise AsrkitError(results[0].reason)
    return results[0]
