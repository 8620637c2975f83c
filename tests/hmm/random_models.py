"""Random phone sets of any topology, and the plainest way to spell out a string of words in their states."""

import numpy as np
import pytest

from asrkit.hmm.context import CENTRE, LEFT, POSITION, RIGHT, SILENCE, pack, positions_in_words
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.state_graph import phones_of
from asrkit.hmm.tree import Tree

each_topology = pytest.mark.parametrize("states_per_phone", [1, 2, 3])


def random_phones(rng, states_per_phone=3, names=("a", "b", "c"), splits=25):
    """A phone set whose tree asks random questions."""
    flat = PhoneSet.monophones(names, states_per_phone)
    links = flat.tree.roots.ravel().tolist()
    for node in range(splits):
        place = rng.choice([place for place, link in enumerate(links) if link < 0 and place >= states_per_phone])
        links += [links[place], ~(flat.state_count + node)]
        links[place] = node
    roots, children = np.split(np.array(links, np.int32), [flat.tree.roots.size])
    fields = rng.choice([LEFT, RIGHT, LEFT, RIGHT, CENTRE, POSITION], splits).astype(np.int32)
    answers = rng.random((splits, max(4, len(flat.names)))) < 0.5
    tree = Tree(roots.reshape(-1, states_per_phone), fields, answers, children.reshape(-1, 2))
    return PhoneSet(flat.names, tree, rng.uniform(0.2, 0.8, tree.state_count).astype(np.float32))


def states_of(pronunciations, lexicon, phones):
    """The tied states of one fixed string of words and pauses, and the index of each one's first state."""
    offsets, string = phones_of(np.array(pronunciations), lexicon)
    padded = np.concatenate([[SILENCE], string, [SILENCE]])
    contexts = pack(padded[:-2], string, padded[2:], positions_in_words(offsets), phones.states_per_phone)
    return phones.tree.states(contexts).ravel(), offsets * phones.states_per_phone
