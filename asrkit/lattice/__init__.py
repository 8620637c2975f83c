"""Word lattices, and what can be read from them: best paths, N-best lists, posteriors and confusion networks."""

from asrkit.lattice.lattice import NO_WORD, Hypothesis, Lattice, Weights

__all__ = ["NO_WORD", "Hypothesis", "Lattice", "Weights"]
