"""What every trained model offers, whatever learned it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.errors import InputError
from uflviz.layers.affine import AffineMap


class Window(NamedTuple):
    """How one layer of a convolutional model encodes one place of a picture."""

    side: int  # of the square of pixels that a unit sees
    encode: Callable[[Array], Array]  # (places, that square's values) to (places, units)


class Model(ABC):
    """A trained model. Its inputs and outputs have a row for each example."""

    @property
    def filter_shape(self) -> tuple[int, ...] | None:
        """The shape of a filter, if it is not that of an example."""
        return None

    @property
    def units_are_classes(self) -> bool:
        """Whether unit i stands for class i, and so carries its name."""
        return False

    @property
    def full_activity(self) -> float | None:
        """The largest activity that a unit can have, if there is one."""
        return None

    @property
    def map_columns(self) -> int | None:
        """The columns of the mosaic, if the units' places in it have a meaning."""
        return None

    @property
    def encoder(self) -> AffineMap | None:
        """The map that `encode` computes, if it is affine."""
        return None

    @property
    def decoder(self) -> AffineMap | None:
        """The map that `decode` computes, if it is affine."""
        return None

    @property
    def scorer(self) -> AffineMap | None:
        """The map from examples to the classes' scores, if it is affine."""
        return None

    @abstractmethod
    def filters(self) -> Array:
        """Return (units, pixels): the picture of each unit."""

    @abstractmethod
    def encode(self, x: Array) -> Array:
        """Return (examples, units): the activations or codes."""

    def layers(self, x: Array) -> list[Array]:
        """Return the activations of each hidden layer, from the pixels up."""
        return [self.encode(x)]

    def layer(self, x: Array, index: int) -> Array:
        """Return one of `layers`. A model whose layers are large need not keep the others."""
        return self.layers(x)[index]

    def windows(self) -> list[Window]:
        """Return a window for each convolutional layer, from the pixels up."""
        return []

    def pursued(self, x: Array, bases: int, tolerance: float) -> Array:
        """Return (examples, units): codes by orthogonal matching pursuit."""
        raise InputError("Matching pursuit needs a dictionary of bases, and this model is not one.")

    def decode(self, codes: Array) -> Array:
        """Return (examples, pixels): what the codes stand for."""
        raise InputError("This model does not reconstruct its inputs.")

    def reconstruct(self, x: Array) -> Array:
        return self.decode(self.encode(x))

    def sample(self, count: int, steps: int, rng: np.random.Generator) -> Array:
        """Return (count, pixels): examples that the model makes up, in `steps` Gibbs steps."""
        raise InputError("This model does not draw samples. An RBM does.")

    def probabilities(self, x: Array) -> Array:
        """Return (examples, classes): the probability of each class."""
        raise InputError("This run has no classifier.")

    @abstractmethod
    def arrays(self) -> Weights:
        """Return the weights under their textbook names, for `run.npz`."""
