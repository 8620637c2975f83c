"""A model, ready to recognise, align and spot keywords."""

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
from asrkit.language import LanguageModel, read_arpa
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.language.grammar.grammar import GrammarLike, Lists, as_grammar
from asrkit.lexicon import Entry, Lexicon
from asrkit.model import Model
from asrkit.recognition import own_scores
from asrkit.recognition.commands import Commands
from asrkit.recognition.decoders import build_decoder, with_added_words
from asrkit.recognition.engine import Engine
from asrkit.recognition.hotwords import HotwordsLike, dictation_decoder, weighted
from asrkit.recognition.keywords import Keywords
from asrkit.recognition.live.spotter import Spotting
from asrkit.recognition.live.stream import Stream
from asrkit.recognition.passes import Passes
from asrkit.recognition.phone_loop import phone_loop as as_phone_loop
from asrkit.recognition.recordings import Job, run_corpus, run_one
from asrkit.recognition.segmentation import frames_of
from asrkit.recognition.sources import Audio, source_of
from asrkit.recognition.spellings import Spellings
from asrkit.recognition.transcriber import Transcriber
from asrkit.recognition.verification import THRESHOLD, Verifier
from asrkit.search import Beams, Decoder
from asrkit.text.numerals import base_language
from asrkit.transcript import Transcript

Results = Iterator[Transcript | Problem]


def load(
    model: Model | str | Path | None = None,
    *,
    lexicon: Lexicon | str | Path | None = None,
    lm: LanguageModel | str | Path | None = None,
    grammar: GrammarLike = None,
    lists: Lists | None = None,
    reject: bool = True,
    threshold: float = THRESHOLD,
    hotwords: HotwordsLike = (),
    digits: bool = False,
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
    lists : mapping of str to list of str, optional
        For the name of a JSGF rule, the phrases that fill it.
    reject : bool
        Whether speech outside the grammar is rejected. Otherwise it gives the closest phrase.
    threshold : float
        A phrase is rejected if its confidence is below this.
    hotwords : list of str, mapping of str to float, or path, optional
        Words and phrases to favour in dictation, as for `Recognizer.set_hotwords`.
    digits : bool
        Whether English dictation writes numbers as digits.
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
    if phone_loop and (hotwords or any(each is not None for each in (lexicon, spelling, lm, grammar))):
        raise UsageError("A phone loop has no words, so it takes no lexicon, language model, grammar or hotwords.")
    if lm is not None:
        model = replace(model, language_model=lm if isinstance(lm, LanguageModel) else read_arpa(lm))
    dictionary = Dictionary.of(model, lexicon, spelling, phone_map, language, encoding)
    model = replace(model, language=language) if language else model
    if dictionary.own and dictionary.own.lexicon:
        model = model.with_lexicon(dictionary.own.in_model_phones())
    model = as_phone_loop(model) if phone_loop else model
    recognizer = Recognizer(
        model, grammar, reject, beams, lists=lists, threshold=threshold, hotwords=hotwords, digits=digits
    )
    recognizer._dictionary = dictionary
    return recognizer


class Recognizer:
    """Transcribes, aligns and spots keywords with one model. `asrkit.load` makes one, and describes the parameters.

    A recognizer is a light session on an engine that never changes. It holds only a grammar and the user's words, and
    `session` gives each user or thread one of their own.

    Audio is a file's path, an `Utterance`, or an array of shape (samples,) or (samples, channels) with its
    `sample_rate`. The methods for a corpus yield a `Transcript` or a `Problem` for each utterance, in order, and there
    the utterances of one speaker share normalisation and adaptation.
    """

    def __init__(
        self,
        model: Model,
        grammar: GrammarLike = None,
        reject: bool = True,
        beams: Beams | None = None,
        *,
        lists: Lists | None = None,
        threshold: float = THRESHOLD,
        hotwords: HotwordsLike = (),
        digits: bool = False,
    ):
        require(beams is None or isinstance(beams, Beams), "`beams` must be a Beams, such as Beams.of_width(10).")
        if not 0 <= threshold < 1:
            raise UsageError(f"The threshold is a probability, from 0 to below 1, and cannot be {threshold}.")
        if digits and base_language(model.language) != "en":
            raise UsageError("Numbers can be written as digits only with an English model.")
        self.model = model
        """The model, with the words from `add_word`. Save it to keep them."""
        self.reject, self.threshold, self.digits = reject, threshold, digits
        self.beams = beams or Beams.of_width(model.acoustic.beam)
        self._engine = Engine(model)
        self._dictionary = Dictionary(model)
        self.set_hotwords(hotwords)
        self.set_grammar(grammar, lists)

    def __repr__(self) -> str:
        return f"<Recognizer{' with a grammar' if self.grammar else ''} for {self.model!r}>"

    def session(self) -> Self:
        """Return a recognizer that shares this one's model and search graph, and so costs almost nothing.

        It starts with the same grammar and added words. Later changes to either do not affect the other.
        """
        return copy(self)

    def set_grammar(self, grammar: GrammarLike, lists: Lists | None = None) -> None:
        """Recognise only certain phrases from now on. Streams that have begun keep the grammar that they had.

        Parameters
        ----------
        grammar : Grammar, path, list of str or None
            A grammar, its file, or its phrases. None goes back to the language model.
        lists : mapping of str to list of str, optional
            For the name of a JSGF rule, the phrases that fill it.
        """
        grammar = as_grammar(grammar, lists)
        self._grammar_decoder = build_decoder(self.model, grammar.language_model) if grammar else None
        self.grammar = grammar

    def set_lists(self, lists: Lists) -> None:
        """Replace the phrases of some rules of the grammar, as in `set_lists({"contact": names})`."""
        self.set_grammar(self.grammar, lists)

    def set_hotwords(self, hotwords: HotwordsLike) -> None:
        """Favour some words and phrases in dictation from now on, in place of any earlier hotwords.

        Parameters
        ----------
        hotwords : list of str, mapping of str to float, or path
            The phrases, which results spell as they are given. A weight of 2 makes one twice as likely as the usual
            weight of 1 does. A file has a phrase on each line, perhaps with its weight after it.
        """
        self._hotwords = weighted(hotwords)
        self._dictation: tuple[Decoder, Spellings | None] | None = None

    def add_word(self, word: str, phones: str | Sequence[str] | None = None) -> None:
        """Teach a new word or phrase, or another way to say a known word. Dictation then favours it.

        Parameters
        ----------
        word : str
            It is written like this in results.
        phones : str or sequence of str, optional
            Its phones, such as "K AE1 L D IY0". By default they are guessed.
        """
        require(word := " ".join(word.split()), "The word is empty.")
        names = tuple(phones.split() if isinstance(phones, str) else phones or ())
        if not (entries := [Entry(word, names)] if names else self.model.pronounce(word)):
            raise AsrkitError(f"No pronunciation was found for {word!r}. Give its phones.")
        self.model, self._dictation = self.model.with_words(entries), None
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
        if rescore is not None and (self.grammar or self._hotwords):
            raise UsageError("`rescore` replaces the language model, so it would undo a grammar or hotwords.")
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

    def stream(
        self,
        sample_rate: int = 16000,
        pause: float = 0.7,
        *,
        grammar: GrammarLike = None,
        lists: Lists | None = None,
        keywords: Sequence[str] | None = None,
        false_alarms: float = 1.0,
    ) -> Stream:
        """Start recognising live audio. All that it needs is loaded and compiled now.

        Parameters
        ----------
        sample_rate : int
            The rate of the chunks that will be fed, in hertz.
        pause : float
            The seconds of silence that end an utterance. Under a grammar, about half of that ends a whole phrase,
            and three times as much an unfinished one.
        grammar, lists : optional
            As for `set_grammar`, but for this stream alone. By default it has the recognizer's.
        keywords, false_alarms : optional
            As for `spot`. The stream then gives only a result for each keyword and, if it has a grammar, one for the
            command that follows.

        Returns
        -------
        Stream
        """
        if keywords is None and grammar is None:
            _ = self.transcriber  # It is built here, so that later streams share it.
        session = self.session()
        if grammar is not None or lists:
            session.set_grammar(self.grammar if grammar is None else grammar, lists)
        return Stream(session, sample_rate, pause, None if keywords is None else self._spotter(keywords, false_alarms))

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
        wanted, spotter, _ = self._spotter(keywords, false_alarms)
        with workers():
            return wanted.found_in(run_one(spotter, source_of(audio, sample_rate)))

    def spot_corpus(self, corpus: Iterable[Utterance], keywords: Sequence[str], false_alarms: float = 1.0) -> Results:
        """Run `spot` on each utterance, on all cores. Yields a Transcript or a Problem for each."""
        wanted, spotter, _ = self._spotter(keywords, false_alarms)
        results = run_corpus(spotter, _listed(corpus), "Spotting")
        return (result if isinstance(result, Problem) else wanted.found_in(result) for result in results)

    @property
    def transcriber(self) -> Transcriber:
        """The grammar, the words and the settings as they are now, in a form that never changes."""
        if self.grammar is None or self._grammar_decoder is None:
            decoder, spellings = self._dictation = self._dictation or dictation_decoder(
                self._engine, self.model, self._hotwords
            )
            residual = self.model.language_model.residual
            return replace(self._transcriber(decoder), spellings=spellings, digits=self.digits, residual=residual)
        plain = self._transcriber(self._grammar_decoder)
        verifier = Verifier.of(self.model, self._engine.decoder, self.threshold) if self.reject else None
        return replace(plain, commands=Commands(self.grammar, plain.passes, plain.calibration, verifier))

    def _aligner(self, pronunciation: bool, frames: bool, dictionary: Dictionary | None = None) -> Job:
        from asrkit.alignment.aligner import Aligner

        dictionary = dictionary or replace(self._dictionary, model=self._dictionary.model.for_alignment)
        return Aligner(dictionary, pronunciation, keeps_frames=frames)

    def _transcriber(self, decoder: Decoder) -> Transcriber:
        return Transcriber(Passes.of(self.model, decoder, self.beams), self.model.calibration)

    def _spotter(self, phrases: Sequence[str], false_alarms: float) -> Spotting:
        keywords = Keywords(self.model, phrases, false_alarms)
        plain = with_added_words(self._engine.decoder, self.model)
        decoder = plain.extended(keywords.entries, keywords.cost, self.model.language_model)
        return Spotting(keywords, replace(self._transcriber(decoder), keep_lattices=False), len(plain.network.nodes))


def _listed(corpus: Iterable[Utterance]) -> list[Utterance]:
    require(not isinstance(corpus, str | PathLike), "Give utterances, such as those of asrkit.read_corpus(path).")
    return list(corpus)
