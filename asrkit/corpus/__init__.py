"""Recordings with their speakers and transcripts, from any of the usual layouts."""

from asrkit.corpus.reader import is_corpus, read_corpus, read_inputs
from asrkit.corpus.utterance import Corpus, Problem, Utterance

__all__ = ["Corpus", "Problem", "Utterance", "is_corpus", "read_corpus", "read_inputs"]
