"""Finding what a transcript has besides speech: tags such as [noise], {LG} and (laughs), and labels such as ANN:."""

import re
from itertools import pairwise

_EVENT = re.compile(
    r"(?:(?:laugh|cough|sigh|gasp|groan|grunt|moan|sniff|yawn|cheer|scream|shout|whisper|sing|ring|knock|beep|click"
    r"|breath|slam|bark|scoff|exclaim|murmur|snort|hiccup|pant|stammer|stutter|smack|play)(?:s|ed|ing)?"
    r"|(?:chuckl|giggl|sneez|breath|inhal|exhal|paus|mumbl|whistl|sniffl|snor)(?:e|es|ed|ing)"
    r"|(?:clap|sob|hum)(?:s|[pbm]ing)?|cries|crying|throat|laughter|applause|music|noises?|silence|static|footsteps"
    r"|inaudible|unintelligible|indistinct|indiscernible|unclear|cross-?talk|chatter|overlapping|sic|x{2,}"
    r"|rires?|musique|applaudissements|lacht|lachen|gelächter|musik|applaus|beifall|risas?|risos|música|aplausos)",
    re.IGNORECASE,
)
_TAG = re.compile(
    r"\[(?!\w\]\w)[^\[\]]{1,60}\]|\{[^{}]{1,60}\}|<(?![\s\d])[^<>]{1,60}(?<!\s)>"
    r"|(?<![\w'’@./-])(?:x{3,}|X{3,}|yyy)(?![\w'’@/-]|\.\w)"
    r"|\((?P<aside>[^()]{1,60})\)|\*(?P<starred>[^*\s][^*]{0,59})\*"
)
_ADDRESS = re.compile(r"<\S*(?:@|://)\S*>")
_MAX_WORDS = 3
_NAME = r"[^\W\d_][\w.'’-]{0,30}+"
_LABEL = re.compile(
    rf"(?:(?P<line>^)[ \t]*+(?:(?:>>|[-–—])[ \t]*+)?|(?<=[.?!…\])] ))"
    rf"(?P<name>{_NAME}(?: (?:{_NAME}|#?\d{{1,3}})){{0,2}}):(?=\s+\S)",
    re.MULTILINE,
)


def without_tags(text: str) -> str:
    """Overwrite each non-speech tag with dots, so that the text still splits into the same number of tokens.

    Square brackets, braces and angle brackets always mark a tag, and so does xxx, which stands
    for words that could not be made out. Prose has spoken words in parentheses and between asterisks, so those mark a
    tag only around a few words that begin or end with the name of a sound.

    >>> without_tags("so (clears throat) it is (I think) {LG}")
    'so ....... ....... it is (I think) ....'
    """
    return _TAG.sub(lambda tag: re.sub(r"\S", ".", tag[0]) if _is_tag(tag) else tag[0], text)


def speaker_labels(text: str) -> list[re.Match[str]]:
    """Find the labels that say who speaks next. Each match has the speaker in its group "name".

    A name in capitals is a label where a line or a sentence begins. Prose begins lines with words such as "Note:"
    too, so other names count only at the start of a line, and only if the text has more than one label.
    """
    if ":" not in text:
        return []
    found = [each for each in _LABEL.finditer(text) if all(not word[0].islower() for word in each["name"].split())]
    at_lines = [each for each in found if each["line"] is not None]
    if text.isupper():  # Capitals then show nothing.
        return [each for each in at_lines if len(at_lines) > 1 or " " not in each["name"]]
    return [each for each in found if each["name"].isupper() or (each["line"] is not None and len(at_lines) > 1)]


def without_speakers(text: str) -> str:
    """Overwrite each speaker's label with dots, as `without_tags` does each tag.

    >>> without_speakers("ANN: Note: it works. MR. LEE: Good.")
    '.... Note: it works. ... .... Good.'
    """
    characters = list(text)
    for label in speaker_labels(text):
        characters[label.start() : label.end()] = re.sub(r"\S", ".", label[0])
    return "".join(characters)


def speakers_of_tokens(text: str) -> list[str]:
    """Return for each token the speaker that the latest label names, or an empty string before the first label."""
    speakers: list[str] = []
    name, done = "", 0
    for label in speaker_labels(text):
        speakers += [name] * len(text[done : label.start()].split())
        name, done = label["name"], label.start()
    return speakers + [name] * len(text[done:].split())


def on_one_line(text: str) -> str:
    """Join a transcript's lines with spaces, but keep the break before a speaker's label, by which it is known."""
    starts = [label.start() for label in speaker_labels(text) if label["line"] is not None]
    turns = (" ".join(text[first:end].split()) for first, end in pairwise([0, *starts, len(text)]))
    return "\n".join(filter(None, turns))


def _is_tag(match: re.Match[str]) -> bool:
    if match.lastgroup is None:
        return not _ADDRESS.fullmatch(match[0])
    words = re.findall(r"[^\W_]+(?:-\w+)?", match[match.lastgroup])
    names = [word for word in words if word.isalpha() or "-" in word]  # a time may follow, as in (inaudible 1:05)
    return 0 < len(names) <= _MAX_WORDS and bool(_EVENT.fullmatch(names[0]) or _EVENT.fullmatch(names[-1]))
