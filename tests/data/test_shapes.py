"""Data that could be read in two ways is read in the right one."""

import numpy as np
import pytest
from scipy.io import savemat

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
