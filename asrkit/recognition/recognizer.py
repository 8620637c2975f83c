"""A model, ready to recognise, align and spot keywords."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from asrkit._core.parallel import workers
from asrkit.alignment.dictionary import Dictionary
from asrkit.corpus import Problem, Utterance
from asrkit.errors import AsrkitError, UsageError, require
from asrkit.language import Grammar, LanguageModel, read_arpa, read_grammar
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.lexicon import Entry, Lexicon
from asrkit.model import Model
from asrkit.recognition import own_scores
from asrkit.recognition.decoders import build_decoder, with_added_words
from asrkit.recognition.engine import Engine
from asrkit.recognition.keywords import Keywords
from asrkit.recognition.passes import Passes
from asrkit.recognition.phone_loop import phone_loop as as_phone_loop
from asrkit.recognition.recordings import Job, run_corpus, run_one
from asrkit.recognition.segmentation import frames_of
from asrkit.recognition.sources import Audio, source_of
from asrkit.recognition.stream import Stream
from asrkit.recognition.transcriber import Transcriber
from asrkit.recognition.verification import BackgroundModel
from asrkit.search import Beams, Decoder
from asrkit.transcript import Transcript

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
    spelling: SpellingTable | str | Path | None = None,
    phone_map: Mapping[str, str | Sequence[str]] | str | Path | None = None,
    language: str | None = None,
    phone_loop: bool = False,
    encoding: str = "utf-8",
) -> "Recognizer":
    """Make a recognizer, with which to transcribe, align and spot keywords.

    Parameters
    ----------
    model : Model, path or str, optional
        A model, its folder, or the name of a ready model: "english" or "english-fast". By default it is what the
        environment variable ASRKIT_MODEL names, or else the bundled English model.
    lexicon : Lexicon or path, optional
        In alignment its entries go first, and other words keep the model's. In recognition it replaces the model's
        lexicon. IPA is mapped to the model's nearest phones.
    lm : LanguageModel or path, optional
        An ARPA model that replaces the model's language model.
    grammar : Grammar, path or list of str, optional
        The only phrases to recognise.
    reject : bool
        Whether speech outside the grammar gives no words. Otherwise it gives the closest phrase.
    beams : Beams, optional
        How widely to search. By default that suits the model.
    spelling : SpellingTable or path, optional
        In alignment, a table from spelling to phones pronounces all the words that `lexicon` lacks.
    phone_map : mapping or path, optional
        The model's phones for some symbols of `lexicon` or `spelling`, such as {"ɾ": "R"}, in place of the nearest.
    language : str, optional
        A code such as "it", in which numbers are read out. By default it is the model's, or none with `spelling`.
    phone_loop : bool
        Whether to recognise phones, with no word list.
    encoding : str
        The encoding of the files `lexicon`, `spelling` and `phone_map`, unless they have a byte-order mark.

    Returns
    -------
    Recognizer

    Examples
    --------
    >>> load().transcribe("sample_audio/weather.wav").text
    'it was raining when we left the house this morning'
    """
    model = model if isinstance(model, Model) else Model.load(model)
    if phone_map is not None and lexicon is None and spelling is None:
        raise UsageError("A phone map applies only to a lexicon or a spelling table.")
    if phone_loop and any(each is not None for each in (lexicon, spelling, lm, grammar)):
        raise UsageError("A phone loop has no words, so it takes no lexicon, language model or grammar.")
    if lm is not None:
        model = replace(model, language_model=lm if isinstance(lm, LanguageModel) else read_arpa(lm))
    dictionary = Dictionary.of(model, lexicon, spelling, phone_map, language, encoding)
    model = replace(model, language=language) if language else model
    if dictionary.own and dictionary.own.lexicon:
        model = model.with_lexicon(dictionary.own.in_model_phones())
    recognizer = Recognizer(as_phone_loop(model) if phone_loop else model, grammar, reject, beams)
    recognizer._dictionary = dictionary
    return recognizer


class Recognizer:
    """Transcribes, aligns and spots keywords with one model. `asrkit.load` makes one, and describes the parameters.

    A recognizer is a light session on an engine that never changes. It holds only a grammar and added words, and
    `session` gives each user or thread one of their own.

    Audio is a file's path, an `Utterance`, or an array of shape (samples,) or (samples, channels) with its
    `sample_rate`. The methods for a corpus yield a `Transcript` or a `Problem` for each utterance, in order, and there
    the utterances of one speaker share normalisation and adaptation.
    """

    def __init__(self, model: Model, grammar: GrammarLike = None, reject: bool = True, beams: Beams | None = None):
        require(beams is None or isinstance(beams, Beams), "`beams` must be a Beams, such as Beams.of_width(10).")
        self.model = model
        """The model, with the words from `add_word`. Save it to keep them."""
        self.reject, self.beams = reject, beams or Beams.of_width(model.acoustic.beam)
        self._engine = Engine(model)
        self._extended_decoder: Decoder | None = None
        self._dictionary = Dictionary(model)
        self.set_grammar(grammar)

    def __repr__(self) -> str:
        return f"<Recognizer{' with a grammar' if self.grammar else ''} for {self.model!r}>"

    def session(self) -> Self:
        """Return a recognizer that shares this one's model and search graph, and so costs almost nothing.

        It starts with the same grammar and added words. Later changes to either do not affect the other.
        """
        return copy(self)

    def set_grammar(self, grammar: GrammarLike) -> None:
        """Recognise only certain phrases from now on. Streams that have begun keep the grammar that they had.

        Parameters
        ----------
        grammar : Grammar, path, list of str or None
            A grammar, its file, or its phrases. None goes back to the language model.
        """
        if isinstance(grammar, str | PathLike):
            if not os.path.exists(grammar):  # noqa: PTH110 (Path.exists raises an error for a long phrase.)
                raise AsrkitError("There is no such file. To give phrases, put them in a list.", grammar)
            grammar = read_grammar(Path(grammar))
        elif grammar is not None and not isinstance(grammar, Grammar):
            grammar = Grammar.from_phrases(grammar)
        self._grammar_decoder = build_decoder(self.model, grammar.language_model) if grammar else None
        self.grammar = grammar

    def add_word(self, word: str, phones: str | Sequence[str] | None = None) -> None:
        """Teach a new word, or another way to say a known one.

        Parameters
        ----------
        word : str
            It is written like this in results.
        phones : str or sequence of str, optional
            Its phones, such as "K AE1 L D IY0". By default they are guessed.
        """
        require(len(word.split()) == 1, f"Give one word at a time, not {word!r}.")
        names = tuple(phones.split() if isinstance(phones, str) else phones or ())
        if not (entries := [Entry(word, names)] if names else self.model.pronounce(word)):
            raise AsrkitError(f"No pronunciation was found for {word!r}. Give its phones.")
        self.model, self._extended_decoder = self.model.with_words(entries), None
        self._dictionary = replace(self._dictionary, model=self._dictionary.model.with_words(entries))
        self.set_grammar(self.grammar)

    def transcribe(self, audio: Audio, sample_rate: int | None = None, *, frames: bool = False) -> Transcript:
        """Recognise a recording of any length.

        Parameters
        ----------
        audio : path, Utterance or np.ndarray [shape=(n,) or (n, channels)]
        sample_rate : int, optional
            The rate of an array, in hertz.
        frames : bool
            Whether the result gets `frames`, with the state and the posteriors of each frame.

        Returns
        -------
        Transcript
            The words with their times and confidences, and the lattice. Channels with different speech are recognised
            one by one, and each word then has its `channel`.
        """
        with workers():
            return run_one(replace(self.transcriber, keep_frames=frames), source_of(audio, sample_rate))

    def transcribe_corpus(
        self,
        corpus: Iterable[Utterance],
        lattices: bool = False,
        rescore: LanguageModel | None = None,
        *,
        frames: bool = False,
    ) -> Results:
        """Recognise many utterances, on all cores.

        Parameters
        ----------
        corpus : iterable of Utterance
            Such as what `asrkit.read_corpus` returns.
        lattices : bool
            Whether the results keep their lattices.
        rescore : LanguageModel, optional
            A larger model to apply to the lattices before the words are chosen.
        frames : bool
            As for `transcribe`.

        Yields
        ------
        Transcript or Problem
        """
        if rescore is not None and self.grammar:
            raise UsageError("`rescore` applies to a language model, and not to a grammar.")
        transcriber = replace(self.transcriber, keep_lattices=lattices, keep_frames=frames, rescoring=rescore)
        return run_corpus(transcriber, _listed(corpus), "Decoding")

    def features(self, audio: Audio, sample_rate: int | None = None) -> np.ndarray:
        """Compute what the model's scorer takes, to give to a scorer of your own.

        Parameters
        ----------
        audio, sample_rate
            As for `transcribe`.

        Returns
        -------
        np.ndarray [shape=(frames, dimensions)]
            Normalised and adapted to the speaker. Frame t begins at t times `model.frame_seconds`.
        """
        with workers():
            frames = frames_of(source_of(audio, sample_rate), self.model.front_end)
            return self.transcriber.passes.adapted(self.model.acoustic.speech([frames]))[0].features

    def decode_scores(
        self, log_likelihoods: ArrayLike, frame_seconds: float | None = None, *, frames: bool = False
    ) -> Transcript:
        """Recognise speech from the scores of an acoustic model of your own.

        Parameters
        ----------
        log_likelihoods : np.ndarray [shape=(frames, states)]
            For the states of `model`, which `asrkit.state_map` describes.
        frame_seconds : float, optional
            The time from one row to the next. Leave it out only if the rows are the model's frames, as those of
            `features` are. If that would make the speech faster than people speak, it is an error.
        frames : bool
            As for `transcribe`. They are the model's frames, whatever `frame_seconds` is.

        Returns
        -------
        Transcript
        """
        return own_scores.decode(self.transcriber, log_likelihoods, frame_seconds, frames)

    def align_scores(
        self, log_likelihoods: ArrayLike, text: str, frame_seconds: float | None = None, *, frames: bool = False
    ) -> Transcript:
        """Align a known text with the scores of an acoustic model of your own.

        Parameters
        ----------
        log_likelihoods, frame_seconds, frames
            As for `decode_scores`.
        text : str
            As for `align`.

        Returns
        -------
        Transcript
            As from `align`, but there is no audio with which to place a boundary more finely than the scores do.
        """
        require(isinstance(text, str), "Give the text itself, as a string.")
        dictionary, utterance = own_scores.for_alignment(self._dictionary, log_likelihoods, text, frame_seconds)
        with workers():
            result = run_one(self._aligner(False, frames, dictionary), utterance)
        if frame_seconds is None:
            own_scores.check_aligned_rate(result, self.model.frame_seconds)
        return result

    def stream(self, sample_rate: int = 16000, pause: float = 0.7) -> Stream:
        """Start recognising live audio.

        Parameters
        ----------
        sample_rate : int
            The rate of the chunks that will be fed, in hertz.
        pause : float
            The seconds of silence that end an utterance.

        Returns
        -------
        Stream
        """
        return Stream(self.transcriber, sample_rate, pause)

    def align(
        self,
        audio: Audio,
        text: str,
        sample_rate: int | None = None,
        pronunciation: bool = False,
        *,
        frames: bool = False,
    ) -> Transcript:
        """Find when each word of a known text is spoken (forced alignment).

        Parameters
        ----------
        audio, sample_rate
            As for `transcribe`.
        text : str
            The text itself, as people write it. It need not match the speech exactly.
        pronunciation : bool
            Whether to give each phone and word the probability that it was pronounced as the lexicon has it.
        frames : bool
            As for `transcribe`. The frames and the states are those of `model.for_alignment`.

        Returns
        -------
        Transcript
            One word for each token of the text, with its phones. A word that was not spoken has no times.

        Examples
        --------
        >>> result = load().align("sample_audio/weather.wav", "It was raining when we left the house this morning.")
        >>> [phone.phone for phone in result.words[2].phones]
        ['R', 'EY1', 'N', 'IH0', 'NG']
        """
        require(isinstance(text, str), "Give the text itself, as a string.")
        with workers():
            return run_one(self._aligner(pronunciation, frames), replace(source_of(audio, sample_rate), text=text))

    def align_corpus(
        self, corpus: Iterable[Utterance], pronunciation: bool = False, *, frames: bool = False
    ) -> Results:
        """Align each utterance with its `text`, on all cores. Yields a Transcript or a Problem for each."""
        return run_corpus(self._aligner(pronunciation, frames), _listed(corpus), "Aligning")

    def spot(
        self, audio: Audio, keywords: Sequence[str], sample_rate: int | None = None, false_alarms: float = 1.0
    ) -> Transcript:
        """Find each time that a keyword is said.

        Parameters
        ----------
        audio, sample_rate
            As for `transcribe`.
        keywords : sequence of str
            Words or phrases, known to the model or not.
        false_alarms : float
            How many an hour are bearable, for each keyword. More finds more.

        Returns
        -------
        Transcript
            Its words are the keywords that were found.
        """
        wanted, spotter = self._spotter(keywords, false_alarms)
        with workers():
            return wanted.found_in(run_one(spotter, source_of(audio, sample_rate)))

    def spot_corpus(self, corpus: Iterable[Utterance], keywords: Sequence[str], false_alarms: float = 1.0) -> Results:
        """Run `spot` on each utterance, on all cores. Yields a Transcript or a Problem for each."""
        wanted, spotter = self._spotter(keywords, false_alarms)
        results = run_corpus(spotter, _listed(corpus), "Spotting")
        return (result if isinstance(result, Problem) else wanted.found_in(result) for result in results)

    @property
    def transcriber(self) -> Transcriber:
        """The grammar, the words and the settings as they are now, in a form that never changes."""
        if self._grammar_decoder is None:
            return self._transcriber(self._engine.decoder if self.model.added_words is None else self._with_added_words)
        background = BackgroundModel.of(self.model, self._engine.decoder) if self.reject else None
        return replace(self._transcriber(self._grammar_decoder), grammar=self.grammar, background=background)

    @property
    def _with_added_words(self) -> Decoder:
        self._extended_decoder = self._extended_decoder or with_added_words(self._engine.decoder, self.model)
        return self._extended_decoder

    def _aligner(self, pronunciation: bool, frames: bool, dictionary: Dictionary | None = None) -> Job:
        from asrkit.alignment.aligner import Aligner

        dictionary = dictionary or replace(self._dictionary, model=self._dictionary.model.for_alignment)
        return Aligner(dictionary, pronunciation, keeps_frames=frames)

    def _transcriber(self, decoder: Decoder) -> Transcriber:
        return Transcriber(Passes.of(self.model, decoder, self.beams), self.model.calibration)

    def _spotter(self, phrases: Sequence[str], false_alarms: float) -> tuple[Keywords, Transcriber]:
        keywords = Keywords(self.model, phrases, false_alarms)
        decoder = self._with_added_words.extended(keywords.entries, keywords.cost)
        return keywords, replace(self._transcriber(decoder), keep_lattices=False)


def _listed(corpus: Iterable[Utterance]) -> list[Utterance]:
    require(not isinstance(corpus, str | PathLike), "Give utterances, such as those of asrkit.read_corpus(path).")
    return list(corpus)
