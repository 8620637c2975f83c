import gzip
import itertools
import math
import random

import pytest

from asrkit.errors import AsrkitError
from asrkit.language import read_arpa, write_arpa
from asrkit.language.ngram import arpa

CLEAN = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\tgo\t-0.3
-0.6\tcafé\t-0.2

\\2-grams:
-0.1\t<s> go\t-0.25
-0.3\tgo café
-0.2\tcafé </s>

\\3-grams:
-0.05\t<s> go café

\\end\\
"""
BY_HAND = {
    "go café": 0.1 + 0.05 + 0.2,
    "go go": 0.1 + (0.25 + 0.3 + 0.4) + (0.3 + 0.7),
    "new": (0.5 + 2) + 0.7,
    "": 0.5 + 0.7,
}
COMMENT = "Beginning of data mark: \\data\\\nngram 1=nr  # count\n\n\\1-grams:\np_1 wd_1\nend mark: \\end\\\n\n"


def read(tmp_path, text, name="lm.arpa", **options):
    (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return read_arpa(tmp_path / name, **options)


def assert_scores(model, expected=BY_HAND):
    scores = {sentence: model.sentence_cost(sentence.split()) / math.log(10) for sentence in expected}
    assert scores == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        COMMENT + CLEAN,
        CLEAN.replace("=", " =    "),
        CLEAN.replace("\t", "  ").replace("\n", " \n\n "),
        CLEAN.replace("<unk>", "<UNK>"),
        CLEAN.upper(),
        CLEAN.replace("-99", "-inf"),
        CLEAN.replace("-0.05", "-5e-2").rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("3=1", "3=1\nngram 4=0"),
        CLEAN.replace("3=1", "3=1\nngram 4=0").replace("\\end", "\\4-grams:\n\\end"),
        CLEAN.replace("2=3", "2=4").replace("\\2-grams:", "\\2-grams:\n-1 </s> <s> -1"),
    ],
    ids=itertools.count(),
)
def test_files_as_toolkits_and_editors_save_them(tmp_path, check_histories, text):
    model = read(tmp_path, text)
    assert_scores(model)
    check_histories(model, normalised=False)


def test_gzip_and_a_legacy_encoding(tmp_path):
    assert_scores(read(tmp_path, gzip.compress(CLEAN.encode()), "lm.arpa.gz"))
    assert_scores(read(tmp_path, CLEAN.encode("cp1252"), encoding="cp1252"))
    with pytest.raises(AsrkitError, match="lm.arpa:11: .*--encoding"):
        read(tmp_path, CLEAN.encode("cp1252"))


def test_a_missing_unknown_word_costs_what_it_does_in_kenlm(tmp_path, kenlm_costs):
    model = read(tmp_path, CLEAN.replace("1=5", "1=4").replace("-2\t<unk>\n", ""))
    assert [model.sentence_cost(["new"])] == pytest.approx(kenlm_costs(tmp_path / "lm.arpa", [["new"]]))


def random_model(rng, order, with_contexts):
    """N-grams with their log probability and back-off. Some lack their suffix."""
    ngrams = [(word,) for word in ("<s>", "</s>", "<unk>", *"abc")]
    for length in range(2, order + 1):
        for ngram in itertools.product(("<s>", *"abc"), *["abc"] * (length - 2), ("</s>", *"abc")):
            chance = 0.15 if with_contexts and ngram[1:] not in ngrams else 0.7  # KenLM has room for few gaps
            if rng.random() < chance and (ngram[:-1] in ngrams or not with_contexts):
                ngrams.append(ngram)
    rng.shuffle(ngrams)
    return {g: (-rng.uniform(1, 3), rng.choice([0, rng.uniform(-1, 0.2)]) * (len(g) < order)) for g in ngrams}


def as_text(ngrams, order):
    sections = [
        [f"{p}\t{' '.join(g)}" + (f"\t{b}\n" if b else "\n") for g, (p, b) in ngrams.items() if len(g) == length]
        for length in range(1, order + 1)
    ]
    counts = "".join(f"ngram {n}={len(lines)}\n" for n, lines in enumerate(sections, 1))
    body = "".join(f"\n\\{n}-grams:\n{''.join(lines)}" for n, lines in enumerate(sections, 1))
    return f"\\data\\\n{counts}{body}\n\\end\\\n"


def log_probability(ngrams, words):
    if words in ngrams:
        return ngrams[words][0]
    return ngrams.get(words[:-1], (0, 0))[1] + log_probability(ngrams, words[1:])


@pytest.mark.parametrize("seed", range(20))
def test_random_models_with_missing_ngrams(tmp_path, kenlm_costs, check_histories, monkeypatch, seed):
    monkeypatch.setattr(arpa, "_BLOCK_BYTES", 100)
    rng, order, with_contexts = random.Random(seed), 1 + seed % 5, seed % 2
    ngrams = random_model(rng, order, with_contexts)
    model = read(tmp_path, as_text(ngrams, order))
    check_histories(model, normalised=False)
    sentences = [rng.choices("abc", k=rng.randrange(8)) for _ in range(50)]
    padded = [("<s>", *sentence, "</s>") for sentence in sentences]
    logs = [sum(log_probability(ngrams, s[:end]) for end in range(2, len(s) + 1)) for s in padded]
    expected = pytest.approx([-math.log(10) * each for each in logs], abs=1e-4)
    assert list(map(model.sentence_cost, sentences)) == expected
    write_arpa(model, tmp_path / "copy.arpa.xz")
    assert list(map(read_arpa(tmp_path / "copy.arpa.xz").sentence_cost, sentences)) == expected
    if with_contexts and order > 1:  # KenLM reads no others
        assert kenlm_costs(tmp_path / "lm.arpa", sentences) == expected


def test_histories_are_the_words_and_what_is_extended_or_backs_off(tmp_path):
    model = read(tmp_path, CLEAN)
    assert model.backoffs.tolist() == [-1, 0, 0, 0, 0, 0, 1 + model.words.index("go")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (CLEAN, "", "not an ARPA model"),
        (CLEAN, "iARPA\n\n" + CLEAN, ":1: .*iARPA.*compile-lm"),
        (CLEAN, "qARPA 3 256 256 256\n\n" + CLEAN, ":1: .*qARPA"),
        ("\\end\\", "", "cut short"),
        ("2=3", "2=999999999999", ":13: There are 3 2-grams"),
        ("go café\n-0.2", "go home\n-0.2", ":15: 'home' is not among the 1-grams"),
        ("-0.3\tgo café", "-0.3\tgo", ":15: .*must hold a log probability"),
        ("-0.4", "-0,4", ":10: Only a number"),
        ("-0.4", "nan", ":10: .*NaN"),
        ("-0.4", "0.4", ":10: .*positive"),
        ("-0.25", "1e99", ":14: .*too large"),
        ("</s>", "stop", "no sentence can end"),
        ("\\2-grams", "\\3-grams", ":13: .*2-grams: must come"),
        ("ngram 3=1\n", "", ":17: .*end. must come"),
        ("ngram 3=1\n", "ngram 3=0\n" * 30, "limit is 20"),
    ],
    ids=itertools.count(),
)
def test_damage_is_named(tmp_path, old, new, message):
    with pytest.raises(AsrkitError, match=f"lm.arpa.*{message}"):
        read(tmp_path, CLEAN.replace(old, new))


def test_random_damage_gives_a_sound_model_or_a_message(tmp_path, check_histories):
    rng, refused = random.Random(0), 0
    for _ in range(300):
        pieces = CLEAN.replace("\n", " \n ").replace("\t", " ").split(" ")
        pieces[rng.randrange(len(pieces))] = rng.choice([*pieces, "1e38", "-1e400", "\0"])
        try:
            check_histories(read(tmp_path, " ".join(pieces)), normalised=False)
        except AsrkitError:
            refused += 1
    assert 0 < refused < 300


def test_large_files_are_kept_by_content(tmp_path, monkeypatch):
    monkeypatch.setattr(arpa, "CACHED_FROM_BYTES", 0)
    read(tmp_path, CLEAN)
    assert_scores(read(tmp_path, CLEAN.replace("-0.7", "-0.9")), {"": 0.5 + 0.9})
    monkeypatch.delattr(arpa, "_ArpaFile")
    assert_scores(read(tmp_path, CLEAN, "renamed.arpa"))


def test_an4(corpora):
    assert_scores(read_arpa(corpora / "an4/etc/an4.lm"), {"A B": 3 * 2.0253, "": 0})
