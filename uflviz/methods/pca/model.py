"""Principal component analysis, and whitening with the components.

The k orthonormal rows U that minimise the cost |X - X U'U|^2 / m, for m centred examples X, are
the eigenvectors of the covariance X'X / m with the largest eigenvalues. Those eigenvalues are the
components' variances, and the cost is the sum of the others.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights
from uflviz.blocks import equal_slices, map_blocks, split_rows, sum_blocks
from uflviz.layers.affine import AffineMap
from uflviz.layers.dense import column_sums
from uflviz.layers.model import Model
from uflviz.layers.synthesis import Synthesis
from uflviz.optim.curvature import total_variance
from uflviz.zca import zca_matrix

_LARGE = 2e9  # multiplications in X'X from which it is taken in float32, at twice the speed
_PARTS, _BLOCK = 4, 8192  # the threads' shares of a product, and the rows centred at a time


def principal_components(x: Array, mean: Array | None) -> tuple[Array, Array]:
    """Return the components U (components, pixels) and their variances, the largest first.

    With fewer examples than pixels, the smaller matrix XX' / m has the same eigenvalues, and its
    eigenvectors V give U = V X. Only the components that have any variance are then found.
    """
    m, n = x.shape
    dtype = _precision(x)

    def centred(rows: slice) -> Array:
        X: Array = x[rows].astype(dtype, copy=False)
        return np.asarray(X - centre_of(X, mean), dtype)

    if dtype is np.float32 and mean is not None and mean @ mean < total_variance(x):
        # So small a mean costs no digits if it is removed afterwards, which saves a copy of x.
        U, variances = _eigenvectors(_scatter(lambda rows: x[rows], m) / m - np.outer(mean, mean))
    elif m >= n:
        U, variances = _eigenvectors(_scatter(centred, m) / m)
    else:
        X = centred(slice(None))
        V, variances = _eigenvectors(_scatter(lambda columns: X.T[columns], n) / m)
        rank = int(np.sum(variances[: m - (mean is not None)] > 1e-10 * variances[0]))
        if not rank:
            return np.eye(1, n, dtype=np.float32), np.zeros(1)
        V, X, variances = V[:rank].astype(x.dtype), X.astype(x.dtype), variances[:rank]
        U = np.vstack([*map_blocks(lambda rows: V[rows] @ X, equal_slices(rank, 2))])
    # A sign is arbitrary; fixing it gives the same mosaic on every machine.
    signs = np.where(U.max(1) >= -U.min(1), 1, -1)
    return np.multiply(U, (signs / np.sqrt(np.vecdot(U, U)))[:, None], dtype=np.float32), variances


def centre_of(x: Array, mean: Array | None) -> Array:
    """Return what is subtracted from x: the mean example, or without one each row's own mean."""
    return x.mean(1, keepdims=True) if mean is None else mean[None]


def _precision(x: Array) -> type:
    """Return the type in which blocks of x are multiplied. Their sums are always in float64."""
    m, n = x.shape
    return np.float32 if m >= n and m * n * n > _LARGE else np.float64


def mean_example(x: Array) -> Array:
    """Return the mean of the rows, (pixels,)."""

    def sums(rows: slice) -> Weights:
        return {"sum": column_sums(x[rows].astype(_precision(x), copy=False))}

    total = sum_blocks(sums, split_rows(*x.shape))
    return (total["sum"] / len(x)).astype(np.float32)


def _scatter(rows_of: Callable[[slice], Array], count: int) -> Array:
    """Return X'X in float64, for the matrix X of `count` rows that `rows_of` gives in blocks."""

    def part(rows: slice) -> Weights:
        total = np.float64(0)
        for first in range(rows.start, rows.stop, _BLOCK):
            progress.check()
            X = rows_of(slice(first, min(first + _BLOCK, rows.stop)))
            total += X.T @ X
        return {"scatter": np.asarray(total)}

    return sum_blocks(part, equal_slices(count, min(count, _PARTS)))["scatter"]


def _eigenvectors(matrix: Array) -> tuple[Array, Array]:
    """Return a symmetric matrix's eigenvectors as rows, and its eigenvalues, the largest first."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors.T[::-1], np.maximum(values[::-1], 0)


def variance_kept(variances: Array) -> Array:
    """Return the share of the variance in the first 1, 2, 3... components."""
    sums = np.cumsum(variances)
    return sums / sums[-1] if sums[-1] else np.ones_like(sums)


def components_for(variances: Array, share: float) -> int:
    """Return the fewest components that keep this share of the variance."""
    return int(np.searchsorted(variance_kept(variances), share)) + 1


@dataclass(frozen=True)
class Components(Synthesis):
    """PCA whose outputs are the coefficients of the first k components."""

    U: Array  # (components, pixels)
    variances: Array
    mean: Array | None  # the mean example; None if each example loses its own mean instead
    k: int
    epsilon: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "A", self.U[: self.k])

    @property
    def gains(self) -> Array:
        """What whitening multiplies each kept coefficient by."""
        gains: Array = (self.variances[: self.k] + self.epsilon) ** -0.5
        return gains.astype(self.U.dtype)

    @property
    def whitened_variances(self) -> Array:
        kept = self.variances[: self.k]
        return kept / (kept + self.epsilon)

    @property
    def output_variance(self) -> float:
        """The mean variance of the outputs."""
        return float(np.mean(self.variances[: self.k]))

    def offset(self, x: Array) -> Array:
        return centre_of(x, self.mean)

    @property
    def projection(self) -> AffineMap:
        """The map from examples to their coefficients."""
        if self.mean is None:  # the same as removing each example's own mean
            return AffineMap(((self.A - self.A.mean(1, keepdims=True)).T,))
        spread = float(np.sqrt(self.variances.sum() / len(self.mean)))
        return AffineMap((self.A.T,), centre=self.mean, spread=spread)

    @property
    def zca(self) -> AffineMap:
        """The map from examples to their whitened pixels."""
        own = self.projection
        return replace(own, matrices=(*own.matrices, self.gains[:, None] * self.A))

    @property
    def encoder(self) -> AffineMap:
        return self.projection

    @property
    def decoder(self) -> AffineMap:
        """A patch's own mean is not in its codes, and so does not come back."""
        return AffineMap((self.A,), 0.0 if self.mean is None else self.mean)

    def coefficients(self, x: Array) -> Array:
        return self.projection(x)

    def encode(self, x: Array) -> Array:
        return self.encoder(x)

    def pca_whitened(self, x: Array) -> Array:
        whitened: Array = self.coefficients(x) * self.gains
        return whitened

    def decode(self, codes: Array) -> Array:
        return self.decoder(codes)

    def arrays(self) -> Weights:
        mean = {} if self.mean is None else {"mean": self.mean}
        return {"U": self.U.T, "variances": self.variances, **mean}


class ZcaFilters(Components):
    """PCA whose outputs are the whitened pixels, so it has one unit for each."""

    @property
    def output_variance(self) -> float:
        return float(self.whitened_variances.sum()) / int(self.U.shape[1])

    def filters(self) -> Array:
        return zca_matrix(self.A, self.variances[: self.k], self.epsilon)

    @property
    def encoder(self) -> AffineMap:
        return self.zca

    @property
    def decoder(self) -> AffineMap:
        return replace(super().decoder, matrices=(self.A.T / self.gains, self.A))

    def pursued(self, x: Array, bases: int, tolerance: float) -> Array:
        return Model.pursued(self, x, bases, tolerance)  # refuses: its outputs are no bases' codes
