"""Features, alignments and state priors as plain numpy files, for training a scorer elsewhere."""

import zipfile
from pathlib import Path

import numpy as np

from asrkit._core.storage.outputs import write_output
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.recognition.frames import state_map


def export_alignments(speech: AlignedSpeech, path: str | Path) -> None:
    """Write what is needed to train a scorer in another toolkit.

    Parameters
    ----------
    speech : AlignedSpeech
    path : str or Path
        An `.npz` file. For each utterance it gets `features/ID` of shape (frames, dimensions) and `states/ID` of
        shape (frames,). It also gets `frame_seconds` and, of shape (states,), `log_priors`, and the `state_phones`
        and `state_positions` of `asrkit.state_map`.
    """
    with write_output(path, (".npz",), "a NumPy archive") as file, zipfile.ZipFile(file, "w") as archive:

        def add(name: str, array: np.ndarray) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)

        add("log_priors", speech.log_priors())
        phones, positions = state_map(speech.model)
        add("state_phones", phones)
        add("state_positions", positions)
        add("frame_seconds", np.array(speech.model.frame_seconds))
        for held_out in (False, True):
            for name, features, states in speech.utterances(held_out):
                add(f"features/{name}", features)
                add(f"states/{name}", states)
