"""Pooling of maps (rows, channels, columns, examples).

Max-pooling's blocks do not overlap, and those at the far edges may be smaller.
"""

import functools
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from uflviz.arrays import Array

Summary = Callable[[Array, int], Array]  # such as np.mean or np.max, of an array along an axis

ROWS, COLUMNS = 0, 2


class _Step(NamedTuple):
    """Max-pooling along one axis."""

    axis: int
    length: int  # of that axis, before pooling
    higher: list[Array]  # for each place in a block but the first: where it beat all before it


Winners = tuple[_Step, ...]  # where in its block each maximum was


def max_pool(z: Array, pool: int) -> tuple[Array, Winners]:
    """Return the largest value of each block of pool x pool, and where it was.

    A tie goes to the value that comes first as the block is read, row by row.
    """
    steps = []
    for axis in (COLUMNS, ROWS) if pool > 1 else ():
        top, *others = _places(z, axis, pool)
        top, higher = top.copy(), []
        for other in map(np.ascontiguousarray, others):
            part = _as_long_as(other, top, axis)
            higher.append(other > part)
            np.maximum(part, other, out=part)
        steps.append(_Step(axis, z.shape[axis], higher))
        z = top
    return z, tuple(steps)


def unpool(values: Array, winners: Winners) -> Array:
    """Return maps with each value at its block's winning place, and zeros elsewhere.

    This is also how a gradient goes back through max-pooling.
    """
    for axis, length, higher in reversed(winners):
        maps = np.empty((*values.shape[:axis], length, *values.shape[axis + 1 :]), values.dtype)
        first, *others = _places(maps, axis, len(higher) + 1)
        left = values.copy()
        for place, won in zip(reversed(others), reversed(higher), strict=True):
            part = _as_long_as(place, left, axis)
            place[...] = taken = part * won
            part -= taken
        first[...] = left
        values = maps
    return values


def pool_along(z: Array, axis: int, edges: Iterable[int], summary: Summary = np.mean) -> Array:
    """Return the summary of the values between each two edges along one axis.

    Pooling along the rows and then along the columns pools rectangles.
    """
    parts = (z[(*[slice(None)] * axis, slice(*ends))] for ends in pairwise(edges))
    return np.stack([summary(part, axis) for part in parts], axis)


def grid_means(z: Array, grid: int) -> Array:
    """Return the weighted mean around each point of an even grid, as (grid, channels, grid, ...).

    A place's weight falls in a straight line, from a point to zero at the next. So the regions
    overlap, and a feature that moves by a pixel changes the means only slightly.
    """
    down, across = (_tents(z.shape[axis], grid).astype(z.dtype) for axis in (ROWS, COLUMNS))
    means: Array = across @ (down @ z.reshape(len(z), -1)).reshape(grid, *z.shape[1:])
    return means


@functools.lru_cache(maxsize=16)
def _tents(length: int, grid: int) -> Array:
    """Return (grid, length): each place's weight in each mean along one axis."""
    places, points = (np.arange(length) + 0.5) * grid / length, np.arange(grid) + 0.5
    weights = np.maximum(0, 1 - np.abs(places - points[:, None]))
    return np.asarray(weights / weights.sum(1, keepdims=True))


def _places(z: Array, axis: int, pool: int) -> list[Array]:
    """Return views of the first value of every block along an axis, of the second, and so on."""
    return [z[(*[slice(None)] * axis, slice(first, None, pool))] for first in range(pool)]


def _as_long_as(other: Array, z: Array, axis: int) -> Array:
    """Return a view of z without its last block, if that is too small to have a place in other."""
    return z[(*[slice(None)] * axis, slice(other.shape[axis]))]
