"""Colour and size of one picture, or of a stack of them."""

from collections.abc import Sequence

import numpy as np

from uflviz.arrays import Array

MOST_MEGAPIXELS = 178  # of a picture file; Pillow's own limit
TOO_LARGE = f"is too large: the limit is {MOST_MEGAPIXELS} megapixels. Crop or shrink it."


def grey(colour: Array) -> Array:
    """Return the ITU-R 601 luma of the last axis, with the same rounding on every machine."""
    red, green, blue = np.array([0.299, 0.587, 0.114], np.result_type(colour.dtype, np.float32))
    luma: Array = colour[..., 0] * red + colour[..., 1] * green + colour[..., 2] * blue
    return luma


def shrunk(picture: Array, factor: int) -> Array:
    """Return the mean of each whole block of factor × factor pixels."""
    if factor == 1:
        return picture
    height, width = (side // factor * factor for side in picture.shape[:2])
    precision = np.result_type(picture.dtype, np.float32)
    bands = picture[:height, :width].reshape(-1, factor, width, *picture.shape[2:])
    rows = bands.sum(1, dtype=precision)
    total: Array = sum((rows[:, i::factor] for i in range(1, factor)), rows[:, ::factor])
    return total / factor**2


def oriented(picture: Array, orientation: int) -> Array:
    """Return the picture upright, given its EXIF or TIFF orientation."""
    if 5 <= orientation <= 8:
        picture = picture.swapaxes(0, 1)
    down, across = (-1 if orientation in flips else 1 for flips in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return picture[::down, ::across]


def opaque(picture: Array, white: float) -> Array:
    """Return the picture without its alpha: over white, or over black if the drawing is light."""
    colour, alpha = picture[..., :-1], picture[..., -1:]
    if alpha.min() < white and alpha.any():
        cover = alpha / np.float32(white)
        colour = colour * cover
        if colour.mean() < 0.8 * white * cover.mean():
            colour += white * (1 - cover)
    return colour[..., 0] if colour.shape[-1] == 1 else colour


def resampling(start: Array, length: Array, old: int, new: int) -> Array:
    """Return (..., new, old): each new pixel's share of each old one, over part of an axis."""
    step = (length / new)[..., None, None].astype(np.float32)
    left = start[..., None, None].astype(np.float32) + step * np.arange(new, dtype="f4")[:, None]
    pixel = np.arange(old, dtype=np.float32)
    overlap: Array = np.minimum(left + step, pixel + 1) - np.maximum(left, pixel)
    return np.maximum(overlap, 0) / step


def shrink_factor(size: Sequence[int], wanted: Sequence[int]) -> int:
    """Return the power of two by which a picture can be shrunk on its way to the wanted size."""
    room = min(size[0] // wanted[0], size[1] // wanted[1])
    return 1 << (max(1, room).bit_length() - 1)


def resized(picture: Array, height: int, width: int) -> Array:
    """Return the picture at this size, with each new pixel the mean of the area that it covers."""
    for axis, new in enumerate((height, width)):
        old = picture.shape[axis]
        if old != new:
            shares = resampling(np.array(0), np.array(old), old, new)
            picture = np.moveaxis(np.tensordot(shares, picture, (1, axis)), 0, axis)
    return picture
