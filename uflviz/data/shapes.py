"""From an array to examples: which axis counts them, and what shape each one has.

Only the array's shape, the number of labels and the user's options decide. The values never do.
"""

from dataclasses import replace
from functools import partial
from math import isqrt, prod
from typing import Any, Literal, NamedTuple

import numpy as np

from uflviz.arrays import Array
from uflviz.data.origin import AmbiguousData, Origin, Reading, as_options
from uflviz.data.pixels import shrunk
from uflviz.data.readers.contents import Images, Picture, counted, real_array, size_text
from uflviz.errors import InputError

Order = Literal["C", "F"]  # NumPy's conventions, or MATLAB's
Axis = Literal["rows", "columns"] | None  # the first, the last, or none: the array is one example
Channels = Literal["first", "last"] | None
Shape = tuple[int, ...]

SMALLEST_SIDE = 5  # of a picture that is stored as a bare row
LARGEST_PATCH = 64 * 64  # values; a longer side of a matrix may well count the examples
SMALLEST_PHOTO = 128 * 128  # pixels


class Examples(NamedTuple):
    images: Images
    ready: bool = False  # they were the rows or the columns of a matrix
    axis: Axis = None


def to_examples(
    value: Any, name: str, origin: Origin, order: Order = "C", count: int = 0
) -> Examples:
    """Return the examples in an array or a list. `count` is the number of labels, if any."""
    if isinstance(value, list | tuple) and value:
        if real_array(value[0], name).ndim >= 2:
            origin.refuse(f"{name}, which is a list of pictures", "examples_in")
            return Examples(
                [_picture(x, f"picture {i} of {name}", origin) for i, x in enumerate(value, 1)]
            )
        if isinstance(value[0], np.ndarray):
            origin = replace(origin, examples_in=origin.examples_in or "rows")
    array = real_array(value, name)
    if not array.size or not 1 <= array.ndim <= 4:
        raise InputError(
            f"{name} holds no examples: its shape is {array.shape}. Give a signal, a matrix, "
            "or pictures as (count, height, width, channels)."
        )
    if array.ndim == 1 and origin.shape and array.size % prod(origin.shape) == 0:
        array = array.reshape(-1, prod(origin.shape))
        origin = replace(origin, examples_in="rows")
    axes = _axes(array, order, count, origin)
    stack, axis = _arrange(array, axes, name, order, origin)
    return Examples(stack, array.ndim == 2 and axis is not None, axis)


def square_shape(values: int, smallest: int = 2) -> Shape | None:
    """Return the shape of the square picture, grey or colour, that has so many values."""
    for shape in ((isqrt(values),) * 2, (*(isqrt(values // 3),) * 2, 3)):
        if prod(shape) == values and shape[0] >= smallest:
            return shape
    return None


def _picture(value: Any, name: str, origin: Origin) -> Picture:
    array = real_array(value, name)
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(f"{name} has shape {array.shape}, which is not a picture's.")
    array = np.atleast_2d(_arrange(array, [None], name, "C", origin)[0][0])
    return Picture(name, array.shape, partial(shrunk, array), array.dtype.str[1:])


def _stack(array: Array, axis: Axis) -> Array:
    """Return a view whose first axis counts the examples."""
    return array[None] if axis is None else array if axis == "rows" else np.moveaxis(array, -1, 0)


def _axes(array: Array, order: Order, count: int, origin: Origin) -> list[Axis]:
    """Return each axis that may count the examples. More than one means that the user is asked."""
    if array.ndim == 1:
        return [None]
    if origin.examples_in:
        return [origin.examples_in]
    axes: list[Axis] = ["rows", "columns", None] if order == "C" else ["columns", "rows", None]
    if count:
        axes = [axis for axis in axes if len(_stack(array, axis)) == count] or axes
    if origin.shape:
        axes = [axis for axis in axes if _shapes(_stack(array, axis).shape[1:], order, origin)]
    if count or origin.shape:
        return axes[:1]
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
    in_rows, in_columns = (
        length <= LARGEST_PATCH and bool(square_shape(length, SMALLEST_SIDE))
        for length in (columns, rows)
    )
    axes: list[Axis]
    if order == "C":
        in_rows &= isqrt(columns) ** 2 == columns
        axes = ["rows", "columns"] if in_columns and not in_rows and columns > rows else ["rows"]
    elif in_rows != in_columns:
        axes = ["rows" if in_rows else "columns"]
    else:
        axes = ["columns", "rows"] if in_rows or rows > columns else ["columns"]
    return axes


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


def _shapes(stored: Shape, order: Order, origin: Origin) -> list[tuple[Shape, Channels]]:
    """Return each shape that an example may have before any transposing, and its channels' place.

    `stored` is its shape in the array. The list is empty if that does not fit the options.
    """
    wanted, place = origin.stored_shape, origin.channels
    found: list[tuple[Shape, Channels]]
    if len(stored) > 3:
        return []
    if len(stored) == 3:
        found = [(stored, "last"), ((*stored[1:], stored[0]), "first")]
        found = [(shape, own) for shape, own in found if place in (None, own)]
        if not wanted:
            few = [(s, own) for s, own in found if s[2] in (1, 3) or s[2] < min(s[:2])]
            return few or found
        if len(wanted) > 1:  # asking for three channels of four leaves out an alpha channel
            fits = {(*wanted, 1)[:3], (*wanted[:2], 4) if wanted[2:] == (3,) else ()}
            return [(wanted, own) for shape, own in found if shape in fits][:1]
    is_flat = prod(stored) == max(stored)
    if wanted:
        if wanted != stored and not (prod(wanted) == prod(stored) and (is_flat or not wanted[1:])):
            return []
        return [(wanted, (place or ("last" if order == "C" else "first")) if wanted[2:] else None)]
    if not is_flat:
        return [(stored, None)]
    signal, square = (prod(stored),), square_shape(prod(stored), SMALLEST_SIDE)
    if not square or len(square) == 2:
        return [(square or signal, None)]
    if place or order == "F":
        return [(square, place or "first")]
    return [(square, "first"), (square, "last"), (signal, None)]


def _arrange(
    array: Array, axes: list[Axis], name: str, order: Order, origin: Origin
) -> tuple[Array, Axis]:
    """Return the examples as (count, *shape) and the axis that counted them, or ask the user."""
    if array.shape in ((array.size,), (array.size, 1)) and not origin.shape:  # never a picture
        origin = replace(origin, shape=_stack(array, axes[0]).shape[1:])
    ways = [
        (axis, shape, channels)
        for axis in axes
        for shape, channels in _shapes(_stack(array, axis).shape[1:], order, origin)
    ]
    held = f"{name} is {size_text(array.shape)}"
    if not ways:
        options = as_options(origin.given("shape", "examples_in", "channels", "transpose"))
        raise InputError(f"{held}, which does not fit {options}.")
    if len(ways) > 1:
        readings = [_reading(len(_stack(array, way[0])), *way, origin, axes) for way in ways]
        raise AmbiguousData(f"{held}, which can be read in several ways.", readings)
    axis, shape, channels = ways[0]
    if channels is None:
        origin.refuse(f"{name}, whose examples have no channels", "channels")
    if len(shape) == 1:
        origin.refuse(f"{name}, whose examples are not pictures", "transpose")
    stack = _upright(_stack(array, axis), shape, channels, order)
    return stack.swapaxes(1, 2) if origin.transpose else stack, axis


def _upright(stack: Array, shape: Shape, channels: Channels, order: Order) -> Array:
    """Return the stack as (count, *shape), less a channel axis of length 1."""
    if len(shape) == 1:
        return stack.reshape(len(stack), -1)
    is_flat = stack.ndim < 4 and stack.shape[1:] != shape
    is_column_major = is_flat and order == "F"
    if is_flat:
        sides = shape[1::-1] if is_column_major else shape[:2]
        stored = (*shape[2:], *sides) if channels == "first" else (*sides, *shape[2:])
        stack = stack.reshape(len(stack), *stored)
    if channels == "first":
        stack = np.moveaxis(stack, 1, 3)
    if stack.ndim == 4:
        stack = stack[..., 0] if stack.shape[3] == 1 else stack[..., : shape[2]]
    return stack.swapaxes(1, 2) if is_column_major else stack


def _reading(
    count: int, axis: Axis, shape: Shape, channels: Channels, origin: Origin, axes: list[Axis]
) -> Reading:
    """Return one way to read an array, in words and as the options that choose it."""
    if origin.transpose:
        shape = (*shape[1::-1], *shape[2:])
    label = f"{counted(count, 'picture' if shape[1:] else 'signal')} of {size_text(shape)}"
    label += f", channels {channels}" if channels else ""
    changes = {"shape": shape, "examples_in": axis if axes[1:] else None, "channels": channels}
    return Reading(label, {key: value for key, value in changes.items() if value})
