"""A stack of convolutional layers, forward and backward.

With the pictures as H0, layer i has kernels Ki and biases ai. For the scaled tanh f:

    Hi = f(max-pool(H(i-1) correlated with Ki) + ai)

Given a cost's gradient dHi, with Di = dHi f' put back at the places that won their pools:

    dKi = H(i-1) correlated with Di        dai = the sum of Di        dH(i-1) = Di convolved with Ki
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import map_blocks, map_rows
from uflviz.layers.convolution import (
    Convolution,
    Direct,
    LayerSize,
    channel_sums,
    example_blocks,
    examples_first,
    examples_last,
    extremes,
    map_shapes,
)
from uflviz.layers.model import Model, Window
from uflviz.layers.pooling import Winners, max_pool, unpool
from uflviz.layers.tanh import scaled_tanh, tanh_slope


class Layer(NamedTuple):
    K: Array  # (maps, side, side, the maps below)
    a: Array
    pool: int


class Pass(NamedTuple):
    """What one layer computed on the way up, and needs on the way down."""

    below: Array  # in the form that the convolution takes
    winners: Winners
    H: Array  # (rows, maps, columns, examples)


@dataclass(frozen=True)
class ConvolutionalStack(Model):
    """The convolutional layers alone. Its units are those of the top layer."""

    shape: tuple[int, ...]  # of a picture
    encoders: tuple[Layer, ...] = ()

    @classmethod
    def of(
        cls, weights: Weights, shape: tuple[int, ...], sizes: Sequence[LayerSize]
    ) -> "ConvolutionalStack":
        """Return the layers K1, a1, K2, a2 and so on, as far as they are among the weights."""
        pools = {i: size.pool for i, size in enumerate(sizes, 1) if f"K{i}" in weights}
        return cls(shape, tuple(Layer(weights[f"K{i}"], weights[f"a{i}"], pools[i]) for i in pools))

    def up_to(self, depth: int) -> "ConvolutionalStack":
        return replace(self, encoders=self.encoders[:depth])

    def unpooled(self, depth: int) -> "ConvolutionalStack":
        """Return the layers up to this depth, without the pooling of the last."""
        *lower, top = self.encoders[:depth]
        return replace(self, encoders=(*lower, top._replace(pool=1)))

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        """The (rows, columns, maps) of H0 to Hn."""
        sizes = [LayerSize(len(K), K.shape[1], pool) for K, _, pool in self.encoders]
        return map_shapes(self.shape, sizes)

    @cached_property
    def convolutions(self) -> list[Convolution]:
        pairs = zip(self.encoders, self.shapes, strict=False)
        return [Convolution.of(layer.K, shape) for layer, shape in pairs]

    def forward(self, x: Array) -> list[Pass]:
        """Return each layer's pass over the examples."""
        H, passes = examples_last(x, self.shape), []
        for (_, a, pool), conv in zip(self.encoders, self.convolutions, strict=True):
            below = conv.pictures(H)
            z, winners = max_pool(conv.correlate(below), pool)
            H = scaled_tanh(z + a[:, None, None])
            passes.append(Pass(below, winners, H))
        return passes

    def backward(self, passes: Sequence[Pass], d_features: Array) -> dict[str, Array]:
        """Return each dKi and dai, summed over the examples, from the gradient at `features`."""
        dH, gradient = examples_last(d_features, self.shapes[-1]), dict[str, Array]()
        for i in range(len(passes), 0, -1):
            (below, winners, H), conv = passes[i - 1], self.convolutions[i - 1]
            dz = dH * tanh_slope(H)
            D = conv.maps(unpool(dz, winners))
            gradient |= {f"K{i}": conv.kernel_gradient(below, D), f"a{i}": channel_sums(dz)}
            if i > 1:
                dH = conv.convolve(D)
        return gradient

    def blocks(self, count: int) -> list[slice]:
        """Return the blocks in which to go through this many examples."""
        maps = (conv.rows * conv.columns * len(conv.W) for conv in self.convolutions)
        return example_blocks(count, sum(maps), sum(layer.K.size for layer in self.encoders))

    def features(self, x: Array) -> Array:
        """Return the top layer's maps as a row for each example: (rows, columns, maps), flat."""
        return self.in_blocks(x, lambda passes: examples_first(passes[-1].H))

    def encode(self, x: Array) -> Array:
        """Return the `extremes` of each top map."""
        return self.in_blocks(x, lambda passes: extremes(passes[-1].H.transpose(3, 1, 0, 2)))

    def layers(self, x: Array) -> list[Array]:
        """Return each layer's pooled maps, as (examples, maps, rows, columns)."""
        parts = map_blocks(lambda rows: [H for *_, H in self.forward(x[rows])], self.blocks(len(x)))
        return [np.concatenate(own, 3).transpose(3, 1, 0, 2) for own in zip(*parts, strict=True)]

    def in_blocks(self, x: Array, result: Callable[[list[Pass]], Array]) -> Array:
        """Return the rows that `result` makes of the passes, with few examples' maps at a time."""
        return map_rows(lambda rows: result(self.forward(rows)), x, self.blocks(len(x)))

    def windows(self) -> list[Window]:
        """Return each layer, before its own pooling, on just the pixels that one unit sees."""
        stacks = [self.unpooled(depth) for depth in range(1, len(self.encoders) + 1)]
        stacks = [replace(stack, shape=stack.filter_shape) for stack in stacks]
        return [Window(stack.shape[0], stack.features) for stack in stacks]

    @property
    def filter_shape(self) -> tuple[int, ...]:
        *lower, top = self.encoders
        side = top.K.shape[1]
        for K, _, pool in reversed(lower):
            side = side * pool + K.shape[1] - 1
        return side, side, *self.shape[2:]

    def filters(self) -> Array:
        """Return each top unit in pixel space: the filters below it, each times its weights.

        This leaves out f, and takes each maximum as if it were the mean of its block.
        """
        *lower, top = self.encoders
        drawn = top.K.transpose(1, 3, 2, 0)
        for K, _, pool in reversed(lower):
            maps = drawn.repeat(pool, 0).repeat(pool, 2) / pool**2
            conv = Direct(K, (len(maps) + K.shape[1] - 1,) * 2)
            drawn = conv.convolve(conv.maps(maps))
        return examples_first(drawn)

    def arrays(self) -> Weights:
        return {
            f"{name}{i}": array
            for i, (K, a, _) in enumerate(self.encoders, 1)
            for name, array in (("K", K), ("a", a))
        }
