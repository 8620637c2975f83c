import pickle
import resource

import numba
import pytest

from asrkit._core.jit import kernel


@pytest.fixture(autouse=True)
def private_cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def is_loaded_from_the_cache(number=21):
    """Define and call a kernel anew, as a new process would."""

    @kernel
    def double(number):
        return 2 * number

    assert double(number) == 2 * number
    return bool(double.stats.cache_hits)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data.replace(b"numba.core", b"numba.\xffore"),
        lambda data: pickle.dumps(numba.__version__) + pickle.dumps(None),
    ],
    ids=["empty", "cut off", "zeros", "changed bytes", "another pickle"],
)
def test_a_damaged_cache_heals(tmp_path, suffix, damage):
    assert [is_loaded_from_the_cache() for _ in range(2)] == [False, True]
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [is_loaded_from_the_cache() for _ in range(2)] == [False, True]


def test_code_for_other_argument_types_is_never_run(tmp_path):
    assert not is_loaded_from_the_cache(21) and not is_loaded_from_the_cache(0.25)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert [is_loaded_from_the_cache(0.25) for _ in range(2)] == [False, True]


def test_a_full_disk_costs_only_time():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        loaded = [is_loaded_from_the_cache() for _ in range(2)]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert loaded + [is_loaded_from_the_cache() for _ in range(2)] == [False, False, False, True]
