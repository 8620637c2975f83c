"""Evaluating recognition: error rates and their comparison, word alignments, and the quality of confidence scores."""

from asrkit.evaluation.comparison import Comparison, compare_systems
from asrkit.evaluation.confidence import normalised_cross_entropy
from asrkit.evaluation.edits import Pair, align_words, correct_words, edit_distance, scored_words
from asrkit.evaluation.rates import ErrorCounts, ErrorRate, error_rate
from asrkit.evaluation.texts import read_texts

__all__ = [
    "Comparison",
    "ErrorCounts",
    "ErrorRate",
    "Pair",
    "align_words",
    "compare_systems",
    "correct_words",
    "edit_distance",
    "error_rate",
    "normalised_cross_entropy",
    "read_texts",
    "scored_words",
]
