"""Hidden Markov models (HMMs) of phones, the graphs of transcripts, and the algorithms that run over them.

`viterbi` and `forward_backward` are the textbook algorithms, and the place to start. `phone_set` and `tree` give
each phone in context its HMM states. For alignment and training, a transcript becomes a `word_graph` and then a
`state_graph`, which `pruned_forward_backward` runs over.
"""
