"""New examples for a trained run: their shape and units are checked, and never guessed."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Layout, Prepared
from uflviz.data.origin import Origin
from uflviz.data.pixels import fitted, shrunk
from uflviz.data.readers.contents import Picture, checked_range, real_array, size_text
from uflviz.data.readers.pictures import pages
from uflviz.errors import InputError
from uflviz.files import as_path

_MOST_STRETCH = 4  # of a picture that is resized; beyond it, the input may be a matrix of rows
_FAR = 8  # times the training range: values so far outside it are in other units


@dataclass(frozen=True)
class Inputs:
    layout: Layout
    given: Array  # (examples, pixels), upright, in the units that they came in
    prepared: bool
    shape: tuple[int, ...]  # that they came in
    order: Array | slice  # the column of `given` for each value of an example as it came

    @classmethod
    def of(cls, x: Any, layout: Layout, origin: Origin, prepared: bool | None) -> "Inputs":
        """Take one example or many. `prepared` is None if their type is to say so."""
        if prepared is None:
            items = x if isinstance(x, list | tuple) and x else [x]
            prepared = all(isinstance(item, Prepared) for item in items)
        if hasattr(x, "columns") and layout.feature_names is not None:
            x = _by_name(x, layout.feature_names.tolist())
        x, own = real_array(x, "The input"), layout.shape
        stored = np.arange(layout.pixels).reshape(own)
        if len(own) > 1 and not prepared:
            stored = _as_stored(stored, origin)
        for shape in (stored.shape, (layout.pixels,), own, (*own, 1)):
            if shape in (x.shape, x.shape[1:]):
                rows, order = x.reshape(-1, layout.pixels), stored.ravel()
                if shape not in (stored.shape, (layout.pixels,)) or (np.diff(order) > 0).all():
                    return cls(layout, rows, prepared, x.shape, slice(None))
                return cls(layout, rows[:, np.argsort(order)], prepared, x.shape, order)
        if layout.resized and x.size and x.ndim - len(own) in (0, 1):
            pictures = x if x.ndim > len(own) else x[None]
            stretch = pictures.shape[1] / pictures.shape[2] * own[1] / own[0]
            if pictures.shape[3:] == own[2:] and 1 / _MOST_STRETCH < stretch < _MOST_STRETCH:
                sized = np.stack([fitted(picture, *own[:2]) for picture in pictures])
                shape = sized.shape[len(own) - x.ndim + 1 :]
                return cls(layout, sized.reshape(len(sized), -1), prepared, shape, slice(None))
        raise InputError(
            f"Each example must be {size_text(own)}, or a row of {layout.pixels} values. "
            f"The input has shape {x.shape}."
        )

    def rows(self, check_units: bool = True) -> Array:
        """Return the model's inputs, (examples, pixels) in float32."""
        if len(self.given):
            limits = checked_range(self.given, "The input")
            if check_units and not self.prepared:
                require_same_units(self.given, self.layout, *limits)
        if self.prepared or self.layout.preparation.changes_nothing:
            return np.ascontiguousarray(self.given, np.float32)
        # In float64, so that the result does not depend on the type that holds the values.
        return self.layout.preparation.apply(self.given, least=np.float64)

    def answer(self, outputs: Array) -> Array:
        """Return the model's outputs for these examples in the examples' own shape and units."""
        return self._restored(outputs)[:, self.order].reshape(self.shape)

    def error(self, outputs: Array) -> Array:
        """Return each example's mean squared difference from the model's output, in its units."""
        difference = self._restored(outputs) - self.given
        if self.layout.kind == "record" and not self.prepared:  # whose features' units differ
            difference /= self.layout.preparation.unit
        errors: Array = np.mean(difference**2, 1)
        return errors

    def _restored(self, outputs: Array) -> Array:
        if self.prepared:
            return outputs.view(Prepared)
        return self.layout.preparation.restore(outputs, self.given)


def require_same_units(x: Array, layout: Layout, low: float, high: float) -> None:
    """Refuse rows x, whose values run from low to high, if they are plainly in other units."""
    if (seen := layout.preparation.seen) is None:
        return
    least, most = seen
    below, above = least - _FAR * (most - least), most + _FAR * (most - least)
    # A few far values are outliers. Other units show in most of the examples.
    large = (low < below or high > above) and (
        np.median(((x < below) | (x > above)).sum(1)) >= max(2, 0.02 * x.shape[1])
    )
    large = large or high < 2 * least - most or low > 2 * most - least  # no value is near
    # A dark patch of an 8-bit photo may well hold only 0 and 1.
    small = least >= 0 and most > 32 and low >= -most / 32 and high > 0
    small = small and high <= (1 if low >= 0 else most / 32)
    if large or (small and (not layout.patches or (x % 1).any())):
        raise InputError(
            f"This run learned from values of {least:.5g} to {most:.5g}, and these run from "
            f"{low:.5g} to {high:.5g}. Scale them to the training data's units, or pass "
            "prepared=True if they are in the model's units, as run.dataset.train.x is."
        )


def new_picture(given: Any, origin: Origin, prepared: bool) -> Picture:
    """Return one picture of any size, from a file or an array, upright as in training."""
    name, own = "The picture", Origin() if prepared or _is_matlab(origin) else origin
    if isinstance(given, str | os.PathLike):
        if not (path := as_path(given)).is_file():
            raise InputError(f"There is no file {path}.")
        picture, *others = pages(path, path.name)
        if others:
            raise InputError(f"{path.name} holds {len(others) + 1} pictures. Give one at a time.")
    else:
        x = real_array(given, name)
        if x.ndim not in (2, 3) or not x.size:
            raise InputError(
                f"{name} has shape {x.shape}. Give one of (height, width) or (height, width, "
                "channels)."
            )
        x = np.moveaxis(x, 0, 2) if own.channels == "first" and x.ndim == 3 else x
        picture = Picture(name, x.shape, partial(shrunk, x))
    return picture.transposed() if own.transpose else picture


def _is_matlab(origin: Origin) -> bool:
    """Such data's options are relative to MATLAB's order of axes, and new examples are NumPy's."""
    return isinstance(origin.source, Path) and origin.source.suffix.lower() == ".mat"


def _as_stored(picture: Array, origin: Origin) -> Array:
    """Return an upright picture with its axes as the training data had them, if they differed."""
    if _is_matlab(origin):
        return picture
    picture = picture.swapaxes(0, 1) if origin.transpose else picture
    first = origin.channels == "first" and picture.ndim == 3
    return np.moveaxis(picture, 2, 0) if first else picture


def _by_name(table: Any, names: list[str]) -> Any:
    """Return a DataFrame's columns of these names, in this order."""
    columns = {str(column): column for column in table.columns}
    if missing := [name for name in names if name not in columns]:
        raise InputError(f"The input lacks these columns: {', '.join(missing)}.")
    return np.column_stack([table[columns[name]] for name in names])
