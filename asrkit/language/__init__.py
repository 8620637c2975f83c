"""Which words may follow which, from n-grams or a grammar, and how unknown words may sound."""

from asrkit.language.arpa import read_arpa, write_arpa
from asrkit.language.estimation import estimate
from asrkit.language.evaluation import Perplexity, perplexity
from asrkit.language.interpolation import interpolate, unigram_model
from asrkit.language.model import LanguageModel
from asrkit.language.pruning import prune

__all__ = [
    "LanguageModel",
    "Perplexity",
    "estimate",
    "interpolate",
    "perplexity",
    "prune",
    "read_arpa",
    "unigram_model",
    "write_arpa",
]
