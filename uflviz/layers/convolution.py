"""Convolution, forward and backward, as matrix products.

For pictures x, kernels W (kernels, side, side, channels) and maps h, there are three sums:

    correlate         z[i, k, j]    = sum over p, q, c of  W[k, p, q, c] x[i + p, c, j + q]
    convolve          y[r, c, s]    = sum over p, q, k of  W[k, p, q, c] h[r - p, k, s - q]
    kernel_gradient   G[k, p, q, c] = sum over i, j of     h[i, k, j]    x[i + p, c, j + q]

If h is a cost's gradient at z, then y is its gradient at x, and G its gradient at W.

Pictures and maps are (rows, channels, columns, examples). With the examples last, every shift
moves long runs of numbers, and a band of rows is a matrix without being copied.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz.arrays import Array
from uflviz.blocks import equal_slices

_BLOCK_NUMBERS = 1_200_000  # in the maps of the examples that are computed together
_MOST_WAVE_WEIGHTS = 16_000_000  # numbers in the transformed kernels


class LayerSize(NamedTuple):
    """A convolutional layer, followed by max-pooling."""

    maps: int
    kernel: int  # its side
    pool: int


def map_shapes(shape: tuple[int, ...], sizes: Sequence[LayerSize]) -> list[tuple[int, ...]]:
    """Return the pictures' shape, and the (rows, columns, maps) after each layer's pooling."""
    shapes = [shape]
    for maps, kernel, pool in sizes:
        shapes.append((*(-(-(length - kernel + 1) // pool) for length in shapes[-1][:2]), maps))
    return shapes


def example_blocks(count: int, numbers: int, weights: int = 0) -> list[slice]:
    """Return one block, or an even number, for examples whose maps each hold so many numbers.

    Every block goes through all the weights, so many of those call for larger blocks.
    """
    pairs = math.ceil(count * numbers / (2 * max(_BLOCK_NUMBERS, 8 * weights)))
    shared = count * numbers > _BLOCK_NUMBERS / 4
    return equal_slices(count, min(count, 2 * pairs) if shared else 1)


def examples_last(x: Array, shape: tuple[int, ...]) -> Array:
    """Return examples of this shape as (rows, channels, columns, examples)."""
    channels = shape[2] if len(shape) > 2 else 1
    return np.ascontiguousarray(x.reshape(len(x), *shape[:2], channels).transpose(1, 3, 2, 0))


def examples_first(maps: Array) -> Array:
    """Return a row for each example, in the order (rows, columns, channels)."""
    return maps.transpose(3, 0, 2, 1).reshape(maps.shape[3], math.prod(maps.shape[:3]))


def extremes(maps: Array) -> Array:
    """Return (examples, maps, 2): the least and greatest value of (examples, maps, rows, columns).

    The greatest alone would never vary for a kernel whose weights are all negative.
    """
    return np.stack([maps.min((2, 3)), maps.max((2, 3))], 2)


def channel_sums(maps: Array) -> Array:
    """Return each channel's sum over the places and the examples."""
    flat = _flat(maps)
    sums: Array = (flat @ np.ones(flat.shape[2], maps.dtype)).sum(0)
    return sums


class Convolution(ABC):
    """The three sums, for one set of kernels and one size of picture.

    They take pictures and maps in the form that `pictures` and `maps` give, because making that
    form is much of the work, and each is used twice in training.
    """

    def __init__(self, W: Array, shape: tuple[int, ...]) -> None:
        self.W, self.side = W, W.shape[1]
        self.rows, self.columns = (length - self.side + 1 for length in shape[:2])  # of the maps

    @staticmethod
    def of(W: Array, shape: tuple[int, ...]) -> "Convolution":
        """Return the faster kind for these kernels, and pictures of this height and width."""
        (kernels, _, _, channels), (height, width) = W.shape, shape[:2]
        direct, waves = Direct(W, shape), 3 * (height // 2 + 1) * width
        fourier = waves * (kernels * channels + (kernels + channels) * (height + 2 * width))
        fits = waves * kernels * channels < _MOST_WAVE_WEIGHTS
        return Fourier(W, shape) if fits and 1.5 * fourier < direct.multiplications else direct

    @property
    def multiplications(self) -> int:
        """How many the sums take for one example, as they are written."""
        return int(self.rows * self.columns * self.W.size)

    @abstractmethod
    def pictures(self, x: Array) -> Array:
        """Return the pictures in the form that the sums take."""

    @abstractmethod
    def maps(self, h: Array) -> Array:
        """Return the maps in the form that the sums take."""

    @abstractmethod
    def correlate(self, pictures: Array) -> Array:
        """Return the maps of each kernel's product with each window of the pictures."""

    @abstractmethod
    def convolve(self, maps: Array) -> Array:
        """Return the pictures to which each value of the maps adds its kernel."""

    @abstractmethod
    def kernel_gradient(self, pictures: Array, maps: Array) -> Array:
        """Return the sum of the pictures' windows, weighted by each map, in the shape of W."""


class Direct(Convolution):
    """The sums as they are written: one matrix product for each row of the maps."""

    def pictures(self, x: Array) -> Array:
        """Return (rows of the maps, a kernel's pixels, columns x examples). The rows overlap."""
        shifted = sliding_window_view(x, self.side, axis=2).transpose(0, 4, 1, 2, 3)
        each_row = self.side * x.shape[1]
        strips = np.ascontiguousarray(shifted).reshape(len(x) * each_row, -1)
        return sliding_window_view(strips, self.side * each_row, axis=0)[::each_row].mT

    def maps(self, h: Array) -> Array:
        return _flat(h)

    def correlate(self, pictures: Array) -> Array:
        z: Array = self.W.reshape(len(self.W), -1) @ pictures
        return z.reshape(self.rows, len(self.W), self.columns, -1)

    def convolve(self, maps: Array) -> Array:
        rows, columns, side = self.rows, self.columns, self.side
        products = (self.W.reshape(len(self.W), -1).T @ maps).reshape(rows, side, -1)
        strips = np.zeros((rows + side - 1, products.shape[2]), maps.dtype)
        for p in range(side):
            strips[p : p + rows] += products[:, p]
        shifted = strips.reshape(len(strips), side, self.W.shape[3], columns, -1)
        height, _, channels, _, examples = shifted.shape
        y = np.zeros((height, channels, columns + side - 1, examples), maps.dtype)
        for q in range(side):
            y[:, :, q : q + columns] += shifted[:, q]
        return y

    def kernel_gradient(self, pictures: Array, maps: Array) -> Array:
        G: Array = (maps @ pictures.mT).sum(0)
        return G.reshape(self.W.shape)


class Fourier(Convolution):
    """The sums by the convolution theorem: one product over the channels for each wave.

    With many channels this takes a third of the arithmetic. It stays in real numbers, since

        4/3 sum over t of cos(a - t) cos(b + t) cos(c - 2t) = cos(a - b - c),  t = 0, 60°, 120°.

    Let a, b and c be one frequency's angles at a pixel, at a place in a kernel, and at a place in
    a map. Averaged over all frequencies, the right side is 1 if pixel = both places added, else 0.
    """

    def __init__(self, W: Array, shape: tuple[int, ...]) -> None:
        super().__init__(W, shape)
        waves = functools.partial(_waves, shape[:2], W.dtype)
        self._of_pictures = waves(shape[:2], phase=-1)
        self._of_kernels = waves(W.shape[1:3], phase=1, averaged=True)
        self._of_maps = waves((self.rows, self.columns), phase=-2)
        self._kernels = self._of_kernels.analyse(W.transpose(1, 0, 2, 3))

    def pictures(self, x: Array) -> Array:
        """Return (waves, channels, examples)."""
        return self._of_pictures.analyse(x)

    def maps(self, h: Array) -> Array:
        """Return (waves, kernels, examples)."""
        return self._of_maps.analyse(h)

    def correlate(self, pictures: Array) -> Array:
        return self._of_maps.synthesise(self._kernels @ pictures)

    def convolve(self, maps: Array) -> Array:
        return self._of_pictures.synthesise(self._kernels.mT @ maps)

    def kernel_gradient(self, pictures: Array, maps: Array) -> Array:
        return self._of_kernels.synthesise(maps @ pictures.mT).transpose(1, 0, 2, 3)


class _Waves:
    """The waves cos(a + b), for the angles a down the rows and b across the columns.

    Since cos(a + b) = cos a cos b - sin a sin b, each axis takes one matrix product.
    """

    def __init__(self, down: Array, across: Array) -> None:
        self._down = down  # (2 x vertical frequencies, rows)
        self._across = across  # (3 x horizontal frequencies, 2 x columns)

    def analyse(self, x: Array) -> Array:
        """Return (waves, m, n): the product of each wave with x (rows, m, columns, n)."""
        rows, m, columns, n = x.shape
        half = self._down @ x.transpose(0, 2, 1, 3).reshape(rows, -1)
        whole: Array = self._across @ half.reshape(-1, 2 * columns, m * n)
        return whole.reshape(-1, m, n)

    def synthesise(self, amplitudes: Array) -> Array:
        """Return (rows, m, columns, n): the sum of the waves, times amplitudes (waves, m, n)."""
        _, m, n = amplitudes.shape
        half = self._across.T @ amplitudes.reshape(-1, len(self._across), m * n)
        whole: Array = self._down.T @ half.reshape(len(self._down), -1)
        return whole.reshape(len(whole), -1, m, n).transpose(0, 2, 1, 3)


@functools.lru_cache(maxsize=64)
def _waves(
    period: tuple[int, ...],
    dtype: np.dtype,
    size: tuple[int, ...],
    phase: int,
    averaged: bool = False,
) -> _Waves:
    """Return the waves of a picture of size `period`, on an array of this size.

    Each is shifted by `phase` times t. If `averaged`, they carry the weights of the average.
    """
    height, width = period
    u, v = np.arange(height // 2 + 1), np.arange(width)
    a = 2 * np.pi / height * np.outer(u, range(size[0]))
    b = 2 * np.pi / width * np.outer(v, range(size[1]))
    b = b[:, None] + phase * np.radians([[0], [60], [120]])
    down, across = np.stack([np.cos(a), np.sin(a)], 1), np.stack([np.cos(b), -np.sin(b)], 2)
    if averaged:  # most vertical frequencies also stand for their negatives, which are left out
        down *= np.where(2 * u % height, 2, 1)[:, None, None] * 4 / (3 * height * width)
    return _Waves(
        down.reshape(-1, size[0]).astype(dtype), across.reshape(3 * width, -1).astype(dtype)
    )


def _flat(maps: Array) -> Array:
    return maps.reshape(*maps.shape[:2], maps.shape[2] * maps.shape[3])
