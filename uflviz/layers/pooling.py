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


class Winners(NamedTuple):
    """Where in its block each maximum was."""

    shape: tuple[int, ...]  # of the maps before pooling
    # For each row of a block but the first, where it beat all before it. The same for columns.
    rows: list[Array]
    columns: list[Array]


def max_pool(z: Array, pool: int) -> tuple[Array, Winners]:
    """Return the largest value of each block of pool x pool, and where it was.

    A tie goes to the leftmost value, and then to the topmost.
    """
    shape, down, across = z.shape, -z.shape[ROWS] % pool, -z.shape[COLUMNS] % pool
    if down or across:
        z = np.pad(z, [(0, down), (0, 0), (0, across), (0, 0)], constant_values=-np.inf)
    z, rows = _largest([z[i::pool] for i in range(pool)])
    z, columns = _largest([z[:, :, j::pool] for j in range(pool)])
    return z, Winners(shape, rows, columns)


def unpool(values: Array, winners: Winners) -> Array:
    """Return maps with each value at its block's winning place, and zeros elsewhere.

    This is also how a gradient goes back through max-pooling.
    """
    pool, (rows, channels, columns, examples) = len(winners.rows) + 1, values.shape
    if pool == 1:
        return values
    wide = np.empty((rows, channels, columns * pool, examples), values.dtype)
    _fill_winners([wide[:, :, j::pool] for j in range(pool)], values, winners.columns)
    maps = np.empty((rows * pool, *wide.shape[1:]), values.dtype)
    _fill_winners([maps[i::pool] for i in range(pool)], wide, winners.rows)
    return maps[: winners.shape[ROWS], :, : winners.shape[COLUMNS]]


def _largest(candidates: list[Array]) -> tuple[Array, list[Array]]:
    """Return their elementwise maximum, and where each but the first beat all before it."""
    top, higher = candidates[0], []
    for other in candidates[1:]:
        higher.append(other > top)
        top = np.maximum(top, other)
    return top, higher


def _fill_winners(places: list[Array], values: Array, higher: list[Array]) -> None:
    """Write each value into the last of the places that beat all before it, and 0 into the rest."""
    for place, won in zip(places[:0:-1], higher[::-1], strict=True):
        np.multiply(values, won, out=place)
        values = np.subtract(values, place, out=places[0])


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
