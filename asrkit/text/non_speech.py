"""Finding the tags with which transcribers mark sounds that are not words, such as [noise], {LG} and (laughs)."""

import re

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
    r"|\((?P<aside>[^()]{1,60})\)|\*(?P<starred>[^*\s][^*]{0,59})\*"
)
_ADDRESS = re.compile(r"<\S*(?:@|://)\S*>")
_MAX_WORDS = 3


def without_tags(text: str) -> str:
    """Overwrite each non-speech tag with dots, so that the text still splits into the same number of tokens.

    Square brackets, braces and angle brackets always mark a tag. Prose has spoken words in parentheses and between
    asterisks, so those mark a tag only around a few words that begin or end with the name of a sound.

    >>> without_tags("so (clears throat) it is (I think) {LG}")
    'so ....... ....... it is (I think) ....'
    """
    return _TAG.sub(lambda tag: re.sub(r"\S", ".", tag[0]) if _is_tag(tag) else tag[0], text)


def _is_tag(match: re.Match[str]) -> bool:
    if match.lastgroup is None:
        return not _ADDRESS.fullmatch(match[0])
    words = re.findall(r"[^\W_]+(?:-\w+)?", match[match.lastgroup])
    names = [word for word in words if word.isalpha() or "-" in word]  # a time may follow, as in (inaudible 1:05)
    return 0 < len(names) <= _MAX_WORDS and bool(_EVENT.fullmatch(names[0]) or _EVENT.fullmatch(names[-1]))
