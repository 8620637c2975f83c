"""Language models, grammars, and pronunciations for words that the lexicon lacks."""

from asrkit.language.automaton import LanguageModel
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.language.g2p.letters import spelling
from asrkit.language.grammar.grammar import Grammar, read_grammar
from asrkit.language.ngram.arpa import read_arpa, write_arpa
from asrkit.language.ngram.interpolation import interpolate, unigram_model
from asrkit.language.ngram.kneser_ney import estimate
from asrkit.language.ngram.perplexity import Perplexity, perplexity
from asrkit.language.ngram.pruning import prune
from asrkit.language.ngram.sentences import read_sentences
from asrkit.language.pronunciation import Pronouncer

__all__ = [
    "Grammar",
    "LanguageModel",
    "Perplexity",
    "Pronouncer",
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
