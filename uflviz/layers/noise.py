"""Ways to corrupt inputs that lie in [0, 1], and dropout's masks."""

import functools
import math

import numpy as np

from uflviz.arrays import Array

KINDS = ("masking", "gaussian", "salt-and-pepper")
_DRAWS = 2**16


def corrupt(x: Array, kind: str, level: float, rng: np.random.Generator) -> Array:
    """`level` is the share of pixels that are hit, or the deviation of Gaussian noise."""
    if not level:
        return x
    u = _uniform(rng, x.shape)
    if kind == "gaussian":
        noisy: Array = x + level * _normals().take(u)
        return noisy
    noisy = x * (u >= round(level * _DRAWS))
    if kind == "salt-and-pepper":
        noisy += u < round(level * _DRAWS / 2)
    return noisy


def dropout_mask(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> Array:
    """0 for a dropped unit. The others are scaled up, so that nothing changes at test time."""
    mask: Array = (_uniform(rng, shape) >= round(share * _DRAWS)) * np.float32(1 / (1 - share))
    return mask


def _uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Whole numbers below 2^16, four from each raw draw, which costs far less than floats do."""
    count = math.prod(shape)
    return rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count].reshape(shape)


@functools.cache
def _normals() -> Array:
    half = np.random.default_rng(0).standard_normal(_DRAWS // 2, np.float32)
    return np.concatenate([half, -half])
