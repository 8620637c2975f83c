"""Text as people write it: reading it from files, and matching it to a vocabulary."""

from asrkit.text.files import read_bytes, read_lines, read_text
from asrkit.text.spoken import Token, spoken_forms
from asrkit.text.tables import id_field, parse_objects, read_table
from asrkit.text.vocabulary import Vocabulary, fold, trim

__all__ = [
    "Token",
    "Vocabulary",
    "fold",
    "id_field",
    "read_bytes",
    "read_lines",
    "parse_objects",
    "read_table",
    "read_text",
    "spoken_forms",
    "trim",
]
