"""Text normalisation for the language model: lower case, American spelling, and numbers as they are said.

This is `asrkit.language.read_sentences` with rules for these sources. It reads each distinct token only once.
"""

import re
import unicodedata
from functools import cache

from breame.spelling import BRITISH_ENGLISH_SPELLINGS
from wordfreq import word_frequency

from asrkit.text import spoken_forms
from asrkit.text.english import tables

MONTHS = [month.title() for month in tables.MONTHS]
GLUE = "\0"
# Neighbours that are read together, as in $5 million, 5 km and May 5, are glued into one token.
BETWEEN_NEIGHBOURS = re.compile(
    rf" (?:(?<=\d )(?=(?:[mb]illion|trillion|[kcm]?m|kg|mph|ft|lbs?|[ap]\.?m|[AP]M|{'|'.join(MONTHS)})\b)"
    rf"|(?=\d\d?\b)(?:{'|'.join(f'(?<={word} )' for word in [*MONTHS, 'No[.]'])}))"
)
DATE = re.compile(rf"(?:{'|'.join(MONTHS)}) \d|\d (?:{'|'.join(MONTHS)})")
ORDINAL = re.compile("(?:first|second|third|th)(?: of)?$")
PLAIN_TOKEN = re.compile(r"""["“(]*([A-Za-z][a-z]*(?:'[a-z]+)?)[,;:.?!"”)]*""")
SENTENCE_END = re.compile(r"""[.?!]["”')]*$""")
INITIALS = re.compile(
    r"""["“(]*(?:(?:[A-Za-z]\.){2,}|[A-HJ-Z]\.|(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs?|Gen|Lt|Col|Rev)\.)"""
)
BRACKETS = re.compile(r" ?\([^()]*\)")
DETACHED = re.compile(r" (?='(?:s|m|d|re|ve|ll)\b|n't\b)|\b\w+ ?-(?= |$)")
SAID_AS = {"US": "u s", "OK": "okay", "ok": "okay", "Ok": "okay", "St": "saint", "Mt": "mount", "II": "two"}
NOT_SAID = {"mr", "mrs", "dr", "st", "mt", "jr", "sr", "vs", "etc", "ok", "ii", "iii", "km", "kg", "ltd", "dept"}
ALSO_AMERICAN = {"disc", "discs", "axe", "tonne", "tonnes", "fillet", "fillets", "analyses", "glamour", "louvre"}


@cache
def american_spellings():
    """Map British spellings to American ones. The table has rare variants too, such as gage, which are left out."""
    return {
        british + ending: american + ending
        for british, american in BRITISH_ENGLISH_SPELLINGS.items()
        if british not in ALSO_AMERICAN and word_frequency(american, "en") >= 0.4 * word_frequency(british, "en")
        for ending in ("", "'s")
    }


class Readings(dict):
    """The spoken words of each written token, followed by a line break if it ends a sentence."""

    def __init__(self, lexicon):
        self.lexicon = lexicon
        self.american = american_spellings()

    def __missing__(self, written):
        token = written.replace("’", "'").replace(GLUE, " ")
        plain = PLAIN_TOKEN.fullmatch(token)
        if (bare := token.strip('"“”(),;:.?!')) in SAID_AS:
            words = SAID_AS[bare].split()
        elif plain and plain[1].lower() not in tables.ABBREVIATIONS:
            words = [plain[1].lower()]
        else:
            readings = [[" ".join(words) for words in each.readings] for each in spoken_forms(token, self.lexicon)]
            if DATE.search(token):
                readings = [sorted(choices, key=lambda said: not ORDINAL.search(said)) for choices in readings]
            said = " ".join(choices[0] for choices in readings)
            words = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", said.lower())).split()
        ends = SENTENCE_END.search(token) and not INITIALS.fullmatch(token)
        self[written] = " ".join(self.american.get(word, word) for word in words) + ("\n" if ends else "")
        return self[written]

    def sentences(self, paragraph):
        """Return the sentences of a paragraph or a turn, each as one string."""
        tokens = BETWEEN_NEIGHBOURS.sub(GLUE, paragraph).split()
        return filter(None, map(str.strip, " ".join(map(self.__getitem__, tokens)).split("\n")))


def encyclopedia(line):
    """Leave out headings and whatever is in brackets, since readers do."""
    return BRACKETS.sub("", line) if SENTENCE_END.search(line[-4:]) else ""


def meeting(line):
    """Join the contractions that these transcripts split, and drop words that were broken off."""
    return DETACHED.sub("", line.replace(" - hmm", "hmm").replace(" - huh", " huh"))


class Quotations:
    """Finds the sentences that quote a text of a development set. Short texts are stock phrases, and do not count."""

    SHORTEST = 6

    def __init__(self, texts, readings):
        spoken = (" ".join(readings.sentences(text)).split() for text in texts)
        long_enough = [words for words in spoken if len(words) >= self.SHORTEST]
        self.texts = [" ".join(words) for words in long_enough]
        self.openings = {tuple(words[: self.SHORTEST]) for words in long_enough}

    def __contains__(self, sentence):
        words = sentence.split()
        runs = zip(*(words[start:] for start in range(self.SHORTEST)), strict=False)
        return not self.openings.isdisjoint(runs) and any(text in " ".join(words) for text in self.texts)


def write_spoken(lines, readings, excluded, path):
    """Write a sentence a line."""
    with (draft := path.with_suffix(".draft")).open("w", encoding="utf-8") as file:
        file.writelines(f"{each}\n" for line in lines for each in readings.sentences(line) if each not in excluded)
    draft.replace(path)
