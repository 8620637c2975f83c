"""The beam search: from (frames, states) scores to a lattice of words."""

from asrkit.search.decoder import CACHE_LAYOUT, DECODER_PARTS, Beams, Decoder, Search

__all__ = ["CACHE_LAYOUT", "DECODER_PARTS", "Beams", "Decoder", "Search"]
