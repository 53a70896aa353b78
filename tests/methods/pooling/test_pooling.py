"""Convolution and pooling, against patches that are cut out one by one."""

from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from PIL import Image
from small_runs import few_digits, small_run

import uflviz
from uflviz.errors import InputError

NAME = "convolution-and-pooling"
FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def stripes(count, seed=0):
    """Return colour pictures of 14 x 20 whose stripes, at any phase, run across or down."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    places = np.indices((14, 20))[labels]
    waves = np.sin(1.5 * places + rng.uniform(0, 7, (count, 1, 1)))[..., None]
    noise = rng.normal(0, 10, (count, 14, 20, 3))
    return (128 + waves * rng.uniform(20, 80, (count, 1, 1, 3)) + noise).astype(np.uint8), labels


def test_the_features_follow_the_formulas():
    x, labels = stripes(20)
    run = small_run(NAME, data=(x, labels), regions=1, threshold=0.3).train()
    W, Z, *_ = run.scene().model.arrays().values()
    picture = np.asarray(run.dataset.train.x[0], float).reshape(14, 20, 3)
    patches = sliding_window_view(picture, (4, 4, 3)).reshape(11, 17, 48)
    u = (patches - patches.mean(2, keepdims=True)) / np.sqrt(patches.var(2, keepdims=True) + 0.002)
    h = np.maximum(0, u @ Z @ (W.T / np.linalg.norm(W, axis=1)) - 0.3)
    assert_allclose(run.feature_maps(picture, prepared=True), h, atol=1e-3)
    tent = np.outer(*(1 - np.abs((np.arange(n) + 0.5) / n - 0.5) for n in (11, 17)))
    means = np.tensordot(tent / tent.sum(), h)
    assert_allclose(run.encode(run.dataset.train.x[:1])[0] ** 2, means, atol=1e-4)


def test_a_folder_of_classes_is_learned_where_raw_pixels_fail(tmp_path):
    for i, (picture, label) in enumerate(zip(*stripes(100), strict=True)):
        (folder := tmp_path / ("across", "down")[label]).mkdir(exist_ok=True)
        Image.fromarray(picture).save(folder / f"{i}.png")
    run = uflviz.train(NAME, data=tmp_path, hidden=8, iterations=30)
    results = run.results()
    assert results["test_accuracy"] == 1 > 0.8 > results["raw_pixel_test_accuracy"]
    assert f"{results['random_filter_test_accuracy']:.1%} with random" in run.verdict().text
    assert run.predict(stripes(4, seed=1)[0]).tolist() == ["across", "down"] * 2


def test_it_takes_the_filters_of_a_saved_run(tmp_path):
    lender = small_run("sparse-coding", patch=5).train()
    lender.save(path := tmp_path / "edges.npz")
    run = uflviz.train(NAME, start=path, data=few_digits(), iterations=20)
    np.testing.assert_array_equal(run.scene().model.arrays()["W"], lender.filters.reshape(9, 25))
    assert run.results()["test_accuracy"] > 0.6
    run.save(tmp_path / "run.npz")
    np.testing.assert_array_equal(
        uflviz.train(NAME, replay=tmp_path / "run.npz").filters, run.filters
    )
    with pytest.raises(InputError, match="hidden is 9, and cannot become 20"):
        uflviz.start(NAME, start=lender, hidden=20)
    with pytest.raises(InputError, match="same number of channels"):
        uflviz.start(NAME, start=lender, data=stripes(20))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patch": 15}, "Use --patch 14 or less"),
        ({"regions": 12}, "Use --regions 11 or less"),
        ({"data": (np.eye(12), np.arange(12) % 2), "shape": (12,)}, "needs pictures"),
        ({"data": stripes(9)[0]}, "needs labels"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        small_run(NAME, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("data", "least"), [(None, 0.99), (FASHION, 0.91)])
def test_the_published_accuracies(data, least):
    if data and not data.exists():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    results = uflviz.train(NAME, data=data).results()
    assert results["test_accuracy"] >= least > results["raw_pixel_test_accuracy"]
