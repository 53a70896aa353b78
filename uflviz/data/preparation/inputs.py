"""New examples for a trained run: their shape and units are checked, and never guessed."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import checked_range, real_array
from uflviz.data.dataset import Layout, Prepared
from uflviz.data.origin import Origin
from uflviz.data.preparation.scaling import Preparation
from uflviz.data.readers.contents import Picture
from uflviz.data.readers.numpy_files import read_npy
from uflviz.data.readers.source import read
from uflviz.errors import InputError
from uflviz.files import as_path
from uflviz.words import size_text

_MOST_STRETCH = 4  # of a picture that is resized; beyond it, the input may be a matrix of rows
_FAR = 8  # times the training range: values so far outside it are in other units


class Inputs:
    """One example or many. `prepared` is None if their type is to say whether they are."""

    def __init__(self, x: Any, layout: Layout, origin: Origin, prepared: bool | None) -> None:
        if prepared is None:
            items = x if isinstance(x, list | tuple) and x else [x]
            prepared = all(isinstance(item, Prepared) for item in items)
        if hasattr(x, "columns") and layout.feature_names is not None:
            x = _by_name(x, layout.feature_names.tolist())
        x, axes = real_array(x, "The input"), _stored_axes(origin, len(layout.shape), prepared)
        stored = tuple(layout.shape[axis] for axis in axes)
        if not {stored, (layout.pixels,)} & {x.shape, x.shape[1:]}:
            x, axes, stored = _upright(x, layout), sorted(axes), layout.shape
        self.layout, self.prepared, self.shape = layout, prepared, x.shape
        self.preparation = Preparation() if prepared else layout.preparation
        self._axes = (0, *np.add(axes, 1))
        upright = x.reshape(-1, *stored).transpose(np.argsort(self._axes))
        self.given = upright.reshape(-1, layout.pixels)  # in the units that they came in

    def rows(self, check_units: bool = True, step: int = 1) -> Array:
        """Return the model's inputs for every `step`th example, (examples, pixels) in float32."""
        if len(x := self.given[::step]):
            limits = checked_range(x, "The input")
            if check_units and not self.prepared:
                require_same_units(x, self.layout, *limits)
        if self.preparation.changes_nothing:
            return np.ascontiguousarray(x, np.float32)
        return self.preparation.apply(x)

    def answer(self, outputs: Array) -> Array:
        """Return the model's outputs for these examples in the examples' own shape and units."""
        upright = self._restored(outputs).reshape(-1, *self.layout.shape)
        return upright.transpose(self._axes).reshape(self.shape)

    def error(self, outputs: Array) -> Array:
        """Return each example's mean squared difference from the model's output, in its units."""
        difference = self._restored(outputs) - self.given
        if self.layout.kind == "record":  # whose features' units differ
            difference /= self.preparation.unit
        return np.asarray(np.mean(difference**2, 1))

    def _restored(self, y: Array) -> Array:
        return y.view(Prepared) if self.prepared else self.preparation.restore(y, self.given)


def _upright(x: Array, layout: Layout) -> Array:
    """Return one or many upright examples, resized if the training pictures were."""
    own = layout.shape
    if {own, (*own, 1)} & {x.shape, x.shape[1:]}:
        return x
    if layout.resized and x.size and x.ndim - len(own) in (0, 1):
        pictures = x.reshape(-1, *x.shape[-len(own) :])
        stretch = pictures.shape[1] / pictures.shape[2] * own[1] / own[0]
        if pictures.shape[3:] == own[2:] and 1 / _MOST_STRETCH < stretch < _MOST_STRETCH:
            sized = [Picture.of(each.astype(float), "").fitted(own) for each in pictures]
            return np.reshape(sized, x.shape[: -len(own)] + own)
    raise InputError(
        f"Each example must be {size_text(own)}, or a row of {layout.pixels} values. "
        f"The input has shape {x.shape}."
    )


def require_same_units(x: Array, layout: Layout, low: float, high: float, name: str = "") -> None:
    """Refuse rows x, whose values run from low to high, if they are plainly in other units."""
    if (seen := layout.preparation.seen) is None:
        return
    least, most = seen
    below, above = least - _FAR * (most - least), most + _FAR * (most - least)
    if large := low < below or high > above:
        # A few far values are outliers. Other units show in most examples, however sparse.
        few = np.minimum(0.02 * x.shape[1], np.count_nonzero(x, 1) / 2).clip(2)
        large = np.mean(((x < below) | (x > above)).sum(1) >= few) >= 0.5
    large = large or high < 2 * least - most or low > 2 * most - least  # no value is near
    # A dark patch of an 8-bit photo may well hold only 0 and 1.
    small = least >= 0 and most > 32 and low >= -most / 32 and high > 0
    small = small and high <= (1 if low >= 0 else most / 32)
    if large or (small and (not layout.patches or (x % 1).any())):
        hint = ", or pass prepared=True if they are in the model's units, as run.dataset.train.x is"
        raise InputError(
            f"The training data has values of {least:.5g} to {most:.5g}, and {name or 'these'} run "
            f"from {low:.5g} to {high:.5g}. Scale them to the training data's units"
            f"{'' if name else hint}."
        )


def new_picture(given: Any, origin: Origin, prepared: bool) -> Picture:
    """Return one picture of any size, from a file or an array, upright as in training."""
    if isinstance(given, str | os.PathLike):
        if (path := as_path(given)).suffix.lower() == ".npy":
            return new_picture(read_npy(path), origin, prepared)
        alike = Origin(path, transpose=_stored_axes(origin, 2, prepared) == [1, 0])
        if not isinstance(found := read(alike).train.images, list) or len(found) > 1:
            raise InputError(f"{given} is not a file of just one picture. Give one at a time.")
        return found[0]
    if (x := real_array(given, "The picture")).ndim not in (2, 3) or not x.size:
        raise InputError(f"The picture has shape {x.shape}. Give (height, width[, channels]).")
    return Picture.of(
        x.transpose(np.argsort(_stored_axes(origin, x.ndim, prepared))), "The picture"
    )


def _stored_axes(origin: Origin, count: int, prepared: bool) -> list[int]:
    """Return the `count` axes of an upright example, in the order that the training data had."""
    # The options of a .mat are relative to MATLAB's order of axes, and new examples are NumPy's.
    is_matlab = isinstance(origin.source, Path) and origin.source.suffix.lower() == ".mat"
    if count == 1 or prepared or is_matlab:
        return [*range(count)]
    sides, depth = [1, 0] if origin.transpose else [0, 1], [*range(2, count)]
    return depth + sides if origin.channels == "first" else sides + depth


def _by_name(table: Any, names: list[str]) -> Any:
    """Return a DataFrame's columns of these names, in this order."""
    columns = {str(column): column for column in table.columns}
    if missing := [name for name in names if name not in columns]:
        raise InputError(f"The input lacks these columns: {', '.join(missing)}.")
    return np.column_stack([table[columns[name]] for name in names])
