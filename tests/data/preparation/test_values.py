"""Scales, channels, signals, records and splits: no value is lost, and none spoils the rest."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from labelled_sets import copies_of_digits
from numpy.testing import assert_allclose, assert_array_equal
from run_checks import pictures
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.preprocessing import StandardScaler
from small_runs import small_run

import uflviz
from uflviz.data.dataset import Recipe
from uflviz.data.origin import Origin
from uflviz.data.preparation.splits import related
from uflviz.data.prepare import prepare

RNG = np.random.default_rng(0)
SCENES = (pictures().repeat(2, 1).repeat(2, 2) * 400 + 30_000).astype(np.uint16)
TILES = SCENES.reshape(3, 4, 20, 4, 20).swapaxes(2, 3).reshape(-1, 20, 20)
WHOLE, CLASSIFY = Recipe("digits", "unit"), Recipe("digits", "unit", labelled=True)


def load(source, recipe=WHOLE, **options):
    return prepare(Origin(source, **options), recipe, 0)


@pytest.mark.parametrize("value", [0, 65_535])
@pytest.mark.parametrize(
    ("stack", "recipe"),
    [
        (SCENES, Recipe("photos", "unit", 8, 300)),
        (SCENES, Recipe("photos", "centred", 8, 300, whiten=True)),
        (TILES, WHOLE),
        (TILES, Recipe("photos", "squash", 20)),
        (np.concatenate([TILES, TILES[:1] * 0]), WHOLE),
    ],
)
def test_a_hot_or_dead_pixel_does_not_set_the_scale(stack, recipe, value):
    spoiled = stack.copy()
    spoiled[1, 5, 7] = value
    clean, hot = load(stack, recipe), load(spoiled, recipe)
    assert np.quantile(abs(hot.train.x - clean.train.x), 0.99) < 0.03
    assert "compressed" in " ".join(hot.notes)
    assert recipe.scaling != "unit" or 0 <= hot.train.x.min() < hot.train.x.max() <= 1


def test_far_values_keep_their_order():
    spoiled = TILES.copy()
    spoiled[1, 5, 7:10] = 40_000, 50_000, 60_000
    order = np.argsort(spoiled, None)
    steps = np.diff(load(spoiled).train.x.ravel()[order])
    assert_array_equal(steps > 0, np.diff(spoiled.ravel()[order]) > 0)


def test_stars_spots_and_lone_dots_are_scaled_linearly():
    y, x = np.mgrid[-50:50, -50:50]
    sky, points = 100 + RNG.random((2, 100, 100)), np.zeros((2, 100, 100))
    points[:, 20, 30::20] = 3000, 5000, 7000, 9000
    spots = gaussian_filter(points, (0, 0.7, 0.7)) + RNG.normal(100, 5, sky.shape)
    for stack in (sky + 6e4 * np.exp(-(x**2 + y**2) / 2), spots, np.eye(900).reshape(-1, 30, 30)):
        expected = (stack - stack.min()) / np.ptp(stack)
        assert_allclose(load(stack).train.x.ravel(), expected.ravel(), atol=1e-6)


def test_the_test_set_has_no_say_in_the_scale():
    data = {"x_train": TILES, "y_train": np.arange(48) % 2, "y_test": [0, 1]}
    first, second = (load(data | {"x_test": TILES[:2] + more}, CLASSIFY) for more in (0, 300))
    assert_array_equal(first.train.x, second.train.x)


@pytest.mark.parametrize("ink", [1, 0.01])
@pytest.mark.parametrize(("train", "test"), [(255, 1), (1, 255), (4095, 1), (1, 4095)])
def test_parts_in_different_units_are_refused(train, test, ink):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    x = rng.random((40, 25, 25)) * (rng.random((40, 25, 25)) < ink)
    with pytest.raises(uflviz.InputError, match="the test examples of the data run from"):
        load({"x_train": x * train, "y_train": y, "x_test": x * test, "y_test": y})


def test_digits_standardised_pixel_by_pixel_get_their_ink_back():
    x = np.array(load(None, Recipe("digits", "unit", count=1000)).train.x)
    again = load((x - x.mean(0)) / (x.std(0) + 1e-6), shape=(28, 28)).train.x
    assert abs(again - x).mean() < 0.002


def test_scaling_each_pixel_is_said_and_can_be_overridden():
    x = copies_of_digits()[3]["X"]
    assert "each was brought to its own range" in " ".join(load(x).notes)
    assert "each pixel on its own scale" in load(x).layout.description
    together = (x - x.min()) / np.ptp(x)
    for data, expected in ((load(together), together), (load(x, as_is=True), x)):
        assert_allclose(data.train.x, expected.reshape(-1, 64), atol=1e-5)
        assert "own range" not in " ".join(data.notes)


@pytest.mark.parametrize("scaling", ["unit", "squash"])
def test_a_faint_copy_within_0_and_1_is_scaled_as_bytes_are(scaling):
    x, recipe = copies_of_digits()[0]["X"], Recipe("photos", scaling, 8)
    assert_allclose(load(0.6 + 0.3 * x, recipe).train.x, load(255 * x, recipe).train.x, atol=1e-5)


def test_a_few_of_the_exercises_patches_are_left_alone_although_they_span_little():
    x = RNG.uniform(0.35, 0.65, (10, 8, 8)).astype(np.float32)
    assert_array_equal(load(x, Recipe("photos", "squash", 8)).train.x, x.reshape(10, 64))


@pytest.mark.parametrize("labelled", [False, True])
def test_copies_of_a_set_are_centred_alike(labelled):
    copies = [own if labelled else own["X"] for own in copies_of_digits()]
    plain, inverted, offset, standardised = (
        load(own, Recipe("photos", "centred")).train.x for own in copies
    )
    assert_allclose([offset, -inverted], [plain, plain], atol=1e-5)
    assert np.corrcoef(standardised.ravel(), plain.ravel())[0, 1] > 0.99


@pytest.mark.parametrize("channels", [2, 4, 5])
def test_no_channel_is_dropped(channels):
    stack = np.stack([pictures(seed) for seed in range(channels)], -1)
    dataset = load(stack, Recipe("photos", "centred", 8, 50), channels="last")
    assert dataset.layout.shape == (8, 8, channels)
    raw, prepared = (x[0].reshape(-1, channels).T for x in (dataset.raw_sample, dataset.train.x))
    assert all(np.corrcoef(*pair)[0, 1] > 0.9999 for pair in zip(raw, prepared, strict=True))


@pytest.mark.parametrize("scaling", ["centred", "squash", "unit", "zca"])
@pytest.mark.parametrize(("patch", "whiten"), [(8, False), (8, True), (0, False)])
def test_a_channels_gain_and_offset_do_not_matter(scaling, patch, whiten):
    stack = 50 * np.stack([pictures(seed) for seed in range(5)], -1).astype(float)
    if not patch:
        stack = stack[:, :8, :8].copy()
    gain, offset = np.array([1, 300, 0.1, 20, 1]), np.array([0, 100, 5, 0, 2000])
    recipe = Recipe("photos", scaling, patch, 200, whiten=whiten)
    plain, bright = (load(x, recipe, channels="last") for x in (stack, gain * stack + offset))
    np.testing.assert_allclose(bright.train.x, plain.train.x, atol=2e-3)

    def there_and_back(data):
        preparation = data.layout.preparation
        rows = preparation.apply(data.raw_sample)
        return rows, preparation.restore(rows, data.raw_sample).reshape(-1, 5)

    (rows, back), (bright_rows, bright_back) = map(there_and_back, (plain, bright))
    np.testing.assert_allclose(bright_rows, rows, atol=2e-3)
    np.testing.assert_allclose((bright_back - offset) / gain, back, atol=0.01 * stack.std())


def test_a_convolution_over_scaled_channels_takes_a_picture_of_another_size(tmp_path):
    x = np.random.default_rng(0).random((60, 12, 12, 2)) * [1000, 5]
    x[3, 4, 5, 1] = 1e4
    run = uflviz.train("convolutional-autoencoder", data=x, hidden=3, iterations=2)
    assert "each channel on its own scale" in run.layout.description
    assert run.dataset.train.x.reshape(-1, 2).std(0).min() > 0.2
    alone, wide = run.feature_maps(x[3]), run.feature_maps(np.hstack(x[3:5]))
    np.testing.assert_allclose(wide[:, : alone.shape[1]], alone, atol=1e-5)
    np.save(tmp_path / "a.npy", x[3])
    assert_array_equal(run.feature_maps(tmp_path / "a.npy"), alone)


@pytest.mark.parametrize("channels", [1, 3, 16])
def test_a_new_pictures_channels_are_last_whatever_its_size(channels):
    x, options = RNG.random((20, 12, 12, channels)), {"hidden": 2, "kernel": 3, "channels": "last"}
    run = uflviz.train("convolutional-autoencoder", data=x, iterations=1, **options)
    assert_allclose(run.feature_maps(x[0, :3, :4]), run.feature_maps(x[0])[:1, :2], atol=1e-5)


def test_a_stack_of_pictures_smaller_than_a_patch_is_used_whole():
    stack = np.random.default_rng(0).normal(size=(300, 8, 8))
    layout = load(stack, Recipe("photos", "centred", 12, 0)).layout
    assert layout.shape == (8, 8)
    assert "300 ready-made patches" in layout.description


def test_three_channels_that_are_not_rgb_are_not_made_grey(tmp_path):
    planes = (pictures() * 255).astype(np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True, metadata={"axes": "CYX"})
    assert load(tmp_path / "a.tif", Recipe("photos", "centred", 8, 50)).layout.shape == (8, 8, 3)


def test_a_long_signal_is_cut_into_frames():
    dataset = load(np.arange(5000.0), Recipe("photos", "squash", 32, 200))
    assert (dataset.layout.kind, dataset.train.x.shape) == ("signal", (200, 32))
    assert "cut from 1 long signal" in " ".join(dataset.notes)
    assert not dataset.layout.patches and (np.diff(dataset.raw_sample) == 1).all()
    assert_allclose([dataset.train.x.mean(), dataset.train.x.std()], [0.5, 0.4 / 3], atol=1e-6)


def test_a_sparse_autoencoder_learns_signals_that_are_mostly_flat():
    waves = np.exp(-(((np.linspace(0, 1, 40) - [[0.2], [0.35], [0.6]]) / 0.06) ** 2))
    spikes = RNG.normal(size=(1000, 3)) @ waves
    run = uflviz.train("sparse-autoencoder", data=spikes)
    assert run.error(spikes).mean() < 0.5 * spikes.var()


def test_records_are_standardised_for_pca():
    table = load_wine(as_frame=True).data
    x = load(table, Recipe("photos", "centred", 12, 10_000)).train.x
    assert_allclose(x, StandardScaler().fit_transform(table), atol=1e-5)


def test_a_mistyped_value_leaves_its_feature_usable():
    table = pd.DataFrame(RNG.normal(70, 10, (200, 2)), columns=["weight", "pulse"])
    table.iloc[0, 0] = 70_000
    x = load(table).train.x
    assert x[0, 0] == 1 and np.ptp(x[1:, 0]) > 0.3


@pytest.mark.parametrize("loader", [load_wine, load_breast_cancer])
def test_softmax_scales_each_feature(loader, tmp_path):
    loader(as_frame=True).frame.to_csv(tmp_path / "a.csv", index=False)
    for data in (loader(return_X_y=True), tmp_path / "a.csv"):
        # A fifth of the wines is 36, so one split says little.
        runs = (uflviz.train("softmax", data=data, seed=seed, biases=True) for seed in range(5))
        assert np.mean([run.results()["test_accuracy"] for run in runs]) >= 0.95


@pytest.mark.parametrize(
    "name", [e.name for e in uflviz.methods.every() if not e.name.startswith("convolution")]
)
def test_every_dense_experiment_trains_on_signals_and_records(name):
    wine = load_wine(as_frame=True)
    for data, kind in (((wine.data.to_numpy(), wine.target), "signal"), (wine.frame, "record")):
        run = small_run(name, data=data).train()
        assert run.layout.kind == kind and run.filters.shape[1:] == (13,)
        assert np.isfinite(run.encode(wine.data)).all()


def test_copies_stay_on_one_side_of_each_split():
    x = np.repeat(RNG.integers(256, size=(50, 5, 5)), 4, 0)
    recipe = Recipe("digits", "unit", labelled=True, validation=0.25)
    data = load((x, np.repeat(np.arange(50) % 2, 4)), recipe)
    sides = [{row.tobytes() for row in own.x} for own in (data.train, data.validation, data.test)]
    assert [*map(len, sides)] == [30, 10, 10] and len(set.union(*sides)) == 50


def test_one_files_pages_stay_on_one_side(tmp_path):
    for i in range(10):
        (folder := tmp_path / "ab"[i % 2]).mkdir(exist_ok=True)
        pages = (RNG.integers(10, size=(5, 6, 6)) + 20 * i).astype(np.uint8)
        tifffile.imwrite(folder / f"{i}.tif", pages, photometric="minisblack")
    data = load(tmp_path, CLASSIFY)
    restore = data.layout.preparation.restore
    train, test = ({*restore(own.x).mean(1) // 20} for own in (data.train, data.test))
    assert (len(train), len(test), len(train | test)) == (8, 2, 10)


def test_a_copy_links_two_files():
    examples, files = np.array([[1], [2], [2], [3], [3], [4], [5]]), np.array([7, 7, 8, 8, 9, 9, 3])
    assert related(examples, files).tolist() == [0] * 6 + [6]
