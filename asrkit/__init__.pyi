"""The public names. Type checkers read this file, and lazy_loader imports each name from it on first use."""

from . import (
    adaptation,
    alignment,
    audio,
    corpus,
    errors,
    estimators,
    evaluation,
    features,
    gmm,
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
from .acoustic_model import AcousticModel
from .corpus import Corpus, Problem, Utterance, read_corpus
from .corpus.alignments import compare_alignments
from .corpus.download import download
from .errors import AsrkitError, UsageError
from .estimators.adapt import adapt
from .estimators.aligned import AlignedSpeech
from .estimators.calibration import with_scorer
from .estimators.crossval import cross_validate
from .estimators.export import export_alignments
from .estimators.fit import fit, fit_scorer
from .estimators.pls import pls
from .estimators.preparation import aligned_speech
from .estimators.regression import RegressionStatistics
from .estimators.ridge import ridge
from .estimators.train import train
from .evaluation import compare_systems, error_rate
from .features import FrontEnd, Mfcc
from .features.encoders import Encoder
from .frame_states import FrameStates, StateMap
from .gmm.classifier import GmmClassifier
from .gmm.mixture import Mixture
from .gmm.scorer import MixtureScorer
from .hmm.forward_backward import expected_transitions, forward_backward
from .hmm.viterbi import viterbi
from .language import Grammar, read_arpa, read_grammar
from .language.g2p.spelling_table import SpellingTable, read_spelling_table
from .lattice import Weights
from .lattice.slf import read_slf, write_slf
from .lexicon import read_lexicon
from .model import Model
from .model_format import register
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
from .recognition.frames import state_map
from .recognition.live.stream import Stream
from .recognition.recognizer import Recognizer, load
from .search import Beams
from .transcript import Phone, Transcript, Word

__all__ = [
    "AcousticModel",
    "AlignedSpeech",
    "AsrkitError",
    "Beams",
    "Corpus",
    "Doubts",
    "Encoder",
    "FrameStates",
    "FrontEnd",
    "GmmClassifier",
    "Grammar",
    "Mfcc",
    "Mixture",
    "MixtureScorer",
    "Model",
    "Phone",
    "Problem",
    "Recognizer",
    "RegressionStatistics",
    "SpellingTable",
    "StateMap",
    "Stream",
    "Transcript",
    "UsageError",
    "Utterance",
    "Weights",
    "Word",
    "adapt",
    "adaptation",
    "aligned_speech",
    "alignment",
    "audio",
    "compare_alignments",
    "compare_systems",
    "corpus",
    "cross_validate",
    "download",
    "error_rate",
    "errors",
    "estimators",
    "evaluation",
    "expected_transitions",
    "export_alignments",
    "features",
    "fit",
    "fit_scorer",
    "forward_backward",
    "gmm",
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
    "read_spelling_table",
    "recognition",
    "register",
    "ridge",
    "scorers",
    "search",
    "state_map",
    "text",
    "train",
    "training",
    "viterbi",
    "with_scorer",
    "workers",
    "write_report",
    "write_slf",
]
