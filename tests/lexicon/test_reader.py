import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asrkit.errors import AsrkitError
from asrkit.lexicon import Entry, read_lexicon


@pytest.fixture
def read(tmp_path):
    def entries(text, codec="utf-8"):
        (tmp_path / "lexicon.txt").write_text(text, codec)
        return read_lexicon(tmp_path / "lexicon.txt").entries()

    return entries


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "A AH0\nA EY1\nGO G OW1",
        ";;; notes\r\n\r\nA  AH0\r\nA(2)\tEY1 # the letter\r\n# more\r\n#and more\r\nGO\tG\tOW1\r\n",
        "A 1 AH0\nGO 1 G OW1\nA 1 EY1\nA 1 EY1",
        "A\t1,0\tAH0\nA EY1\nGO 1.0 G\tOW1",
    ],
)
def test_one_lexicon_in_many_forms(read, text, codec):
    assert read(text, codec) == [Entry("A", ("AH0",)), Entry("A", ("EY1",)), Entry("GO", ("G", "OW1"))]


def test_words_and_phones_are_opaque(read):
    words = {"thé": "t̪ʰ eː", "un": "9 n", "eux": "2", "y": "1 a_B #1", "#n": "n", ";n": "n", "(2)": "2", "c#": "n"}
    text = "".join(f"{word} {phones}\n" for word, phones in words.items())
    assert read(text) == [Entry(word, tuple(phones.split())) for word, phones in words.items()]


def test_a_phrase_before_a_tab_is_not_a_word_and_a_phone(read):
    assert read("new\tn u\nyork\tj o k\nnew york\tn u j o k")[2] == Entry("new_york", tuple("nujok"))


def test_probabilities(read):
    entries = read("a 0.5 2 b\nb\t1\t0.25\t1.5\t2\t9 b\nc 0.0 1.0 0.0 1.0 b")
    assert entries[:2] == [Entry("a", ("2", "b"), 0.5), Entry("b", ("9", "b"), 1, 0.25, 1.5, 2)]
    assert entries[2][2:] == pytest.approx((0.001, 0.999, 0.001, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a A\n\nb\nc # none", ":3: 'b' has no phones, nor have 1 more"),
        ("a 0.5", ":1: 'a' has no phones"),
        ("a 0.5 0.5 A", ":1: .*one or four"),
        ("a A\nb 1.5 B", ":2: A probability"),
        ("a -0.7 A", ":1: A probability"),
        ("cat,K AE T\na,AH", ":1: .*spaces or tabs"),
        ("cat;1.0;K AE T", ":1: .*spaces or tabs"),
        ('"cat"\t"K AE T"', ":1: .*no quotes"),
        ('<?xml version="1.0"?>\n<lexicon version="1.0">', "XML"),
        ('{"cat": "K AE T"}', "JSON"),
        (";;; only this", "no pronunciations"),
        ("a " + " ".join(f"p{number}" for number in range(40000)), "different phones"),
    ],
    ids=range(12),
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(AsrkitError, match=f"lexicon.txt.*{message}"):
        read(text)


chances = st.floats(0.01, 0.99)
entries = st.tuples(
    st.text("aÉ'-1.", min_size=1),
    st.lists(st.sampled_from(["AH0", "ʃ", "a_B", "9", "@"]), min_size=1).map(tuple),
    st.tuples(chances, chances, st.floats(0.01, 9), st.floats(0.01, 9)),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(entries, min_size=1, unique_by=lambda row: row[0]), st.sampled_from([0, 1, 4]), st.sampled_from(" \t"))
def test_what_is_written_reads_back(tmp_path_factory, rows, columns, separator):
    lines = (separator.join([word, *map(str, numbers[:columns]), " ".join(phones)]) for word, phones, numbers in rows)
    (path := tmp_path_factory.getbasetemp() / "lexicon.txt").write_text("\n".join(lines), "utf-8")
    for entry, (word, phones, numbers) in zip(read_lexicon(path).entries(), rows, strict=True):
        assert entry[: 2 + columns] == (word, phones, *map(pytest.approx, numbers[:columns]))
