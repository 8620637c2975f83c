"""The beam search: from (frames, states) scores to a lattice of words."""

from asrkit.search.decoder import Beams, Decoder, Search

__all__ = ["Beams", "Decoder", "Search"]
