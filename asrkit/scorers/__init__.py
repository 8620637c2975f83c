"""State-likelihood estimators: from features to (frames, states) log-likelihoods."""
