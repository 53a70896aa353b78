"""An array's shape and the options decide how it is read. Where they do not, the user is asked."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from uflviz.data.dataset import Recipe
from uflviz.data.origin import AmbiguousData, Origin
from uflviz.data.prepare import prepare
from uflviz.data.readers.source import read
from uflviz.data.shapes import from_array
from uflviz.errors import InputError
from uflviz.runs.options import Request

X = np.random.default_rng(0).random((40, 4, 4))
Y = np.arange(40) % 2


def shape_of(given, order="C", count=0, **options):
    y = np.zeros(count) if count else None
    return from_array(np.zeros(given), "x", Origin(**options), y, order).train.images.shape


@pytest.mark.parametrize(
    ("given", "order", "options", "expected"),
    [
        ((1600, 40), "C", {}, (1600, 40)),
        ((1600, 40), "C", {"shape": (40, 40)}, (40, 40, 40)),
        ((1600, 40), "C", {"examples_in": "columns"}, (40, 40, 40)),
        ((100, 784), "C", {}, (100, 28, 28)),
        ((500, 560), "C", {"count": 500}, (500, 560)),
        ((60, 5000), "C", {}, (60, 5000)),
        ((784, 30), "C", {"count": 30}, (30, 28, 28)),
        ((90, 16), "C", {}, (90, 16)),
        ((90, 4), "C", {"shape": (2, 2)}, (90, 2, 2)),
        ((90, 7), "C", {"shape": (1, 7)}, (90, 1, 7)),
        ((90, 64), "C", {"shape": (64,)}, (90, 64)),
        ((90, 192), "C", {"channels": "last"}, (90, 8, 8, 3)),
        ((900,), "C", {}, (1, 900)),
        ((900,), "C", {"shape": (30,)}, (30, 30)),
        ((1000, 1), "C", {}, (1, 1000)),
        ((900, 1), "C", {}, (1, 900)),
        ((90, 40, 1), "C", {}, (90, 40)),
        ((90, 1, 40), "C", {}, (90, 40)),
        ((50, 5, 3), "C", {}, (50, 5, 3)),
        ((9, 9, 3), "C", {}, (1, 9, 9, 3)),
        ((40, 50, 4), "C", {}, (1, 40, 50, 4)),
        ((40, 50, 4), "C", {"shape": (40, 50, 3)}, (1, 40, 50, 3)),
        ((5, 40, 50), "C", {"channels": "first"}, (1, 40, 50, 5)),
        ((90, 6, 7), "C", {"shape": (42,)}, (90, 42)),
        ((90, 8, 8, 5), "C", {}, (90, 8, 8, 5)),
        ((90, 2, 8, 8), "C", {}, (90, 8, 8, 2)),
        ((90, 1, 8, 9), "C", {}, (90, 8, 9)),
        ((90, 8, 9, 1), "C", {"shape": (8, 9)}, (90, 8, 9)),
        ((8, 8, 3, 90), "C", {}, (90, 8, 8, 3)),
        ((64, 10_000), "F", {}, (10_000, 8, 8)),
        ((5000, 400), "F", {}, (5000, 20, 20)),
        ((2, 45), "F", {}, (45, 2)),
        ((40, 50, 3), "F", {}, (3, 40, 50)),
        ((8, 9, 5, 90), "F", {}, (90, 8, 9, 5)),
        ((90, 8, 8, 3), "F", {}, (90, 8, 8, 3)),
    ],
)
def test_the_shape_and_the_options_decide(given, order, options, expected):
    assert shape_of(given, order, **options) == expected


@pytest.mark.parametrize(
    ("given", "order", "expected"),
    [
        ((64, 10_000), "C", [(64, 100, 100), (10_000, 8, 8)]),
        ((200, 310), "C", [(200, 310), (1, 200, 310)]),
        ((256, 256), "F", [(256, 16, 16), (256, 16, 16), (1, 256, 256)]),
        ((30, 3072), "C", [(30, 32, 32, 3), (30, 32, 32, 3), (30, 3072)]),
        ((256, 256, 10), "C", [(10, 256, 256), (1, 256, 256, 10)]),
        ((28, 28, 90), "C", [(28, 28, 90), (90, 28, 28)]),
        ((90, 8, 8, 16), "C", [(90, 8, 8, 16), (90, 8, 16, 8)]),
        ((100, 784), "F", [(784, 10, 10), (100, 28, 28)]),
    ],
)
def test_each_reading_that_is_offered_can_be_chosen(given, order, expected):
    with pytest.raises(AmbiguousData, match="--shape") as caught:
        shape_of(given, order)
    assert [shape_of(given, order, **own) for _, own in caught.value.readings] == expected
    assert len({label for label, _ in caught.value.readings}) == len(expected)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("channels", ["first", "last"])
@pytest.mark.parametrize("transpose", [False, True])
def test_flat_pictures_come_out_upright(order, channels, transpose):
    x = np.random.default_rng(0).random((9, 6, 4, 5))
    stored = x.swapaxes(1, 2) if (order == "F") != transpose else x
    rows = (np.moveaxis(stored, 3, 1) if channels == "first" else stored).reshape(9, -1)
    origin = Origin(shape=(6, 4, 5), channels=channels, transpose=transpose)
    for matrix in (rows, rows.T):
        np.testing.assert_array_equal(from_array(matrix, "x", origin, None, order).train.images, x)


def test_row_major_pixels_in_a_mat_file_are_upright_when_transposed(tmp_path):
    x = np.random.default_rng(0).random((40, 6, 6))
    savemat(tmp_path / "a.mat", {"X": x.reshape(40, -1), "y": Y[:, None]})
    np.testing.assert_array_equal(read(Origin(tmp_path / "a.mat", transpose=True)).train.images, x)


def test_every_split_is_read_like_the_training_set():
    data = {"x_train": np.zeros((7, 90)), "y_train": range(90), "x_test": np.zeros((7, 7))}
    data["x_test"][0], data["y_test"] = 1, range(7)
    assert read(Origin(data)).parts["test"].images[:, 0].all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": (5, 5)}, "40 × 4 × 4, which does not fit --shape 5x5"),
        ({"shape": (0, 4)}, "one, two or three sizes"),
        ({"shape": (2, 2, 2, 2)}, "one, two or three sizes"),
        ({"examples_in": "pages"}, "one of rows, columns"),
        ({"shape": (4, 4), "examples_in": "columns"}, "does not fit"),
        ({"shape": (4, 4), "channels": "first"}, "--channels first does not apply"),
        ({"shape": 16, "transpose": True}, "--transpose does not apply"),
        ({"header": False}, "--header no does not apply"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(Request.of(None, None, X, **options).origin)


def test_the_bundled_data_takes_no_options():
    with pytest.raises(InputError, match="bundled"):
        prepare(Origin(shape=(8, 8)), Recipe("digits", "unit"), 0)


def test_masked_values_are_refused():
    masked = np.ma.masked_greater(X, 0.9)
    for source in (masked, list(masked), list(masked[:, 0]), (X, np.ma.masked_equal(Y, 1))):
        with pytest.raises(InputError, match="masked"):
            read(Origin(source))
    np.testing.assert_array_equal(read(Origin(np.ma.array(X))).train.images, X)


def test_pictures_with_different_channels_are_refused():
    assert read(Origin([np.zeros((9, 9)), np.zeros((9, 9, 3))])).rgb
    with pytest.raises(InputError, match="same channels"):
        read(Origin([np.zeros((9, 9)), np.zeros((9, 9, 5))]))


@pytest.mark.parametrize(
    "source",
    [
        (X, Y),
        (X, np.eye(2)[Y]),
        {"target_names": ["a", "b"], "x": X, "y": Y},
        {"class": [5, 6], "x": X, "y": Y},
    ],
)
def test_the_labels_are_those_of_the_examples(source):
    np.testing.assert_array_equal(read(Origin(source)).train.labels, Y)


def test_labels_too_large_for_integers_stay_apart():
    assert set(read(Origin((X, Y * 1e20 + 1e20))).train.labels) == {1e20, 2e20}


@pytest.mark.parametrize("dtype", [float, object])
def test_fractions_are_never_classes(dtype):
    assert read(Origin((X, (Y + 0.5).astype(dtype)))).train.labels is None


@pytest.mark.parametrize("y", [Y.astype(object), [*Y * 1.0], pd.Series(Y, dtype=object)])
def test_numbers_held_as_objects_stay_numbers(y):
    assert read(Origin((X, y))).train.labels.tolist() == Y.tolist()


@pytest.mark.parametrize("held", [list, lambda y: np.array(y, object), pd.Series])
@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("label", ["cat", 3])
def test_a_missing_label_is_no_class(held, gap, label):
    with pytest.raises(InputError, match="missing"):
        read(Origin((X, held([label] * 39 + [gap]))))


def test_the_words_none_and_nan_are_classes():
    assert set(read(Origin((X, ["None", "nan"] * 20))).train.labels) == {"None", "nan"}


RAGGED = [[0], [0, 1]] * 20


@pytest.mark.parametrize("source", [(X, RAGGED), {"x": X, "y": RAGGED}, {"x": RAGGED}, RAGGED])
def test_rows_of_different_lengths_are_refused(source):
    with pytest.raises(InputError, match="different lengths"):
        read(Origin(source))


def test_a_ragged_list_beside_the_data_is_only_another_variable():
    with pytest.raises(AmbiguousData, match="--variable x"):
        read(Origin({"x": X, "boxes": [RAGGED] * 2}))


def test_labels_that_differ_in_case_or_unicode_form_are_one_class():
    labels = ["Caf\u00e9", "cafe\u0301", "cafe", "CAF\u00c9"] * 10
    assert set(read(Origin((X, labels))).train.labels) == {"Caf\u00e9", "cafe"}


def test_matlabs_padded_labels_and_tables_of_cells(tmp_path):
    cells = np.empty(40, object)
    cells[:] = list(X)
    savemat(tmp_path / "a.mat", {"X": X.T, "y": np.array(["cat", "horse"])[Y]})
    savemat(tmp_path / "b.mat", {"C": cells.reshape(8, 5)})
    assert set(read(Origin(tmp_path / "a.mat")).train.labels) == {"cat", "horse"}
    pictures = read(Origin(tmp_path / "b.mat")).train.images
    np.testing.assert_array_equal([picture.read(1) for picture in pictures], X)
