"""Phone HMMs, the graph of a transcript, and the algorithms that run over it."""
