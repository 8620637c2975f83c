"""Linear transforms of features (LDA, MLLT), and adapting a GMM to a speaker (fMLLR, MAP)."""
