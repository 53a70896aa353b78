"""Principal component analysis, and whitening with the components.

The k orthonormal rows U that minimise the cost |X - X U'U|^2 / m, for m centred examples X, are
the eigenvectors of the covariance X'X / m with the largest eigenvalues. Those eigenvalues are the
components' variances, and the cost is the sum of the others.
"""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.synthesis import Synthesis
from uflviz.optim.blocks import split_rows, sum_blocks
from uflviz.zca import zca_matrix


def principal_components(x: Array, mean: Array | None) -> tuple[Array, Array]:
    """Return the components U (components, pixels) and their variances, the largest first."""
    variances, vectors = np.linalg.eigh(covariance(x, mean))
    U = vectors.T[::-1]
    # A sign is arbitrary; fixing it gives the same mosaic on every machine.
    peaks = np.take_along_axis(U, np.abs(U).argmax(1)[:, None], 1)
    return (U * np.sign(peaks)).astype(np.float32), np.maximum(variances[::-1], 0)


def centre_of(x: Array, mean: Array | None) -> Array:
    """Return what is subtracted from x: the mean example, or without one each row's own mean."""
    return x.mean(1, keepdims=True) if mean is None else mean[None]


def covariance(x: Array, mean: Array | None) -> Array:
    """Return X'X / m of the centred examples, in float64."""

    def scatter(rows: slice) -> Weights:
        X = x[rows].astype(np.float64)
        X -= centre_of(X, mean)
        return {"scatter": X.T @ X}

    pixels = x.shape[1]
    blocks = split_rows(len(x), pixels if pixels < 500 else 1)  # each block's result is pixels²
    return sum_blocks(scatter, blocks)["scatter"] / len(x)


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

    def coefficients(self, x: Array) -> Array:
        rotated: Array = (x - self.offset(x)) @ self.A.T
        return rotated

    def pca_whitened(self, x: Array) -> Array:
        whitened: Array = self.coefficients(x) * self.gains
        return whitened

    def zca_whitened(self, x: Array) -> Array:
        whitened: Array = self.pca_whitened(x) @ self.A
        return whitened

    def decode(self, codes: Array) -> Array:
        """Return the examples that the codes stand for. A patch's own mean is not in its codes."""
        reduced: Array = codes @ self.A
        if self.mean is not None:
            reduced += self.mean
        return reduced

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

    def encode(self, x: Array) -> Array:
        return self.zca_whitened(x)

    def decode(self, codes: Array) -> Array:
        return super().decode(codes @ self.A.T / self.gains)
