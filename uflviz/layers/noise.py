"""Noise for inputs that lie in [0, 1], and the masks of dropout."""

import functools
import math
from typing import NamedTuple

import numpy as np

from uflviz.arrays import Array

KINDS = ("masking", "gaussian", "salt-and-pepper")
_DRAWS = 2**16


class Blank(NamedTuple):
    """What masking puts in place of a value."""

    value: Array | float = 0.0
    unbiased: bool = False  # the kept values move away from it, as in dropout, to keep their mean

    @classmethod
    def of(cls, x: Array) -> "Blank":
        """Return the background of the rows x, if a quarter of their values are 0, or are 1.

        Masking then removes ink, as in Vincent et al. (2008). Other data is masked with its mean,
        and without bias, or a model would learn to exaggerate every clean input.
        """
        black, white = np.mean(x == 0), np.mean(x == 1)
        return cls(float(white > black)) if max(black, white) > 0.25 else cls(x.mean(0), True)


def corrupt(
    x: Array, kind: str, level: float, rng: np.random.Generator, blank: Blank | None = None
) -> Array:
    """Return x with noise. `level` is the share of values hit, or the Gaussian's deviation."""
    if not level:
        return x
    u = _uniform(rng, x.shape)
    noisy: Array
    if kind == "gaussian":
        noisy = x + level * _normals().take(u)
    elif kind == "masking" and blank and np.any(blank.value):
        noisy = (x - blank.value) * (u >= round(level * _DRAWS))
        noisy /= 1 - level * blank.unbiased
        noisy += blank.value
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
