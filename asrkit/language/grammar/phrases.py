"""Lists of phrases: one a line, or a JSON array as Vosk takes it."""

import json
import re
from collections.abc import Iterable

from asrkit.language.grammar.expansions import MAX_PARTS, Choice, GrammarError, Series
from asrkit.language.grammar.tokens import expansion_of, require_sayable
from asrkit.language.ngram.sentences import written_words
from asrkit.text import fold

# Vosk's [unk] stands for any other speech, which a recognizer rejects without being asked.
_PASSED_OVER = re.compile(r"^\s*+[*>]\s|\[unk\]|<unk>|</?s>|^\s*+\[\w++\]\s*+$", re.IGNORECASE)
_RULE_SYNTAX = re.compile(r"\||\[[^\[\]]*+\]|\{[^{}]*+\}|<[^<>\s]++>|(?<!\S)(?:\$[^\W\d]\w*+|/[-+.\de]++/)")
_ONLY_WRITTEN = str.maketrans(dict.fromkeys("[](){}<>/#*", " "))


def parse_phrases(phrases: Iterable[tuple[int | None, str]]) -> Choice:
    """Make an even choice among the distinct phrases, each of which comes with its line number if it has one."""
    distinct: dict[str, Series] = {}
    parts = 0
    for line, phrase in phrases:
        phrase = _PASSED_OVER.sub(" ", phrase)
        if syntax := _RULE_SYNTAX.search(phrase):
            remedy = "Write each phrase out in full, or write a JSGF grammar."
            raise GrammarError(f"A list of phrases cannot hold syntax such as {syntax[0][:40]}. {remedy}", line)
        for token in phrase.split():
            if not token.isalnum():
                require_sayable(token, line)
        if words := written_words(phrase):
            series = Series(tuple(word if word.isalnum() else expansion_of(word, line) for word in words))
            distinct.setdefault(fold(" ".join(words)), series)
            parts += 1 + len(words)
        if parts > MAX_PARTS:
            raise GrammarError(f"There are more than {MAX_PARTS:,} phrases and words.")
    return Choice.evenly(*distinct.values())


def parse_entries(entries: Iterable[tuple[int | None, str]]) -> tuple[Choice, dict[str, str]]:
    """Like `parse_phrases`, for the entries of a list such as an address book, in which brackets are only punctuation.

    Also return each entry by its folded words.
    """
    spoken = [(line, entry.strip(), entry.translate(_ONLY_WRITTEN)) for line, entry in entries]
    by_words = {fold(" ".join(written_words(phrase))): entry for _, entry, phrase in reversed(spoken)}
    return parse_phrases((line, phrase) for line, _, phrase in spoken), by_words


def json_phrases(text: str) -> list[tuple[None, str]]:
    """Return the strings of a JSON array, which have no line numbers."""
    try:
        phrases = json.loads(text)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "it is too large")
        raise GrammarError(
            f"This looks like JSON, but is not valid: {reason}.", getattr(error, "lineno", None)
        ) from None
    if not isinstance(phrases, list) or not all(isinstance(phrase, str) for phrase in phrases):
        raise GrammarError('This is JSON, but not a list of phrases such as ["yes", "no"].')
    return [(None, phrase) for phrase in phrases]
