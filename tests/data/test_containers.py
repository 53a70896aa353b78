"""However Python holds the data, it reads alike, and a run takes it back as it was given."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import load_linnerud, load_wine

import uflviz
from uflviz.data.origin import Origin
from uflviz.data.readers.source import read

RNG = np.random.default_rng(0)
X, Y = RNG.random((40, 13)), np.arange(40) % 2
COLOUR = RNG.integers(256, size=(40, 6, 7, 3), dtype=np.uint8)


def pca(data, **options):
    return uflviz.train("pca", data=data, **{"hidden": 5, "patch": 0} | options)


def assert_takes(run, x):
    """The run gives x the codes of its own training examples."""
    assert_allclose(run.encode(x), run.encode(run.dataset.train.x), atol=1e-4)


@pytest.mark.parametrize(
    "held",
    [np.ndarray.tolist, list, sparse.csr_matrix, sparse.coo_array, lambda x: x.astype(object)],
)
def test_rows_in_any_container(held):
    found = read(Origin((held(X), Y.tolist()))).train
    assert_array_equal(found.images, X)
    assert_array_equal(found.labels, Y)
    assert_takes(pca(held(X)), held(X))


def test_a_pair_of_signals_or_of_pictures_is_not_examples_and_labels():
    for pair in ((X[0], X[1]), (X[0].tolist(), X[1].tolist()), (X, X), (X.tolist(), X.tolist())):
        found = read(Origin(pair)).train
        assert len(found.images) == 2 and found.labels is None


def test_several_targets_stop_only_a_classifier():
    assert pca(load_linnerud(), hidden=2).layout.classes is None
    with pytest.raises(uflviz.InputError, match="one label for each example"):
        uflviz.train("softmax", data=load_linnerud())


def test_a_nested_cell_beside_the_data(tmp_path):
    cell = np.array([np.array([1, "a", np.ones((3, 4)), np.ones((3, 5))], object), 2], object)
    savemat(tmp_path / "a.mat", {"X": X.T, "L": cell})
    assert_array_equal(read(Origin(tmp_path / "a.mat", variable="X")).train.images, X)


# Pictures


def saved(folder, mode, sizes=((7, 6),)):
    files = [folder / f"{i:02}.{'tif' if mode == 'CMYK' else 'png'}" for i in range(len(COLOUR))]
    for i, (x, file) in enumerate(zip(COLOUR, files, strict=True)):
        Image.fromarray(x).resize(sizes[i % len(sizes)]).convert(mode).save(file)
    return files


def opened(file):
    with Image.open(file) as image:
        return image.copy()


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"])
def test_pillows_images_read_as_their_files_do(tmp_path, mode):
    images = [*map(opened, files := saved(tmp_path, mode))]
    run = pca(images)
    assert_allclose(run.dataset.train.x, pca(files).dataset.train.x, atol=1e-6)
    assert_takes(run, images)
    assert run.encode(images[3]).shape == (1, 5)
    if mode != "1":  # whose file holds 0 and 255 as a PNG
        assert_takes(run, [*map(str, files)])


def test_one_of_pillows_images_gives_all_its_pages(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", COLOUR[..., 0])
    with Image.open(tmp_path / "a.tif") as image:
        image.seek(2)
        found = [picture.read(1) for picture in read(Origin(image)).train.images]
        assert image.tell() == 2
    assert_array_equal(found, COLOUR[..., 0])


@pytest.mark.parametrize("held", [list, pd.Series, lambda files: np.array(files, str)])
def test_files_with_their_labels(tmp_path, held):
    found = read(Origin((files := held(saved(tmp_path, "RGB")), Y))).train
    assert_takes(pca({"X_train": files}), files)
    assert_array_equal([picture.read(1) for picture in found.images], COLOUR)
    assert_array_equal(found.labels, Y)


def test_an_iterator_of_files_can_be_read_again(tmp_path):
    run = pca(iter(saved(tmp_path, "L")))
    assert len(read(run.source.origin).train.images) == 40


@pytest.mark.parametrize("transpose", [False, True])
def test_pictures_of_mixed_sizes_and_kinds_are_taken_as_in_training(tmp_path, transpose):
    files = saved(tmp_path, "RGB", [(7, 6), (9, 7), (20, 16)])
    opened(files[0]).convert("L").save(files[0])
    run, arrays = pca(files, transpose=transpose), [np.asarray(opened(file)) for file in files]
    assert_takes(run, files)
    assert_allclose(run.encode(arrays), run.encode(files), atol=0.01)  # Pillow rounds as it halves
    assert_allclose(run.encode(np.array(arrays[2::3])), run.encode(arrays)[2::3], atol=1e-5)
    assert_allclose(run.reconstruct(files[3]), run.reconstruct(arrays[3]))
    with pytest.raises(uflviz.InputError, match="Each example must be"):
        pca(COLOUR).encode(files[1])


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (np.moveaxis(COLOUR, 3, 1), {}),
        ([*np.moveaxis(COLOUR, 3, 1)], {}),
        (COLOUR[:, None, ..., 0], {}),
        (COLOUR[:, :, :6], {"transpose": True}),
        (X[:, None], {}),
    ],
)
def test_a_saved_run_remembers_the_layout_of_its_array(tmp_path, x, options):
    pca(x, **options).save(tmp_path / "run.npz")
    run = uflviz.load(tmp_path / "run.npz")
    codes = run.encode(x)
    assert_allclose(run.encode(np.reshape(x, (40, -1))), codes)
    assert run.reconstruct(x).shape == np.shape(x)
    assert_allclose(run.decode(codes), run.reconstruct(x).squeeze(), atol=1e-3)
    assert_allclose(run.encode(run.decode(codes)), codes, atol=1e-3)
    run.relocate(x)
    assert_takes(run, x)
    run.export(tmp_path / "run.mat")
    imported = uflviz.start("pca", start=tmp_path / "run.mat").train(until=0)
    assert_allclose(imported.encode(x), codes, atol=1e-4)


def test_feature_maps_take_the_training_picture_with_its_channels_first(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", planes := RNG.random((5, 20, 24)))
    for run in (pca(path, patch=4, channels="first"), pca(planes[None], patch=4)):
        assert run.feature_maps(planes).shape == (17, 21, 5)
        assert_allclose(run.feature_maps(path), run.feature_maps(planes))
        assert_allclose(run.feature_maps(np.moveaxis(planes, 0, 2)), run.feature_maps(planes))


# Tables

TITLES = {
    "names": load_wine().feature_names,
    "padded names": [f" {name}" for name in load_wine().feature_names],
    "genes": [f"gene{i}" for i in RNG.permutation(500)[:13]],
    "wavelengths": [*np.arange(700.0, 570, -10)],
    "pixels": sorted(f"pixel{i}" for i in range(25)),
}


@pytest.mark.parametrize("kind", TITLES)
def test_a_tables_columns_go_by_their_titles(tmp_path, kind):
    features = pd.DataFrame(RNG.random((40, len(TITLES[kind]))), columns=TITLES[kind])
    (frame := features.assign(sample=[f"s{i}" for i in range(40)])).to_csv(tmp_path / "a.csv")
    turned = frame[frame.columns[::-1]]
    for run in (pca(frame), pca(tmp_path / "a.csv")):
        for given in (frame, turned, frame.convert_dtypes(), pd.read_csv(tmp_path / "a.csv")):
            assert_takes(run, given)
        assert_allclose(run.encode(turned.iloc[3]), run.encode(frame)[3:4], atol=1e-5)
        assert_allclose(run.reconstruct(turned), run.reconstruct(frame)[:, ::-1])
        with pytest.raises(uflviz.InputError, match="lacks these columns"):
            run.encode(frame.iloc[:, 1:])
    if kind != "pixels":
        assert_takes(run, features.to_numpy())


def test_columns_go_by_position_if_titles_repeat_or_there_are_none(tmp_path):
    frame = pd.DataFrame(X, columns=[*"abcdefghijkla"])
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert_takes(pca(tmp_path / "a.csv"), pd.read_csv(tmp_path / "a.csv"))
    assert_takes(pca(frame.set_axis(range(1, 14), axis=1)), pd.DataFrame(X))
    np.savetxt(tmp_path / "b.csv", X, delimiter=",")
    assert_takes(pca(tmp_path / "b.csv"), frame)


def test_titles_that_are_numbers_match_by_value_and_a_repeated_one_is_refused(tmp_path):
    titles = 400 + 2.5 * np.arange(13)
    np.savetxt(tmp_path / "a.csv", [titles, *X], "%.8f", ",")
    assert_takes(pca(tmp_path / "a.csv"), pd.DataFrame(X, columns=titles).iloc[:, ::-1])
    run = pca(pd.DataFrame(X))
    assert_takes(run, pd.DataFrame(np.column_stack([Y, X])).iloc[:, 1:])
    with pytest.raises(uflviz.InputError, match="has them twice: 0"):
        run.encode(pd.concat([pd.DataFrame(X), pd.Series(Y)], axis=1))


def test_an_imported_export_knows_its_tables_titles(tmp_path):
    (run := pca(frame := pd.DataFrame(X, columns=TITLES["names"]))).export(tmp_path / "a.mat")
    imported = uflviz.start("pca", start=tmp_path / "a.mat").train(until=0)
    assert imported.layout.kind == "record"
    assert_allclose(imported.encode(frame.iloc[:, ::-1]), run.encode(frame), atol=1e-4)


def test_a_test_set_may_be_an_array_beside_a_dataframe_and_needs_no_labels_for_pca():
    data = {"x_train": pd.DataFrame(X), "y_train": Y, "x_test": X[:4]}
    assert len(pca(data).dataset.test.x) == 4


# Units


def test_an_example_that_is_as_faint_as_many_in_training_is_accepted_alone(tmp_path):
    spectra = abs(RNG.normal(0, 0.2, (300, 40)))
    spectra[::5, 10:15] += [20, 60, 100, 60, 20]
    pca(spectra).save(tmp_path / "run.npz")
    run = uflviz.load(tmp_path / "run.npz")
    assert_allclose(run.encode(spectra[1]), run.encode(spectra)[1:2], atol=1e-5)
    with pytest.raises(uflviz.InputError, match="training data's units"):
        pca(spectra[::5]).encode(spectra[1])
