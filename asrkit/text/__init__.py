"""Text as people write it: reading it from files, and matching it to a vocabulary."""

from asrkit.text.files import read_lines, read_text
from asrkit.text.vocabulary import Vocabulary, fold

__all__ = ["Vocabulary", "fold", "read_lines", "read_text"]
