"""New examples for a trained run. They are laid out as the training data was, or are upright."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import checked_range, real_array
from uflviz.data.dataset import Layout, Prepared
from uflviz.data.origin import Origin
from uflviz.data.preparation.scaling import Preparation
from uflviz.data.preparation.units import require_same_units
from uflviz.data.readers.columns import number
from uflviz.data.readers.contents import Picture
from uflviz.data.readers.numpy_files import read_npy
from uflviz.data.readers.objects import plain
from uflviz.data.readers.pictures import is_image
from uflviz.data.readers.signatures import signature
from uflviz.data.readers.source import read
from uflviz.errors import InputError
from uflviz.files import as_path
from uflviz.words import size_text

_MOST_STRETCH = 4  # of a picture that is resized; beyond it, the input may be a matrix of rows


class Inputs:
    """One example or many. `prepared` is None if their type is to say whether they are."""

    def __init__(self, x: Any, layout: Layout, prepared: bool | None) -> None:
        if prepared is None:
            prepared = all(isinstance(item, Prepared) for item in _items(x))
        if not (is_image(x) or (hasattr(x, "iloc") and layout.titles is not None)):
            x = plain(x)
        self._columns = _columns(x, layout)
        if self._columns:
            x = x.take(self._columns, axis=x.ndim - 1)
        x, self._axes = _examples(x, layout, prepared)
        self.layout, self.prepared, self.shape = layout, prepared, x.shape
        self.preparation = Preparation() if prepared else layout.preparation
        stored = x.reshape(-1, *(layout.shape[axis] for axis in self._axes))
        upright = stored.transpose(0, *np.argsort(self._axes) + 1)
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
        y = laid_out(self._restored(outputs), self.layout, self._axes).reshape(self.shape)
        return y[..., np.argsort(self._columns)] if self._columns else y

    def error(self, outputs: Array) -> Array:
        """Return each example's mean squared difference from the model's output, in its units."""
        difference = self._restored(outputs) - self.given
        if self.layout.kind == "record":  # whose features' units differ
            difference /= self.preparation.unit
        return np.asarray(np.mean(difference**2, 1))

    def _restored(self, y: Array) -> Array:
        return y.view(Prepared) if self.prepared else self.preparation.restore(y, self.given)


def stored_axes(layout: Layout, prepared: bool = False, count: int = 0) -> list[int]:
    """Return the axes of an upright example, or its first `count`, in the training data's order."""
    axes = [axis for axis in layout.stored_axes if axis < (count or len(layout.shape))]
    return sorted(axes) if prepared else axes


def laid_out(rows: Array, layout: Layout, axes: list[int]) -> Array:
    """Return the rows as examples with their axes in this order."""
    return rows.reshape(-1, *layout.shape).transpose(0, *np.add(axes, 1))


def new_picture(given: Any, layout: Layout, prepared: bool) -> Picture:
    """Return one picture of any size, from a file, an image or an array, upright as in training."""
    given = as_path(given) if isinstance(given, str | os.PathLike) else given
    if isinstance(given, Path) and given.suffix.lower() == ".npy":
        given = read_npy(given)
    if isinstance(given, Path) or is_image(given):
        # A TIFF's plain pages are channels only if that is asked for.
        are_pages = layout.stored_axes[0] == 2 and isinstance(given, Path) and given.is_file()
        are_pages = are_pages and len(layout.shape) == 3 and signature(given, given.name) == "tiff"
        transpose = stored_axes(layout, prepared, 2) == [1, 0]
        alike = Origin(given, channels="first" if are_pages else None, transpose=transpose)
        if not isinstance(found := read(alike).train.images, list) or len(found) > 1:
            raise InputError(f"{given} does not hold just one picture. Give one at a time.")
        return found[0]
    if (x := real_array(given, "The picture")).ndim not in (2, 3) or not x.size:
        raise InputError(f"The picture has shape {x.shape}. Give (height, width[, channels]).")
    axes, channels = stored_axes(layout, prepared, x.ndim), layout.shape[2:] or (1, 3)
    is_upright = axes[0] == 2 and len(x) not in channels and x.shape[2] in channels
    return Picture.of(x if is_upright else x.transpose(np.argsort(axes)), "The picture")


def _items(x: Any) -> Any:
    return x if isinstance(x, list | tuple) and x else [x]


def _columns(table: Any, layout: Layout) -> list[int]:
    """Return where a DataFrame or a Series has each training column, unless it goes by position."""
    if layout.titles is None or not hasattr(table, "iloc"):
        return []
    titles, given = ([*map(_key, own)] for own in (layout.titles, table.keys()))
    places, counts = {title: place for place, title in enumerate(given)}, Counter(given)
    unclear = [str(own) for own, key in zip(layout.titles, titles, strict=True) if counts[key] != 1]
    if not unclear and len({*titles}) == len(titles):
        return [places[title] for title in titles]
    # Titles that repeat, or that only count the columns, say no more than the order does.
    say_little = (len({*own}) < len(own) or own == [*range(len(own))] for own in (titles, given))
    if len(given) != len(titles) or not any(say_little):
        some = ", ".join(unclear[:5]) + f" and {len(unclear) - 5:,} more" * (len(unclear) > 5)
        raise InputError(
            f"The input lacks these columns, or has them twice: {some}. "
            "Name them as in training, or give an array with the columns in that order."
        )
    return []


def _key(title: Any) -> Any:
    """Return what a title is matched by, so that 400.00 in a file is 400.0 in a DataFrame."""
    value = number(text := str(title).strip())
    return value if value is not None and np.isfinite(value) else text


def _examples(x: Any, layout: Layout, prepared: bool) -> tuple[Array, list[int]]:
    """Return one or many examples as an array, and the order of an example's axes in it."""
    own, axes, items = layout.shape, stored_axes(layout, prepared), _items(x)
    are_files = all(isinstance(item, str | os.PathLike) or is_image(item) for item in items)
    are_uneven = layout.resized and len({getattr(item, "shape", 0) for item in items}) > 1

    def sized(pictures: Any, axes: list[int], is_one: bool) -> tuple[Array, list[int]]:
        upright = [_fitted(new_picture(each, layout, prepared), layout) for each in pictures]
        examples = laid_out(np.array(upright), layout, axes)
        return examples[0] if is_one else examples, axes

    if layout.kind == "picture" and (are_files or are_uneven):
        axes = sorted(axes, key=lambda axis: are_files and axis == 2)  # a file's channels are last
        return sized(items, axes, is_one=items is not x)
    x = real_array(x, "The input")
    if _holds(x, [own[axis] for axis in axes]) or _holds(x, [layout.pixels]):
        return x, axes
    if _holds(x, own):
        return x, sorted(axes)
    if not (layout.resized and x.size and x.ndim - len(own) in (0, 1)):
        raise _misfit(layout, "The input", x.shape)
    return sized(x.reshape(-1, *x.shape[-len(own) :]), axes, is_one=x.ndim == len(own))


def _holds(x: Array, shape: Any) -> bool:
    """Return whether x is one or many examples of this shape. Axes of length 1 do not count."""
    wanted, *given = ([side for side in own if side != 1] for own in (shape, x.shape, x.shape[1:]))
    return wanted in given


def _fitted(picture: Picture, layout: Layout) -> Array:
    """Return the picture as one upright example, resized if the training pictures were."""
    given, own = picture.shape, layout.shape
    stretch = given[0] / given[1] * own[1] / own[0]
    fits = 1 / _MOST_STRETCH < stretch < _MOST_STRETCH if layout.resized else given[:2] == own[:2]
    is_grey_for_rgb = (given[2:], own[2:]) == ((), (3,))  # as in a folder of both kinds
    if not (fits and (given[2:] == own[2:] or is_grey_for_rgb)):
        raise _misfit(layout, picture.name, given)
    return np.dstack([picture.fitted(own)] * 3) if is_grey_for_rgb else picture.fitted(own)


def _misfit(layout: Layout, name: str, shape: tuple[int, ...]) -> InputError:
    return InputError(
        f"Each example must be {size_text(layout.shape)}, or a row of {layout.pixels} values. "
        f"{name} has shape {shape}."
    )
