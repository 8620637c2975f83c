"""Which words may follow which, from n-grams or a grammar, and how unknown words may sound."""

from asrkit.language.arpa import read_arpa, write_arpa
from asrkit.language.estimation import estimate
from asrkit.language.evaluation import Perplexity, perplexity
from asrkit.language.grammar import Grammar, read_grammar
from asrkit.language.interpolation import interpolate, unigram_model
from asrkit.language.letters import spelling
from asrkit.language.model import LanguageModel
from asrkit.language.pronunciation import PronunciationModel
from asrkit.language.pruning import prune
from asrkit.language.sentences import read_sentences

__all__ = [
    "Grammar",
    "LanguageModel",
    "Perplexity",
    "PronunciationModel",
    "estimate",
    "interpolate",
    "perplexity",
    "prune",
    "read_arpa",
    "read_grammar",
    "read_sentences",
    "spelling",
    "unigram_model",
    "write_arpa",
]
