"""N-gram language models: estimating, reading, mixing and pruning them."""
