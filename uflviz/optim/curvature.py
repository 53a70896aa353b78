"""An approximate inverse Hessian for a dense layer, from the statistics of its inputs.

The Hessian of one unit's weights is about its curvature times the second moment of the inputs,
plus the weight decay. Undoing it makes L-BFGS see centred, whitened inputs.
"""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array

_SAMPLE = 2000  # rows; a preconditioner needs no more accuracy than they give
_RANK = 64  # directions that get a variance of their own


@dataclass(frozen=True)
class Spread:
    """The mean and the leading principal axes of a layer's inputs."""

    mean: Array
    axes: Array  # (inputs, rank)
    variances: Array  # along each axis
    rest: float  # taken as the variance in every other direction

    @classmethod
    def of(cls, x: Array) -> "Spread":
        x = x[:: max(1, len(x) // _SAMPLE)]
        mean = x.mean(0)
        x = x - mean
        if x.shape[1] <= _RANK:
            variances, axes = np.linalg.eigh(x.T @ x / len(x))
            return cls(mean, axes, np.maximum(variances, 0), 0.0)
        # Two rounds of subspace iteration: time linear in the inputs, where eigh's is cubic.
        basis = np.random.default_rng(0).standard_normal((x.shape[1], _RANK)).astype(x.dtype)
        for _ in range(2):
            basis = np.linalg.qr(x.T @ (x @ basis)).Q
        projected = x @ basis
        variances, axes = np.linalg.eigh(projected.T @ projected / len(x))
        variances = np.maximum(variances, 0)
        return cls(mean, basis @ axes, variances, float(variances[0]))

    def solve(
        self, dW: Array, db: Array, curvature: Array, decay: float, bias_curvature: Array
    ) -> tuple[Array, Array]:
        """The Newton step for W (units, inputs) and b, given a curvature for each unit."""
        centred = dW - db[:, None] * self.mean
        gain = 1 / (curvature[:, None] * self.variances + decay)
        if self.axes.shape[0] == self.axes.shape[1]:
            step = ((centred @ self.axes) * gain) @ self.axes.T
        else:
            rest = 1 / (curvature[:, None] * self.rest + decay)
            step = ((centred @ self.axes) * (gain - rest)) @ self.axes.T + rest * centred
        return step, db / bias_curvature - step @ self.mean
