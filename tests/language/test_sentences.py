import random
import unicodedata

import pytest

from asrkit.errors import AsrkitError
from asrkit.language import read_sentences

PROSE = (
    "“Don’t go,” said Dr. Zoë—it’s well-known. We paid $5 in 1984! "
    "[laughs] 👩\u200d🔧\n\n<s> Why <unk> not? </s>\n***\n"
)
SPOKEN = ["don't go said doctor zoë it's well known", "we paid five dollars in nineteen eighty four", "why <unk> not"]


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "text.txt").write_bytes(text.encode(encoding))
    return [" ".join(sentence) for sentence in read_sentences(tmp_path / "text.txt", **options)]


@pytest.mark.parametrize("change", [str, str.upper, lambda text: unicodedata.normalize("NFD", text)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_prose_becomes_spoken_sentences(tmp_path, change, encoding):
    assert read(tmp_path, change(PROSE), encoding) == SPOKEN


def test_other_languages_keep_their_letters(tmp_path):
    assert read(tmp_path, "Die Straße hat 3 Häuser.", language="de") == ["die straße hat drei häuser"]
    assert read(tmp_path, "नमस्ते दुनिया। ठीक है") == ["नमस्ते दुनिया", "ठीक है"]


def test_verbatim(tmp_path):
    assert read(tmp_path, "<s> A. b: 5 </s>\n<s> </s>", verbatim=True) == ["A. b: 5"]


def test_random_text_gives_only_words(tmp_path):
    pieces = [*"aB7.,!'’-–$%([])<>\n\u0301\u200b", " ", " ", "<s>", "</s>"]
    sentences = read(tmp_path, "".join(random.Random(0).choices(pieces, k=20000)))
    words = {word for sentence in sentences for word in sentence.split(" ")}
    assert len(words) > 20
    assert all(word and word == word.lower() and not set(word) & set("<>,!([") for word in words)


def test_prices_and_tags_may_span_tokens(tmp_path):
    assert read(tmp_path, "It cost $5 million. [door slams] Go") == ["it cost five million dollars", "go"]


def test_subtitles_are_not_taken_for_sentences(tmp_path):
    with pytest.raises(AsrkitError, match="text.txt.*SubRip"):
        read(tmp_path, "1\n00:00:01,000 --> 00:00:02,000\nGo left\n")
