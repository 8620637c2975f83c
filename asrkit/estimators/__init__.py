"""Fitting scorers other than the trained GMM on its alignments: ridge, PLS, an MLP and scikit-learn classifiers."""
