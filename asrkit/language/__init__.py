"""Which words may follow which, from n-grams or a grammar, and how unknown words may sound."""

from asrkit.language.arpa import read_arpa, write_arpa
from asrkit.language.model import LanguageModel

__all__ = ["LanguageModel", "read_arpa", "write_arpa"]
