"""Fitting other scorers than the GMM on its alignments. Start at `fit.py`, `ridge.py` or `pls.py`."""
