"""No writer replaces somebody's work, and each refuses before the work begins."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from asrkit._core.storage import atomic_write
from asrkit._core.storage.outputs import check_output
from asrkit.errors import AsrkitError, UsageError
from asrkit.output import write_transcripts
from asrkit.transcript import Transcript, Word

RESULT = Transcript("a", (Word("go", 0, 1),), end=1)
posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")


def never():
    pytest.fail("work was begun")
    yield


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.WAV", "take", "b.flac"):
        soundfile.write(name, np.zeros(160), 16000, format="WAV")
    Path("model").mkdir()
    Path("model/model.json").write_text('{"asrkit_format": 1}')
    for name in ("a.txt", "B.lab", "a.srt", "1-2.trans.txt", "text", "wav.scp", "locked.txt", "old.TextGrid"):
        Path(name).write_text("mine")
    Path("locked.txt").chmod(0o444)


@posix
@pytest.mark.parametrize("through_link", [False, True])
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("a.WAV", "a recording"),
        ("take", "a recording"),
        ("model/model.json", "a model"),
        ("a.txt", "transcript"),
        ("B.lab", "transcript"),
        ("1-2.trans.txt", "transcript"),
        ("text", "transcript"),
        ("locked.txt", "read-only"),
    ],
)
def test_some_files_are_never_replaced(name, reason, through_link):
    Path("link").symlink_to(name)
    with pytest.raises((AsrkitError, OSError), match=reason):
        write_transcripts(never(), "text", "link" if through_link else name, False, overwrite=True)


@pytest.mark.parametrize(("name", "format"), [("old.TextGrid", "textgrid"), ("a.srt", "srt")])
def test_a_file_that_people_correct_needs_overwrite(name, format):
    with pytest.raises(AsrkitError, match="--overwrite"):
        write_transcripts(never(), format, name, False)
    write_transcripts([RESULT], format, name, False, overwrite=True)
    assert "go" in Path(name).read_text()


def test_a_textgrid_is_known_under_another_name():
    Path("grid").write_text('File type = "ooTextFile"\n', encoding="utf-16")
    with pytest.raises(AsrkitError, match="--overwrite"):
        write_transcripts(never(), "textgrid", "grid", False)


def test_a_folder_is_checked_before_any_of_its_files_is_written():
    with pytest.raises(AsrkitError, match="old.TextGrid.*--overwrite"):
        write_transcripts(never(), "textgrid", ".", True, recordings=["new", "old"])
    with pytest.raises(AsrkitError, match="--overwrite"):
        write_transcripts([RESULT, Transcript("old", ())], "textgrid", ".", True)
    assert not Path("a.TextGrid").exists()


def test_no_results_leave_the_old_file():
    write_transcripts([], "textgrid", "old.TextGrid", False, overwrite=True)
    assert Path("old.TextGrid").read_text() == "mine"


@posix
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_an_earlier_result_is_replaced_and_keeps_its_mode(mode):
    (path := Path("heard.txt")).write_text("old", encoding="utf-16")
    path.chmod(mode)
    write_transcripts([RESULT], "text", path, False)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("go\n", mode)


@posix
def test_a_write_error_names_the_users_file():
    code = """if True:
        import resource
        from asrkit._core.storage import atomic_write
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
        with atomic_write("old.TextGrid") as file:
            file.write(bytes(100))
    """
    error = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True).stderr
    assert error.endswith("File too large: 'old.TextGrid'\n")
    assert Path("old.TextGrid").read_text() == "mine" and not list(Path().glob(".*"))


def test_a_file_in_place_of_a_folder_is_named():
    with pytest.raises(OSError, match="is not a folder.*out"), atomic_write("a.txt/out"):
        pass


@pytest.mark.parametrize(
    ("name", "format", "several"),
    [
        ("x.eaf", "text", False),
        ("x.DOCX", "text", False),
        ("x.txt.gz", "text", False),
        ("x.wav", "text", False),
        ("x.srt", "json", False),
        ("x.txt", "srt", False),
        ("x.srt", "textgrid", True),
    ],
)
def test_a_suffix_of_another_format_is_a_wrong_call(name, format, several):
    with pytest.raises(UsageError, match="names another format"):
        write_transcripts(never(), format, name, several)


def test_the_suffix_under_a_compression_counts():
    check_output("x.arpa.gz", (".arpa", ".gz"), "ARPA")
    with pytest.raises(UsageError, match=".csv"):
        check_output("x.csv.gz", (".arpa", ".gz"), "ARPA")


@pytest.mark.parametrize("name", ["x.hyp", "x", "x.txt"])
def test_a_suffix_that_promises_nothing_else_is_free(name):
    write_transcripts([RESULT], "trn", name, False)
    assert Path(name).read_text() == "go (a)\n"
