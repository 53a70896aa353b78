"""Affine maps of rows. A change of units becomes part of the map, and so takes no time."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from uflviz.arrays import Array
from uflviz.blocks import map_rows

NEAR = 16  # spreads; the product of rows that lie further from zero would lose too many digits


@dataclass(frozen=True)
class AffineMap:
    """y = (x - centre) W1 W2 ... + bias, for each row x, in the matrices' precision."""

    matrices: tuple[Array, ...]  # each (inputs, outputs)
    bias: float | Array = 0.0
    centre: float | Array = 0.0
    spread: float | Array = 1.0  # the usual size of x - centre

    def __call__(self, x: Array) -> Array:
        """Return (examples, outputs). A centre near zero is subtracted after the product."""
        centre, dtype = np.broadcast_to(self.centre, x.shape[1]), self.matrices[0].dtype
        is_near = np.all(np.abs(centre) <= NEAR * self.spread)

        def product(rows: Array) -> Array:
            return reduce(np.matmul, self.matrices, rows.astype(dtype, copy=False))

        bias = np.asarray(self.bias - (product(centre) if is_near else 0), dtype)

        def mapped(rows: Array) -> Array:
            y = product(rows if is_near else rows - centre)
            y += bias
            return y

        return map_rows(mapped, x, self.matrices[-1].shape[1])

    def from_units(self, offset: float | Array, unit: float | Array) -> "AffineMap":
        """Return the map that gives the same result for offset + unit * x."""
        first, *others = self.matrices
        first = first / np.reshape(unit, (-1, 1)).astype(first.dtype)
        centre = offset + unit * self.centre
        return AffineMap((first, *others), self.bias, centre, unit * self.spread)

    def to_units(self, offset: float | Array, unit: float | Array) -> "AffineMap":
        """Return the map that gives offset + unit * y."""
        *others, last = self.matrices
        last = last * np.asarray(unit, last.dtype)
        return replace(self, matrices=(*others, last), bias=offset + unit * self.bias)
