"""GMM-HMM speech recognition and forced alignment.

>>> import asrkit
>>> asrkit.load().transcribe("one.wav").text  # doctest: +SKIP
'go left'
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "AsrkitError": "errors",
    "AlignedSpeech": "training.aligned",
    "Beams": "search",
    "Corpus": "corpus",
    "Doubts": "output.doubts",
    "GmmClassifier": "scorers.mixture_classifier",
    "Grammar": "language",
    "Mfcc": "features",
    "Mixture": "scorers.mixture",
    "MixtureScorer": "scorers.mixture",
    "Model": "model",
    "Problem": "corpus",
    "Recognizer": "recognition.recognizer",
    "RegressionStatistics": "scorers.regression",
    "Transcript": "transcript",
    "Utterance": "corpus",
    "Weights": "lattice",
    "Word": "transcript",
    "adapt": "training.adapt",
    "aligned_speech": "training.aligned",
    "cross_validate": "training.crossval",
    "download": "corpus.download",
    "error_rate": "evaluation",
    "export_alignments": "training.export",
    "fit": "training.fit",
    "fit_scorer": "training.fit",
    "forward_backward": "hmm.forward_backward",
    "load": "recognition.recognizer",
    "plot_alignment": "output.plots",
    "plot_confusion": "output.plots",
    "plot_lattice": "output.plots",
    "plot_phone_regions": "output.plots",
    "plot_regions": "output.plots",
    "plot_training": "output.plots",
    "plot_trellis": "output.plots",
    "pls": "scorers.regression",
    "read_arpa": "language",
    "read_corpus": "corpus",
    "read_grammar": "language",
    "read_lexicon": "lexicon",
    "read_slf": "lattice.slf",
    "ridge": "scorers.regression",
    "train": "training.train",
    "viterbi": "hmm.forward_backward",
    "with_scorer": "training.weighing",
    "workers": "_core.parallel",
    "write_report": "output.report",
    "write_slf": "lattice.slf",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `asrkit --help` does not wait for numba."""
    if name not in _HOMES:
        raise AttributeError(f"module 'asrkit' has no attribute {name!r}")
    return getattr(import_module(f"asrkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
