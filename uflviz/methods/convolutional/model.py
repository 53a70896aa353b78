"""The one-layer convolutional autoencoder of Masci et al. (2011).

    h_k = pool(f(x correlated with W_k + b_k))        y = f(sum of h_k convolved with W_k + c)

f is LeCun's scaled tanh. Pooling keeps the largest value of each block, and zeroes the others.
"""

import math
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.model import Model
from uflviz.layers.penalties import mean_cost, squared_norm
from uflviz.methods.convolutional.convolution import Windows, channel_sums, convolve, pool_winners
from uflviz.optim.blocks import equal_slices, map_blocks
from uflviz.optim.cost import Cost

_GAIN, _SLOPE = 1.7159, 2 / 3  # f(z) = _GAIN tanh(_SLOPE z)
_BLOCK_NUMBERS = 1_000_000


def convolutional_cost(net: "ConvolutionalAutoencoder", noisy: Array, clean: Array) -> Cost:
    """Return J = <|y - x|^2 / 2> for the clean x, where the encoder sees the noisy x."""
    W, side = net.W, net.W.shape[1]

    def sums(rows: slice) -> Weights:
        x = Windows(net.pictures(noisy[rows]), side)
        h, kept = net.hidden(x, net.pool)
        y = net.output(h)
        residual = y - net.pictures(clean[rows])
        dz2 = _through_tanh(residual, y)
        dz2_windows = Windows(dz2, side)
        dz1 = _through_tanh(dz2_windows.correlate(W), h)
        dz1 *= kept
        return {
            "error": squared_norm(residual.reshape(len(y), -1)) / 2,
            "W": (dz2_windows.weighted_sum(h) + x.weighted_sum(dz1)).reshape(W.shape),
            "b": channel_sums(dz1),
            "c": channel_sums(dz2),
        }

    return mean_cost(sums, net.blocks(len(clean)))


@dataclass(frozen=True)
class ConvolutionalAutoencoder(Model):
    W: Array  # (kernels, side, side, channels)
    b: Array  # one bias for each kernel
    c: Array  # one bias for each channel of the output
    shape: tuple[int, ...]  # of a picture
    pool: int = 1

    def pictures(self, x: Array) -> Array:
        """Return the examples as (rows, channels, columns, examples), as `convolution` has them."""
        upright = x.reshape(len(x), *self.shape[:2], len(self.c))
        return np.ascontiguousarray(upright.transpose(1, 3, 2, 0))

    def hidden(self, x: Windows, pool: int) -> tuple[Array, Array]:
        """Return h, in that order of axes, and a mask of the values that pooling has kept."""
        z = x.correlate(self.W)
        z += self.b[:, None, None]
        kept = pool_winners(z, pool)
        h = _tanh_in_place(z)
        h *= kept
        return h, kept

    def output(self, h: Array) -> Array:
        """Return y, in that order of axes."""
        return _tanh_in_place(convolve(h, self.W) + self.c[:, None, None])

    def maps(self, x: Array, pool: int = 1) -> Array:
        """Return the feature maps as (examples, kernels, rows, columns)."""
        h, _ = self.hidden(Windows(self.pictures(x), self.W.shape[1]), pool)
        return h.transpose(3, 1, 0, 2)

    def encode(self, x: Array) -> Array:
        """Return each kernel's strongest response. `layers` has the whole maps."""
        peaks = map_blocks(lambda rows: self.maps(x[rows]).max((2, 3)), self.blocks(len(x)))
        return np.concatenate(list(peaks))

    def layers(self, x: Array) -> list[Array]:
        maps = map_blocks(lambda rows: self.maps(x[rows], self.pool), self.blocks(len(x)))
        return [np.concatenate(list(maps))]

    def decode(self, codes: Array) -> Array:
        """Return (examples, pixels) from feature maps (examples, kernels, rows, columns)."""
        y = self.output(np.ascontiguousarray(codes.transpose(2, 1, 3, 0)))
        return y.transpose(3, 0, 2, 1).reshape(len(codes), math.prod(self.shape))

    def reconstruct(self, x: Array) -> Array:
        blocks = self.blocks(len(x))
        parts = map_blocks(lambda rows: self.decode(self.maps(x[rows], self.pool)), blocks)
        return np.concatenate(list(parts))

    @property
    def filter_shape(self) -> tuple[int, ...]:
        return (*self.W.shape[1:3], *self.shape[2:])

    def filters(self) -> Array:
        return self.W.reshape(len(self.W), -1)

    def arrays(self) -> Weights:
        return {"W": self.W.reshape(-1, *self.filter_shape), "b": self.b, "c": self.c}

    def blocks(self, count: int) -> list[slice]:
        """Return the blocks in which to go through this many examples."""
        numbers = count * math.prod(self.shape[:2]) * (len(self.W) + self.W[0].size)
        parts = max(1, min(count, 2 * round(numbers / (2 * _BLOCK_NUMBERS))))
        return equal_slices(count, parts)


def inverse_tanh(y: Array) -> Array:
    """Return the z for which f(z) = y, where y is first brought inside f's range."""
    z: Array = np.arctanh(np.clip(y / _GAIN, -0.9, 0.9)) / _SLOPE
    return z


def _tanh_in_place(z: Array) -> Array:
    z *= _SLOPE
    np.tanh(z, out=z)
    z *= _GAIN
    return z


def _through_tanh(delta: Array, y: Array) -> Array:
    """Return the gradient at f's input, from the gradient `delta` at its output y."""
    slope: Array = np.square(y)
    slope *= -_SLOPE / _GAIN
    slope += _SLOPE * _GAIN
    slope *= delta
    return slope
