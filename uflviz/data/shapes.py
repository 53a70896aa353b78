"""From an array to examples: which axis counts them, and what shape each one has.

Only the array's shape, the number of labels and the user's options decide. The values never do.
"""

from dataclasses import replace
from math import isqrt, prod
from typing import Any, Literal

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import real_array
from uflviz.data.origin import AmbiguousData, Origin, Reading, as_options
from uflviz.data.readers.contents import Contents, Part, Picture
from uflviz.errors import InputError
from uflviz.words import counted, size_text

Order = Literal["C", "F"]  # NumPy's conventions, or MATLAB's
Axis = Literal["rows", "columns"] | None  # the first, the last, or none: the array is one example
Ways = dict[str | None, Array]  # views of some examples, by where their channels were stored

SMALLEST_SIDE = 5  # of a picture that is stored as a bare row
LARGEST_PATCH = 64 * 64  # values; a longer side of a matrix may well count the examples
SMALLEST_PHOTO = 128 * 128  # pixels


def from_array(x: Any, name: str, origin: Origin, y: Any = None, order: Order = "C") -> Contents:
    """Return the examples in an array or a list, with the labels `y` if there are any."""
    if isinstance(x, list | tuple) and x:
        if isinstance(x[0], Picture) or real_array(x[0], name).ndim >= 2:
            origin.refuse(f"{name}, which is a list of pictures", "examples_in")
            found = [_picture(own, f"picture {i} of {name}", origin) for i, own in enumerate(x, 1)]
            pictures, places = map(list, zip(*found, strict=True))
            stored = origin.stored_axes(places[0])
            return Contents(name, {"train": Part(pictures, y)}, stored_axes=stored)
        if isinstance(x[0], np.ndarray):
            origin = replace(origin, examples_in=origin.examples_in or "rows")
    array = real_array(x, name)
    if not array.size or not 1 <= array.ndim <= 4:
        raise InputError(
            f"{name} holds no examples: its shape is {array.shape}. Give a signal, a matrix, "
            "or pictures as (count, height, width, channels)."
        )
    if array.ndim == 1 and origin.shape and array.size % prod(origin.shape) == 0:
        array, origin = array.reshape(-1, prod(origin.shape)), replace(origin, examples_in="rows")
    axes = _axes(array, order, 0 if y is None else len(y), origin)
    stack, axis, channels = _arrange(array, axes, name, order, origin)
    ready = array.ndim == 2 and bool(axis)
    # A row in Python is row-major, whatever the order of the pixels in a .mat was.
    stored = (0, 1, 2) if ready and order == "F" else origin.stored_axes(channels)
    return Contents(name, {"train": Part(stack, y)}, ready, stored_axes=stored, axis=axis)


def square_shape(values: int, smallest: int = 2) -> tuple[int, ...] | None:
    """Return the shape of the square picture, grey or colour, that has so many values."""
    shapes = (isqrt(values),) * 2, (*(isqrt(values // 3),) * 2, 3)
    return next((own for own in shapes if prod(own) == values and own[0] >= smallest), None)


def _picture(value: Any, name: str, origin: Origin) -> tuple[Picture, str | None]:
    """Return one picture of a list, and where its channels were stored."""
    if isinstance(value, Picture):
        return value, origin.channels
    array = real_array(value, name)
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(f"{name} has shape {array.shape}, which is not a picture's.")
    stack, _, channels = _arrange(array, [None], name, "C", origin)
    return Picture.of(np.atleast_2d(stack[0]), name, array.dtype.str[1:]), channels


def _stack(array: Array, axis: Axis) -> Array:
    """Return a view whose first axis counts the examples."""
    return array[None] if axis is None else array if axis == "rows" else np.moveaxis(array, -1, 0)


def _axes(array: Array, order: Order, count: int, origin: Origin) -> list[Axis]:
    """Return each axis that may count the examples. More than one means that the user is asked."""
    if array.ndim == 1 or origin.examples_in:
        return [None if array.ndim == 1 else origin.examples_in]
    axes: list[Axis] = ["rows", "columns", None] if order == "C" else ["columns", "rows", None]
    if count or origin.shape:
        axes = [axis for axis in axes if len(_stack(array, axis)) == count] or axes
        return [axis for axis in axes if _upright(_stack(array, axis), order, origin)][:1]
    if array.ndim == 2:
        is_photo = _is_photo(*array.shape) and not origin.channels
        return _matrix_axes(len(array), array.shape[1], order) + axes[2:] * is_photo
    if array.ndim == 3:
        return [None] if origin.channels else _volume_axes(array, order)
    # A stack from the other language shows itself by where its one or three channels are.
    first, last = array.shape[1::2], array.shape[2:3]
    usual, other = (first, last) if order == "C" else (last, first)
    return axes[1:2] if min(other) in (1, 3) and min(usual) > 4 else axes[:1]


def _matrix_axes(rows: int, columns: int, order: Order) -> list[Axis]:
    if 1 in (rows, columns):
        return ["rows" if rows == 1 else "columns"]
    in_rows = columns <= LARGEST_PATCH and bool(square_shape(columns, SMALLEST_SIDE))
    in_columns = rows <= LARGEST_PATCH and bool(square_shape(rows, SMALLEST_SIDE))
    if order == "C":
        in_rows &= isqrt(columns) ** 2 == columns
        return ["rows", "columns"] if in_columns and not in_rows and columns > rows else ["rows"]
    if in_rows != in_columns:
        return ["rows" if in_rows else "columns"]
    return ["columns", "rows"] if in_rows or rows > columns else ["columns"]


def _volume_axes(array: Array, order: Order) -> list[Axis]:
    first, second, third = array.shape
    short, long = sorted((first, second))
    # (500, 5, 3) is many small pictures, and not one long colour picture.
    is_colour = third in (3, 4) and (short >= 32 or (short > 4 and long <= 4 * short))
    if third == 1:
        return [None if _is_photo(first, second) else "rows"]
    if is_colour and (order == "C" or array.dtype == np.uint8):  # MATLAB's imread gives uint8
        return [None]
    if order == "F":
        return ["rows" if first != second == third else "columns"]
    if _is_photo(first, second) and 4 * third <= short:
        return ["columns", None]
    return ["rows", "columns"] if first == second != third else ["rows"]


def _is_photo(height: int, width: int) -> bool:
    short, long = sorted((height, width))
    return short == long >= 32 or (short * long >= SMALLEST_PHOTO and long < 2.5 * short)


def _upright(stack: Array, order: Order, origin: Origin) -> Ways:
    """Return each way to see the stack as (count, *shape) that fits the options."""
    stored, wanted, size = stack.shape[1:], origin.stored_shape, stack[0].size
    if len(stored) == 3 and wanted != (size,):
        return _with_channels(stack, wanted, origin.channels)
    is_flat = size == max(stored)
    shape = wanted or (square_shape(size, SMALLEST_SIDE) or (size,) if is_flat else stored)
    if len(stored) < 4 and shape in (stored, (size,)):
        return {None: stack.reshape(-1, *shape)}
    if len(stored) > 3 or not is_flat or prod(shape) != size:
        return {}
    rows, (usual, other) = stack.reshape(-1, size), ("last", "first")[:: 1 if order == "C" else -1]
    pictures = rows.reshape(-1, *shape, order=order)
    if len(shape) == 2:
        return {None: pictures}
    planes = np.moveaxis(rows.reshape(-1, shape[2], *shape[:2], order=order), 1, 3)
    if wanted or origin.channels or order == "F":
        return {other: planes} if origin.channels == other else {usual: pictures}
    return {other: planes, usual: pictures, None: rows}


def _with_channels(stack: Array, wanted: tuple[int, ...] | None, place: str | None) -> Ways:
    """Return each way to see a stack of four axes as (count, height, width, channels)."""
    ways: Ways = {"last": stack, "first": np.moveaxis(stack, 1, 3)}
    ways = {place: ways[place]} if place else ways
    if wanted:  # asking for three channels of four leaves out an alpha channel
        fits = (*wanted, 1)[:3], (*wanted[:2], 4) if wanted[2:] == (3,) else ()
        found = [(at, x[..., : fits[0][-1]]) for at, x in ways.items() if x.shape[1:] in fits]
        return dict(found[:1])
    few = [at for at, x in ways.items() if x.shape[3] in (1, 3) or x.shape[3] < min(x.shape[1:3])]
    return {at: ways[at] for at in few or ways}


def _arrange(
    array: Array, axes: list[Axis], name: str, order: Order, origin: Origin
) -> tuple[Array, Axis, str | None]:
    """Return (count, *shape), the axis that counted them and where their channels were, or ask."""
    if array.shape in ((array.size,), (array.size, 1)) and not origin.shape:  # never a picture
        origin = replace(origin, shape=_stack(array, axes[0]).shape[1:])
    ways = [
        (stack.swapaxes(1, 2) if origin.transpose and stack.ndim > 2 else stack, axis, channels)
        for axis in axes
        for channels, stack in _upright(_stack(array, axis), order, origin).items()
    ]
    held = f"{name} is {size_text(array.shape)}"
    if not ways:
        options = as_options(origin.given("shape", "examples_in", "channels", "transpose"))
        raise InputError(f"{held}, which does not fit {options}.")
    if len(ways) > 1:
        readings = [_reading(x, axis if axes[1:] else None, at, array.ndim) for x, axis, at in ways]
        raise AmbiguousData(f"{held}, which can be read in several ways.", readings)
    stack, axis, channels = ways[0]
    if channels is None:
        origin.refuse(f"{name}, whose examples have no channels", "channels")
    if stack.ndim == 2:
        origin.refuse(f"{name}, whose examples are not pictures", "transpose")
    return stack[..., 0] if stack.shape[3:] == (1,) else stack, axis, channels


def _reading(stack: Array, axis: Axis, channels: str | None, axes: int) -> Reading:
    """Return one way to read an array, in words and as the options that choose it."""
    label = f"{counted(len(stack), 'picture' if stack.ndim > 2 else 'signal')} of "
    label += size_text(stack.shape[1:]) + (f", channels {channels}" if channels else "")
    label += f", in {axis}" if axis and axes == 2 else ""
    changes = {"shape": stack.shape[1:], "examples_in": axis, "channels": channels}
    return Reading(label, {key: value for key, value in changes.items() if value})
