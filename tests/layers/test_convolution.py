"""Convolution and pooling, against SciPy, plain loops and the rule of adjoints."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from uflviz.layers.convolution import Convolution, Direct, Fourier, examples_first, examples_last
from uflviz.layers.pooling import grid_means, max_pool, unpool


@pytest.mark.parametrize("kind", [Direct, Fourier])
@pytest.mark.parametrize(("shape", "side"), [((6, 6, 1), 3), ((7, 10, 3), 4), ((4, 5, 2), 4)])
def test_the_three_sums(kind, shape, side):
    rng = np.random.default_rng(0)
    x, W = rng.normal(size=(3, *shape)), rng.normal(size=(2, side, side, shape[2]))
    conv = kind(W, shape)
    pictures = conv.pictures(examples_last(x, shape))
    z = conv.correlate(pictures)
    expected = [[signal.correlate(each, K, "valid")[..., 0] for K in W] for each in x]
    assert_allclose(z.transpose(3, 1, 0, 2), expected, atol=1e-12)
    h = rng.normal(size=z.shape)
    maps = h.transpose(3, 1, 0, 2)[..., None]
    y = [sum(map(signal.convolve, own, W)) for own in maps]
    assert_allclose(examples_first(conv.convolve(conv.maps(h))).reshape(x.shape), y, atol=1e-12)
    G = sum(
        np.array([signal.correlate(a, m, "valid") for m in own])
        for a, own in zip(x, maps, strict=True)
    )
    assert_allclose(conv.kernel_gradient(pictures, conv.maps(h)), G, atol=1e-12)


def test_only_many_channels_are_worth_a_fourier_transform():
    assert isinstance(Convolution.of(np.zeros((32, 5, 5, 1)), (28, 28)), Direct)
    assert isinstance(Convolution.of(np.zeros((48, 5, 5, 32)), (12, 12)), Fourier)


@pytest.mark.parametrize("pool", [1, 2, 3, 6])
def test_max_pooling_keeps_the_leftmost_maximum_of_each_block(pool):
    z = np.random.default_rng(0).integers(1, 4, (5, 2, 7, 3)).astype(float)  # with many ties
    top, winners = max_pool(z, pool)
    kept = np.zeros_like(z)
    for i, k, j, n in itertools.product(*map(range, top.shape)):
        block = np.s_[i * pool : (i + 1) * pool, k, j * pool : (j + 1) * pool, n]
        assert top[i, k, j, n] == z[block].max()
        kept[block].T.flat[z[block].T.argmax()] = z[block].max()
    assert_array_equal(unpool(top, winners), kept)


def test_grid_means_are_means_that_follow_a_moving_spot():
    assert_allclose(grid_means(np.full((9, 2, 13, 1), 3.0), 4), np.full((4, 2, 4, 1), 3.0))
    spots = np.eye(8).reshape(1, 1, 8, 8).repeat(2, 0)  # example n has its spot in column n
    left = grid_means(spots, 2)[0, 0, 0]
    assert_allclose(left, np.array([5, 7, 7, 5, 3, 1, 0, 0]) / 28)
