"""Whole examples: ready-made patches, labelled sets, and new inputs to a trained model."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat, savemat

from uflviz.bundled import resource
from uflviz.data.dataset import Recipe
from uflviz.data.origin import Origin
from uflviz.data.prepare import prepare
from uflviz.errors import InputError

RNG = np.random.default_rng(0)
PATCHES = RNG.uniform(0.1, 0.9, (200, 64)).astype(np.float32)
X = RNG.integers(256, size=(120, 5, 7), dtype=np.uint8)
X[:, 0, 0] = np.arange(120)  # so that each example can be recognised
SQUASH = Recipe("photos", "squash", 12, 10_000, whiten=True)
CLASSIFY = Recipe("digits", "unit", labelled=True)
COURSE = replace(CLASSIFY, side=16, exact=True)


def load(source, recipe=CLASSIFY, seed=0, as_is=False):
    return prepare(Origin(source, as_is), recipe, seed)


def identities(split):
    return np.rint(split.x[:, 0] * 255).astype(int)


@pytest.mark.parametrize(
    ("scaling", "x"), [("squash", PATCHES), ("unit", PATCHES), ("centred", PATCHES - 0.5)]
)
def test_ready_patches_in_range_are_left_alone(scaling, x):
    dataset = load(x, replace(SQUASH, scaling=scaling))
    np.testing.assert_array_equal(dataset.train.x, x)
    assert dataset.layout.shape == (8, 8) and dataset.layout.patches
    assert dataset.places is None and dataset.pictures == ()


@pytest.mark.parametrize(("gain", "offset"), [(255, 0), (1, -0.5), (1e-4, 0)])
def test_other_ready_patches_get_the_usual_scaling(gain, offset):
    patches = 0.5 + 0.4 * ((PATCHES - 0.5) / 0.4) ** 9  # mostly faint, as in photos
    x, centred = gain * patches + offset, patches - patches.mean(1, keepdims=True)
    expected = 0.5 + 0.4 * np.clip(centred / (3 * centred.std(ddof=1)), -1, 1)
    np.testing.assert_allclose(load(x, SQUASH).train.x, expected, atol=1e-5)
    unit = load(x, replace(SQUASH, scaling="unit")).train.x
    assert 0 <= unit.min() <= 0.11 and 0.89 <= unit.max() <= 1
    assert 0.05 < load(x, replace(SQUASH, scaling="centred")).train.x.var() < 0.11


@pytest.mark.parametrize(("power", "patch"), [(1, 0), (1, 8), (15, 0)])
def test_examples_in_bytes_are_prepared_as_those_in_fractions(power, patch):
    x = 0.5 + 0.5 * np.linspace(-1, 1, 6400)[np.random.default_rng(0).permutation(6400)] ** power
    small, large = (load(k * x.reshape(-1, 8, 8), replace(SQUASH, patch=patch)) for k in (1, 255))
    np.testing.assert_allclose(small.train.x, large.train.x, atol=1e-5)
    assert bool(large.layout.preparation.squash) == (power > 1)  # only the faint ones


@pytest.mark.parametrize(("shape", "side"), [((64, 100), 10), ((100, 64), 8), ((10, 81), 9)])
def test_a_row_holds_the_pixels(shape, side):
    assert load(RNG.random(shape), SQUASH).layout.shape == (side, side)


def test_pictures_the_size_of_a_patch_are_ready_patches():
    dataset = load(PATCHES.reshape(-1, 8, 8), replace(SQUASH, patch=8))
    np.testing.assert_array_equal(dataset.train.x, PATCHES)


def test_as_is_uses_every_example_untouched():
    dataset = load(X, replace(SQUASH, count=10, validation=0.2), as_is=True)
    np.testing.assert_array_equal(dataset.train.x, X.reshape(120, -1))
    with pytest.raises(InputError, match="differ in size"):
        load([X[0], X[1, 1:]], SQUASH, as_is=True)


@pytest.mark.parametrize("names", [[1, 2, 3], [-5, 40, 7], ["cat", "007", "é"], [0.0, 1.0, 2.0]])
def test_a_sorted_set_gets_stratified_parts_and_keeps_its_labels(names):
    y = np.repeat(names, [60, 40, 20])
    dataset = load({"x_train": X, "y_train": y}, replace(CLASSIFY, validation=0.25))
    splits = dataset.train, dataset.validation, dataset.test
    assert sorted(np.concatenate([identities(split) for split in splits])) == list(range(120))
    for split, size in zip(splits, (72, 24, 24), strict=True):
        labels = dataset.layout.classes[split.y]
        np.testing.assert_array_equal(labels, y[identities(split)])
        counts = [(labels == name).sum() for name in names]
        np.testing.assert_allclose(counts, np.array([3, 2, 1]) * size / 6, atol=1)
    assert len(set(dataset.train.y[:20])) == 3
    assert "24 others held out as a test set" in dataset.layout.description
    assert dataset.layout.shape == (5, 7) and not dataset.layout.patches


def test_the_count_takes_a_seeded_fair_subset():
    data = {"x_train": X, "y_train": np.arange(120) // 20, "x_test": X[:9], "y_test": [0] * 9}
    first, again, other = (load(data, replace(SQUASH, count=30), seed) for seed in (1, 1, 2))
    assert np.bincount(first.train.y).tolist() == [5] * 6
    assert first.layout.fingerprint == again.layout.fingerprint != other.layout.fingerprint
    assert identities(first.test).tolist() == list(range(9))
    np.testing.assert_allclose(first.raw_sample, first.train.x * 255, atol=1e-4)


@pytest.mark.parametrize(
    "names", [("x", "y"), ("trainImages", "trainLabels"), ("Xtrain", "ytrain")]
)
@pytest.mark.parametrize("one_hot", [False, True])
def test_other_names_and_one_hot_labels(names, one_hot):
    y = np.arange(120) % 4
    data = dict(zip(names, (X, np.eye(4)[y] if one_hot else y[:, None]), strict=True))
    train = load(data).train
    np.testing.assert_array_equal(train.y, identities(train) % 4)


GOOD = {"x_train": X, "y_train": np.arange(120) % 2}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (X, "needs labels"),
        (GOOD | {"y_train": [0, 1] * 50}, "120 examples but 100 labels"),
        (GOOD | {"y_train": [4] * 120}, "single class to train on, 4"),
        (GOOD | {"y_train": [0, np.nan] * 60}, "missing"),
        (GOOD | {"x_test": X[:2, 1:], "y_test": [0, 1]}, "test pictures are 4 × 7 .* 5 × 7"),
        (GOOD | {"x_test": X[:2]}, "no labels for x_test"),
        (GOOD | {"y_test": [0, 1]}, "no examples for y_test"),
        (GOOD | {"x_test": X[:2], "y_test": ["0", "1"]}, "text and others are numbers"),
        (GOOD | {"y_train": np.arange(120)}, "none is left to test"),
    ],
)
def test_a_bad_labelled_set_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        load(data)


@pytest.mark.parametrize("top", ["", "train/"])
def test_a_subfolder_for_each_class(tmp_path, top):
    for i in range(12):
        folder = tmp_path / (top and ("train" if i < 10 else "test")) / ("007", "thumbs up")[i % 2]
        folder.mkdir(parents=True, exist_ok=True)
        # Mixed sizes and mixed depths: the two classes are black and white all the same.
        picture = np.full((10 + (i == 3), 8), i % 2 * 255, np.uint8)
        picture[0, 0] ^= i  # or they would be copies, which stay on one side
        Image.fromarray(picture * np.uint16(257) if i < 4 else picture).save(folder / f"{i}.png")
    dataset = load(tmp_path)
    assert dataset.layout.classes.tolist() == ["007", "thumbs up"]
    assert (len(dataset.train.x), len(dataset.test.x), dataset.layout.shape) == (10, 2, (10, 8))
    for split in (dataset.train, dataset.test):
        np.testing.assert_allclose(split.x.mean(1), split.y, atol=1e-3)


def test_labelled_photos_are_shrunk_for_a_classifier_and_cut_for_the_others():
    data = {"x": RNG.integers(256, size=(6, 150, 300), dtype=np.uint8), "y": [0, 1] * 3}
    assert load(data).layout.shape == (32, 64)
    assert load(data, SQUASH).layout.shape == (12, 12)


def test_the_courses_struct_comes_back_exactly(course_file):
    path = course_file("data_set.mat")
    data, dataset = loadmat(path, simplify_cells=True)["data"], load(path, COURSE)
    splits = {"training": dataset.train, "validation": dataset.validation, "test": dataset.test}
    for name, split in splits.items():
        assert split.x.dtype == np.float64
        np.testing.assert_array_equal(split.x, data[name]["inputs"].T)
        np.testing.assert_array_equal(split.y, data[name]["targets"].argmax(0))


@pytest.mark.parametrize("count", [10, 30, 256])
def test_a_struct_keeps_its_order_and_a_missing_field_is_named(tmp_path, count):
    y = np.sort(np.arange(count) % 7)
    split = {"inputs": RNG.random((256, count)) / 10, "targets": np.eye(10)[y].T}
    data = dict.fromkeys(("training", "validation", "test"), split)
    savemat(tmp_path / "a.mat", {"data": data})
    dataset = load(tmp_path / "a.mat", COURSE)
    np.testing.assert_array_equal(dataset.train.x, split["inputs"].T)
    np.testing.assert_array_equal(dataset.train.y, y)
    savemat(tmp_path / "a.mat", {"data": data | {"test": {"inputs": split["inputs"]}}})
    with pytest.raises(InputError, match=r"lacks data\.test\.targets"):
        load(tmp_path / "a.mat", COURSE)


@pytest.fixture(scope="module")
def digits():
    with np.load(resource("mnist.npz")) as file:
        return load(None, Recipe("digits", "unit", count=50)), file["x_train"][:50]


def test_the_bundled_digits_are_the_first_ones(digits):
    dataset, raw = digits
    np.testing.assert_array_equal(dataset.train.x, raw.reshape(50, -1) / np.float32(255))
    assert dataset.train.y[:5].tolist() == [5, 0, 4, 1, 9]
    assert dataset.test.x.shape == (10_000, 784)


def test_bundled_digits_stand_in_for_the_courses():
    dataset = load(None, COURSE)
    splits = dataset.train, dataset.validation, dataset.test
    assert [split.x.shape for split in splits] == [(1000, 256), (1000, 256), (9000, 256)]
    assert dataset.train.y.tolist() == list(range(10)) * 100
    assert dataset.train.x.reshape(-1, 16, 16)[:, [0, 15]].any(2).mean() > 0.9
    assert "stand in" in dataset.layout.description
