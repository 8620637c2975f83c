"""The part of a recognizer that is large, slow to build, and never changes."""

from dataclasses import dataclass, field, replace
from threading import Lock

from asrkit.model import Model
from asrkit.recognition.decoders import build_decoder
from asrkit.search import Decoder


@dataclass(frozen=True, eq=False)
class Engine:
    """A model and the decoder of its language model, which any number of recognizers and threads can share."""

    model: Model
    _built: list[Decoder] = field(default_factory=list, repr=False)
    _lock: Lock = field(default_factory=Lock, repr=False)

    @property
    def decoder(self) -> Decoder:
        """It is built on first use, since aligning does not need it. It lacks the model's added words."""
        with self._lock:
            if not self._built:
                self._built.append(build_decoder(replace(self.model, added_words=None), self.model.language_model))
        return self._built[0]

    def __reduce__(self) -> tuple[type, tuple[Model]]:
        return Engine, (self.model,)  # A lock cannot be pickled, and the decoder is in the cache.
