"""From the transcripts as they were written to words that can be pronounced."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from asrkit.corpus import Problem, Utterance
from asrkit.language.g2p.letters import spelling
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.lexicon import Entry, Lexicon
from asrkit.text import Vocabulary, fold
from asrkit.text.spoken import Reading, spoken_forms

Script = list[tuple[Reading, ...]]
"""The readings of each token that is spoken."""

_ENGLISH = ("the", "and", "of", "that", "one", "two", "three", "seven")


def language_of(vocabulary: Container[str]) -> str | None:
    """English is the only language whose numbers and abbreviations are read out unasked."""
    return "en" if sum(word in vocabulary for word in _ENGLISH) >= 4 else None


def written_words(utterances: Iterable[Utterance]) -> Vocabulary:
    return Vocabulary(list({word: None for utterance in utterances for word in (utterance.text or "").split()}))


def script_of(text: str, known: Container[str], language: str | None) -> Script:
    tokens = spoken_forms(text, known, language)
    return [spoken for token in tokens if (spoken := tuple(filter(None, token.readings)))]


def words_in(scripts: Iterable[Script]) -> Counter[str]:
    return Counter(word for script in scripts for token in script for reading in token for word in reading)


def sentence_of(script: Script, lexicon: Lexicon) -> list[str]:
    """Return the likeliest reading, in the lexicon's spelling."""
    numbers = (lexicon.vocabulary.find(word) for token in script for word in token[0])
    return [lexicon.words[number] for number in numbers if number is not None]


def commonest_spellings(counts: Counter[str], lacking_in: Container[str] = ()) -> list[str]:
    """Return one spelling of each word, so that "the" also stands for "The"."""
    spellings: dict[str, str] = {}
    for word, _ in counts.most_common():
        spellings.setdefault(fold(word), word)
    return [word for word in spellings.values() if word not in lacking_in]


def spelled_lexicon(counts: Counter[str], table: SpellingTable | None = None) -> Lexicon:
    """Return a lexicon in which each word's phones are those that the table gives, or else its letters."""
    entries = (table.guess(word) if table else [Entry(word, spelling(word))] for word in commonest_spellings(counts))
    return Lexicon.from_entries(entry for own in entries for entry in own)


def pronounceable(
    utterances: Sequence[Utterance], scripts: Sequence[Script], lexicon: Lexicon
) -> tuple[list[tuple[Utterance, Script]], list[Problem]]:
    """Drop the readings that have a word with no pronunciation, and the utterances left without one."""
    usable, problems = [], []
    for utterance, script in zip(utterances, scripts, strict=True):
        kept = [tuple(reading for reading in token if all(word in lexicon for word in reading)) for token in script]
        if all(kept):
            usable.append((utterance, kept))
        else:
            problems.append(Problem(utterance.id, f"no pronunciation for {' '.join(script[kept.index(())][0])!r}"))
    return usable, problems
