"""What an experiment asks of its data, and what it gets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from uflviz.arrays import Array
from uflviz.data.pixels import resized, shrink_factor, shrunk
from uflviz.data.preparation.scaling import Scale, Scaling, could_be_either, is_raw
from uflviz.data.preparation.whitening import whiten_patches
from uflviz.data.readers.contents import checked_range, real_array, size_text
from uflviz.errors import InputError

__all__ = ["Dataset", "Layout", "Recipe", "Scaling", "Split"]

SAMPLE = 64  # examples in a preview
_MOST_STRETCH = 4


@dataclass(frozen=True)
class Recipe:
    """How an experiment wants its examples prepared.

    The scalings: `squash` removes each patch's mean, clips at three deviations and maps to
    [0.1, 0.9]; `unit` maps to [0, 1]; `centred` leaves crops of pictures that have mean 0 and
    variance 0.1; `zca` maps to [0, 1], removes the mean patch and whitens with epsilon 0.1.
    """

    bundled: Literal["photos", "digits"]  # what to use when the user brings nothing
    scaling: Scaling
    patch: int = 0  # the side of the patches; 0 uses each picture whole
    count: int = 0  # how many training examples; 0 takes all there are
    whiten: bool = False  # whiten pictures before cutting them, unless they are white already
    colour: bool = False  # cut patches in colour; whole examples always keep theirs
    labelled: bool = False  # refuse data that has no labels
    side: int = 0  # crop the bundled digits to this side, and split them as Hinton's course does
    validation: float = 0  # the share of whole examples to hold out, if the data has no such part
    exact: bool = False  # float64, in the file's order, untouched if already in [0, 1]
    mend: bool = True  # clip hot and dead pixels to the range of the others


@dataclass(frozen=True)
class Layout:
    """What a saved run remembers of its data: enough to draw filters and to take new inputs.

    Each field is a JSON scalar or a plain array, so that a run can be saved without pickling.
    """

    shape: tuple[int, ...]  # (height, width[, channels]), or (length,) for a signal or a record
    description: str  # for the user, in one line: what was read and how it was prepared
    patches: bool = False  # parts of pictures, so edges are what one hopes to learn
    classes: Array | None = None  # the user's own label for each class index
    whitening: Array | None = None  # (pixels, pixels); filters are drawn multiplied by it
    fingerprint: str = ""  # equal, on any machine, when the same examples were chosen
    # These four and `whitening` are the Scale that leads from the user's units to the model's.
    offset: float = 0.0
    unit: float = 1.0
    squash: bool = False
    mean: Array | None = None
    ranges: Array | None = None  # (least, greatest) before and after; None if nothing changed
    mended: Array | None = None  # (least, greatest) raw value, if stray ones were clipped to that
    gain: float | None = None  # if pictures were whitened: what then restored a typical contrast
    resized: bool = False  # the pictures had other sizes, so new ones may too
    feature_names: Array | None = None  # a record's, as text
    positions: Array | None = None  # of a signal's samples on its axis, such as wavelengths

    @property
    def kind(self) -> Literal["picture", "signal", "record"]:
        if len(self.shape) > 1:
            return "picture"
        return "signal" if self.feature_names is None else "record"

    @property
    def pixels(self) -> int:
        return int(np.prod(self.shape))

    def rows(self, x: ArrayLike, find: Callable[[], "Dataset | None"] = lambda: None) -> Array:
        """One example or many, flat or upright, raw or prepared, as prepared float32 rows.

        Where the values cannot tell which, only rows of the data set that `find` gives are
        taken as prepared.
        """
        x = real_array(x, "The input")
        shapes, whole = {self.shape, (*self.shape, 1), (self.pixels,)}, x.dtype.kind != "f"
        if self.resized and shapes.isdisjoint({x.shape, x.shape[1:]}):
            x = self._fitted(x)
        if shapes.isdisjoint({x.shape, x.shape[1:]}):
            raise InputError(
                f"Each example must be {size_text(self.shape)}, or a row of {self.pixels} values. "
                f"The input has shape {x.shape}."
            )
        x = x.reshape(-1, self.pixels)
        if not len(x):
            return x.astype(np.float32)
        limits = checked_range(x, "The input")
        raw = self.ranges is not None and is_raw(limits, whole, self.ranges)
        if self.ranges is not None and could_be_either(limits, self.ranges):
            dataset = find()
            raw = not dataset.holds(x) if dataset else raw or x.dtype != np.float32
        if not raw:
            return x.astype(np.float32)
        if self.mended is not None:
            x = x.clip(*self.mended)
        if self.gain is not None:
            x = self.offset + self.gain * whiten_patches(x.reshape(-1, *self.shape))
        return Scale(self.offset, self.unit, self.squash, self.mean, self.whitening).apply(x)

    def _fitted(self, x: Array) -> Array:
        """One upright picture or several, at the examples' size. Anything else is left as it is."""
        pictures = x[None] if x.ndim == len(self.shape) else x
        if pictures.ndim < 3 or pictures.shape[3:] != self.shape[2:] or not pictures.size:
            return x
        stretch = pictures.shape[1] / pictures.shape[2] * self.shape[1] / self.shape[0]
        if not 1 / _MOST_STRETCH < stretch < _MOST_STRETCH:  # surely a matrix of flat examples
            return x
        factor = shrink_factor(pictures.shape[1:], self.shape)
        return np.stack([resized(shrunk(each, factor), *self.shape[:2]) for each in pictures])


@dataclass(frozen=True)
class Split:
    x: Array  # (examples, pixels), float32 unless the recipe is exact
    y: Array | None = None  # class indices from 0


@dataclass(frozen=True)
class Dataset:
    layout: Layout
    train: Split
    validation: Split | None = None
    test: Split | None = None
    notes: tuple[str, ...] = ()  # sentences: what the data held, what was skipped and why
    raw_sample: Array | None = None  # the first rows of `train.x`, before preparation
    pictures: tuple[Array, ...] = ()  # a few of the pictures that were cut, prepared and grey
    places: Array | None = None  # for each patch: its index in `pictures` or -1, top, left

    def holds(self, rows: Array) -> bool:
        """Whether these are prepared examples, judged by the one of most contrast."""
        row = rows[rows[:SAMPLE].std(1, dtype=np.float64).argmax()].astype(np.float32)
        peak = row.argmax()
        for split in filter(None, (self.train, self.validation, self.test)):
            likely = split.x[split.x[:, peak].astype(np.float32) == row[peak]]
            if (likely.astype(np.float32) == row).all(1).any():
                return True
        return False
