"""What scores HMM states when decoding: from features to log-likelihoods of shape (frames, states)."""
