"""From audio to words: segmentation, the decoding passes, verification, streams and keywords."""
