"""What a saved model may be made of, and how the models of earlier releases are opened.

A tag is never changed or used again. To change the fields of a part, raise its version and give it a migration.
"""

from collections.abc import Callable
from typing import Any

from asrkit._core.storage.parts import Part, Parts
from asrkit.errors import require

PARTS = Parts(
    {
        "asrkit.model": Part("asrkit.model:Model"),
        "asrkit.variant": Part("asrkit.ready:Variant"),
        "asrkit.iteration": Part("asrkit.model:Iteration"),
        "asrkit.acoustic-model": Part("asrkit.acoustic_model:AcousticModel"),
        "asrkit.mfcc": Part("asrkit.features.mfcc:Mfcc"),
        "asrkit.encoder": Part("asrkit.features.encoders.encoder:Encoder"),
        "asrkit.precomputed": Part("asrkit.features.precomputed:Precomputed"),
        "asrkit.normaliser": Part("asrkit.features.normalisation:Normaliser"),
        "asrkit.projection": Part("asrkit.features.context:Projection"),
        "asrkit.phone-set": Part("asrkit.hmm.phone_set:PhoneSet"),
        "asrkit.tree": Part("asrkit.hmm.tree:Tree"),
        "asrkit.gmm": Part("asrkit.gmm.scorer:MixtureScorer"),
        "asrkit.fmllr": Part("asrkit.adaptation.speaker:Adaptation"),
        "asrkit.affine-statistics": Part("asrkit.adaptation.affine:AffineStatistics"),
        "asrkit.scaled-scorer": Part("asrkit.scorers.fusion:ScaledScorer"),
        "asrkit.fused-scorer": Part("asrkit.scorers.fusion:FusedScorer"),
        "asrkit.layered-scorer": Part("asrkit.scorers.layered:LayeredScorer"),
        "asrkit.projected-scorer": Part("asrkit.scorers.projected:ProjectedScorer"),
        "asrkit.classifier-scorer": Part("asrkit.scorers.classifiers:ClassifierScorer"),
        "asrkit.kernel-machine": Part("asrkit.scorers.classifiers:KernelMachine"),
        "asrkit.nearest-neighbours": Part("asrkit.scorers.classifiers:NearestNeighbours"),
        "asrkit.decision-tree": Part("asrkit.scorers.classifiers:DecisionTree"),
        "asrkit.regression-prior": Part("asrkit.scorers.projected:RegressionPrior"),
        "asrkit.layer": Part("asrkit.scorers.layers:Layer"),
        "asrkit.feature-map": Part("asrkit.scorers.feature_maps:FeatureMap"),
        "asrkit.exemplars": Part("asrkit.scorers.exemplars:Exemplars"),
        "asrkit.lexicon": Part("asrkit.lexicon.lexicon:Lexicon"),
        "asrkit.language-model": Part("asrkit.language.automaton:LanguageModel"),
        "asrkit.residual-model": Part("asrkit.language.residual:ResidualModel"),
        "asrkit.g2p": Part("asrkit.language.g2p.joint_sequence:PronunciationModel"),
        "asrkit.spelling-table": Part("asrkit.language.g2p.spelling_table:SpellingTable"),
        "asrkit.weights": Part("asrkit.lattice.lattice:Weights"),
        "asrkit.calibration": Part("asrkit.lattice.calibration:Calibration"),
    }
)


def register(
    tag: str, kind: type, version: int = 1, migrate: Callable[[int, dict[str, Any]], dict[str, Any]] | None = None
) -> None:
    """Let models that hold your own scorer or front end be saved and loaded.

    A model stores the tag and the fields, never code. So every program that loads the model registers the class too.

    Parameters
    ----------
    tag : str
        The name that files know the class by, such as "my-lab.filterbank". Keep it when you rename the class.
    kind : type
        A dataclass whose fields are arrays, numbers, strings, None, tuples, lists, dicts or registered classes.
    version : int
        Raise it when you change the fields.
    migrate : callable, optional
        Takes an earlier version and the dict of fields saved at it, and returns the fields of today's class.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> @dataclass
    ... class NearestMean:
    ...     means: np.ndarray
    >>> register("my-lab.nearest-mean", NearestMean)
    """
    require(isinstance(tag, str) and isinstance(kind, type), "Give the tag first, and then the class.")
    require(not tag.startswith("asrkit."), 'Tags that begin with "asrkit." are reserved. Choose a prefix of your own.')
    PARTS.add(tag, Part(kind, version, migrate))


_FORMAT_1_TAGS = {
    "Adaptation": "fmllr", "AffineStatistics": "affine-statistics", "Calibration": "calibration",
    "Exemplars": "exemplars", "FeatureMap": "feature-map", "FusedScorer": "fused-scorer", "Iteration": "iteration",
    "LanguageModel": "language-model", "Layer": "layer", "LayeredScorer": "layered-scorer", "Lexicon": "lexicon",
    "Mfcc": "mfcc", "PhoneSet": "phone-set", "PronunciationModel": "g2p", "ScaledScorer": "scaled-scorer",
    "Tree": "tree", "Weights": "weights",
}  # fmt: skip


def _part(name: str, /, **fields: Any) -> dict[str, Any]:
    return {"part": f"asrkit.{name}", "version": 1, "fields": fields}


def _from_format_1(value: Any) -> Any:
    """Format 1 named each part by its class, had two classes of GMM, and kept the acoustic model's parts in Model."""
    if isinstance(value, list):
        return [_from_format_1(item) for item in value]
    if not isinstance(value, dict) or "type" not in value:
        return value
    fields = {name: _from_format_1(each) for name, each in value.items() if name != "type"}
    match value["type"]:
        case "GmmScorer":
            return _part("gmm", covariances=fields.pop("variances"), **fields)
        case "MixtureScorer":
            return _part("gmm", offsets=fields["offsets"], **fields["gaussians"])
        case "Mixture" | "FrontEnd":  # their fields move into the parts that held them
            return fields
        case "Model":
            old = fields.pop("front_end")
            acoustic = _part(
                "acoustic-model",
                front_end=old["mfcc"],
                normaliser=_part("normaliser", typical_mean=old["typical_mean"], gain_dimensions=[0]),
                projection=_part("projection", context=old["context"], matrix=old["projection"], offset=old["offset"]),
                beam=11.5 if value["scorer"]["type"] in ("GmmScorer", "FusedScorer") else 13.0,
                **{name: fields.pop(name) for name in ("phones", "scorer", "adaptation")},
            )
            return _part("model", acoustic=acoustic, **fields)
    return _part(_FORMAT_1_TAGS[value["type"]], **fields)


UPGRADES = {1: _from_format_1}
