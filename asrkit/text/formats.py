"""Telling structured files from plain text by their content, so that markup is never taken for words.

A format is known either by a signature near the start of the file or by the shape of most of its lines. The patterns
are narrow on purpose: transcripts may start with `[laughs]`, `<s>`, `{breath}`, a quotation mark or a number.
"""

import re

# The formats that some reader in asrkit understands. The others are named only to be refused.
SUBRIP, WEBVTT, TEXTGRID = "SubRip subtitles", "WebVTT subtitles", "a Praat TextGrid"
ELAN = "an ELAN document"
JSON, JSON_LINES, CTM, STM, TIMED_LABELS = "JSON", "JSON Lines", "a CTM file", "an STM file", "a list of timed labels"

_SAMPLE_LENGTH = 20_000
"""Only this many characters at the start of a file are examined."""

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,:]\d{1,3})?"
_DECIMAL = r"\d*+[.,]\d++"
_NUMBER = r"\d++(?:[.,]\d*+)?+"
_CHANNEL = r"(?:[A-Za-z]|\d\d?)"
_JSON_KEY = r'\{\s*+"[^"\n]*+"\s*+:'
_CELLS, _CELL_END = r'(?:"?[\w .()-]*+"?[,;\t|])*?"?', r'"?(?:[,;\t|]|$)'

_BINARY_SIGNATURES = {
    "a PDF document": rb"%PDF-\d",
    "a Word document": rb"PK\x03\x04.*word/",
    "an Excel workbook": rb"PK\x03\x04.*xl/",
    "an OpenDocument file": rb"PK\x03\x04.*opendocument",
    "a ZIP archive": rb"PK\x03\x04",
    "a Word or Excel document": rb"\xd0\xcf\x11\xe0",
    "a binary Praat file": rb"ooBinaryFile",
    "a binary language model": rb"mmap lm http|Trie Language Model",
    "an audio or video file": rb"RIFF....WAVE|fLaC[\0\x80]|OggS\0|ID3[\2-\4]|NIST_1A\n|\0...ftyp|\x1aE\xdf\xa3",
}

_SIGNATURES = {
    WEBVTT: r"\AWEBVTT(?!\S)",
    "ASS subtitles": r"\A\[(?i:Script Info)\]|^Dialogue: *+(?:Marked=)?\d++,\d:\d\d",
    ELAN: r"\A(?=<)(?s:.*?)<ANNOTATION_DOCUMENT\b",
    "an HTML page": r"\A(?=<)(?is:.*?<(?:!DOCTYPE html|html[\s>])|<(p|div|body|h1)>.*</\1>)",
    "an XML document": r"""\A<(?:\?xml|!DOCTYPE|!--|[\w:.-]++\s++[\w:.-]++=["']|(?!s>)(\w++)>\s*+<(?s:.*)>\s*+</\1>)""",
    TEXTGRID: r'\A(?:File type *+= *+)?"ooTextFile',
    "an RTF document": r"\A\{\\rtf",
    "a CHAT transcript": r"\A@(?:UTF8|Begin)\s*?$",
    "a JSGF grammar": r"\A#JSGF\b",
    "an HTK master label file": r"\A#!MLF!#",
    "an HTK lattice": r"^N=\d++\s++L=\d",
    "an ARPA language model": r"^\\data\\\s++ngram\s",
    JSON_LINES: rf"\A{_JSON_KEY}.*\}}\s*?\n\s*+\{{",
    JSON: rf"""\A(?:\[\s*+)*+{_JSON_KEY}|\A(?:\[\s*+)++(?:"[^"\n]*+"|'[^'\n]*+')\s*+(?:,\s*+["'\d\]]|[\]\s]++\Z)""",
    SUBRIP: rf"^[ \t]*+{_CLOCK}[ \t]*+--?>[ \t]*+{_CLOCK}(?:[ \t]++\w++:\S++)*+[ \t]*+$",
    "SubViewer subtitles": r"^\d++:\d\d:\d\d\.\d++,\d++:\d\d:\d\d\.\d++$",
    "Scenarist captions": r"\AScenarist_SCC",
    "a table with headings": rf"(?i)\A(?={_CELLS}(?:start|begin|audio|path|file_?name|wav|id)(?:[_ ]\w++)?{_CELL_END})"
    rf"{_CELLS}(?:text|transcript|transcription|sentence){_CELL_END}",
    "text with time stamps": r"\A0?0:0\d\n[^\d\n].*\n\s*+\d\d?:\d\d$",
}

_LINE_SHAPES = {
    CTM: rf"\S++\s++{_CHANNEL}\s++{_DECIMAL}\s++{_DECIMAL}\s++\S++"
    rf"(?:\s++(?:-?{_NUMBER}|NA)(?:\s++\S++){{0,2}})?",
    STM: rf"\S++\s++{_CHANNEL}\s++(?!{_DECIMAL}\s)\S++\s++"
    rf"(?:{_NUMBER}\s++{_DECIMAL}|{_DECIMAL}\s++{_NUMBER}|\d++\s++\d++\s++<\S*,\S*>)(?:\s.*)?",
    "an RTTM file": r"(?:SPEAKER|LEXEME|SPKR-INFO)\s.*<NA>.*",
    "MicroDVD subtitles": r"\{\d++\}\{\d++\}.*",
    # Audacity counts in seconds. HTK counts in units of 100 ns and TIMIT in samples, which gives long numbers.
    TIMED_LABELS: rf"(?:{_DECIMAL}\s++{_DECIMAL}|(?:0|\d{{4,}}+)\s++\d{{5,}}+|\d++\t\d++(?=\t))\s++[^\d\s].*",
    "text with time stamps": rf"(?:[\[(]{_CLOCK}(?:\s*+-++>?\s*+{_CLOCK})?[\])]|\d\d?:\d\d:\d\d\S*+\s).*",
}


def structured_format(content: str | bytes) -> str | None:
    """Name the structured format that a file's content is in.

    Parameters
    ----------
    content : str or bytes
        The file's text. Bytes are checked only for the formats that are not text, such as PDF and Word.

    Returns
    -------
    str or None
        A name that completes the sentence "This is ...", or None for plain text.

    Examples
    --------
    >>> structured_format('["go left", "stop", "[unk]"]')
    'JSON'
    >>> structured_format("[laughs] Go left.") is None
    True
    """
    if isinstance(content, bytes):
        return next((name for name, start in _BINARY_SIGNATURES.items() if re.match(start, content, re.DOTALL)), None)
    sample = content[:_SAMPLE_LENGTH].lstrip()
    for name, signature in _SIGNATURES.items():
        if re.search(signature, sample, re.MULTILINE):
            return name
    lines = [line for line in map(str.strip, sample.split("\n")) if line and not line.startswith(";;")]
    for name, shape in _LINE_SHAPES.items():
        if sum(bool(re.fullmatch(shape, line)) for line in lines) > len(lines) / 2:
            return name
    return None
