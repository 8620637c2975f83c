"""Large texts are worked on in blocks and pieces. These tests make those tiny, so that a small text has many."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest

from asrkit.errors import AsrkitError
from asrkit.language import estimate, prune, read_arpa, read_sentences, write_arpa
from asrkit.language.automaton import END, START
from asrkit.language.ngram import counting, trie
from asrkit.text import long_files


def use_blocks_of(size, monkeypatch):
    for module in counting, trie:
        monkeypatch.setattr(module, "BLOCK", size)


@pytest.mark.parametrize("block", [3, 100, 10_000])
def test_counts_equal_those_of_a_counter(monkeypatch, block):
    use_blocks_of(block, monkeypatch)
    rng = np.random.default_rng(0)
    sentences = [(START, *rng.integers(2, 8, rng.integers(1, 7)).tolist(), END) for _ in range(100)]
    ngrams, counts = counting.count_ngrams(tuple("abcdefgh"), np.concatenate(sentences, dtype=np.int32), 4)
    for length, level in enumerate(ngrams.levels, 1):
        expected = Counter(s[i : i + length] for s in sentences for i in range(len(s) - length + 1))
        rows = ngrams.spell(np.arange(level.start, level.stop), length)
        assert list(zip(map(tuple, rows.tolist()), counts[level], strict=True)) == sorted(expected.items())
        assert np.array_equal(ngrams.spell(ngrams.suffixes[level], length - 1), rows[:, 1:])


@pytest.mark.parametrize("max_ngrams", [None, 600])
def test_the_size_of_blocks_does_not_change_the_model(babble, monkeypatch, tmp_path, max_ngrams):
    def files():
        write_arpa(estimate(babble(300), 4, max_ngrams=max_ngrams), path := tmp_path / "lm.arpa")
        write_arpa(prune(read_arpa(path), 300), pruned := tmp_path / "pruned.arpa")
        return path.read_text(), pruned.read_text()

    whole = files()
    use_blocks_of(7, monkeypatch)
    assert files() == whole


def test_estimation_takes_under_50_bytes_for_each_ngram(monkeypatch):
    use_blocks_of(2000, monkeypatch)
    text = np.random.default_rng(0).integers(1000, size=(10_000, 20)).astype(str).tolist()
    ngram_count = len(estimate(text).arc_words)
    tracemalloc.start()
    try:
        estimate(text, max_ngrams=20_000)
        assert tracemalloc.get_traced_memory()[1] < 50 * ngram_count
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_pieces_may_end_inside_a_letter_or_a_line(monkeypatch, tmp_path, encoding, line_end):
    monkeypatch.setattr(long_files, "PIECE_BYTES", 5)
    lines = ["zoë naïve 日本語", "go", "𝒜 long line that has no end"]
    (tmp_path / "text.txt").write_bytes(line_end.join(lines).encode(encoding))
    assert list(read_sentences(tmp_path / "text.txt", verbatim=True)) == [line.split() for line in lines]


@pytest.mark.parametrize(("fault", "message"), [(b"caf\xe9 ", "not utf-8"), (b"\0", "not text")])
def test_a_fault_in_a_later_piece_is_named_with_its_line(monkeypatch, tmp_path, fault, message):
    monkeypatch.setattr(long_files, "PIECE_BYTES", 16)
    (tmp_path / "text.txt").write_bytes(b"go left\n" * 41 + fault)
    with pytest.raises(AsrkitError, match=f"42.*{message}"):
        list(read_sentences(tmp_path / "text.txt"))
