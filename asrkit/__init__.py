"""GMM-HMM speech recognition and forced alignment."""
