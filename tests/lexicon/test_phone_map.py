import unicodedata

import pytest

from asrkit import AsrkitError
from asrkit.lexicon.ipa import ARPABET
from asrkit.lexicon.phone_map import PhoneMap, read_phone_map

VOWELS = {name.rstrip("0") for name in ARPABET if name[0] in "AEIOU"}
ENGLISH = sorted(
    [*(name + stress for name in VOWELS for stress in "012"), *(n for n in ARPABET if n[0] not in "AEIOU")]
)


NEAREST = (
    "aj AY1|aɪ̯ AY1|ow OW1|ɔj OY1|ə AH0|ɚ ER0|ɝ ER1|iː IY1|ɒ AA1|ã AA1|o˥˩ OW1|ˈɛ EH1|ɯ UW1|ua UW1 AA1|t̪ T|kʼ K|q K|"
    "pʰ P|ɓ B|g G|ɖ D|t͡ʃ CH|dʒ JH|ʈʂ CH|ɕ SH|β V|ç HH|ɫ̩ L|ʎ L|ɱ M|ʀ R|ᵐb M B|k͡p P"
)


@pytest.mark.parametrize("pair", NEAREST.split("|"))
def test_ipa_gets_the_nearest_english_phones(pair):
    symbol, *expected = pair.split()
    for form in ("NFC", "NFD"):
        assert list(PhoneMap(ENGLISH)[unicodedata.normalize(form, symbol)]) == expected


def test_a_model_in_ipa_keeps_its_own_phones_and_understands_arpabet():
    phones = PhoneMap(["a", "aː", "t", "tʰ", "ʃ", "i"])
    assert [phones[each] for each in ("aː", "tʰ", "ɑ", "d", "SH", "IY1")] == [
        (each,) for each in ("aː", "tʰ", "a", "t", "ʃ", "i")
    ]
    assert phones["@"] == phones["˥"] == ()


@pytest.mark.parametrize(
    "text", ["ɾ R\nt͡s T S\n", "\ufeffɾ\tR\r\n\r\nt͡s\tT S", "# mine\nɾ;R\nt͡s;T S;", '"ɾ","R"\n"t͡s","T S"']
)
def test_a_file_overrides_the_nearest_phones(tmp_path, text):
    (path := tmp_path / "map").write_text(text, "utf-8")
    phones = PhoneMap(ENGLISH, read_phone_map(path, ENGLISH))
    assert (phones["ɾ"], phones["t͡s"], phones["s"]) == (("R",), ("T", "S"), ("S",))


@pytest.mark.parametrize(
    ("line", "cause"),
    [("x KH", "'KH', which the model lacks"), ("x", "no phone"), ("x\tK\trare", "two columns"), ("ɾ D", "earlier")],
)
def test_a_wrong_line_is_named(tmp_path, line, cause):
    (path := tmp_path / "map").write_text(f"ɾ R\n{line}", "utf-8")
    with pytest.raises(AsrkitError, match=f"map:2: .*{cause}"):
        read_phone_map(path, ENGLISH)
