"""The one-layer convolutional autoencoder of Masci et al. (2011).

    h_k = pool(f(x correlated with W_k + b_k))        y = f(sum of h_k convolved with W_k + c)

f is LeCun's scaled tanh. Pooling keeps the largest value of each block, and zeroes the others.
Since f only rises, the code pools first, and applies f to the values that are left.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import map_rows
from uflviz.layers.convolution import (
    Convolution,
    channel_sums,
    example_blocks,
    examples_first,
    examples_last,
    extremes,
)
from uflviz.layers.dense import affine
from uflviz.layers.model import Model, Window
from uflviz.layers.penalties import mean_cost, squared_norm
from uflviz.layers.pooling import Winners, max_pool, unpool
from uflviz.layers.tanh import scaled_tanh, tanh_slope
from uflviz.optim.cost import Cost


def convolutional_cost(net: "ConvolutionalAutoencoder", noisy: Array, clean: Array) -> Cost:
    """Return J = <|y - x|^2 / 2> for the clean x, where the encoder sees the noisy x."""
    conv = net.convolution

    def sums(rows: slice) -> Weights:
        x = conv.pictures(examples_last(noisy[rows], net.shape))
        pooled, winners = net.hidden(x, net.pool)
        h = conv.maps(unpool(pooled, winners))
        y = net.output(h)
        residual = y - examples_last(clean[rows], net.shape)
        dz2 = residual * tanh_slope(y)
        d2 = conv.pictures(dz2)
        dz1 = conv.correlate(d2)
        dz1 *= unpool(tanh_slope(pooled), winners)
        return {
            "error": squared_norm(residual.reshape(len(y), -1)) / 2,
            "W": conv.kernel_gradient(d2, h) + conv.kernel_gradient(x, conv.maps(dz1)),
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

    @cached_property
    def convolution(self) -> Convolution:
        return Convolution.of(self.W, self.shape)

    def hidden(self, x: Array, pool: int) -> tuple[Array, Winners]:
        """Return the values of h that pooling keeps, and their places, for `pictures(x)`."""
        z, winners = max_pool(self.convolution.correlate(x), pool)
        return scaled_tanh(z + self.b[:, None, None]), winners

    def output(self, h: Array) -> Array:
        """Return y as (rows, channels, columns, examples), for the convolution's `maps(h)`."""
        return scaled_tanh(self.convolution.convolve(h) + self.c[:, None, None])

    def maps(self, x: Array, pool: int = 1) -> Array:
        """Return the feature maps as (examples, kernels, rows, columns)."""
        pictures = self.convolution.pictures(examples_last(x, self.shape))
        return unpool(*self.hidden(pictures, pool)).transpose(3, 1, 0, 2)

    def encode(self, x: Array) -> Array:
        """Return the `extremes` of each kernel's map. `layers` has the whole maps."""
        return map_rows(lambda rows: extremes(self.maps(rows)), x, self.blocks(len(x)))

    def layers(self, x: Array) -> list[Array]:
        return [map_rows(lambda rows: self.maps(rows, self.pool), x, self.blocks(len(x)))]

    def windows(self) -> list[Window]:
        return [Window(self.W.shape[1], lambda x: scaled_tanh(affine(x, self.filters(), self.b)))]

    def decode(self, codes: Array) -> Array:
        """Return (examples, pixels) from feature maps (examples, kernels, rows, columns)."""
        h = np.ascontiguousarray(codes.transpose(2, 1, 3, 0))
        return examples_first(self.output(self.convolution.maps(h)))

    def reconstruct(self, x: Array) -> Array:
        blocks = self.blocks(len(x))
        return map_rows(lambda rows: self.decode(self.maps(rows, self.pool)), x, blocks)

    @property
    def filter_shape(self) -> tuple[int, ...]:
        return (*self.W.shape[1:3], *self.shape[2:])

    def filters(self) -> Array:
        return self.W.reshape(len(self.W), -1)

    def arrays(self) -> Weights:
        return {"W": self.W.reshape(-1, *self.filter_shape), "b": self.b, "c": self.c}

    def blocks(self, count: int) -> list[slice]:
        """Return the blocks in which to go through this many examples."""
        width = len(self.W) + self.W.shape[1] * self.W.shape[3]
        return example_blocks(count, math.prod(self.shape[:2]) * width, self.W.size)
