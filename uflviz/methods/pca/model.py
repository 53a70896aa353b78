"""Principal components of patches, and the two ways of whitening with them."""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.synthesis import Synthesis
from uflviz.optim.blocks import split_rows, sum_blocks


def without_means(x: Array) -> Array:
    """Each patch less its own mean."""
    centred: Array = x - x.mean(1, keepdims=True)
    return centred


def covariance(x: Array) -> Array:
    """X'X / m of the patches less their means, in float64."""

    def scatter(rows: slice) -> Weights:
        centred = without_means(x[rows].astype(np.float64))
        return {"scatter": centred.T @ centred}

    pixels = x.shape[1]
    blocks = split_rows(len(x), pixels if pixels < 500 else 1)  # each block's result is pixels²
    return sum_blocks(scatter, blocks)["scatter"] / len(x)


def principal_axes(sigma: Array) -> tuple[Array, Array]:
    """The eigenvectors as rows, and their variances, the largest first."""
    variances, vectors = np.linalg.eigh(sigma)
    U = vectors.T[::-1]
    # A sign is arbitrary; fixing it gives the same mosaic on every machine.
    peaks = np.take_along_axis(U, np.abs(U).argmax(1)[:, None], 1)
    return (U * np.sign(peaks)).astype(np.float32), np.maximum(variances[::-1], 0)


def variance_kept(variances: Array) -> Array:
    """The share of the variance in the first 1, 2, 3... components."""
    sums = np.cumsum(variances)
    return sums / sums[-1] if sums[-1] else np.ones_like(sums)


def components_for(variances: Array, share: float) -> int:
    """The fewest components that keep this share of the variance."""
    return int(np.searchsorted(variance_kept(variances), share)) + 1


@dataclass(frozen=True)
class Components(Synthesis):
    """Its outputs are the first k coefficients."""

    U: Array  # (pixels, pixels), a component a row
    variances: Array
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
        """Of a unit's output, on average."""
        return float(np.mean(self.variances[: self.k]))

    def offset(self, x: Array) -> Array:
        means: Array = x.mean(1, keepdims=True)
        return means

    def coefficients(self, x: Array) -> Array:
        rotated: Array = without_means(x) @ self.A.T
        return rotated

    def pca_whitened(self, x: Array) -> Array:
        whitened: Array = self.coefficients(x) * self.gains
        return whitened

    def zca_whitened(self, x: Array) -> Array:
        whitened: Array = self.pca_whitened(x) @ self.A
        return whitened

    def zca_matrix(self) -> Array:
        matrix: Array = (self.A.T * self.gains) @ self.A
        return matrix

    def filters(self) -> Array:
        return self.A

    def encode(self, x: Array) -> Array:
        return self.coefficients(x)

    def decode(self, codes: Array) -> Array:
        reduced: Array = codes @ self.A
        return reduced

    def arrays(self) -> Weights:
        return {"U": self.U.T, "variances": self.variances}

    def matlab(self, order: Array) -> Weights:
        return {
            "U": self.U[:, order].T,
            "S": np.diag(self.variances),
            "k": np.array(float(self.k)),
            "epsilon": np.array(self.epsilon),
        }


class ZcaFilters(Components):
    """Its outputs are the whitened pixels, so it has a unit for each."""

    @property
    def output_variance(self) -> float:
        return float(self.whitened_variances.sum()) / len(self.U)

    def filters(self) -> Array:
        return self.zca_matrix()

    def encode(self, x: Array) -> Array:
        return self.zca_whitened(x)

    def decode(self, codes: Array) -> Array:
        return super().decode(codes @ self.A.T / self.gains)
