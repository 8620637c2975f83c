import csv
import json

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from asrkit.corpus import read_corpus
from asrkit.errors import AsrkitError


@pytest.fixture
def read(make):
    return lambda name, text: read_corpus(make({"w/a.wav": None, "w/b.wav": None, name: text}) / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", 'audio,text,speaker,start,end\nw/a.wav,"Go, left",Zoë,0.25,0.5\n'),
        ("m.csv", 'audio, text, speaker, start, end\nw/a.wav, "Go,\nleft", Zoë, 0.25, 0.5\n'),
        ("m.CSV", "\ufeffTalks\r\n\r\nEnd (s);Spk ID;File;Start;Text\r\n0,5;Zoë;w\\a.wav;0,25;Go, left\r\n;;;;"),
        ("m.csv", "sep=;\npath;sentence;spk;begin;stop;\nw/a.wav;Go, left;Zoë;0:00.25;0:00:00.5;\n"),
        ("m.csv", "file;text;speaker;start_s;End [sec]\nw/a.wav;Go, left;Zoe\u0308;0.25;0.5"),
        ("m.tsv", 'wav\ttext\tspeaker\toffset\tduration\nw/a.wav\t"Go, left"\tZoë\t.25\t.25'.encode("utf-16")),
        ("m.jsonl", '{"audio_filepath": "w/a.wav", "text": "Go, left", "speaker": "Zoë", "offset": 0.25, "end": 0.5}'),
    ],
)
def test_one_corpus_in_many_forms(read, name, text):
    (one,) = read(name, text)
    assert (one.id, one.path.name, one.text, one.speaker) == ("a", "a.wav", "Go, left", "Zoë")
    assert (one.start, one.end, one.recording) == (0.25, 0.5, "a")


def test_only_the_audio_is_needed(read):
    corpus = read("m.csv", "file,duration,text\nw/a.wav,0.9\nw/b.wav,,\nw/c.wav,1,lost\n,,\n")
    assert [(each.id, each.speaker, each.text, each.end) for each in corpus] == [
        ("a", "a", None, None),
        ("b", "b", None, None),
    ]
    assert corpus.problems[0].reason.endswith("m.csv:4: There is no file 'w/c.wav'.")


def test_quotes_in_a_tsv_that_a_script_wrote(read):
    corpus = read("m.tsv", 'path\tsentence\nw/a.wav\t"Go," he said\nw/b.wav\t"stop\n')
    assert [each.text for each in corpus] == ['"Go," he said', '"stop']
    corpus = read("m.tsv", 'path\tsentence\nw/a.wav\t"Go\nw/b.wav\tand stop"\n')
    assert [each.text for each in corpus] == ['"Go', 'and stop"']


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.csv", "w/a.wav,go", "row of headings"),
        ("m.csv", "audio,text\nw/a.wav,go, left", ":2: .*more cells"),
        ("m.csv", 'audio,text\nw/a.wav,"go\nw/b.wav,stop', ":2: The quotes"),
        ("m.csv", 'audio,text\nw/a.wav,"go\nw/b.wav,stop"', ":2: The quotes"),
        ("m.csv", "audio,id\nw/a.wav,x\nw/b.wav,x", ":3: The id 'x' is on line 2"),
        ("m.csv", "audio,start\nw/a.wav,soon", ":2: 'soon' is not a time"),
        ("m.csv", "audio;start;end\nw/a.wav;0.5;1,234", ":2: '1,234' is ambiguous"),
        ("m.jsonl", '{"audio": "w/a.wav"}\n' + "[" * 100000, ":2: .*JSON object"),
        ("m.csv", "audio,startSample,endSample\nw/a.wav,0,8000", ":1: The column 'startSample'"),
        ("m.csv", "audio,start,dur_frames\nw/a.wav,0,50", ":1: The column 'dur_frames'"),
        ("m.csv", "audio,start,offset\nw/a.wav,0,0.5", ":1: The column 'offset'"),
        ("m.jsonl", '{"audio": "w/a.wav", "end_us": 250}', ":1: The column 'end_us'"),
        ("m.csv", "wav,start,stop\nw/a.wav,0,8000", ":2: The row ends at 8000.*samples"),
        ("m.csv", "audio;end_ms\nw/a.wav;1.250", ":2: '1.250' is ambiguous"),
        ("m.csv", "audio,time\nw/a.wav,0-0.5\nw/a.wav,0.5-1", ":2: '0-0.5' seems to mark a part"),
        ("m.csv", "audio,channel\nw/a.wav,news", ":2: 'news' is not a channel"),
        ("m.jsonl", '{"text": "go"}', ":1: .*needs a key"),
        ("m.jsonl", '{"audio": ["w/a.wav"]}', ":1: The audio must"),
        ("m.jsonl", '{"audio": "~a\\u0000/\\ud800/b"}', ":1: There is no file"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(read, name, text, message):
    with pytest.raises(AsrkitError, match=f"{name}.*{message}"):
        read(name, text)


SEEDED = settings(
    derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)


@SEEDED
@given(st.lists(st.text('aé ,;|\t"\n'), min_size=1, max_size=5), st.sampled_from(",;\t"), st.booleans())
def test_any_text_survives_the_csv_module(make, texts, delimiter, quote_all):
    with (path := make({"a.wav": None}) / "m.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
        writer.writerows([("text", "audio"), *((text, "a.wav") for text in texts)])
    corpus = read_corpus(path)
    assert [(each.text or "").split() for each in corpus] == [text.split() for text in texts]
    assert len({each.id for each in corpus}) == len(texts)


@SEEDED
@given(
    st.lists(st.tuples(st.text('aé語 {}\\"\n\r\u2028\x85'), st.floats(0, 100), st.floats(0.01, 9)), min_size=1),
    st.booleans(),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_row_survives_the_json_module(read, rows, escaped, ending, encoding):
    records = [{"text": text, "audio": "w/a.wav", "offset": start, "duration": length} for text, start, length in rows]
    corpus = read("m.jsonl", ending.join(json.dumps(each, ensure_ascii=escaped) for each in records).encode(encoding))
    assert [(each.text.split(), each.start, each.end) for each in corpus] == [
        (text.split(), start, start + length) for text, start, length in rows
    ]


@SEEDED
@given(
    st.dictionaries(
        st.sampled_from(["audio", "text", "id", "speaker", "start", "end", "duration"]),
        st.recursive(st.none() | st.booleans() | st.floats() | st.text() | st.just("w/a.wav"), st.lists, max_leaves=2),
    )
)
def test_any_json_row_is_read_or_refused_by_line(read, record):
    try:
        corpus = read("m.jsonl", '{"audio": "w/b.wav"}\n' + json.dumps({"audio": "w/a.wav"} | record))
    except AsrkitError as error:
        assert "m.jsonl:2: " in str(error)
    else:
        assert len(corpus) + len(corpus.problems) == 2


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        *((names, "0.25,0.75") for names in ["onset,offset", "tmin,tmax", "xmin,xmax", "from,to", "startTime,endTime"]),
        *((names, "0.25,0.75") for names in ["segment_start,segment_end", "Begin Time - ss.msec,End Time - ss.msec"]),
        *((names, "0.25,0.5") for names in ["start,dur", "offset,duration", "start_time,length"]),
        ("start,end_ms", "0.25,750"),
        ("Start (ms),Duration (ms)", "250,500"),
        ("Begin Time - msec,Begin Time - hh:mm:ss.ms,End Time - msec", "250,00:00:00.250,750"),
        ("start,end,start_sample,start_date,channels", "0.25,0.75,4000,2020-01-01,2"),
    ],
)
def test_times_under_the_names_that_people_use(read, headings, cells):
    (one,) = read("m.csv", f"audio,{headings}\nw/a.wav,{cells}")
    assert (one.start, one.end, one.channel) == (0.25, 0.75, None)


def test_a_duration_with_no_start(read, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros(32000), 8000)
    assert read("m.csv", "audio,duration\nlong.wav,3.9").utterances[0].end is None
    with pytest.raises(AsrkitError, match="m.csv:2: The duration is 2 s, but the recording lasts 4.0 s"):
        read("m.csv", "audio,duration\nlong.wav,2")
    corpus = read("m.csv", "audio,offset,duration\nlong.wav,,2\nlong.wav,2,1")
    assert [(each.start, each.end) for each in corpus] == [(0, 2), (2, 3)]


@pytest.mark.parametrize("names", [("1", "2"), ("0", "1"), ("A", "b"), ("left", "right"), ("1.0", "2.0")])
def test_channels(read, tmp_path, names):
    corpus = read("m.csv", "audio,text,channel\nw/a.wav,go,{}\nw/a.wav,stop,{}".format(*names))
    assert [(each.source, each.channel) for each in corpus] == [("a", 1), ("a", 2)]
    assert [each.text for each in read_corpus(tmp_path / "m.csv", channel=2)] == ["stop"]


@pytest.mark.parametrize(
    ("row", "speaker"),
    [
        ('a|"Go 2, file, left.|"Go two, file, left.', "a"),
        ('a|"Go two, file, left.', "a"),
        ('a|"Go two, file, left.||\n|||', "a"),
        ('a||"Go two, file, left.', "a"),
        ('wavs/a.wav|ann|"Go two, file, left.', "ann"),
        ('a|"Go two, file, left.|ann', "ann"),
    ],
)
def test_ljspeech_and_its_imitators(make, row, speaker):
    folder = make({"wavs/a.wav": None, "metadata.csv": row})
    (one,) = read_corpus(folder / "metadata.csv")
    assert (one.id, one.speaker, one.text) == ("a", speaker, '"Go two, file, left.')
    assert [each.text for each in read_corpus(folder)] == [one.text]
