"""`run.feature_maps`: the codes at every place of a whole picture."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.signal import correlate
from small_runs import small_run

from uflviz.bundled import resource
from uflviz.errors import InputError

GREY = np.asarray(Image.open(resource("photos") / "camera.png").convert("L"))[100:150, 200:264]
COLOUR = np.stack([GREY, GREY[::-1], 255 - GREY[:, ::-1]], 2)


def assert_gives_the_training_codes(run, maps):
    _, top, left = run.dataset.places.T
    assert_allclose(maps[top, left], run.encode(run.dataset.train.x), atol=2e-5)


@pytest.fixture(scope="module")
def run():
    return small_run("sparse-autoencoder", data=[GREY]).train()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sparse-autoencoder", {}),
        ("sparse-autoencoder", {"preset": "colour"}),
        ("sparse-coding", {}),
        ("pca", {}),
        ("rbm", {"patch": 6}),
        ("denoising-autoencoder", {"patch": 6}),
    ],
)
def test_a_training_patchs_place_has_its_training_code(name, options):
    run = small_run(name, data=[COLOUR], **options).train()
    maps, side = run.feature_maps(COLOUR), run.layout.shape[0]
    assert maps.shape == (51 - side, 65 - side, len(run.filters))
    assert_gives_the_training_codes(run, maps)


def test_a_file_and_the_training_datas_axes(tmp_path):
    Image.fromarray(COLOUR).save(path := tmp_path / "photo.png")
    run = small_run("sparse-autoencoder", data=path, transpose=True).train()
    assert_gives_the_training_codes(run, run.feature_maps(path))
    first = COLOUR.transpose(2, 0, 1)
    run = small_run("sparse-autoencoder", "colour", data=[first], channels="first").train()
    assert_gives_the_training_codes(run, run.feature_maps(first))


def test_ready_made_patches_are_prepared_one_by_one():
    patches = GREY[:48].reshape(6, 8, 8, 8).swapaxes(1, 2).reshape(-1, 8, 8)
    run = small_run("sparse-autoencoder", data=patches).train()
    assert_allclose(
        run.feature_maps(GREY, stride=8).reshape(48, -1), run.encode(patches), atol=1e-6
    )
    with pytest.raises(InputError, match="units"):
        run.feature_maps(GREY / 255)


@pytest.mark.parametrize(("pooling", "summary"), [("mean", np.mean), ("max", np.max)])
def test_stride_and_pooling(run, pooling, summary):
    strided = run.feature_maps(GREY)[::3, ::3]
    assert_allclose(run.feature_maps(GREY, stride=3), strided, atol=1e-6)
    expected = [
        [summary(strided[i : i + 4, j : j + 4], (0, 1)) for j in range(0, 19, 4)]
        for i in range(0, 15, 4)
    ]
    assert_allclose(run.feature_maps(GREY, 3, 4, pooling), expected, atol=1e-6)
    assert_allclose(
        run.feature_maps(GREY, 3, 999, pooling)[0, 0], summary(strided, (0, 1)), atol=1e-6
    )


def test_a_convolutional_autoencoders_maps_are_its_correlations():
    run = small_run("convolutional-autoencoder").train()
    W, b, _ = run.scene().model.arrays().values()
    z = np.stack([correlate(GREY / 255, K, "valid") for K in W], 2) + b
    assert_allclose(run.feature_maps(GREY), 1.7159 * np.tanh(2 * z / 3), atol=1e-5)
    digit = run.dataset.train.x[:1]
    own = run.feature_maps(digit.reshape(28, 28))
    assert_allclose(own, run.scene().model.maps(digit)[0].transpose(1, 2, 0), atol=1e-5)


def test_a_flat_picture_has_one_code_everywhere(run):
    maps = run.feature_maps(np.full((20, 20), 7))
    assert np.isfinite(maps).all() and np.ptp(maps, axis=(0, 1)).max() < 1e-6


def test_twelve_megapixels_are_halved_as_in_training_and_take_little_memory():
    picture = np.tile(GREY, (60, 63))[:, :4000]
    run = small_run("sparse-autoencoder", data=[picture]).train()
    tracemalloc.start()
    maps = run.feature_maps(picture)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert maps.shape == (743, 993, 9)
    assert peak < maps.nbytes + 40e6  # all its patches would take 189 MB
    assert_gives_the_training_codes(run, maps)


@pytest.mark.parametrize(
    ("picture", "options", "message"),
    [
        (GREY[:7], {}, "7 × 64, smaller than a patch of 8 × 8"),
        (np.zeros((20, 20, 5)), {}, "has 5 channels, and this run learned from 1"),
        (GREY[0], {}, "has shape"),
        (np.where(GREY > 99, np.nan, 0), {}, "NaN"),
        ("absent.png", {}, "no file"),
        (GREY, {"stride": 0}, "stride must be"),
        (GREY, {"pooling": "sum"}, "one of mean, max"),
        (GREY, {"layer": 2}, "no maps of layer 2"),
    ],
)
def test_bad_input_is_refused(run, picture, options, message):
    with pytest.raises(InputError, match=message):
        run.feature_maps(picture, **options)


def test_other_runs_and_other_channels_are_refused():
    with pytest.raises(InputError, match="whole examples"):
        small_run("denoising-autoencoder").train().feature_maps(GREY)
    with pytest.raises(InputError, match="has 1 channel, and this run learned from 3"):
        small_run("sparse-autoencoder", "colour", data=[COLOUR]).train().feature_maps(GREY)
