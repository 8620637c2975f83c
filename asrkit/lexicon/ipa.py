"""The International Phonetic Alphabet (IPA): the features of its letters, and how unlike two sounds are.

A consonant is its place, its manner and its voicing. A vowel is its height, its backness and its rounding. The tables
follow the IPA chart of 2020. Distances weigh what an aligner hears: a change of manner moves a boundary's cues far
more than a change of place does.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple


class Consonant(NamedTuple):
    place: float
    manner: str
    voiced: bool


class Vowel(NamedTuple):
    height: float
    """From 0 for close to 3 for open."""
    backness: float
    """From 0 for front to 2 for back."""
    rounded: bool


Sound = Consonant | Vowel

_PLACES = {
    "bilabial": 0, "labiodental": 0.5, "dental": 2, "alveolar": 2.5, "retroflex": 3.3, "postalveolar": 3.5,
    "palatal": 4.6, "velar": 5.5, "uvular": 6, "pharyngeal": 6.5, "glottal": 7,
}  # fmt: skip
# A row has a cell for each place above. A cell has the voiceless letter and then the voiced one, or a dot for none.
_CHART = [
    ("plosive", "pb .. .. td ʈɖ .. cɟ kɡ qɢ ʡ. ʔ."),
    ("plosive", "ʘɓ .. ǀ. ǃɗ .ᶑ .. ǂʄ .ɠ .ʛ .. .."),  # clicks and implosives
    ("plosive", ".. .. .. ǁ. .. .. .. .g .. .. .."),
    ("nasal", ".m .ɱ .. .n .ɳ .ȵ .ɲ .ŋ .ɴ .. .."),
    ("trill", ".ʙ .. .. .r .. .. .. .. .ʀ .. .."),
    ("tap", ".. .ⱱ .. .ɾ .ɽ .. .. .. .. .. .."),
    ("tap", ".. .. .. .ɺ .. .. .. .. .. .. .."),
    ("fricative", "ɸβ fv θð ɬɮ .. .. çʝ xɣ χʁ ħʕ hɦ"),
    ("fricative", "ʍ. .. .. .. .. .. ɧ. .. .. ʜʢ .."),
    ("sibilant", ".. .. .. sz ʂʐ ʃʒ ɕʑ .. .. .. .."),
    ("approximant", ".w .ʋ .. .ɹ .ɻ .. .j .ɰ .. .. .."),
    ("approximant", ".. .. .. .. .. .. .ɥ .. .. .. .."),
    ("lateral", ".. .. .. .l .ɭ .. .ʎ .ʟ .. .. .."),
    ("lateral", ".. .. .. .ɫ .. .. .. .. .. .. .."),
]
_VOWELS = {  # by height and backness: the unrounded letter, and then the rounded one
    (0, 0): "iy", (0, 1): "ɨʉ", (0, 2): "ɯu", (0.7, 0.4): "ɪʏ", (0.6, 1): "ᵻᵿ", (0.7, 1.6): ".ʊ", (1.1, 0): "eø",
    (1, 1): "ɘɵ", (1.1, 2): "ɤo", (1.5, 1): "ə.", (2, 0): "ɛœ", (2, 1): "ɜɞ", (2, 1.5): "ʌ.", (2, 2): ".ɔ",
    (2.6, 0): "æ.", (2.4, 1.2): "ɐ.", (3, 0): ".ɶ", (3, 1.2): "a.", (3, 1.8): "ɑɒ",
}  # fmt: skip
# The letter a is placed where most languages have it, in the centre, and not at the front as on the chart.

SOUNDS: dict[str, Sound] = {
    letter: Consonant(place, manner, bool(voiced))
    for manner, row in _CHART
    for place, cell in zip(_PLACES.values(), row.split(), strict=True)
    for voiced, letter in enumerate(cell)
    if letter != "."
} | {
    letter: Vowel(*position, bool(rounded))
    for position, cell in _VOWELS.items()
    for rounded, letter in enumerate(cell)
    if letter != "."
}

_LIGATURES = str.maketrans(
    {"ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ", "ɚ": "əɹ", "ɝ": "ɜɹ", "˞": "ɹ"}
    | {"ᵐ": "m", "ⁿ": "n", "ᵑ": "ŋ", "ᶮ": "ɲ", "ε": "ɛ", "ǝ": "ə", "ɩ": "ɪ", "ɷ": "ʊ", "ɿ": "ɨ", "ʅ": "ɨ"}
)
_MARK_CATEGORIES = ("Mn", "Lm", "Sk", "No", "Nd", "Cf")
_OTHER_MARKS = "◌.:'‿|‖/[]()⁽⁾⁻↗↘↑↓-"
_MANNER_DISTANCES = {
    frozenset(pair.split()): distance
    for pair, distance in {
        "fricative sibilant": 2.0, "trill tap": 0.5, "trill approximant": 1.5, "tap plosive": 1.5,
        "tap approximant": 1.6, "tap lateral": 1.7, "lateral approximant": 1.5, "fricative approximant": 2.2,
        "fricative plosive": 2.5, "nasal lateral": 2.5,
    }.items()
}  # fmt: skip
_OTHER_MANNER, _OTHER_CLASS = 4.0, 8.0
_GLIDES = {SOUNDS[glide]: SOUNDS[vowel] for glide, vowel in ("ji", "wu", "ɰɯ")}

# ARPAbet is the alphabet of CMUdict. After a phone's own IPA come other spellings of it, and sounds that English lacks
# and for which it is the usual substitute, though features alone would not say so.
_ARPABET = (
    "AA ɑ,AE æ,AH0 ə,AH ʌ,AO ɔ,AW aʊ aw,AY aɪ aj,B b,CH tʃ,D d,DH ð,EH ɛ,ER0 əɹ,ER ɜɹ,EY eɪ ej e,F f,G ɡ ɣ,"
    "HH h,IH ɪ,IY i,JH dʒ,K k,L l,M m,N n ɲ,NG ŋ,OW oʊ ow əʊ əw o,OY ɔɪ ɔj,P p,R ɹ r ʀ ʁ,S s,SH ʃ,T t ʔ,TH θ,UH ʊ,"
    "UW u,V v,W w,Y j,Z z,ZH ʒ"
)
ARPABET = {name: tuple(ipa) for name, *ipa in map(str.split, _ARPABET.split(","))}
"""The IPA of each phone of ARPAbet."""


def as_ipa(phone: str) -> tuple[str, ...]:
    """Return the ways to write a phone of ARPAbet in IPA, the usual one first. Any other phone is returned as it is."""
    return ARPABET.get(phone) or ARPABET.get(phone.rstrip("012")) or (phone,)


def is_mark(symbol: str) -> bool:
    """Tell whether a symbol only modifies a sound, as marks of tone, stress, length and syllables do.

    >>> [is_mark(each) for each in ("˧˥", "³⁵", "ˈ", "aː")]
    [True, True, True, False]
    """
    return all(
        each not in SOUNDS and (each in _OTHER_MARKS or unicodedata.category(each) in _MARK_CATEGORIES)
        for each in symbol
    )


@cache
def sounds_of(symbol: str) -> tuple[Sound, ...] | None:
    """Return the sounds of a phone in IPA, without its diacritics, or None if it is not IPA.

    An affricate or a diphthong has two.

    >>> sounds_of("ãː")
    (Vowel(height=3, backness=1.2, rounded=False),)
    """
    letters = unicodedata.normalize("NFD", symbol).replace("c\u0327", "ç").translate(_LIGATURES)
    letters = re.sub(r"(.)\1", r"\1", "".join(each for each in letters if not is_mark(each)))  # "aa" is a long a
    return tuple(SOUNDS[each] for each in letters) if letters and set(letters) <= SOUNDS.keys() else None


@cache
def distance(one: Sound, other: Sound) -> float:
    """Return how unlike two sounds are. It is 0 for the same sound, and about 1 for a near neighbour."""
    if isinstance(one, Vowel) and isinstance(other, Vowel):
        apart = abs(one.height - other.height) + 0.8 * abs(one.backness - other.backness)
        return apart + 0.5 * (one.rounded != other.rounded)
    if isinstance(one, Consonant) and isinstance(other, Consonant):
        manners = frozenset((one.manner, other.manner))
        manner = 0.0 if len(manners) == 1 else _MANNER_DISTANCES.get(manners, _OTHER_MANNER)
        return manner + 0.6 * abs(one.place - other.place) + 1.2 * (one.voiced != other.voiced)
    consonant, vowel = (one, other) if isinstance(one, Consonant) else (other, one)
    return 0.6 + distance(_GLIDES[consonant], vowel) if consonant in _GLIDES else _OTHER_CLASS
