"""What an experiment asks of its data, and what it gets."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from uflviz.arrays import Array
from uflviz.errors import InputError

Scaling = Literal["squash", "unit", "centred", "zca"]


@dataclass(frozen=True)
class Recipe:
    """How an experiment wants its examples prepared.

    The scalings: `squash` removes each patch's mean, clips at three deviations and maps to
    [0.1, 0.9]; `unit` maps to [0, 1]; `centred` leaves crops of pictures that have mean 0 and
    variance 0.1; `zca` removes the mean patch and whitens with epsilon 0.1.
    """

    bundled: Literal["photos", "digits"]  # what to use when the user brings nothing
    scaling: Scaling
    patch: int = 0  # the side of the patches; 0 uses each picture whole
    count: int = 0  # how many training examples; 0 takes all there are
    whiten: bool = False  # whiten pictures before cutting them, unless they are white already
    colour: bool = False
    labelled: bool = False  # refuse data that has no labels


@dataclass(frozen=True)
class Layout:
    """What a saved run remembers of its data: enough to draw filters and to take new inputs."""

    shape: tuple[int, ...]  # (height, width) or (height, width, 3)
    description: str  # for the user: what was read and how it was prepared
    patches: bool = False  # cut from pictures, so edges are what one hopes to learn
    classes: Array | None = None  # the user's own label for each class index
    whitening: Array | None = None  # (pixels, pixels); filters are drawn multiplied by it

    @property
    def pixels(self) -> int:
        return int(np.prod(self.shape))

    def rows(self, x: ArrayLike) -> Array:
        """A caller's examples, flat or upright, as float32 rows."""
        x = np.asarray(x)
        if {x.shape, x.shape[1:]}.isdisjoint({self.shape, (self.pixels,)}):
            raise InputError(f"Examples must have shape {self.shape}, not {x.shape[1:]}.")
        return x.reshape(-1, self.pixels).astype(np.float32)


@dataclass(frozen=True)
class Split:
    x: Array  # (examples, pixels), float32
    y: Array | None = None  # class indices from 0


@dataclass(frozen=True)
class Dataset:
    layout: Layout
    train: Split
    validation: Split | None = None
    test: Split | None = None
