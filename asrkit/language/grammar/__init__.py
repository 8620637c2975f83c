"""Grammars, which list the only sentences that may be recognised."""
