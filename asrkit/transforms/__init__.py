"""Linear transforms of features: LDA, MLLT, and fMLLR for each speaker."""
