import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile

from asrkit.corpus import Problem, Utterance
from asrkit.output import doubts as limits
from asrkit.output.doubts import Doubts
from asrkit.output.report import write_report
from asrkit.transcript import Phone, Transcript, Word

MARKUP = '</script><img src="x">&amp;$lines'
TONES = {"low": 300, MARKUP: 1000, "high": 2500}

# Clicks each word, and finds the pitch at both ends of what is played from how often it crosses zero.
CLICKER = """<script>
window.AudioContext = class extends OfflineAudioContext { constructor() { super(1, 1, 16000); } };
(async () => {
  const played = [];
  for (const button of document.querySelectorAll("#stretches button[title]")) {
    const samples = await new Promise((resolve) => {
      AudioBufferSourceNode.prototype.start = function (_, offset, duration) {
        resolve(this.buffer.getChannelData(0).slice(offset * 16000, (offset + duration) * 16000));
      };
      AudioBufferSourceNode.prototype.stop = () => {};
      button.click();
    });
    const pitch = (part) => 10 * part.filter((each, n) => n && each > 0 !== part[n - 1] > 0).length;
    const ends = [samples.slice(0, 800), samples.slice(-800)];
    played.push([button.textContent, samples.length, ...ends.map(pitch)]);
  }
  const found = { played, images: document.images.length, text: document.body.innerText };
  console.log(`FOUND ${encodeURIComponent(JSON.stringify(found))} `);
  close();
})();
</script>"""


@pytest.fixture
def tones(tmp_path):
    """Half a second of each tone, ten seconds into the second channel of a file."""
    times = np.arange(11025) / 22050
    sound = np.concatenate([np.zeros(220500), *(0.3 * np.sin(2 * np.pi * hz * times) for hz in TONES.values())])
    soundfile.write(tmp_path / "tones.wav", np.column_stack([0 * sound, sound]), 22050)
    words = [Word(word, 10 + n / 2, 10.5 + n / 2, score=-9 if n == 1 else -1) for n, word in enumerate(TONES)]
    words[2] = replace(words[2], phones=(Phone("h", 11, 11.25), Phone("aɪ", 11.25, 11.5, heard="<b>")))
    return Utterance(MARKUP, tmp_path / "tones.wav", "", start=9, channel=2), Transcript(
        MARKUP, tuple(words), 9, speaker="<Ann>"
    )


def page_of(utterances, results, folder):
    doubts = Doubts(utterances)
    list(doubts.noting(results))
    write_report(doubts, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_click_plays_the_word_or_phone_and_markup_stays_text(tones, tmp_path):
    page = page_of([tones[0]], [tones[1], Problem(MARKUP, MARKUP)], tmp_path)
    (tmp_path / "clicked.html").write_text(page + CLICKER, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update enable-logging=stderr"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    run = subprocess.run([*command, (tmp_path / "clicked.html").as_uri()], capture_output=True, timeout=60)
    found = json.loads(unquote(re.search(rb"FOUND (\S+)", run.stderr)[1]))
    assert [word for word, *_ in found["played"]] == [*TONES, "h", "aɪ→<b>"]
    for word, length, *pitches in found["played"]:
        assert length == pytest.approx(8000 if word in TONES else 4000, abs=2)
        assert pitches == pytest.approx([TONES.get(word, TONES["high"])] * 2, abs=60)
    assert found["images"] == 0 and f"{MARKUP}: {MARKUP}" in found["text"] and "<Ann>" in found["text"]


def test_the_page_needs_nothing_else(tones, tmp_path):
    page = page_of([tones[0]], [tones[1]], tmp_path)
    assert not re.search(r"<(img|link)|https?:|src=\"", page)
    assert page.count('data-sound="T2dnUw') == 2  # "OggS"


def test_the_page_says_what_it_leaves_out(tones, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_KEPT", 2)
    chapter = Transcript(MARKUP, (Word("word", None, None),) * 5000, 9)
    failures = [Problem(f"file{number}", "empty") for number in range(1001)]
    page = page_of([tones[0]], [chapter, *[tones[1]] * 4, *failures], tmp_path)
    for note in ("the 2 most doubtful of 5", "4,940 more", "the 1,000 earliest of 1,001", "its first 100 lines"):
        assert note in page


def test_a_recording_that_has_gone_is_named(tones, tmp_path):
    tones[0].path.unlink()
    page = page_of([tones[0]], [tones[1]], tmp_path)
    assert "no sound" in page and "tones.wav" in page and "<button" not in page


def test_a_transcript_shows_itself_in_a_notebook(tones):
    shown = tones[1]._repr_html_()
    assert shown.count(html.escape(MARKUP)) == 2 and "<img" not in shown and "10.50–11.00" in shown
    assert "9,500 more" in Transcript("", (Word("a", None, None),) * 10000)._repr_html_()
