import ast
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from asrkit._core.storage.npy import read_npy


@pytest.mark.parametrize("array", [np.zeros((0, 3), np.float32), np.arange(6).reshape(2, 3).T, np.array([True, False])])
def test_arrays_come_back_as_they_were_saved(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(read_npy(tmp_path / "a.npy"), array, strict=True)


def test_two_threads_never_parse_headers_at_once(tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", np.arange(3))
    events, parse = [], ast.literal_eval

    def slow(text):
        events.append("in")
        time.sleep(0.005)
        events.append("out")
        return parse(text)

    monkeypatch.setattr(ast, "literal_eval", slow)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read_npy, [tmp_path / "a.npy"] * 8))
    assert events == ["in", "out"] * 8
