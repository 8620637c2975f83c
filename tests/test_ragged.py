import numpy as np

from asrkit._core.ragged import distinct, gather_rows, join, offsets_of


def test_join_finds_every_equal_pair():
    left, right = np.random.default_rng(0).integers(0, 9, (2, 30))
    expected = [(i, j) for i in range(30) for j in range(30) if left[i] == right[j]]
    assert list(zip(*join(left, right), strict=True)) == expected


def test_gather_rows_repeats_and_skips_rows():
    places, indices = gather_rows(offsets_of([2, 0, 3]), np.array([2, 1, 0, 2]))
    assert places.tolist() == [0, 0, 0, 2, 2, 3, 3, 3]
    assert indices.tolist() == [2, 3, 4, 0, 1, 2, 3, 4]


def test_distinct_survives_keys_wider_than_an_integer():
    rows = np.random.default_rng(0).integers(0, 2, (200, 5)) << 30
    examples, kinds = distinct(*rows.T)
    np.testing.assert_array_equal(rows[examples], np.unique(rows, axis=0))
    np.testing.assert_array_equal(rows[examples][kinds], rows)
