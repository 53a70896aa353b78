"""What an experiment asks of its data, and what it gets."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from uflviz.arrays import Array
from uflviz.data.preparation.scaling import Preparation

SAMPLE = 64  # examples in a preview


@dataclass(frozen=True)
class Recipe:
    """How an experiment wants its examples prepared.

    The scalings: `squash` maps three deviations to [0.1, 0.9], and of pictures also removes each
    one's mean and clips; `unit` maps to [0, 1]; `centred` gives mean 0 and variance 0.1; `zca` maps
    to [0, 1], removes the mean example and whitens with epsilon 0.1.
    """

    bundled: Literal["photos", "digits"]  # what to use when the user brings nothing
    scaling: Literal["squash", "unit", "centred", "zca"]
    patch: int = 0  # the side of a patch, or the length of a frame; 0 uses each picture whole
    count: int = 0  # how many training examples; 0 takes all there are
    whiten: bool = False  # whiten pictures before cutting them, unless they are white already
    colour: bool = False  # cut RGB patches in colour; all other examples keep their channels
    labelled: bool = False  # refuse data that has no labels
    side: int = 0  # crop the bundled digits to this side, and split them as Hinton's course does
    validation: float = 0  # the share of whole examples to hold out, if the data has no such part
    exact: bool = False  # float64, in the file's order, untouched if already in [0, 1]

    @property
    def classifies(self) -> bool:
        """Whether labels, if there are any, train a classifier that is then tested."""
        return bool(self.labelled or self.validation or self.exact)


@dataclass(frozen=True)
class Layout:
    """What a saved run remembers of its data: enough to draw filters and to take new examples."""

    shape: tuple[int, ...]  # (height, width[, channels]), or (length,) for a signal or a record
    description: str  # for the user, in one line: what was read and how it was prepared
    patches: bool = False  # parts of pictures, so edges are what one hopes to learn
    classes: Array | None = None  # the user's own label for each class index
    preparation: Preparation = field(default_factory=Preparation)
    fingerprint: str = ""  # equal, on any machine, when the same examples were chosen
    bundled: bool = False  # the user brought no data
    resized: bool = False  # the pictures had other sizes, so new ones may too
    feature_names: Array | None = None  # a record's, as text
    positions: Array | None = None  # of a signal's samples on its axis, such as wavelengths
    channel_names: Array | None = None  # a picture's, as text, if its files declare them
    titles: Array | None = None  # of a table's columns, in the order of an example's values
    stored_axes: tuple[int, ...] = (0, 1, 2)  # height, width and channels, as the user orders them
    faint: bool = False  # many examples lie within 0..1, although the data's range is far wider
    grouped: bool = True  # one file's pages, and exact copies, are on one side of each split
    clipped: Array | None = None  # a range to which the data is clipped as it is read

    @property
    def kind(self) -> Literal["picture", "signal", "record"]:
        if len(self.shape) > 1:
            return "picture"
        return "signal" if self.feature_names is None else "record"

    @property
    def pixels(self) -> int:
        return int(np.prod(self.shape))


class Prepared(np.ndarray[Any, Any]):
    """An array in the model's units. Slices and copies keep the type; arithmetic does not."""

    __array_priority__ = -1.0

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)


@dataclass(frozen=True)
class Split:
    x: Array  # (examples, pixels), Prepared; float32 unless the recipe is exact
    y: Array | None = None  # class indices from 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "x", self.x.view(Prepared))


@dataclass(frozen=True, repr=False)
class Dataset:
    layout: Layout
    train: Split
    validation: Split | None = None
    test: Split | None = None
    notes: tuple[str, ...] = ()  # sentences: what the data held, what was skipped and why
    raw_sample: Array | None = None  # the first rows of `train.x`, before preparation
    pictures: tuple[Array, ...] = ()  # a few of the pictures that were cut, prepared; grey or RGB
    places: Array | None = None  # for each patch: its index in `pictures` or -1, top, left
    originals: tuple[Array, ...] = ()  # `pictures` before preparation, reduced and within [0, 1]

    def __repr__(self) -> str:
        return f"<Dataset: {self.layout.description}>"
