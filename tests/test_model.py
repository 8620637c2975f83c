import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import asrkit
from asrkit._core.storage import cached, digest, load_record, save_record
from asrkit.model_format import PARTS
from asrkit.ready import save_variant
from tests.toys import RATE, WORDS, speak

SAMPLES = speak(WORDS, np.random.default_rng(0))[0]


@pytest.fixture
def folder(toy_model, tmp_path):
    return shutil.copytree(toy_model, tmp_path / "model")


FORMAT_1 = Path(__file__).with_name("saved_models") / "format-1"


@pytest.mark.parametrize(("name", "expected"), json.loads((FORMAT_1 / "results.json").read_text()).items())
def test_released_models_give_the_results_that_their_release_gave(name, expected, tmp_path):
    """Never make these again: they stand for the models that users have."""
    model = asrkit.Model.load(FORMAT_1 / name)
    result = asrkit.load(model).transcribe(SAMPLES, RATE)
    assert result.text.split() == [word for word, *_ in expected["words"]]
    found = [(word.start, word.end, word.confidence) for word in result.words]
    np.testing.assert_allclose(found, [numbers for _, *numbers in expected["words"]], atol=0.011)
    # The cost also shows how well the speaker was adapted to, which is the decoder's business and may improve.
    gain = expected["cost"] - result.lattice.nbest(1)[0].cost
    assert -0.1 < gain < (5 if model.acoustic.adaptation else 0.1)
    model.save(tmp_path)
    assert digest(asrkit.Model.load(tmp_path)) == digest(model)


def test_a_loaded_model_keeps_no_file_open(folder):
    descriptors = Path("/proc/self/fd")
    if not descriptors.exists():
        pytest.skip("Only Linux lists a process's open files.")
    before, model = len(list(descriptors.iterdir())), asrkit.Model.load(folder)
    assert len(list(descriptors.iterdir())) <= before
    assert len(repr(model)) < 100 and len(repr(model.acoustic)) < 100


def test_the_environment_may_name_the_default_model(toy_model, monkeypatch):
    monkeypatch.setenv("ASRKIT_MODEL", str(toy_model))
    assert asrkit.load().transcribe(SAMPLES, RATE).text == " ".join(WORDS)


def test_a_ready_model_is_a_variant_of_the_bundled_one_unless_a_folder_has_its_name(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("asrkit.ready.BUNDLED", folder)
    monkeypatch.chdir(tmp_path)
    base = asrkit.Model.load()
    variant = replace(base.with_acoustic(adaptation=None), weights=asrkit.Weights(9.0))
    save_variant(variant, folder / "english")
    (tmp_path / "english").mkdir()  # such as a corpus
    assert digest(asrkit.Model.load("english")) == digest(variant) and not list(folder.glob("english/arc_*"))
    base.save("english")
    assert digest(asrkit.Model.load("english")) == digest(base)
    with pytest.raises(asrkit.AsrkitError, match="no such model.*english-fast"):
        asrkit.load("englsh")


def test_saving_over_a_model_leaves_only_the_new_one_and_the_users_files(folder):
    model = asrkit.Model.load(folder)
    changed, before = model.with_acoustic(adaptation=None), len(list(folder.iterdir()))
    (folder / "notes.txt").write_text("mine")
    changed.save(folder)
    assert digest(asrkit.Model.load(folder)) == digest(changed) != digest(model)
    assert (folder / "notes.txt").exists() and len(list(folder.iterdir())) < before


def test_a_full_disk_leaves_the_old_model_whole(folder, monkeypatch):
    model, calls = asrkit.Model.load(folder), iter(range(100))

    def fsync(_):
        if next(calls) == 10:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        model.with_acoustic(scorer=replace(model.gmm, means=model.gmm.means + 1)).save(folder)
    assert digest(asrkit.Model.load(folder)) == digest(model)


def test_saves_at_the_same_time_leave_one_whole_model(toy_model, folder):
    model = asrkit.Model.load(toy_model)
    rivals = [model.with_acoustic(scorer=replace(model.gmm, means=model.gmm.means + shift)) for shift in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rival: rival.save(folder), rivals))
    assert digest(asrkit.Model.load(folder)) in map(digest, rivals)


@pytest.mark.parametrize("name", ["thesis.txt", "model.json"])
def test_a_folder_of_something_else_is_refused(toy_model, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(asrkit.AsrkitError, match="not an asrkit model"):
        asrkit.Model.load(toy_model).save(tmp_path)


def test_a_compact_model_keeps_three_digits(toy_model, tmp_path, monkeypatch):
    monkeypatch.setattr("asrkit._core.storage.encoding._WORTH_NARROWING", 10)
    model = asrkit.Model.load(toy_model)
    model.save(tmp_path, compact=True)
    np.testing.assert_allclose(asrkit.Model.load(tmp_path).gmm.variances, model.gmm.variances, rtol=1e-3)
    np.testing.assert_array_equal(asrkit.Model.load(tmp_path).phones.tree.roots, model.phones.tree.roots, strict=True)


@pytest.mark.parametrize(("limit", "size"), [(1 << 15, 2), (1 << 23, 3), (1 << 24, 4), (1 << 40, 8)])
def test_compact_integers_are_exact_and_take_as_few_bytes_as_they_need(tmp_path, limit, size):
    values = np.append(np.random.default_rng(0).integers(-limit, limit, 200_000), [-limit, limit - 1])
    save_record(values, tmp_path, PARTS, compact=True)
    np.testing.assert_array_equal(load_record(tmp_path, PARTS), values, strict=True)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) // len(values) == size


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"asrkit_format": 2', '"asrkit_format": 99', "upgrade"),
        ('"asrkit.weights"', '"subprocess:Popen"', "not registered"),
        ('"version": 1', '"version": 99', "Upgrade"),
        ('"array": "', '"array": "../', "not an array's name"),
        ('"padding": 120', '"padding": true', "cannot be a bool"),
        ('"padding": 120', f'"padding": {10**400}', "too large"),
        ("{", "", "damaged"),
    ],
    ids=["format", "class", "version", "path", "bool", "huge", "syntax"],
)
def test_a_damaged_index_is_named(folder, old, new, message):
    (folder / "model.json").write_text((folder / "model.json").read_text().replace(old, new))
    with pytest.raises(asrkit.AsrkitError, match=message):
        asrkit.load(folder)


def test_pickled_arrays_are_never_loaded(folder):
    np.save(next(folder.glob("means-*")), np.array([print], object), allow_pickle=True)
    with pytest.raises(asrkit.AsrkitError, match="damaged"):
        asrkit.load(folder)


@pytest.mark.parametrize(
    "damage",
    [lambda raw: b"", lambda raw: raw[:-1], lambda raw: b"PK\3\4" + raw, lambda raw: raw.replace(b"<f4", b"|V4", 1)],
    ids=["empty", "cut", "zip", "opaque"],
)
def test_a_file_that_holds_no_numbers_is_refused(folder, damage):
    path = next(folder.glob("window-*"))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(asrkit.AsrkitError, match="damaged"):
        asrkit.load(folder)


def with_first(array, value):
    changed = array.copy()
    changed.flat[:1] = value
    return changed


@pytest.mark.parametrize(
    "damage",
    [
        lambda array: array[:-1],
        lambda array: array[..., :-1],
        lambda array: array[None],
        lambda array: array.astype(str),
        lambda array: array.astype(np.float64 if array.dtype.kind != "f" else np.int32),
        lambda array: with_first(array, np.nan if array.dtype.kind == "f" else 30_000 if array.itemsize > 1 else 1),
        lambda array: with_first(array, -30_000 if array.itemsize > 1 else 0),
    ],
    ids=["rows", "columns", "axes", "text", "kind", "high", "low"],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_array_gives_an_error_or_a_result_and_never_a_crash(folder, damage):
    refused = 0
    for path in sorted(folder.glob("*.npy")):
        sound = np.load(path)
        np.save(path, damage(sound))
        try:
            asrkit.load(folder).transcribe(SAMPLES[:RATE], RATE)
        except asrkit.AsrkitError:
            refused += 1
        np.save(path, sound)
    assert refused >= 10


def test_damaged_numbers_likewise(folder):
    index, loaded = json.loads((folder / "model.json").read_text()), 0
    waiting = [index["content"]["fields"]]
    while waiting:
        record = waiting.pop()
        for name, sound in record.items():
            waiting += [sound["fields"]] if isinstance(sound, dict) and "part" in sound else []
            for record[name] in (None, -1, "x", [], 0.5):
                (folder / "model.json").write_text(json.dumps(index))
                with suppress(asrkit.AsrkitError):
                    asrkit.load(folder).transcribe(SAMPLES[:RATE], RATE)
                    loaded += 1
            record[name] = sound
    assert loaded < 60


def test_the_cache_builds_once_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRKIT_CACHE", str(tmp_path))
    built = iter(asrkit.Weights(number) for number in range(1, 9))
    first, second = (cached("key", [asrkit.Weights], lambda: next(built)) for _ in range(2))
    assert first == second
    index = next(tmp_path.rglob("model.json"))
    index.write_bytes(index.read_bytes()[:40])
    assert cached("key", [asrkit.Weights], lambda: next(built)) == asrkit.Weights(2)
    monkeypatch.setenv("ASRKIT_CACHE", str(index / "cannot be a folder"))
    assert cached("key", [asrkit.Weights], lambda: next(built)) == asrkit.Weights(3)
