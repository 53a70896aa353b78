"""Data that could be read in two ways is read in the right one."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image
from run_checks import pictures
from scipy.io import savemat

import uflviz
from uflviz import methods
from uflviz.bundled import resource
from uflviz.data.dataset import Recipe
from uflviz.data.prepare import Origin, prepare
from uflviz.run import Run

X = np.random.default_rng(0).random((40, 4, 4))
Y = np.arange(40) % 2


def read(source, as_is=True):
    return prepare(Origin(source, as_is), Recipe("digits", "unit"), 0)


@pytest.mark.parametrize("count", [100, 400])
def test_a_square_number_of_digits_are_still_digits(count):
    x = prepare(Origin(), Recipe("digits", "unit", count=count), 0).train.x
    for matrix in (x, x.T):
        np.testing.assert_array_equal(read(matrix).train.x, x)


def test_noise_in_repeated_rows_is_not_turned_round():
    x = np.random.default_rng(0).random((200, 36)).repeat(2, 0)
    assert read(x).layout.shape == (6, 6)


@pytest.mark.parametrize(
    ("given", "shape"), [((300, 192), (8, 8, 3)), ((50, 5, 3), (5, 3)), ((9, 9, 3), (9, 9, 3))]
)
def test_examples_are_not_taken_for_one_picture(given, shape):
    assert read(np.random.default_rng(0).random(given)).layout.shape == shape


@pytest.mark.parametrize(
    "source",
    [(X, Y), {"target_names": ["a", "b"], "x": X, "y": Y}, {"class": [5, 6], "x": X, "y": Y}],
)
def test_the_labels_are_those_of_the_examples(source):
    np.testing.assert_array_equal(read(source).train.y, Y)


def test_labels_too_large_for_integers_stay_apart():
    assert read((X, Y * 1e20 + 1e20)).layout.classes.tolist() == [1e20, 2e20]


def test_matlabs_padded_labels_and_tables_of_cells(tmp_path):
    cells = np.empty(40, object)
    cells[:] = list(X)
    savemat(tmp_path / "a.mat", {"X": X.T, "y": np.array(["cat", "horse"])[Y]})
    savemat(tmp_path / "b.mat", {"C": cells.reshape(8, 5)})
    assert read(tmp_path / "a.mat").layout.classes.tolist() == ["cat", "horse"]
    np.testing.assert_allclose(read(tmp_path / "b.mat").train.x, X.reshape(40, -1), 1e-6)


def test_a_blank_frame_does_not_set_the_scale():
    x = (X * 4095 + 30_000).astype(np.uint16)
    spoiled = read((np.concatenate([x, x[:1] * 0]), np.append(Y, 0)), as_is=False).train.x
    np.testing.assert_array_equal(spoiled[:-1], read((x, Y), as_is=False).train.x)
    assert not spoiled[-1].any()


def test_parts_in_different_units_are_refused():
    with pytest.raises(uflviz.InputError, match=r"test examples lie in 0\.\.1"):
        read({"x_train": X * 255, "y_train": Y, "x_test": X, "y_test": Y}, as_is=False)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_faint_example_is_encoded_alone_as_among_the_others(tmp_path, precision):
    x = (X * np.linspace(0.3, 2, 40)[:, None, None]).astype(precision)
    np.save(tmp_path / "x.npy", x)
    run = uflviz.train("pca", data=tmp_path / "x.npy", patch=4)
    run.save(tmp_path / "run.npz")
    prepared = run.dataset.train.x
    expected = run.scene().model.encode(prepared)
    for own in (run, uflviz.load(tmp_path / "run.npz")):
        for given in (x, prepared):
            codes = np.concatenate([own.encode(one) for one in given])
            np.testing.assert_allclose(codes, expected, atol=1e-5)


SCENES = (pictures().repeat(2, 1).repeat(2, 2) * 400 + 30_000).astype(np.uint16)
TILES = SCENES.reshape(3, 4, 20, 4, 20).swapaxes(2, 3).reshape(-1, 20, 20)


def spoiled(stack, value=65_535):
    stack = stack.copy()
    stack[1, 5, 7] = value
    return stack


@pytest.mark.parametrize("value", [0, 65_535])
@pytest.mark.parametrize(
    ("stack", "recipe"),
    [
        (SCENES, Recipe("photos", "unit", 8, 300)),
        (SCENES, Recipe("photos", "centred", 8, 300, whiten=True)),
        (TILES, Recipe("digits", "unit")),
        (np.concatenate([TILES, TILES[:1] * 0]), Recipe("digits", "unit")),
        ([*SCENES[:2], SCENES[2, 3:]], Recipe("digits", "unit")),
    ],
)
def test_a_hot_or_dead_pixel_does_not_set_the_scale(tmp_path, stack, recipe, value):
    found = []
    for hot in (False, True):
        for i, picture in enumerate(stack):
            picture = picture.copy()
            picture[5, 7] = value if hot and i == 1 else picture[5, 7]
            tifffile.imwrite(tmp_path / f"{i:02}.tif", picture)
        found.append(prepare(Origin(tmp_path), recipe, 0))
    clean, hot = found
    assert np.quantile(abs(hot.train.x - clean.train.x), 0.99) < 0.03
    assert "clipped" in hot.layout.description and "clipped" not in clean.layout.description


def test_stars_and_lone_dots_are_no_hot_pixels():
    y, x = np.mgrid[-50:50, -50:50]
    sky = 100 + np.random.default_rng(0).random((2, 100, 100))
    for stack in (sky + 60_000 * np.exp(-(x**2 + y**2) / 2), np.eye(900).reshape(-1, 30, 30)):
        assert read(stack, as_is=False).layout.mended is None


@pytest.mark.parametrize("mend", [True, False])
def test_a_run_reopens_with_the_pixels_that_it_was_trained_on(tmp_path, mend):
    np.save(tmp_path / "x.npy", raw := spoiled(TILES))
    pca = methods.find("pca")
    trainer = replace(pca, recipe=lambda settings: replace(pca.recipe(settings), mend=mend))
    settings = pca.defaults().changed({"patch": 20})
    run = Run.new(trainer, None, settings, 0, Origin(tmp_path / "x.npy")).train()
    run.save(tmp_path / "run.npz")
    opened = uflviz.load(tmp_path / "run.npz")
    assert (opened.layout.mended is not None) == mend
    np.testing.assert_array_equal(opened.load_data().train.x, run.dataset.train.x)
    np.testing.assert_allclose(opened.layout.rows(raw), run.dataset.train.x, atol=1e-5)


@pytest.mark.parametrize("scaling", ["squash", "centred"])
@pytest.mark.parametrize("white", [1, 255.0])
def test_raw_patches_are_whitened_nearly_as_their_picture_was(scaling, white):
    photo = np.asarray(Image.open(min(resource("photos").iterdir())).convert("L")) / 255 * white
    dataset = prepare(Origin([photo]), Recipe("photos", scaling, 8, 500, whiten=True), 0)
    raw, x = dataset.raw_sample, dataset.train.x[:64]
    assert (dataset.layout.rows(raw, lambda: dataset) - x).var() < 0.35 * x.var()
    np.testing.assert_array_equal(dataset.layout.rows(x, lambda: dataset), x)
