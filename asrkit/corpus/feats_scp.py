"""Kaldi's feats.scp, where each utterance is a matrix of features at a byte offset in an archive.

kaldi-native-io reads the matrices: binary, compressed or text. It would also run a shell command, so it is only ever
given the absolute path of a file that exists, with an offset after it.
"""

import re
from functools import partial
from pathlib import Path

import numpy as np

from asrkit.corpus.arrays import FeatureUtterance
from asrkit.corpus.utterance import Problem, find_audio, folders_to_search
from asrkit.errors import AsrkitError
from asrkit.text import read_lines, read_table

_ENTRY = re.compile(r"(?P<archive>.*?)(?::(?P<offset>\d{1,15}))?(?P<ranges>\[[\d:,]*\])?")
"""The ranges choose rows and columns, as in raw_mfcc.1.ark:24[0:99,0:12]."""
_USUAL_FRAME_SECONDS = 0.01


def read_feats_scp(scp: Path, encoding: str) -> tuple[list[FeatureUtterance], list[Problem]]:
    """Return an utterance, with no speaker or text yet, for each entry whose archive is found."""
    step, places = _frame_seconds(scp.with_name("frame_shift"), encoding), folders_to_search(scp)
    utterances, problems = [], []
    for key, (line, source) in read_table(scp, encoding).items():
        if source.endswith("|"):
            raise AsrkitError("This is a shell command, and none is run. Store its output with copy-feats.", scp, line)
        entry = _ENTRY.fullmatch(source.replace('"', ""))
        if entry and (archive := find_audio(entry["archive"], places)):
            read = partial(_read_matrix, archive, int(entry["offset"] or 0), entry["ranges"] or "")
            utterances.append(FeatureUtterance(key, archive, "", read=read, frame_seconds=step))
        else:
            problems.append(Problem(key, f"{scp}:{line}: There is no archive for {source!r}."))
    return utterances, problems


def _frame_seconds(path: Path, encoding: str) -> float:
    for line, text in read_lines(path, encoding) if path.exists() else ():
        if not re.fullmatch(r"0?[.,]\d+", text) or not 0.001 <= (step := float(text.replace(",", "."))) <= 0.2:
            raise AsrkitError("The line must be the seconds from one frame to the next, such as 0.01.", path, line)
        return step
    return _USUAL_FRAME_SECONDS


def _read_matrix(archive: Path, offset: int, ranges: str) -> np.ndarray:
    from kaldi_native_io import FloatMatrix

    try:
        return FloatMatrix.read(f"{archive}:{offset}{ranges}").numpy()
    except (RuntimeError, MemoryError, ValueError):
        raise AsrkitError(f"There is no whole matrix of features at byte {offset}{ranges}.", archive) from None
