"""The one-layer convolutional autoencoder of Masci et al. (2011).

Inside, pictures and feature maps are (rows, channels, columns, examples). With the examples last,
every shift moves long runs of numbers, and a band of rows is a matrix without being copied.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz.arrays import Array, Weights
from uflviz.layers.model import Model
from uflviz.layers.penalties import mean_cost, squared_norm
from uflviz.optim.blocks import equal_slices, map_blocks
from uflviz.optim.cost import Cost

_GAIN, _SLOPE = 1.7159, 2 / 3  # LeCun's scaled tanh
_BLOCK_NUMBERS = 1_000_000


@dataclass(frozen=True)
class ConvolutionalAutoencoder(Model):
    W: Array  # (kernels, side, side, channels)
    b: Array  # a bias a kernel
    c: Array  # a bias a channel of the output
    shape: tuple[int, ...]  # of a picture
    pool: int = 1

    @property
    def filter_shape(self) -> tuple[int, ...]:
        return (*self.W.shape[1:3], *self.shape[2:])

    def filters(self) -> Array:
        return self.W.reshape(len(self.W), -1)

    def encode(self, x: Array) -> Array:
        """Each kernel's strongest response. `layers` has the whole maps."""
        peaks = map_blocks(lambda rows: self.maps(x[rows]).max((2, 3)), self.blocks(len(x)))
        return np.concatenate(list(peaks))

    def layers(self, x: Array) -> list[Array]:
        maps = map_blocks(lambda rows: self.maps(x[rows], self.pool), self.blocks(len(x)))
        return [np.concatenate(list(maps))]

    def reconstruct(self, x: Array) -> Array:
        def work(rows: slice) -> Array:
            return self.from_maps(self.maps(x[rows], self.pool))

        return np.concatenate(list(map_blocks(work, self.blocks(len(x)))))

    def maps(self, x: Array, pool: int = 1) -> Array:
        """(examples, kernels, rows, columns). Pooling zeroes all but each block's maximum."""
        z = self._responses(_bands(self._pictures(x), self.W.shape[1]), len(x))
        winners = _winners(z, pool)
        return (_tanh(z) * winners).transpose(3, 1, 0, 2)

    def from_maps(self, maps: Array) -> Array:
        """(examples, pixels): the pictures that feature maps stand for."""
        y = self._outputs(np.ascontiguousarray(maps.transpose(2, 1, 3, 0)))
        return y.transpose(3, 0, 2, 1).reshape(len(maps), math.prod(self.shape))

    def arrays(self) -> Weights:
        return {"W": self.W.reshape(-1, *self.filter_shape), "b": self.b, "c": self.c}

    def matlab(self, order: Array) -> Weights:
        """`W(:, :, k)` is a kernel, upright, for `filter2`."""
        return {**self.arrays(), "W": np.moveaxis(self.arrays()["W"], 0, -1)}

    def blocks(self, count: int) -> list[slice]:
        numbers = count * math.prod(self.shape[:2]) * (len(self.W) + self.W[0].size)
        parts = max(1, min(count, 2 * round(numbers / (2 * _BLOCK_NUMBERS))))
        return equal_slices(count, parts)

    def _pictures(self, x: Array) -> Array:
        upright = x.reshape(len(x), *self.shape[:2], len(self.c))
        return np.ascontiguousarray(upright.transpose(1, 3, 2, 0))

    def _responses(self, bands: Array, examples: int) -> Array:
        z: Array = self.filters() @ bands
        z += self.b[:, None]
        return z.reshape(*z.shape[:2], self.shape[1] - self.W.shape[1] + 1, examples)

    def _outputs(self, h: Array) -> Array:
        """Each activation paints its kernel: a full convolution with the flipped kernels."""
        rows, _, columns, examples = h.shape
        side, channels = self.W.shape[2:]
        painted = (self.filters().T @ _flat(h)).reshape(rows, side, -1)
        strips = np.zeros((self.shape[0], painted.shape[2]), h.dtype)
        for i in range(side):
            strips[i : i + rows] += painted[:, i]
        shifted = strips.reshape(len(strips), side, channels, columns, examples)
        z = np.zeros((self.shape[0], channels, self.shape[1], examples), h.dtype)
        for j in range(side):
            z[:, :, j : j + columns] += shifted[:, j]
        z += self.c[:, None, None]
        return _tanh(z)


def convolutional_cost(net: ConvolutionalAutoencoder, noisy: Array, clean: Array) -> Cost:
    """J = |Y - X|^2 / 2m."""
    side = net.W.shape[1]

    def work(rows: slice) -> Weights:
        target, bands = net._pictures(clean[rows]), _bands(net._pictures(noisy[rows]), side)
        z = net._responses(bands, target.shape[3])
        winners = _winners(z, net.pool)
        h = _tanh(z)
        if net.pool > 1:
            h *= winners
        y = net._outputs(h)
        residual = y - target
        error = squared_norm(_flat(residual)) / 2
        output_delta = _through_tanh(residual, y)
        delta_bands = _bands(output_delta, side)
        dW = (_flat(h) @ delta_bands.mT).sum(0)
        hidden_delta = _through_tanh((net.filters() @ delta_bands).reshape(h.shape), h)
        if net.pool > 1:
            hidden_delta *= winners
        dW += (_flat(hidden_delta) @ bands.mT).sum(0)
        db, dc = _channel_sums(hidden_delta), _channel_sums(output_delta)
        return {"error": error, "W": dW.reshape(net.W.shape), "b": db, "c": dc}

    return mean_cost(work, net.blocks(len(clean)))


def _flat(maps: Array) -> Array:
    return maps.reshape(*maps.shape[:2], maps.shape[2] * maps.shape[3])


def _channel_sums(maps: Array) -> Array:
    flat = _flat(maps)
    sums: Array = (flat @ np.ones(flat.shape[2], maps.dtype)).sum(0)
    return sums


def _bands(pictures: Array, side: int) -> Array:
    """For each row of the maps, a (kernel's pixels, columns x examples) matrix of what is seen."""
    shifted = sliding_window_view(pictures, side, axis=2).transpose(0, 4, 1, 2, 3)
    each_row = side * pictures.shape[1]
    strips = np.ascontiguousarray(shifted).reshape(len(pictures) * each_row, -1)
    return sliding_window_view(strips, side * each_row, axis=0)[::each_row].mT


def _winners(z: Array, pool: int) -> Array:
    """True at the first maximum of each block. Blocks at the far edges may be smaller."""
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


def _tanh(z: Array) -> Array:
    """In place."""
    z *= _SLOPE
    np.tanh(z, out=z)
    z *= _GAIN
    return z


def _through_tanh(delta: Array, y: Array) -> Array:
    """In place, and it uses up y."""
    np.square(y, out=y)
    y *= -_SLOPE / _GAIN
    y += _SLOPE * _GAIN
    delta *= y
    return delta
