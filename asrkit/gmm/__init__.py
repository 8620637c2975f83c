"""Gaussian mixture models (GMMs): the mixtures, scoring with them, and the two steps of training them."""
