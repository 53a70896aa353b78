"""Blank frames and hot or dead pixels: one of them would set the scale, and flatten the rest."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from uflviz.arrays import Array
from uflviz.data.readers.contents import blocks, checked_range

Range = tuple[float, float]
_FAR = 2  # spans of the scene. The peak of a star one pixel in radius is nearer than that.
_RARE = 0.002  # of the values: one in each picture of 28 × 28 is still rare


def range_without_strays(stacks: Sequence[Array], whole: Range) -> Range:
    """The range of the pictures' values, which is `whole` unless a few lie far beyond the scene.

    The scene is what all of some 2 × 2 pixels reach: light is never sharper than that.
    """
    low, high = np.inf, -np.inf
    for block in _varied(stacks):
        low = min(low, float(_of_fours(np.maximum, block).min()))
        high = max(high, float(_of_fours(np.minimum, block).max()))
        least, most = low - _FAR * (high - low), high + _FAR * (high - low)
        if least <= whole[0] and whole[1] <= most:  # usually known from the first block
            return whole
    if low >= high:  # dots and thin lines on a flat ground are the picture itself
        return whole
    ends, strays, count = [], 0, 0
    for block in _varied(stacks):
        usual = block[(block >= np.float64(least)) & (block <= np.float64(most))]
        ends += [float(usual.min()), float(usual.max())] if usual.size else []
        strays, count = strays + block.size - usual.size, count + block.size
    return (min(ends), max(ends)) if 0 < strays <= _RARE * count else whole


def range_without_blanks(stacks: Sequence[Array], whole: Range) -> Range:
    """The same for a few blank frames, such as one of zeros among values near 30,000."""
    low, high, blanks = np.inf, -np.inf, sum(map(len, stacks))
    for block in _varied(stacks):
        low, high = min(low, float(block.min())), max(high, float(block.max()))
        blanks -= len(block)
        if whole[1] - whole[0] < 2 * (high - low):
            return whole
    return (low, high) if 2 * blanks < sum(map(len, stacks)) else whole


def without_strays(stack: Array, name: str, mend: bool) -> Array:
    """The very same array, if nothing is mended. Refuses NaN and infinity."""
    if not mend and stack.dtype.kind != "f":
        return stack
    whole = checked_range(stack, name)
    usual = range_without_strays([stack], whole) if mend else whole
    return stack if usual == whole else clipped(stack, usual)


def clipped(values: Array, limits: Range) -> Array:
    """In their own type, which the limits came from."""
    within: Array = values.clip(*np.array(limits).astype(values.dtype))
    return within


def _varied(stacks: Iterable[Array]) -> Iterator[Array]:
    """A few pictures at a time, less the blank frames, which show no scene."""
    for stack in stacks:
        for rows in blocks(len(stack), stack[0].size):
            block, axes = stack[rows], tuple(range(1, stack.ndim))
            varied = block.min(axes) < block.max(axes)
            if varied.any():
                yield block if varied.all() else block[varied]


def _of_fours(extreme: np.ufunc, stack: Array) -> Array:
    if stack.shape[1] > 1:
        stack = extreme(stack[:, 1:], stack[:, :-1])
    if stack.shape[2] > 1:
        stack = extreme(stack[:, :, 1:], stack[:, :, :-1])
    return stack
