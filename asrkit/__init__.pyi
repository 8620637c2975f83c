"""The public names. Type checkers read this file, and lazy_loader imports each name from it on first use."""

from . import (
    audio,
    corpus,
    errors,
    evaluation,
    features,
    hmm,
    language,
    lattice,
    lexicon,
    output,
    recognition,
    scorers,
    search,
    text,
    training,
)
from ._core.parallel import workers
from .corpus import Corpus, Problem, Utterance, read_corpus
from .corpus.download import download
from .errors import AsrkitError, UsageError
from .evaluation import error_rate
from .features import Mfcc
from .hmm.forward_backward import expected_transitions, forward_backward
from .hmm.viterbi import viterbi
from .language import Grammar, read_arpa, read_grammar
from .lattice import Weights
from .lattice.slf import read_slf, write_slf
from .lexicon import read_lexicon
from .model import Model
from .output.doubts import Doubts
from .output.plots import (
    plot_alignment,
    plot_confusion,
    plot_lattice,
    plot_phone_regions,
    plot_regions,
    plot_training,
    plot_trellis,
)
from .output.report import write_report
from .recognition.recognizer import Recognizer, load
from .scorers.mixture import Mixture, MixtureScorer
from .scorers.mixture_classifier import GmmClassifier
from .scorers.regression import RegressionStatistics, pls, ridge
from .search import Beams
from .training.adapt import adapt
from .training.aligned import AlignedSpeech, aligned_speech
from .training.crossval import cross_validate
from .training.export import export_alignments
from .training.fit import fit, fit_scorer
from .training.train import train
from .training.weighing import with_scorer
from .transcript import Transcript, Word

__all__ = [
    "AlignedSpeech",
    "AsrkitError",
    "Beams",
    "Corpus",
    "Doubts",
    "GmmClassifier",
    "Grammar",
    "Mfcc",
    "Mixture",
    "MixtureScorer",
    "Model",
    "Problem",
    "Recognizer",
    "RegressionStatistics",
    "Transcript",
    "UsageError",
    "Utterance",
    "Weights",
    "Word",
    "adapt",
    "aligned_speech",
    "audio",
    "corpus",
    "cross_validate",
    "download",
    "error_rate",
    "errors",
    "evaluation",
    "expected_transitions",
    "export_alignments",
    "features",
    "fit",
    "fit_scorer",
    "forward_backward",
    "hmm",
    "language",
    "lattice",
    "lexicon",
    "load",
    "output",
    "plot_alignment",
    "plot_confusion",
    "plot_lattice",
    "plot_phone_regions",
    "plot_regions",
    "plot_training",
    "plot_trellis",
    "pls",
    "read_arpa",
    "read_corpus",
    "read_grammar",
    "read_lexicon",
    "read_slf",
    "recognition",
    "ridge",
    "scorers",
    "search",
    "text",
    "train",
    "training",
    "viterbi",
    "with_scorer",
    "workers",
    "write_report",
    "write_slf",
]
