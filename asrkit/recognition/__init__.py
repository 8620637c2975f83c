"""Using a model: transcribing, streaming, spotting keywords and aligning."""
