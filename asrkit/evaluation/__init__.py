"""Evaluating recognition: error rates, word alignments, and the quality of confidence scores."""

from asrkit.evaluation.confidence import normalised_cross_entropy
from asrkit.evaluation.edits import Pair, align_words, correct_words, edit_distance, scored_words
from asrkit.evaluation.rates import ErrorRate, error_rate
from asrkit.evaluation.texts import read_texts

__all__ = [
    "ErrorRate",
    "Pair",
    "align_words",
    "correct_words",
    "edit_distance",
    "error_rate",
    "normalised_cross_entropy",
    "read_texts",
    "scored_words",
]
