"""Finding the first utterances in long recordings, when there is no model of their language yet.

A flat start works on a sentence, because no phone can be far from its place. In ten minutes of speech it is lost. So
the bundled English model makes the first cuts, with each word pronounced as nearly as English phones allow. That is
far too rough to recognise the language, but enough to follow a known text. This is cross-language bootstrapping
(Schultz and Waibel, 2001). Only the cuts are used: the new model starts flat, and then cuts the recordings again.
"""

from collections.abc import Sequence
from dataclasses import replace

from anyascii import anyascii

from asrkit.alignment.dictionary import Dictionary
from asrkit.corpus import Problem, Utterance
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.language.user_lexicon import UserLexicon
from asrkit.lexicon import Lexicon
from asrkit.lexicon.phone_map import PhoneMap
from asrkit.model import Model
from asrkit.ready import BUNDLED
from asrkit.training.data.long_recordings import cut_by_alignment
from asrkit.training.data.transcripts import commonest_spellings, script_of, words_in

_USUAL_SOUNDS = (
    "a a,b b,c k,c s,ch tʃ,ch k,d d,e ɛ,f f,g ɡ,h h,h,i i,j j,j dʒ,k k,kh x,l l,m m,n n,o ɔ,p p,ph f,q k,r r,s s,sh ʃ,"
    "sch ʃ,t t,th t,u u,v v,w w,x k s,x ʃ,y i,y j,z z,zh ʒ,aa a,ee e,ii i,oo o,uu u,ll l,mm m,nn n,rr r,ss s,tt t"
)
_LATIN = SpellingTable(tuple((letters, tuple(said)) for letters, *said in map(str.split, _USUAL_SOUNDS.split(","))))
"""How most languages, and most transliterations, sound the Latin letters."""
_VARIANTS = 4


def first_utterances(
    blank: Model, recordings: Sequence[Utterance], seconds: float
) -> tuple[list[Utterance], list[Problem]]:
    """Cut up recordings in turn until there are that many seconds of utterances. Also return those that failed."""
    pieces: list[Utterance] = []
    problems: list[Problem] = []
    dictionary = None
    for recording in recordings:
        if sum((each.end or 0) - each.start for each in pieces) >= seconds:
            break
        dictionary = dictionary or _english_dictionary(blank, recordings)
        found, failed = cut_by_alignment(dictionary, [recording])
        pieces, problems = pieces + found, problems + failed
    return pieces, problems


def _english_dictionary(blank: Model, recordings: Sequence[Utterance]) -> Dictionary:
    """Return the bundled model, with pronunciations for the words of the recordings. `blank` is the model to be."""
    english = Model.load(BUNDLED).for_alignment
    if blank.language == "en":
        return Dictionary(english)
    scripts = (script_of(each.text or "", blank.lexicon, blank.language) for each in recordings)
    words, nearest = commonest_spellings(words_in(scripts)), PhoneMap(english.phones.names)
    if blank.pronouncer and all(nearest[phone] for phone in blank.phones.names[1:]):
        entries = [entry for word in words for entry in blank.lexicon.entries(word) or blank.pronounce(word)[:1]]
    else:  # The phones are letters, or symbols that mean nothing here.
        latin = {word: "".join(filter(str.isalpha, anyascii(word))) for word in words}
        entries = [entry._replace(word=word) for word in words for entry in _LATIN.guess(latin[word], _VARIANTS)]
    own = UserLexicon(english.phones, Lexicon.from_entries(entries)) if entries else None
    return Dictionary(replace(english, language=blank.language), own)
