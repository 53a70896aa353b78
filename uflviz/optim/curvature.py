"""An approximate inverse Hessian for a dense layer, from the statistics of its inputs.

The Hessian of one unit's weights is about its curvature times the second moment of the inputs,
plus the weight decay. Undoing it makes L-BFGS see centred, whitened inputs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array

_SAMPLE = 2000  # rows; a preconditioner needs no more accuracy than they give
_RANK = 64  # directions that get a variance of their own
_TINY = 1e-9


@dataclass(frozen=True)
class Covariance:
    """The mean and the leading principal axes of a layer's inputs."""

    mean: Array
    axes: Array  # (inputs, rank)
    variances: Array  # along each axis
    rest: float  # taken as the variance in every other direction
    typical: float  # the mean variance of an input

    @classmethod
    def of(cls, x: Array) -> "Covariance":
        x = subsample(x, _SAMPLE)
        mean = x.mean(0)
        x = x - mean
        basis = np.eye(x.shape[1], min(_RANK, x.shape[1]), dtype=x.dtype)
        if partial := x.shape[1] > _RANK:
            # Subspace iteration takes time linear in the inputs, where a full eigh takes cubic.
            basis = np.random.default_rng(0).standard_normal(basis.shape).astype(x.dtype)
            for _ in range(2):
                basis = np.linalg.qr(x.T @ (x @ basis)).Q
        projected = x @ basis
        variances, axes = np.linalg.eigh(projected.T @ projected / len(x))
        variances = np.maximum(variances, 0)
        rest = float(variances[0]) if partial else 0.0
        return cls(mean, basis @ axes, variances, rest, float(np.vdot(x, x)) / x.size)

    def inverse(
        self,
        curvature: Array,
        decay: float,
        damping: float,
        *,
        bias_curvature: Array | None = None,
        mean: Array | None = None,
    ) -> Callable[[Array, Array], tuple[Array, Array]]:
        """Return a function from dW and db to a Newton step, given a curvature for each unit.

        `damping`, in typical variances, keeps steps short in directions that the data hardly
        has. `mean` may give each unit its own centre: the mean of the inputs that it responds to.
        """
        centre = self.mean if mean is None else mean
        bias_gain = 1 / _steadied(curvature if bias_curvature is None else bias_curvature)
        curvature = _steadied(curvature)[:, None]
        floor = decay + damping * float(curvature.mean()) * self.typical + _TINY
        rest = 1 / (curvature * self.rest + floor)
        gain = 1 / (curvature * self.variances + floor) - rest

        def solve(dW: Array, db: Array) -> tuple[Array, Array]:
            centred = dW - db[:, None] * centre
            step = ((centred @ self.axes) * gain) @ self.axes.T
            centred *= rest
            step += centred
            return step, db * bias_gain - np.vecdot(step, centre)

        return solve

    def inverse_without_bias(
        self, curvature: Array, decay: float, damping: float
    ) -> Callable[[Array], Array]:
        """Return the same for a layer with no bias, where the mean is one more stiff direction."""
        centred = self.inverse(curvature, decay, damping)
        nothing = np.zeros_like(curvature)
        along = centred(np.tile(self.mean, (len(curvature), 1)), nothing)[0]
        gain = 1 / (1 / _steadied(curvature) + along @ self.mean)

        def solve(dW: Array) -> Array:
            step = centred(dW, nothing)[0]
            step -= (gain * (step @ self.mean))[:, None] * along  # Sherman and Morrison
            return step

        return solve


def input_gains(x: Array, penalty_curvature: float, coupling: float = 0.01) -> Array:
    """Return, for each input of a centred layer, the factor that suits SGD's rate to the rows x.

    The cost's curvature in a weight grows with the variance of its input and, by `coupling`, with
    the largest variance along any direction. The constants make a rate of about 1 the best for
    MNIST, and bound the factor, since inputs that hardly vary may still have rare large values.
    """
    x = x - x.mean(0)
    variances = np.square(x).mean(0)
    axis = x[np.vecdot(x, x).argmax()]
    for _ in range(6):  # power iteration
        axis = (x @ (axis / (np.linalg.norm(axis) + _TINY))) @ x / len(x)
    shared = variances.mean() + coupling * np.linalg.norm(axis) + penalty_curvature + 0.01
    gains: Array = 0.27 / (variances + shared)
    return gains


def total_variance(x: Array) -> float:
    """Return the mean squared distance of the rows from their mean, estimated on some of them."""
    return float(subsample(x, _SAMPLE).var(0).sum())


def subsample(x: Array, rows: int) -> Array:
    """Return about `rows` rows, from all parts of x."""
    return x[:: max(1, len(x) // rows) | 1]


def _steadied(curvature: Array) -> Array:
    """Return the curvatures plus their mean, or a saturated unit would take a huge step."""
    steadied: Array = curvature + curvature.mean() + _TINY
    return steadied
