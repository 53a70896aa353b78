"""Pooled features of whole pictures, after Coates, Lee and Ng (2011).

For the patch x at each place, filters W of unit norm, and the ZCA matrix Z:

    u = (x - mean(x)) / sqrt(variance(x) + epsilon)       its contrast is normalised
    h = max(0, W Z u - threshold)                         one response for each filter
    f = sqrt(a weighted mean of h over a region)          for each region of a grid

W Z, less the mean of each row, is one set of kernels, so no patch has to be cut out.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import map_blocks
from uflviz.layers.convolution import Direct, example_blocks, examples_last
from uflviz.layers.model import Model, Window
from uflviz.layers.pooling import grid_means
from uflviz.zca import zca_matrix

CONTRAST_EPSILON = 0.002  # keeps the noise in a flat patch from being amplified
ZCA_EPSILON = 0.3


def normalised(patches: Array) -> Array:
    """Return u for each row."""
    u: Array = patches - patches.mean(1, keepdims=True)
    u /= np.sqrt(np.square(u).mean(1, keepdims=True) + CONTRAST_EPSILON)
    return u


def whitening_of(u: Array) -> Array:
    """Return Z for these normalised patches. Their mean is near zero, and is taken as zero."""
    variances, axes = np.linalg.eigh((u.T @ u).astype(np.float64) / len(u))
    return zca_matrix(axes.T, variances, ZCA_EPSILON).astype(u.dtype)


@dataclass(frozen=True)
class PooledFeatures(Model):
    W: Array  # (filters, a patch's values), of any norm
    Z: Array
    shape: tuple[int, ...]  # of a picture
    threshold: float
    grid: int  # regions down, and across

    @cached_property
    def kernels(self) -> Array:
        """(filters, side, side, channels)."""
        kernels = self.W / np.sqrt(np.vecdot(self.W, self.W) + 1e-20)[:, None] @ self.Z
        kernels -= kernels.mean(1, keepdims=True)
        channels = math.prod(self.shape[2:])
        side = math.isqrt(len(self.Z) // channels)
        return np.reshape(kernels, (-1, side, side, channels))

    @property
    def filter_shape(self) -> tuple[int, ...]:
        return (*self.kernels.shape[1:3], *self.shape[2:])

    def filters(self) -> Array:
        return self.kernels.reshape(len(self.W), -1)

    def responses(self, x: Array) -> Array:
        """Return W Z u at every place of pictures (rows, channels, columns, examples)."""
        conv = Direct(self.kernels, (len(x), x.shape[2]))
        box = Direct(np.full_like(self.kernels[:1], 1 / len(self.Z)), (len(x), x.shape[2]))
        windows = conv.pictures(x)
        variance = box.correlate(box.pictures(x * x)) - box.correlate(windows) ** 2
        z = conv.correlate(windows)
        z *= 1 / np.sqrt(np.abs(variance) + CONTRAST_EPSILON)
        return z

    def activations(self, x: Array) -> Array:
        """Return h at every place of pictures (rows, channels, columns, examples)."""
        h = self.responses(x)
        h -= self.threshold
        return h.clip(0, np.inf, out=h)

    def pooled(self, h: Array) -> Array:
        """Return f as (examples, filters, regions down, regions across)."""
        f: Array = np.sqrt(grid_means(h, self.grid)).transpose(3, 1, 0, 2)
        return f

    def encode(self, x: Array) -> Array:
        """Return (examples, filters x regions), with each filter's regions together."""
        features = np.empty((len(x), len(self.W), self.grid, self.grid), x.dtype)

        def fill(rows: slice) -> None:
            features[rows] = self.pooled(self.activations(examples_last(x[rows], self.shape)))

        list(map_blocks(fill, example_blocks(len(x), math.prod(self.shape[:2]) * len(self.W))))
        return features.reshape(len(x), len(self.W) * self.grid**2)

    def windows(self) -> list[Window]:
        def encode(x: Array) -> Array:
            return self.activations(examples_last(x, self.filter_shape))[0, :, 0].T

        return [Window(self.filter_shape[0], encode)]

    def arrays(self) -> Weights:
        return {"W": self.W, "Z": self.Z}
