"""Words and their pronunciations."""

from asrkit.lexicon.lexicon import Entry, Lexicon
from asrkit.lexicon.reader import read_lexicon

__all__ = ["Entry", "Lexicon", "read_lexicon"]
