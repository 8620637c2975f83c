"""From transcribed speech to a model."""
