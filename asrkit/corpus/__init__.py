"""Recordings with their speakers and transcripts, from any of the usual layouts."""

from asrkit.corpus.reader import as_corpus, is_corpus, read_corpus, read_inputs
from asrkit.corpus.utterance import Corpus, Problem, Utterance

__all__ = ["Corpus", "Problem", "Utterance", "as_corpus", "is_corpus", "read_corpus", "read_inputs"]
