"""Corruption and dropout."""

import numpy as np
import pytest

from uflviz.layers.noise import corrupt, dropout_mask


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_each_noise_does_what_its_level_says(rng):
    x = np.full((300, 333), 0.5, np.float32)
    masked, salted = (corrupt(x, kind, 0.3, rng) for kind in ("masking", "salt-and-pepper"))
    shares = [np.mean(a == value) for a in (masked, salted) for value in (0, 0.5, 1)]
    assert shares == pytest.approx([0.3, 0.7, 0, 0.15, 0.7, 0.15], abs=0.01)
    shaken = corrupt(x, "gaussian", 0.3, rng)
    assert (shaken.mean(), shaken.std()) == pytest.approx((0.5, 0.3), abs=0.005)
    assert {a.dtype for a in (masked, salted, shaken)} == {x.dtype}
    mask = dropout_mask(x.shape, 0.2, rng)
    assert (mask.mean(), np.mean(mask == 0)) == pytest.approx((1, 0.2), abs=0.01)


def test_masking_about_the_mean_treats_inverted_and_offset_copies_alike(rng):
    x = rng.random((50, 40)) * (rng.random((50, 40)) < 0.2)
    plain, copy = (
        corrupt(own, "masking", 0.5, np.random.default_rng(1), own.mean(0))
        for own in (x, 0.9 - 0.8 * x)
    )
    np.testing.assert_allclose(copy, 0.9 - 0.8 * plain, atol=1e-6)


def test_masking_about_the_mean_keeps_each_example_on_average(rng):
    x = rng.random((20, 3), np.float32)
    masked = corrupt(np.tile(x[0], (20_000, 1)), "masking", 0.7, rng, x.mean(0))
    assert np.mean(masked == x.mean(0)) == pytest.approx(0.7, abs=0.01)
    np.testing.assert_allclose(masked.mean(0), x[0], atol=0.02)
