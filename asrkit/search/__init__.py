"""The recognition search: from the scores of HMM states, of shape (frames, states), to a lattice of words.

Start with `viterbi_beam_search`, which holds the algorithm. `network` describes the lexical prefix tree that it
runs over and `look_ahead` its view of the language model. `decoder` is the interface to all of them.
"""

from asrkit.search.decoder import CACHE_LAYOUT, DECODER_PARTS, Beams, Decoder, Search

__all__ = ["CACHE_LAYOUT", "DECODER_PARTS", "Beams", "Decoder", "Search"]
