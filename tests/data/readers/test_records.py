"""A table's header says whether its rows are records, signals or pictures."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from uflviz.data.origin import Origin
from uflviz.data.readers.source import read
from uflviz.errors import InputError

X = np.random.default_rng(0).random((30, 25)).round(3)
Y = np.arange(30) % 3


@pytest.fixture
def table(tmp_path):
    def table(titles, *columns, **options):
        rows = [titles] * bool(titles) + np.column_stack(columns).tolist()
        (tmp_path / "a.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return read(Origin(tmp_path / "a.csv", **options))

    return table


@pytest.mark.parametrize("first", [True, False])
def test_the_counting_header_of_pandas_is_no_example(table, first):
    found = table([0, *range(25)], Y, X) if first else table([*range(25), 0], X, Y)
    np.testing.assert_allclose(found.train.images, X.reshape(30, 5, 5))
    np.testing.assert_array_equal(found.train.labels, Y)


@pytest.mark.parametrize("unit", ["", " nm"])
@pytest.mark.parametrize("x", [X, np.sort(X)])
def test_wavelengths_are_the_axis_of_a_signal(table, x, unit):
    positions = 400 + np.arange(25) ** 1.5
    titles = [f"{position}{unit}" for position in positions]
    for found in (table(titles, x), table(["label", *titles], np.array([*"abc"])[Y], x)):
        np.testing.assert_allclose(found.train.images, x)
        np.testing.assert_array_equal(found.positions, positions)


def test_the_header_option_overrides_what_was_found(table):
    assert table([*range(400, 425)], X, header=False).train.images.shape == (31, 5, 5)
    assert table([], X, header=True).train.images.shape == (29, 5, 5)
    assert table([], np.sort(X)).train.images.shape == (30, 5, 5)
    labels = np.array([*"abc"])[Y]
    found = table(["label", *range(400, 416)], labels, X[:, :16], header=False, shape=(4, 4))
    assert found.train.images.shape == (31, 4, 4) and found.train.labels[0] == "label"


@pytest.mark.parametrize("names", [["x", "y", "z", "vx"], ["y", "height"]])
def test_a_column_of_fractions_is_a_feature_whatever_its_title(table, names):
    found = table(names, X[:, : len(names)])
    assert found.feature_names.tolist() == names and found.train.labels is None
    with pytest.raises(InputError, match="fractions"):
        table(names, X[:, : len(names)], variable="y")


def test_a_fractional_target_is_no_pixel(table):
    found = table([*(f"p{i}" for i in range(25)), "target"], X, X[:, 0])
    assert found.train.images.shape == (30, 5, 5) and found.train.labels is None


def test_named_columns_are_a_record_unless_a_shape_is_given(table):
    header, columns = ["age", "income", "height", "weight", "label"], (Y + 20, X[:, :3], Y)
    assert table(header, *columns).feature_names.tolist() == header[:4]
    assert table(header, *columns, shape=(2, 2)).train.images.shape == (30, 2, 2)


@pytest.mark.parametrize("first", [0, 1])
def test_an_untitled_column_that_counts_the_rows_is_left_out(table, first):
    found = table([], first + np.arange(30), X)
    np.testing.assert_allclose(found.train.images, X.reshape(30, 5, 5))
    assert "Columns left out: 1." in found.notes


def test_only_a_pictures_columns_are_put_in_the_order_of_their_numbers(table):
    titles = [f"p{i}" for i in range(25)][::-1]
    found = table(titles, X[:, ::-1])
    np.testing.assert_allclose(found.train.images, X.reshape(30, 5, 5))
    assert "in the order of their titles" in " ".join(found.notes)
    np.testing.assert_allclose(table(titles[:9], X[:, :9]).train.images, X[:, :9])
    found = table(titles[:9], X[:, :9], shape=(3, 3))
    np.testing.assert_allclose(found.train.images, X[:, 8::-1].reshape(30, 3, 3))


def test_years_are_a_header(table):
    found = table([2015, 2016, 2017], 5000 * X[:, :3])
    assert found.positions.tolist() == [2015, 2016, 2017] and len(found.train.images) == 30
    assert len(table([2047, 2048, 2049], 2040 + (20 * X[:, :3]).round()).train.images) == 31


def test_measurements_are_neither_labels_nor_an_index():
    wine = load_wine(as_frame=True).data
    durations = pd.to_timedelta(np.arange(178) % 170, "s")
    frames = [pd.DataFrame(wine.to_numpy()), wine.rename(columns={"alcohol": "NO"})]
    for frame in (*frames, wine.assign(took=durations), wine.assign(note=[""] * 177 + ["redo"])):
        found = read(Origin(frame))
        np.testing.assert_allclose(found.train.images, wine)
        assert found.train.labels is None


def test_true_and_false_read_alike_in_a_dataframe_and_its_file(tmp_path):
    frame = pd.DataFrame({"a": X[:, 0], "ok": Y > 0, "b": X[:, 1]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    for source in (frame, tmp_path / "a.csv"):
        found = read(Origin(source, needs_labels=False)).train
        np.testing.assert_allclose(found.images, frame.to_numpy(float))
    assert set(read(Origin(tmp_path / "a.csv")).train.labels) == {"False", "True"}
    pixels = pd.DataFrame(X).add_prefix("p").assign(spam=Y > 0)
    pixels.to_csv(tmp_path / "a.csv", index=False)
    assert read(Origin(tmp_path / "a.csv")).train.labels[:2].tolist() == ["False", "True"]


def test_several_columns_of_text_matter_only_to_a_classifier():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "sex": [*"fm"] * 15, "site": [*"abc"] * 10})
    assert "Columns left out: sex, site." in read(Origin(frame, needs_labels=False)).notes
    with pytest.raises(InputError, match="--variable site"):
        read(Origin(frame))


def test_a_named_column_of_whole_numbers_is_a_feature(table):
    found = table(["floors", "x1", "x2", "x3", "x4", "x5"], Y, X[:, :5])
    assert found.train.labels is None and len(found.feature_names) == 6


def test_examples_in_columns_and_one_long_signal(table):
    assert table([], X.T, examples_in="columns").train.images.shape == (30, 5, 5)
    spectra = table(
        ["nm", *map("s{}".format, range(30))], range(400, 425), X.T, examples_in="columns"
    )
    np.testing.assert_allclose(spectra.train.images, X)
    np.testing.assert_array_equal(spectra.positions, range(400, 425))
    assert table(["volts"], X.ravel()).train.images.shape == (1, 750)


def test_wine_reads_alike_in_every_form(table):
    wine = load_wine()
    frame = pd.DataFrame(wine.data, columns=wine.feature_names)
    sources = [
        wine,
        load_wine(as_frame=True),
        (frame, pd.Series(wine.target)),
        frame.assign(target=wine.target),
    ]
    sources.append(sources[-1].to_records(index=False))
    named = [read(Origin(source)) for source in sources]
    named.append(table([*wine.feature_names, "target"], wine.data, wine.target))
    for found in (*named, table([], wine.target, wine.data)):
        np.testing.assert_allclose(found.train.images, wine.data)
        np.testing.assert_array_equal(found.train.labels, wine.target)
    assert all(found.feature_names.tolist() == wine.feature_names for found in named)


def test_a_dataframes_text_and_missing_values():
    frame = pd.DataFrame({"name": map("n{}".format, range(30)), "a": X[:, 0], "b": Y > 0})
    frame["kind"] = pd.Categorical(np.array([*"abc"])[Y])
    found = read(Origin(frame))
    assert found.feature_names.tolist() == ["a", "b"] and set(found.train.labels) == {*"abc"}
    with pytest.raises(InputError, match="Row 4 of the data, column a"):
        read(Origin(frame.assign(a=frame.a.astype("Float64").mask(frame.index == 4))))
    with pytest.raises(InputError, match="missing"):
        read(Origin((frame, frame.kind.mask(frame.index == 4))))
    with pytest.raises(InputError, match="Row 0 of the data has no label"):
        read(Origin(frame.assign(label=np.where(Y, Y, np.inf))))
    with pytest.raises(InputError, match="Column kind holds complex"):
        read(Origin(frame.assign(kind=Y * 1j)))
    assert read(Origin(pd.DataFrame(X))).train.images.shape == (30, 5, 5)


def test_arrays_are_read_without_importing_pandas():
    code = "import sys; from uflviz.data.readers.source import *; read(Origin(np.eye(9)));"
    subprocess.run([sys.executable, "-c", code + "assert 'pandas' not in sys.modules"], check=True)
