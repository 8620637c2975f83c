"""Finding an encoder's files, on this machine or on the Hugging Face hub, and checking that they are the same."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from asrkit._core.progress import log
from asrkit._core.storage.cache import file_digest
from asrkit.errors import AsrkitError

MOVED = "ASRKIT_ENCODER"
"""The environment variable that names the folder or file where an encoder's weights are now."""
_CONFIG, _WEIGHTS, _INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class EncoderFiles:
    """The weights of an encoder. A single ONNX file has no `config`."""

    weights: tuple[Path, ...]
    config: dict[str, Any] | None = None

    @classmethod
    def named(cls, name: str) -> Self:
        """The files at a path or, if there is no such path, those of a model on the hub."""
        if Path(name).is_file():
            return cls((Path(name),))
        if Path(name).is_dir():
            return cls._of_model(name, lambda file: Path(name, file) if Path(name, file).is_file() else None)
        if not is_hub_name(name):
            raise AsrkitError(
                f"There is no encoder at {name}. Give a folder with a model, an ONNX file, "
                "or the full name of a model on the Hugging Face hub, such as openai/whisper-tiny."
            )
        with suppress(AsrkitError):
            return cls._of_model(name, lambda file: _downloaded(name, file))
        return cls._of_model(name, lambda file: _download(name, file))

    @classmethod
    def with_digest(cls, name: str, digest: str) -> Self:
        """The files that a model was fitted on, wherever they are now. Any others are refused."""
        moved = os.environ.get(MOVED)
        if moved and (files := cls.named(moved)).digest() == digest:
            return files
        remedy = f"Set {MOVED} to the folder or file that holds the weights that the model was fitted on."
        if not is_hub_name(name) and not Path(name).exists():
            other = f", and {moved} holds other weights" if moved else ""
            raise AsrkitError(f"The model needs the encoder that was at {name}, which is gone{other}. {remedy}")
        if (files := cls.named(name)).digest() != digest:
            raise AsrkitError(f"The weights of the encoder {name} have changed since the model was fitted. {remedy}")
        return files

    @classmethod
    def _of_model(cls, name: str, find: Callable[[str], Path | None]) -> Self:
        if (config := find(_CONFIG)) is None:
            raise AsrkitError(f"The encoder {name} has no {_CONFIG}. Give a model as `transformers` saves it.")
        settings = _json_object(config)
        if settings.get("model_type") not in ("whisper", "wav2vec2", "hubert"):
            raise AsrkitError(
                f"{name} is a model of the type {settings.get('model_type')}, not Whisper, wav2vec 2.0 or HuBERT. "
                "Export any other encoder as an ONNX file from samples to frames."
            )
        found = [find(_WEIGHTS)]
        if found == [None] and (index := find(_INDEX)):
            found = [find(part) for part in sorted(set(_json_object(index).get("weight_map", {}).values()))]
        if not found or None in found:
            raise AsrkitError(
                f"The encoder {name} has no {_WEIGHTS}, or lacks a part of it. Other formats can run code, so they are "
                "not read. Save the model in a folder with `save_pretrained` of `transformers`, and give that folder."
            )
        return cls(tuple(filter(None, found)), settings)

    def digest(self) -> str:
        return hashlib.sha256("".join(map(file_digest, self.weights)).encode()).hexdigest()[:24]


def is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not name.lower().endswith(".onnx")


def _json_object(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise AsrkitError(f"This is not a model's JSON file ({error}). Copy the encoder again.", path) from None


def _downloaded(name: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(name, file)
    return Path(path) if isinstance(path, str) else None


def _download(name: str, file: str) -> Path | None:
    """The hub's library shows the progress, and keeps the file for later runs."""
    from huggingface_hub import errors, hf_hub_download

    if file == _WEIGHTS:
        log.info(f"Downloading the encoder {name} from the Hugging Face hub, which is needed only once")
    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:  # the library passes on those of its HTTP client, which differ between its versions
        if isinstance(error, errors.EntryNotFoundError) and not isinstance(error, errors.LocalEntryNotFoundError):
            return None
        if isinstance(error, OSError) and error.errno:
            raise
        cause = "the Hugging Face hub cannot be reached. Connect to the network once"
        if isinstance(error.__cause__ or error, errors.HfHubHTTPError) or isinstance(error, errors.HfHubHTTPError):
            cause = "the Hugging Face hub does not give it. Check its name, and log in if it is private"
        raise AsrkitError(
            f"The encoder {name} is not on this machine, and {cause}. Or copy its {_CONFIG} and {_WEIGHTS} into a "
            f"folder: give that folder as the encoder when fitting, or in {MOVED} for a fitted model."
        ) from None
