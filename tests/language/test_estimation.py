import math
from collections import Counter

import pytest

from asrkit.errors import AsrkitError
from asrkit.language import estimate, perplexity, prune, read_arpa, write_arpa
from asrkit.language.ngram.kneser_ney import FALLBACK_DISCOUNTS


class TextbookKneserNey:
    def __init__(self, sentences, order):
        padded = [("<s>", *sentence, "</s>") for sentence in sentences]
        seen = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
        preceded = Counter(ngram[1:] for ngram in seen)
        del seen["<s>",]
        self.counts = {g: seen[g] if len(g) == order or g[0] == "<s>" else preceded[g] for g in seen}
        self.size = len({word for sentence in sentences for word in sentence}) + 2
        self.order = order
        self.discounts = {length: self.find_discounts(length) for length in range(1, order + 1)}

    def find_discounts(self, length):
        n = Counter(count for ngram, count in self.counts.items() if len(ngram) == length)
        if all(n[k] for k in (1, 2, 3, 4)):
            found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(found) > 0:
                return [0, *found]
        return FALLBACK_DISCOUNTS

    def probability(self, history, word):
        shorter = self.probability(history[1:], word) if history else 1 / self.size
        after = {ngram[-1]: count for ngram, count in self.counts.items() if ngram[:-1] == history}
        if not after:
            return shorter
        taken = {w: self.discounts[len(history) + 1][min(count, 3)] for w, count in after.items()}
        return (after.get(word, 0) - taken.get(word, 0) + sum(taken.values()) * shorter) / sum(after.values())

    def cost(self, sentence):
        s = ("<s>", *sentence, "</s>")
        return -sum(math.log(self.probability(s[max(0, i + 1 - self.order) : i], s[i])) for i in range(1, len(s)))


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_equals_the_textbook(babble, check_histories, order):
    text = babble(300)
    model, textbook = estimate(text, order), TextbookKneserNey(text, order)
    check_histories(model)
    for sentence in [*text[:5], *babble(10, seed=1), ["w1", "new", "w2"]]:
        assert model.sentence_cost(sentence) == pytest.approx(textbook.cost(sentence), abs=1e-4)


@pytest.mark.parametrize("max_ngrams", [None, 500])
@pytest.mark.parametrize("order", [2, 4, 6])
def test_kenlm_gives_the_same_scores(babble, kenlm_costs, tmp_path, order, max_ngrams):
    model, path = estimate(babble(500), order, max_ngrams=max_ngrams), tmp_path / "lm.arpa.gz"
    write_arpa(model, path)
    tests = babble(50, seed=1, words=45)
    for scorer in model, read_arpa(path):
        assert list(map(scorer.sentence_cost, tests)) == pytest.approx(kenlm_costs(path, tests), abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [[["go"]], [["go", "left"], ["go", "right"], ["stop"]], [[str(n)] for n in range(10)] * 300, [["a"] * 50, []]],
)
@pytest.mark.parametrize("order", [1, 3, 8])
def test_degenerate_texts(check_histories, tmp_path, text, order):
    model = estimate(text, order)
    write_arpa(model, tmp_path / "lm.arpa")
    for each in model, read_arpa(tmp_path / "lm.arpa"), prune(model, 1), estimate(text, order, max_ngrams=9):
        check_histories(each)
        assert each.sentence_cost(text[0]) < each.sentence_cost(["new"] * len(text[0])) < 1000


def test_vocabulary_limit_and_extra_words(check_histories):
    text = [["a", "a", "b"], ["a", "b", "c"], ["d"]]
    model = estimate(text, 2, vocabulary_limit=2, extra_words={"D", "e", "E"})
    assert model.words[3:] == ("E", "a", "b", "d")
    check_histories(model)
    twin = estimate([["a", "a", "b"], ["a", "b", "<unk>"], ["d"]], 2, extra_words=["e"])
    assert model.sentence_cost("bcde") == pytest.approx(twin.sentence_cost("bcde"))


@pytest.mark.parametrize(
    ("text", "order", "cause"),
    [([], 3, "no words"), ([[]], 3, "no words"), (["go left"], 3, "list of words"), ([["a"]], 21, "order")],
)
def test_refusals(text, order, cause):
    with pytest.raises(AsrkitError, match=cause):
        estimate(text, order)


def test_pruning_to_a_size(babble, check_histories):
    text, held_out = babble(3000), babble(300, seed=1)
    full, unigram = estimate(text, 3), estimate(text, 1)
    for pruned in prune(full, 300), estimate(text, 3, max_ngrams=300):
        assert len(pruned.arc_words) == 300
        check_histories(pruned)
        assert perplexity(pruned, held_out).value < perplexity(unigram, held_out).value


def test_pruning_all_context_leaves_plain_word_frequencies(babble):
    text = babble(3000)
    pruned, unigram = estimate(text, 3, max_ngrams=1), estimate(text, 1)
    assert perplexity(pruned, text).value == pytest.approx(perplexity(unigram, text).value, rel=1e-3)


def test_perplexity_leaves_out_unknown_words():
    model = estimate([["a", "b"]], 1)  # a, b and </s> each have 0.5 / 3 + 0.5 / 4
    result = perplexity(model, [["A", "new", "b", "a"], []])
    assert (result.value, result.unknown_rate) == pytest.approx((24 / 7, 0.25))
