"""Data that could be read in two ways is read in the right one."""

import numpy as np
import pytest
from scipy.io import savemat

import uflviz
from uflviz.data.dataset import Recipe
from uflviz.data.prepare import Origin, prepare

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
