"""The whole network: convolutional layers under the dense stack's classifier, and its cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz.arrays import Array, Weights
from uflviz.blocks import map_rows
from uflviz.layers.convolution import examples_first
from uflviz.layers.model import Window
from uflviz.layers.penalties import mean_cost
from uflviz.layers.softmax import Classifier
from uflviz.methods.convolutional_stack.model import ConvolutionalStack
from uflviz.methods.stack.model import Network, layer_names, summed_gradient
from uflviz.optim.cost import Cost


@dataclass(frozen=True)
class ConvolutionalNetwork(Classifier):
    """Its units are those of the first layer."""

    stack: ConvolutionalStack
    dense: Weights  # W1 and b1 of a sigmoid layer, and the softmax's T and d

    def scores(self, x: Array) -> Array:
        head = Network(self.dense)
        return self.stack.in_blocks(x, lambda passes: head.scores(examples_first(passes[-1].H)))

    @cached_property
    def _first(self) -> ConvolutionalStack:
        return self.stack.up_to(1)

    @property
    def filter_shape(self) -> tuple[int, ...]:
        return self._first.filter_shape

    def filters(self) -> Array:
        return self._first.filters()

    def encode(self, x: Array) -> Array:
        return self._first.encode(x)

    def layers(self, x: Array) -> list[Array]:
        maps = self.stack.layers(x)
        return [*maps, *Network(self.dense).layers(examples_first(maps[-1].transpose(2, 1, 3, 0)))]

    def layer(self, x: Array, index: int) -> Array:
        return map_rows(lambda rows: self.layers(rows)[index], x)

    def windows(self) -> list[Window]:
        return self.stack.windows()

    def arrays(self) -> Weights:
        return {**self.stack.arrays(), **self.dense}


def convolutional_network_cost(
    net: ConvolutionalNetwork, x: Array, labels: Array, decay: float, masks: Sequence[Array] = ()
) -> Cost:
    """Return the cross-entropy plus (lambda / 2) |T|^2. `masks` has any dropout mask.

    Its by-products are the mean inputs of the dense layers, such as "T input", for centring.
    """
    stack, dense = net.stack, net.dense

    def sums(rows: slice) -> Weights:
        passes, own_masks = stack.forward(x[rows]), [mask[rows] for mask in masks]
        found, delta = summed_gradient(dense, examples_first(passes[-1].H), labels[rows], own_masks)
        return found | stack.backward(passes, delta @ dense["W1"])

    means = [f"{W} input" for W, _ in layer_names(dense)]
    return mean_cost(sums, stack.blocks(len(x)), decay, {"T": dense["T"]}, means)


def shifted(pictures: Array, reach: int, rng: np.random.Generator) -> Array:
    """Return each picture moved by up to `reach` pixels each way. Its edges are repeated."""
    margins = [(0, 0), (reach, reach), (reach, reach), (0, 0)][: pictures.ndim]
    moved = sliding_window_view(np.pad(pictures, margins, "edge"), pictures.shape[1:3], (1, 2))
    down, across = rng.integers(2 * reach + 1, size=(2, len(pictures)))
    chosen: Array = moved[np.arange(len(pictures)), down, across]
    return np.moveaxis(chosen, (-2, -1), (1, 2))
