"""Which axis of an array counts the examples, and which hold their pixels."""

from functools import partial
from math import isqrt
from typing import Any, Literal

import numpy as np

from uflviz.arrays import Array
from uflviz.data.pixels import shrunk
from uflviz.data.readers.contents import Images, Picture, real_array, size_text
from uflviz.errors import InputError

Order = Literal["C", "F"]  # NumPy's conventions, or MATLAB's
LARGEST_PATCH = 64 * 64  # values; a longer side of a matrix more likely counts the examples


def arranged(value: Any, name: str, order: Order, count: int = 0) -> tuple[Images, bool]:
    """Upright pictures, and whether they were a matrix's rows. `count` is that of the labels."""
    if isinstance(value, list | tuple) and value and np.ndim(real_array(value[0], name)) >= 2:
        return [_picture(item, f"picture {i + 1} of {name}") for i, item in enumerate(value)], False
    array = real_array(value, name)
    if not array.size:
        raise InputError(f"{name} holds no examples: its shape is {array.shape}.")
    if not 2 <= array.ndim <= 4:
        raise InputError(
            f"{name} has shape {array.shape}. Pictures are (count, height, width), "
            "and patches are a matrix."
        )
    if array.ndim > 2:
        return _stack(array, name, order, count), False
    if not count and _is_picture(array):
        return array[None], False
    rows = array.T if _pixel_axis(array, name, order, count) == 0 else array
    return upright(rows, order), True


def upright(rows: Array, order: Order, shape: tuple[int, ...] = ()) -> Array:
    """Rows as pictures: of that shape, or else square, or else strips one pixel high."""
    shape = shape or square_shape(rows.shape[1]) or (1, rows.shape[1])
    if order == "C":
        return rows.reshape(len(rows), *shape)
    return rows.reshape(len(rows), *shape[::-1]).transpose(0, *range(len(shape), 0, -1))


def square_shape(values: int) -> tuple[int, ...] | None:
    """The square picture, grey or colour, that has so many values."""
    for shape in ((isqrt(values),) * 2, (*(isqrt(values // 3),) * 2, 3)):
        if np.prod(shape) == values and shape[0] > 1:
            return shape
    return None


def _pixel_axis(matrix: Array, name: str, order: Order, count: int) -> int:
    axes = (1, 0) if order == "C" else (0, 1)  # the usual one first, to win ties
    for axis in axes:
        if matrix.shape[1 - axis] == count:
            return axis

    def doubt(axis: int) -> tuple[bool, bool, int]:
        # A grey square comes before a colour one, unless it is too large to be a patch.
        values = matrix.shape[axis]
        return values > LARGEST_PATCH, isqrt(values) ** 2 != values, values

    square = [axis for axis in axes if square_shape(matrix.shape[axis])]
    if not square and not count:
        raise InputError(
            f"{name} is a {size_text(matrix.shape)} matrix, and neither side is a square number "
            "of pixels. Save it as a stack of pictures."
        )
    axis = min(square or axes, key=doubt)
    if len(square) == 2 and matrix.shape[1 - axis] <= LARGEST_PATCH:
        # A hundred digits are not 784 patches of 10 × 10: only pixels resemble their neighbours.
        smooth = [_smoothness(rows, order) for rows in (matrix.T, matrix)]
        if smooth[1 - axis] > max(0.3, 3 * smooth[axis]):
            return 1 - axis
    return axis


def _smoothness(rows: Array, order: Order) -> float:
    """How alike neighbouring pixels are, both down and across, if these rows are pictures."""
    return min(_likeness(upright(_residue(rows[:256]), order), (1, 2)))


def _is_picture(matrix: Array) -> bool:
    """Neighbouring rows and neighbouring columns are alike in a picture, but not among patches."""
    if max(matrix.shape) > 4 * min(matrix.shape) or min(matrix.shape) < 16:
        return False
    if not any(map(square_shape, matrix.shape)):
        return True
    # Pictures are often 300 or 768 a side, so colour patches need the clearer sign.
    grey = any(isqrt(side) ** 2 == side for side in matrix.shape)
    return min(_likeness(_residue(matrix[:512, :512]), (0, 1))) > (0.5 if grey else 0.15)


def _residue(matrix: Array) -> Array:
    """Less what whole rows and whole columns share."""
    x: Array = np.nan_to_num(matrix.astype(np.float64), posinf=0, neginf=0)
    x /= np.abs(x).max() or 1
    x -= x.mean(0)
    x -= x.mean(1, keepdims=True)
    return x


def _likeness(x: Array, axes: tuple[int, int]) -> list[float]:
    """The correlation of neighbours along each of the axes."""
    along = (np.moveaxis(x, axis, 0) for axis in axes)
    return [float((y[1:] * y[:-1]).mean() / (x.var() + 1e-24)) for y in along]


def _photo_sides(height: int, width: int) -> bool:
    """(500, 5, 3) is many small pictures, and not one long colour picture."""
    short, long = sorted((height, width))
    return short >= 32 or (short > 4 and long <= 4 * short)


def _stack(array: Array, name: str, order: Order, count: int) -> Array:
    first, second, third, last = *array.shape[:3], array.shape[-1]
    if array.ndim == 3:
        is_photo = order == "C" or array.dtype == np.uint8  # MATLAB's imread gives uint8
        if not count and is_photo and third in (1, 3, 4) and _photo_sides(first, second):
            return _channels(array[None], name)
        if order == "F":
            counts_last = not first != second == third
        else:  # a stack that came straight out of loadmat
            counts_last = first == second >= max(128, 4 * third)
    else:
        counts_last = third in (1, 3) and (order == "F" or last not in (1, 3, 4))
    if count in (first, last) and first != last:
        counts_last = last == count
    stack = np.moveaxis(array, -1, 0) if counts_last else array
    return _channels(stack, name)


def _channels(stack: Array, name: str) -> Array:
    """With no axis of channels, or with red, green and blue last."""
    if stack.ndim == 3:
        return stack
    if stack.shape[3] not in (1, 3, 4):
        if stack.shape[1] not in (1, 3, 4):
            raise InputError(
                f"The pictures in {name} are {size_text(stack.shape[1:])}. "
                "They must have 1, 3 or 4 channels."
            )
        stack = np.moveaxis(stack, 1, 3)
    return stack[..., 0] if stack.shape[3] == 1 else stack[..., :3]


def _picture(value: Any, name: str) -> Picture:
    array = real_array(value, name)
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(f"{name} has shape {array.shape}, which is not a picture's.")
    array = _channels(array[None], name)[0]
    return Picture(name, array.shape, partial(shrunk, array), array.dtype.str[1:])
