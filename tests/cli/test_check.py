import numpy as np
import soundfile
from click.testing import CliRunner

from asrkit.cli import main


def check(folder, *arguments):
    return CliRunner().invoke(main, ["check", str(folder), *arguments], catch_exceptions=False)


def record(path, text, seconds=1.0, rate=16000):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.linspace(0, 0.5, round(seconds * rate)), rate)
    if text is not None:
        path.with_suffix(".txt").write_text(text)


def test_a_sound_corpus(tmp_path):
    record(tmp_path / "ann/a.wav", "Go, zorp zorp!", 35)
    record(tmp_path / "bo/b.wav", "go 2", 1, 8000)
    (lexicon := tmp_path / "lexicon.txt").write_text("GO G OW\nTWO T UW")
    result = check(tmp_path, "--lexicon", str(lexicon))
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "utterances: 2",
        "speakers: 2",
        "hours: 0.01 (36.0 s)",
        "sample rates: 16000 Hz (1), 8000 Hz (1)",
        "words: 5 (3 different)",
        "unknown words: 2 (1 different)",
        "  zorp 2",
        "problems: 0",
    ]


def test_a_span_past_the_end_is_a_problem_but_a_long_recording_is_none(tmp_path):
    record(tmp_path / "a.wav", None, 2)
    record(tmp_path / "long.wav", None, 181, 8000)
    rows = "near,a.wav,1,2.4,go\nfar,a.wav,1,2.6,go\nlong,long.wav,,,go\npart,long.wav,2,181,go"
    (tmp_path / "m.csv").write_text(f"id,audio,start,end,text\n{rows}")
    result = check(tmp_path / "m.csv")
    count, far = result.stdout.splitlines()[-2:]
    assert result.exit_code == 1 and count == "problems: 1"
    assert far.startswith("  far:") and "recording ends at 2.00 s" in far


def test_an_option_that_does_not_apply_is_a_wrong_call(tmp_path):
    record(tmp_path / "a.wav", "go")
    for option in ("--all-words", "--allow-pipes"):
        result = check(tmp_path, option)
        assert result.exit_code == 2 and option in result.stderr


def test_every_problem_is_listed_with_its_reason(tmp_path):
    record(tmp_path / "fits.wav", "though", 0.07)
    record(tmp_path / "short.wav", "though", 0.05)
    record(tmp_path / "bare.wav", None)
    record(tmp_path / "blank.wav", "\n")
    record(tmp_path / "void.wav", "though", 0)
    (tmp_path / "junk.wav").write_text("junk")
    (tmp_path / "lost.txt").write_text("though")
    (lexicon := tmp_path / "lexicon.txt").write_text("though DH OW")
    result = check(tmp_path, "--lexicon", str(lexicon))
    found = dict(line.strip().split(": ", 1) for line in result.stdout.splitlines())
    reasons = {
        "short": "more phones",
        "bare": "no transcript",
        "void": "empty",
        "junk": "not audio",
        "lost": "no audio",
    }
    assert result.exit_code == 1 and found["problems"] == "6" and "blank" in found
    assert all(reason in found[name] for name, reason in reasons.items())
