"""Noise for inputs that lie in [0, 1], and the masks of dropout."""

import functools
import math

import numpy as np

from uflviz.arrays import Array

KINDS = ("masking", "gaussian", "salt-and-pepper")
_DRAWS = 2**16


def corrupt(
    x: Array, kind: str, level: float, rng: np.random.Generator, mean: Array | None = None
) -> Array:
    """Return x with noise. `level` is the share of values hit, or the Gaussian's deviation.

    Masking sets values to 0. Given each input's `mean`, it is dropout about that mean instead:
    a masked value becomes the mean, and a kept one moves away from it, so that no bias is left.
    """
    if not level:
        return x
    u = _uniform(rng, x.shape)
    noisy: Array
    if kind == "gaussian":
        noisy = x + level * _normals().take(u)
    elif kind == "masking" and mean is not None:
        noisy = (x - mean) * (u >= round(level * _DRAWS))
        noisy /= 1 - level
        noisy += mean
    else:
        noisy = x * (u >= round(level * _DRAWS))
    if kind == "salt-and-pepper":
        noisy += u < round(level * _DRAWS / 2)
    return noisy


def dropout_mask(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> Array:
    """Return 0 for a dropped unit, and for the others the factor that keeps the mean the same."""
    mask: Array = (_uniform(rng, shape) >= round(share * _DRAWS)) * np.float32(1 / (1 - share))
    return mask


def _uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Return integers below 2^16. Four come from each raw draw, far faster than floats do."""
    count = math.prod(shape)
    return rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count].reshape(shape)


@functools.cache
def _normals() -> Array:
    half = np.random.default_rng(0).standard_normal(_DRAWS // 2, np.float32)
    return np.concatenate([half, -half])
