import io
import zipfile

import pytest

from asrkit.errors import AsrkitError
from asrkit.text.files import read_text, require_plain_text
from asrkit.text.formats import structured_format

STRUCTURED = [
    ("SubRip", "1\n00:00:01,000 --> 00:00:02,500\nGo left.\n"),
    ("SubRip", "\n\n0:00:01.0 --> 0:00:02.5 X1:40 X2:600\nGo left.\n"),
    ("WebVTT", "WEBVTT - a talk\n\n00:01.000 --> 00:02.500\nGo left.\n"),
    ("ASS", "[Script Info]\nTitle: A talk\n"),
    ("SubViewer", "0:00:01.000,0:00:02.500\nGo left.\n"),
    ("MicroDVD", "{25}{50}Go left."),
    ("ELAN", '<?xml version="1.0"?>\n<ANNOTATION_DOCUMENT AUTHOR="">'),
    ("XML", '<?xml version="1.0"?>\n<Trans>'),
    ("XML", '<tt xmlns="x"><body/></tt>'),
    ("XML", "<talk>\n  <turn>Go left.</turn>\n</talk>"),
    ("HTML", "<!doctype html><title>A talk</title>"),
    ("HTML", "<p>Go left.</p>"),
    ("JSON", '["go left", "[unk]"]'),
    ("JSON", '[\n  "go left"\n]\n'),
    ("JSON", "['go left', 'stop']"),
    ("JSON", '[{"word": "go"'),
    ("JSON", '{\n  "text": "go left"\n}'),
    ("JSON Lines", '{"text": "go"}\n{"text": "left"}\n'),
    ("TextGrid", 'File type = "ooTextFile"\nObject class = "TextGrid"'),
    ("CTM", ";; a note\ncall A 0.10 0.30 go 0.9\ncall A 0.5 0.3 left"),
    ("STM", "call 1 ann 0 2.00 go left"),
    ("STM", "call 1 ann 0 2 <o,f0,female> go left"),
    ("RTTM", "SPEAKER call 1 0.1 2.0 <NA> <NA> ann <NA> <NA>"),
    ("RTF", r"{\rtf1\ansi Go left.}"),
    ("CHAT", "@UTF8\n@Begin\n*CHI:\tgo left ."),
    ("ARPA", "Made by hand\n\n\\data\\\nngram 1=3\n"),
    ("JSGF", "#JSGF V1.0;"),
    ("master label", '#!MLF!#\n"*/a.lab"\ngo\n.'),
    ("timed labels", "0.000000\t1.500000\tgo left"),
    ("timed labels", "0 46797 Go left."),
    ("time stamps", "[00:00.000 --> 00:02.500]  Go left."),
    ("time stamps", "[00:12.00]Go left\n[00:14.00]and stop"),
    ("time stamps", "0:00\ngo left\n0:04\nand stop"),
    ("table", "start\tend\ttext\n0\t2500\tGo left."),
    ("table", "file_name,transcription\na.wav,Go left."),
]
PLAIN = [
    "",
    "[laughs] Go left. [noise]",
    "[laughs]",
    '["Jingle Bells"] is what they sang',
    "[1] Go left.",
    "{breath} go {left}",
    "<s> go left </s>\n<s> <unk> stop </s>",
    "<unk> <unk> go",
    "<laugh> go left </laugh>",
    '"Go left," she said: "now".',
    "1\n2\n3",
    "1 2 3 4 5\n0 1 2 3 4",
    "1914 1918 were the years",
    "10:30\n11:00",
    "10:30 is when we leave --> or later",
    "Chapter 1 verses 3 4 and 5",
    "Well, start, text, and go.",
    "@ann said so",
    "and 1.0 0.2 1.3 0.9 AE1 N D\na 1 0.2 1.3 0.9 AH",
    "[unk] SPN\n<sil> SIL",
    "RIFF is a word, as is ID3.",
]


@pytest.mark.parametrize(("name", "text"), STRUCTURED)
def test_a_structured_text_is_refused_by_name(name, text):
    with pytest.raises(AsrkitError, match=f"a.txt: This is .*{name}.*one phrase a line"):
        require_plain_text(text, "a.txt", "one phrase a line")


@pytest.mark.parametrize("text", PLAIN)
def test_prose_and_lexicons_are_plain(text):
    assert structured_format(text) is None and structured_format(text.encode()) is None


def test_documents_are_refused_in_any_encoding(tmp_path):
    with zipfile.ZipFile(word := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<w:t>Go left.</w:t>")
    for name, data in {"Word": word.getvalue(), "PDF": b"%PDF-1.4\n1 0 obj", "audio": b"RIFF\n\0\0\0WAVE"}.items():
        (path := tmp_path / "a.txt").write_bytes(data)
        with pytest.raises(AsrkitError, match=f"a.txt: This is an? {name}"):
            read_text(path, "latin1")
