"""The spoken text of SubRip (SRT) and WebVTT subtitles."""

import html
import re

_TIMING = re.compile(r"[\d:.,]++[ \t]*+--?>[ \t]*+\d++:\d.*")
_RUBY_TEXT = r"<rt>[^<]*+</rt>"
_WEBVTT_MARKUP = re.compile(rf"{_RUBY_TEXT}|</?[A-Za-z\d][^<>]*+>")
_SUBRIP_MARKUP = re.compile(r"(?i)</?(?:[bius]|font|span|c|v)(?:[ .][^<>]*+)?>|\{\\[^{}]*+\}|\{/?[biu]\}|\u2060")
_LINE_BREAK = re.compile(r"(?i)<br ?/?>|\\[nh]")
_NEW_SPEAKER = re.compile(r"^(?:>>+|[-–—](?!\d))\s*")


def subtitle_text(subtitles: str) -> str:
    """Join the text of all cues, without their numbers, times and markup."""
    webvtt = subtitles.lstrip().startswith("WEBVTT")
    cues: list[list[str]] = []
    # In WebVTT an empty line ends a cue, and a note or a cue's name may follow. SubRip has only numbers between cues.
    in_cue = False
    for line in subtitles.split("\n"):
        if _TIMING.fullmatch(line.strip()):
            if in_cue and cues[-1] and cues[-1][-1].isdigit():
                cues[-1].pop()
            cues.append([])
            in_cue = True
        elif webvtt and not line:
            in_cue = False
        elif in_cue:
            cues[-1].append(line.strip())
    markup = _WEBVTT_MARKUP if webvtt else _SUBRIP_MARKUP
    # YouTube's automatic captions, which time each word, scroll: every cue starts with the last line of the one before.
    scrolling = webvtt and "><c>" in subtitles
    spoken: list[str] = []
    for cue in cues:
        lines = [html.unescape(markup.sub("", _LINE_BREAK.sub(" ", line))).strip() for line in cue]
        lines = [_NEW_SPEAKER.sub("", line) for line in lines if line]
        spoken += lines[1:] if scrolling and lines[:1] == spoken[-1:] else lines
    return " ".join(" ".join(spoken).split())
