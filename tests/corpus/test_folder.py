import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from asrkit.corpus import read_corpus, read_inputs
from asrkit.errors import AsrkitError


def summary(corpus):
    return [(each.id, each.speaker, each.text) for each in corpus]


def textgrid(tiers):
    lines = ['"ooTextFile" "TextGrid" 0 9 <exists>', len(tiers)]
    for name, intervals in tiers.items():
        lines += [f'"IntervalTier" "{name}" 0 9', len(intervals), *(f'{a} {b} "{c}"' for a, b, c in intervals)]
    return "\n".join(map(str, lines))


def test_one_utterance_for_each_real_recording(make):
    folder = make(
        {"a/1.wav": None, "a/1.txt": "go\r\n\r\nleft\r\n", "b/1.WAV": None, "b/1.TXT": "stop".encode("utf-16")}
        | {"b/e\u0301 t.wav": None, "b/é t.lab": "0 9 sil\n9 20 oui\n20 30 non", "a.wav": None, "c.flac": None}
        | {"a/._1.wav": "junk", ".DS_Store": "junk", "__MACOSX/a/1.wav": "junk", "README.txt": "Notes"}
    )
    (folder / "a/loop").symlink_to(folder)
    corpus = read_corpus(folder)
    assert summary(corpus) == [
        ("a", "a.wav", None),
        ("c", "c", None),
        ("a/1", "a", "go left"),
        ("b/1", "b", "stop"),
        ("é t", "b", "oui non"),
    ]
    assert not corpus.problems
    assert folder / "b/1.TXT" in corpus.files


def test_bad_transcripts_are_listed_and_do_not_hinder_decoding(make):
    folder = make({"a.wav": None, "b.wav": None, "b.txt": "café".encode("cp1252"), "c.txt": "lost"})
    corpus = read_corpus(folder)
    assert [each.id for each in corpus] == ["a"]
    (first, why), (second, reason) = corpus.problems
    assert (first, second) == ("b", "c") and "b.txt:1: " in why and "--encoding" in why and "no audio" in reason
    assert read_corpus(folder, encoding="cp1252").utterances[1].text == "café"
    untranscribed = read_corpus(folder, transcripts=False)
    assert len(untranscribed) == 2 and not untranscribed.problems


def test_a_tier_a_speaker(make):
    tiers = {"Ann": [(0, 0.5, ""), (0.5, 0.55, 'say ""a""\nnow')], "Bo": [(0.25, 0.75, "hi")], "Cy": []}
    corpus = read_corpus(make({"talk.wav": None, "talk.TextGrid": textgrid(tiers)}))
    assert summary(corpus) == [("talk-0001", "Bo", "hi"), ("talk-0002", "Ann", 'say "a" now')]
    assert [(each.recording, len(each.load(16000))) for each in corpus] == [("talk", 8000), ("talk", 800)]


def test_an_aligners_textgrids(make):
    words, phones = [(0, 1, "sil"), (1, 2, "go"), (2, 3, "on"), (5, 6, "up")], [(1, 2, "G")]
    one = textgrid({"words": words, "phones": phones})
    two = textgrid({"A - words": words, "A - phones": phones, "B - words": [(3, 4, "no")]})
    corpus = read_corpus(make({"1.wav": None, "1.TextGrid": one, "2.wav": None, "2.TextGrid": two}))
    assert [each[1:] for each in summary(corpus)] == [("1", "go on up"), ("A", "go on"), ("B", "no"), ("A", "up")]


def test_phones_are_no_speaker(make):
    grid = textgrid({"sentence": [(0, 1, "go on")], "phones": [(0, 0.5, "G")]})
    assert summary(read_corpus(make({"1.wav": None, "1.TextGrid": grid}))) == [("1-0001", "1", "go on")]


@settings(derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text("aé1.'", min_size=1), min_size=2), st.sampled_from(["{1}", "{0} {0}.5 {1}", " {0}\t9\t{1}"]))
def test_a_lab_file_gives_its_words_with_or_without_times(make, words, line):
    text = "\n".join(line.format(*each) for each in enumerate(words))
    assert summary(read_corpus(make({"a.wav": None, "a.lab": text}))) == [("a", "a", " ".join(words))]


def test_librispeech(make):
    listing = {"19/7/19-7.trans.txt": "19-7-0 GO LEFT\n19-7-2 LOST\n"}
    corpus = read_corpus(make({"19/7/19-7-0.flac": None, "19/8/19-8-0.flac": None} | listing), channel=1)
    assert summary(corpus) == [("19-7-0", "19", "GO LEFT"), ("19-8-0", "19", None)]
    assert [problem.id for problem in corpus.problems] == ["19-7-2"]
    assert corpus.utterances[0].channel == 1


def test_files_named_one_by_one_stand_alone(make):
    names = ["x/a/1.wav", "x/b/1.wav", "2.wav", "2.flac", "c d.wav", "c_d.wav", "3.wav", "3.wav"]
    folder = make(dict.fromkeys(names) | {"3.txt": "not read"})
    ids = ["a/1", "b/1", "2.wav", "2.flac", "c d", "c_d-2", "3", "3-2"]
    assert summary(read_inputs((folder / name for name in names), transcripts=False)) == [
        (name, name, None) for name in ids
    ]


def test_a_named_file_has_the_transcript_beside_it_and_a_bad_one_spares_the_rest(make):
    folder = make({"a.wav": None, "a.TXT": "go", "b.wav": None, "b.txt": b"caf\xe9"})
    corpus = read_inputs([folder / "a.wav", folder / "b.wav"])
    assert summary(corpus) == [("a", "a", "go")] and [problem.id for problem in corpus.problems] == ["b"]


def test_corpora_never_share_ids_speakers_or_recordings(make):
    grid = textgrid({"Ann": [(0, 1, "hi")]})
    files = {"s/1.wav": None, "t.wav": None, "t.TextGrid": grid}
    folder = make({f"{name}/{file}": content for name in "pq" for file, content in files.items()} | {"1.wav": None})
    (folder / "empty").mkdir()
    corpus = read_inputs([folder / "p", folder / "q", folder / "1.wav", folder / "empty"])
    assert [(each.id, each.speaker, each.recording) for each in corpus] == [
        ("p/t-0001", "p/Ann", "p/t"),
        ("p/1", "p/s", ""),
        ("q/t-0001", "q/Ann", "q/t"),
        ("q/1", "q/s", ""),
        ("1", "1", ""),
    ]
    assert [problem.id for problem in corpus.problems] == ["empty"]


@pytest.mark.parametrize(("name", "cause"), [("", "no recordings"), ("a.txt", "not a corpus"), ("b", "no such")])
def test_what_is_no_corpus(make, name, cause):
    with pytest.raises(AsrkitError, match=cause):
        read_corpus(make({"a.txt": "hi"}) / name)


@pytest.mark.parametrize("name", ["notes", "Ann - Comments", "English translation", "gloss_en", "ft@Ann", "noises"])
def test_a_tier_about_the_speech_is_no_speaker(make, name):
    grid = textgrid({"Antone": [(0, 1, "go")], name: [(0, 1, "a door slams")]})
    assert summary(read_corpus(make({"1.wav": None, "1.TextGrid": grid}))) == [("1-0001", "Antone", "go")]


def test_decoding_keeps_recordings_whole(make):
    grid, rows = textgrid({"Ann": [(0, 0.5, "check this")]}), "file_name,start,end\n2.wav,0,0.5"
    folder = make({"1.wav": None, "1.TextGrid": grid, "2.wav": None, "metadata.csv": rows})
    corpus = read_corpus(folder, transcripts=False)
    assert [(each.id, each.start, each.end) for each in corpus] == [("1", 0, None), ("2", 0, None)]
    assert {folder / "1.TextGrid", folder / "metadata.csv"} <= set(corpus.files)
    assert [each.end for each in read_corpus(folder)] == [0.5, 0.5]


def test_the_metadata_of_an_audio_folder(make):
    folder = make(
        dict.fromkeys(["test/1.wav", "train/1.wav", "train/2.wav"])
        | {"train/metadata.csv": "file_name,transcription\n1.wav,go\nlost.wav,no"}
        | {"test/metadata.jsonl": '{"file_name": "1.wav", "text": "stop", "speaker": "ann"}'}
    )
    corpus = read_corpus(folder)
    assert summary(corpus) == [("test/1", "ann", "stop"), ("train/1", "train", "go"), ("2", "train", None)]
    assert [problem.id for problem in corpus.problems] == ["lost"]


def test_metadata_about_something_else_matters_only_where_transcripts_are_missing(make):
    folder = make({"1.wav": None, "metadata.csv": "speaker,age\nann,30"})
    assert "row of headings" in read_corpus(folder).problems[0].reason
    assert not read_corpus(make({"1.txt": "go"})).problems


SUBRIP = (
    "1\r\n00:00:10,000 --> 00:00:11,900\r\n{\\an8}- <i>Go</i> left &\r\n\r\n"
    '2\r\n00:00:12,000 --> 00:00:13,000\r\n<font color="red">42</font>\r\n3\r\n00:00:14,000 --> 00:00:15,000\r\n7'
)
WEBVTT = (
    "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n00:10.000 --> 00:11.900 align:start\n"
    "<v Ann>Go <00:10.500>left</v> &amp;\n\nNOTE not spoken\n\nsecond cue\n00:12.000 --> 00:13.000\n42\n7\n"
)
SCROLLING = (
    "WEBVTT\n\n00:00.000 --> 00:01.000\n \nGo<00:00.500><c> left</c>\n\n00:01.000 --> 00:01.010\nGo left\n \n\n"
    "00:01.010 --> 00:02.000\nGo left\n&amp;<00:01.500><c> 42 7</c>\n"
)
LABELS = ["0.000\t1.000\tGo left\n1.000\t2.000\t& 42 7\n", "0 46797 Go left & 42 7"]


@pytest.mark.parametrize("suffix", [".txt", ".srt", ".vtt", ".TextGrid"])
@pytest.mark.parametrize(
    "text", [SUBRIP, WEBVTT, SCROLLING, *LABELS, textgrid({"words": [(0, 1, "Go left & 42 7")]})], ids=range(6)
)
def test_a_transcript_is_read_as_what_it_is(make, suffix, text):
    folder = make({"a.wav": None, f"a{suffix}": text})
    assert summary(read_corpus(folder)) == summary(read_inputs([folder / "a.wav"])) == [("a", "a", "Go left & 42 7")]


@pytest.mark.parametrize("name", ["a.txt", "a.cha"])
def test_a_transcript_in_another_format_is_refused_by_name(make, name):
    folder = make({"a.wav": None, name: "@UTF8\n@Begin\n"})
    with pytest.raises(AsrkitError, match=f"{name}: This is a CHAT transcript"):
        read_inputs([folder / "a.wav"])
