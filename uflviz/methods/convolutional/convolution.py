"""Convolution and max-pooling as fast matrix products and passes.

Pictures and feature maps are (rows, channels, columns, examples). With the examples last, every
shift moves long runs of numbers, and a band of rows is a matrix without being copied.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz.arrays import Array


class Windows:
    """Every square window of some pictures. W is (kernels, side, side, channels)."""

    def __init__(self, pictures: Array, side: int) -> None:
        rows, channels, columns, examples = pictures.shape
        shifted = sliding_window_view(pictures, side, axis=2).transpose(0, 4, 1, 2, 3)
        each_row = side * channels
        strips = np.ascontiguousarray(shifted).reshape(rows * each_row, -1)
        # For each row of the maps, a matrix of (a kernel's pixels, columns x examples).
        self._bands = sliding_window_view(strips, side * each_row, axis=0)[::each_row].mT
        self._places = columns - side + 1, examples

    def correlate(self, W: Array) -> Array:
        """Return the maps of each kernel's product with each window."""
        z: Array = W.reshape(len(W), -1) @ self._bands
        return z.reshape(*z.shape[:2], *self._places)

    def weighted_sum(self, maps: Array) -> Array:
        """Return (kernels, a kernel's pixels): the sum of the windows, weighted by each map."""
        sums: Array = (_flat(maps) @ self._bands.mT).sum(0)
        return sums


def convolve(maps: Array, W: Array) -> Array:
    """Return the pictures to which each value of the maps adds its kernel: a full convolution."""
    rows, _, columns, examples = maps.shape
    side, channels = W.shape[2:]
    products = (W.reshape(len(W), -1).T @ _flat(maps)).reshape(rows, side, -1)
    strips = np.zeros((rows + side - 1, products.shape[2]), maps.dtype)
    for i in range(side):
        strips[i : i + rows] += products[:, i]
    shifted = strips.reshape(len(strips), side, channels, columns, examples)
    z = np.zeros((len(strips), channels, columns + side - 1, examples), maps.dtype)
    for j in range(side):
        z[:, :, j : j + columns] += shifted[:, j]
    return z


def pool_winners(z: Array, pool: int) -> Array:
    """Return a mask of the first maximum in each block. Blocks at the far edges may be smaller."""
    if pool == 1:
        return np.array(True)
    places = [np.s_[i::pool, :, j::pool] for i in range(pool) for j in range(pool)]
    cells = [np.ascontiguousarray(z[place]) for place in places]
    parts = [np.s_[: cell.shape[0], :, : cell.shape[2]] for cell in cells]
    top = cells[0].copy()
    for cell, part in zip(cells[1:], parts[1:], strict=True):
        np.maximum(top[part], cell, out=top[part])
    winners, free = np.empty(z.shape, bool), np.ones(top.shape, bool)
    for place, cell, part in zip(places, cells, parts, strict=True):
        won = (cell == top[part]) & free[part]
        free[part] ^= won
        winners[place] = won
    return winners


def channel_sums(maps: Array) -> Array:
    """Return each channel's sum over the places and the examples."""
    flat = _flat(maps)
    sums: Array = (flat @ np.ones(flat.shape[2], maps.dtype)).sum(0)
    return sums


def _flat(maps: Array) -> Array:
    return maps.reshape(*maps.shape[:2], maps.shape[2] * maps.shape[3])
