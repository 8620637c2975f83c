"""The models that come with asrkit, and finding a model by its name.

The bundled model is a whole model. Each of the others is a variant of it, in a subfolder that holds only another
acoustic model. So they all share one lexicon, one language model and one aligner.
"""

import os
from dataclasses import dataclass, fields
from pathlib import Path

from asrkit._core.storage import save_record
from asrkit.acoustic_model import AcousticModel
from asrkit.errors import AsrkitError
from asrkit.lattice import Weights
from asrkit.lattice.calibration import Calibration
from asrkit.model_format import PARTS

BUNDLED = Path(__file__).with_name("bundled")
READY_MODELS = {
    "english": "the most accurate, on the encoder of whisper-base, which is downloaded on first use",
    "english-fast": "faster, on the encoder of whisper-tiny, which is downloaded on first use",
}


@dataclass(frozen=True)
class Variant:
    """The fields of `Model` in which a ready model differs from the bundled one."""

    acoustic: AcousticModel
    weights: Weights
    calibration: Calibration


def save_variant(model: object, folder: str | Path) -> None:
    """Write what is particular to a model into a subfolder of the model that it shares the rest with."""
    save_record(Variant(*(getattr(model, each.name) for each in fields(Variant))), folder, PARTS, compact=True)


def model_folder(model: str | Path | None = None) -> Path:
    """Return the folder of a model, given as a path or a ready model's name. A folder of that name goes first.

    The default is what the environment variable ASRKIT_MODEL names, or else the bundled model.
    """
    folder = Path(model or os.environ.get("ASRKIT_MODEL") or BUNDLED)
    if str(folder) in (BUNDLED.name, *READY_MODELS) and not (folder / "model.json").is_file():
        return BUNDLED / folder if str(folder) in READY_MODELS else BUNDLED
    if not folder.exists():
        names = ", ".join([BUNDLED.name, *READY_MODELS])
        source = "" if model else "ASRKIT_MODEL names it, but there"
        message = f"{source or 'There'} is no such model. Give a model's folder, or one of {names}."
        raise AsrkitError(message, folder)
    return folder
