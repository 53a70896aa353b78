"""Affine maps of rows. A change of units becomes part of the map, and so takes no time."""

from dataclasses import dataclass, replace

import numpy as np

from uflviz.arrays import Array
from uflviz.blocks import map_blocks, split_rows

NEAR = 16  # spreads; the product of rows that lie further from zero would lose too many digits


@dataclass(frozen=True)
class AffineMap:
    """y = (x - centre) W1 W2 + bias, for each row x, in the matrices' precision."""

    matrices: tuple[Array, ...]  # W1 and perhaps W2, each (inputs, outputs)
    bias: float | Array = 0.0
    centre: float | Array = 0.0
    spread: float | Array = 1.0  # the usual size of x - centre

    def __call__(self, x: Array) -> Array:
        """Return (examples, outputs). A centre near zero is subtracted after the first product."""
        first, *others = self.matrices
        centre, bias = np.broadcast_to(self.centre, len(first)), np.asarray(self.bias, first.dtype)
        is_near = np.all(np.abs(centre) <= NEAR * self.spread)
        shift = centre.astype(first.dtype) @ first if is_near and centre.any() else None
        y = np.empty((len(x), self.matrices[-1].shape[1]), first.dtype)

        def fill(rows: slice) -> None:
            z = (x[rows] if is_near else x[rows] - centre).astype(first.dtype, copy=False)
            z = np.matmul(z, first, out=None if others else y[rows])
            if shift is not None:
                z -= shift
            if others:
                np.matmul(z, others[0], out=y[rows])
            if bias.any():
                y[rows] += bias

        list(map_blocks(fill, split_rows(len(x), max(x.shape[1], y.shape[1]))))
        return y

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
