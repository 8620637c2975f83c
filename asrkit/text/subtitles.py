"""The spoken text of SubRip (SRT) and WebVTT subtitles."""

import html
import re

from asrkit.text.annotation import Annotation, Caption

_TIMING = re.compile(r"[\d:.,]++[ \t]*+--?>[ \t]*+\d++:\d\S*+(?P<settings>.*)")
_RUBY_TEXT = r"<rt>[^<]*+</rt>"
_WEBVTT_MARKUP = re.compile(rf"{_RUBY_TEXT}|</?[A-Za-z\d][^<>]*+>")
_SUBRIP_MARKUP = re.compile(r"(?i)</?(?:[bius]|font|span|c|v)(?:[ .][^<>]*+)?>|\{\\[^{}]*+\}|\{/?[biu]\}|\u2060")
_LINE_BREAK = re.compile(r"(?i)<br ?/?>|\\[nh]")
_INNER_TIME = re.compile(r"<\d[\d:.]++>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?[ \t]([^<>]++)>")
_NEW_SPEAKER = re.compile(r"^(?:>>+|[-–—](?!\d))\s*")


def parse_subtitles(subtitles: str) -> Annotation:
    """Return the cues in order, without their numbers and times."""
    webvtt = subtitles.lstrip().startswith("WEBVTT")
    cues: list[tuple[str, list[str]]] = []
    # In WebVTT an empty line ends a cue, and a note or a cue's name may follow. SubRip has only numbers between cues.
    in_cue = False
    for line in subtitles.split("\n"):
        if timing := _TIMING.fullmatch(line.strip()):
            if in_cue and cues[-1][1] and cues[-1][1][-1].isdigit():
                cues[-1][1].pop()
            cues.append((timing["settings"].strip(), []))
            in_cue = True
        elif webvtt and not line:
            in_cue = False
        elif in_cue:
            cues[-1][1].append(line.strip())
    markup = _WEBVTT_MARKUP if webvtt else _SUBRIP_MARKUP
    # YouTube's automatic captions, which time each word, scroll: every cue starts with the last line of the one before.
    scrolling = webvtt and "><c>" in subtitles
    captions, last = [], None
    for settings, cue in cues:
        pairs = [(html.unescape(markup.sub("", _LINE_BREAK.sub(" ", line))).strip(), line) for line in cue if line]
        if scrolling and pairs and pairs[0][0] == last:
            pairs = pairs[1:]
        if shown := [plain for plain, _ in pairs if plain]:
            last, text = shown[-1], "\n".join(_NEW_SPEAKER.sub("", line) for line in shown)
            marked_up = _INNER_TIME.sub("", "\n".join(line for _, line in pairs))
            voices = set(_VOICE.findall(marked_up))
            voice = html.unescape(voices.pop()).strip() if len(voices) == 1 else ""
            captions.append(Caption(text, "\n".join(shown), marked_up, settings, voice))
    return Annotation("vtt" if webvtt else "srt", captions=captions)
