"""Grapheme-to-phoneme conversion (G2P): guessing how a word sounds from its spelling."""
