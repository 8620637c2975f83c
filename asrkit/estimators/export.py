"""Features, alignments and state priors as plain numpy files, for training a scorer elsewhere."""

import zipfile
from pathlib import Path

import numpy as np

from asrkit._core.storage.outputs import write_output
from asrkit.estimators.aligned import AlignedSpeech


def export_alignments(speech: AlignedSpeech, path: str | Path) -> None:
    """Write what is needed to train a scorer in another toolkit.

    Parameters
    ----------
    speech : AlignedSpeech
    path : str or Path
        An `.npz` file. It gets `log_priors` of shape (states,) and, for each utterance, `features/ID` of shape
        (frames, dimensions) and `states/ID` of shape (frames,).
    """
    with write_output(path, (".npz",), "a NumPy archive") as file, zipfile.ZipFile(file, "w") as archive:

        def add(name: str, array: np.ndarray) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)

        add("log_priors", speech.log_priors())
        for held_out in (False, True):
            for name, features, states in speech.utterances(held_out):
                add(f"features/{name}", features)
                add(f"states/{name}", states)
