import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio.utilities.textgrid_io import getTextgridAsStr

from asrkit.errors import AsrkitError
from asrkit.text.textgrid import read_textgrid

LABELS = ['say "a"', "two\nlines", "item [2]:", '"IntervalTier"', "xmin = 3 ! <absent>", "é"]


def praatio_text(labels, form):
    span = {"xmin": 0, "xmax": 100}
    intervals = [(index + 1e-5, index + 0.05, label) for index, label in enumerate(labels)]
    tiers = [
        {"class": "TextTier", "name": "points", **span, "entries": [(0.5, "x")]},
        {"class": "IntervalTier", "name": "Ann", **span, "entries": intervals},
        {"class": "IntervalTier", "name": "empty", **span, "entries": []},
    ]
    expected = [("Ann", [interval for interval in intervals if interval[2].strip()]), ("empty", [])]
    return getTextgridAsStr({**span, "tiers": tiers}, f"{form}_textgrid", True), expected


@pytest.mark.parametrize("form", ["long", "short"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_both_forms(tmp_path, form, codec):
    text, expected = praatio_text(LABELS, form)
    (path := tmp_path / "a.TextGrid").write_text(text, codec, newline="\r\n")
    assert read_textgrid(path) == expected


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.text('a1 "!=[]<>\n-.')), st.sampled_from(["long", "short"]))
def test_any_label_survives(tmp_path_factory, labels, form):
    text, expected = praatio_text(labels, form)
    (path := tmp_path_factory.getbasetemp() / "a.TextGrid").write_text(text)
    assert read_textgrid(path) == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], r":\d+: .*TextGrid"),
        (lambda text: text.replace("size = 3", "size = 3000000000000"), "cut off"),
        (lambda text: text.replace("size = 3", "size = 2"), "more tiers"),
        (lambda text: text.replace("2.05", "2,05"), "'2,05' is not a number"),
        (lambda text: text.replace("2.05", "1.5"), "before its start"),
        (lambda text: text.replace('"TextGrid"', '"Pitch"'), "is not a TextGrid"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    (path := tmp_path / "a.TextGrid").write_text(damage(praatio_text(LABELS, "long")[0]), "utf-8")
    with pytest.raises(AsrkitError, match=message):
        read_textgrid(path)
