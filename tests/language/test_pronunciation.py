import itertools
import math
import random
import unicodedata
from dataclasses import replace

import pytest

from asrkit._core.storage import load_record, save_record
from asrkit.errors import AsrkitError
from asrkit.language import PronunciationModel, spelling
from asrkit.language.g2p import beam_search
from asrkit.language.g2p.letter_alignment import align_letters
from asrkit.lexicon import Entry, Lexicon
from asrkit.model_format import PARTS

DIGITS = """zero Z IH R OW, one W AH N, two T UW, three TH R IY, four F AO R, five F AY V, six S IH K S,
seven S EH V AH N, eight EY T, nine N AY N"""


def lexicon_of(text):
    return Lexicon.from_entries(Entry(word, tuple(phones)) for word, *phones in map(str.split, text.split(",")))


def say(word):
    """A made-up language with a soft c, a digraph, a letter of two phones and a silent final e."""
    return tuple(word.replace("ci", "si").replace("sh", "ʃ").replace("x", "ks").replace("c", "k").removesuffix("e"))


@pytest.fixture(scope="module")
def words():
    rng = random.Random(0)
    syllables = [onset + vowel for onset in ("c", "sh", "t", "x", "s", "l") for vowel in "aeio"]
    return list(dict.fromkeys("".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(1200)))


@pytest.fixture(scope="module")
def model(words):
    return PronunciationModel.train(Lexicon.from_entries(Entry(word.upper(), say(word)) for word in words[100:]))


def test_learns_the_rules_of_a_language(model, words):
    assert [model.guess(word)[0].phones for word in words[:100]] == list(map(say, words[:100]))


def test_alignment_gives_each_letter_its_phones(words):
    lexicon = Lexicon.from_entries(Entry(word, say(word)) for word in [*words, "taxicole"])
    assert ["t t", "a a", "x k s", "i i", "c k", "o o", "l l", "e"] in align_letters(lexicon)


@pytest.mark.parametrize("word", ["cise", "eshx", "tec"])
def test_guesses_equal_exhaustive_search(model, monkeypatch, word):
    monkeypatch.setattr(beam_search, "BEAM", math.inf)
    monkeypatch.setattr(beam_search, "WIDTH", 10_000)
    costs = {}
    options = [[name for name in model.graphones.words if name[0] == letter] for letter in word]
    for graphones in sorted(itertools.product(*options), key=model.graphones.sentence_cost):
        phones = tuple(phone for name in graphones for phone in name[1:].split())
        costs.setdefault(phones, model.graphones.sentence_cost(graphones))
    guesses = model.guess(word, 3)
    assert [guess.phones for guess in guesses] == list(costs)[:3]
    expected = [math.exp(min(costs.values()) - cost) for cost in costs.values()]
    assert [guess.probability for guess in guesses] == pytest.approx(expected[:3])


@pytest.mark.parametrize("word", ["LOTA", "Lótä", "łøta", "lo-ta", "lo愛ta", "ｌｏｔａ", "lo ta"])
def test_unknown_letters(model, word):
    assert model.guess(word) == [Entry(word, say("lota"))]


@pytest.mark.parametrize("word", ["", "'", "愛", "<s>", "42", "\u0301", "ta" * 1000])
def test_no_usable_letter(word):
    assert PronunciationModel.train(lexicon_of("o'ta OW T AH, at AE T")).guess(word) == []


def test_a_ten_word_lexicon():
    lexicon = lexicon_of(DIGITS)
    model = PronunciationModel.train(lexicon)
    assert [model.guess(word)[0].phones for word in lexicon.words] == [e.phones for e in lexicon.entries()]
    assert all(model.guess(word) for word in ["e", "sister", "overt"])


def test_syllabic_scripts():
    model = PronunciationModel.train(lexicon_of("山 s a n, 阿 a, 山阿 s a n a, 門 m e n, 山門 s a n m e n"))
    assert model.guess("門山")[0].phones == tuple("mensan")
    model = PronunciationModel.train(lexicon_of("가 k a, 노 n o, 가노 k a n o"))
    assert model.guess("나고")[0].phones == tuple("nako")


def test_storage(model, tmp_path):
    save_record(model, tmp_path / "model", PARTS)
    loaded = load_record(tmp_path / "model", PARTS)
    assert loaded.guess("cishe", 3) == model.guess("cishe", 3)
    names = model.graphones.words
    with pytest.raises(AsrkitError, match="sorted"):
        PronunciationModel(replace(model.graphones, words=names[:3] + names[:2:-1]))


@pytest.mark.parametrize(
    ("word", "letters"),
    [
        ("Don’t", "d o n t"),
        ("well-ÉTÉ", "w e l l é t é"),
        (unicodedata.normalize("NFD", "Việt"), "v i ệ t"),
        ("Ёж", "ё ж"),
        ("हिंदी", "हिं दी"),
        ("한글", "\u1112 \u1161 \u11ab \u1100 \u1173 \u11af"),
        ("'", "'"),
        ("\u200b", "\u200b"),
        ("", ""),
    ],
)
def test_spelling(word, letters):
    assert spelling(word) == tuple(letters.split())
