"""Softmax regression, on the examples themselves or on another model's features.

For m examples X (m, inputs) with one-hot labels G, weights T (classes, inputs) and biases d:

    P  = softmax(X T' + d)
    J  = -sum(G log P) / m + (lambda / 2) |T|^2
    dT = (P - G)' X / m + lambda T
    dd = the mean row of P - G

The exercises have no biases, and d is then left out.
"""

import math
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import map_rows, split_rows
from uflviz.layers.affine import AffineMap
from uflviz.layers.dense import column_sums
from uflviz.layers.model import Model, Window
from uflviz.layers.penalties import mean_cost
from uflviz.layers.softmax import Classifier, cross_entropy
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import Covariance
from uflviz.optim.lbfgs import Solve

_DAMPING = 0.1


def softmax_cost(
    weights: Weights, x: Array, labels: Array, decay: float, smoothing: float = 0.0
) -> Cost:
    """Return J and its gradient in `weights`, which are T and perhaps d."""
    T, d = weights["T"], weights.get("d", 0)

    def sums(rows: slice) -> Weights:
        loss, delta = cross_entropy(x[rows] @ T.T + d, labels[rows], smoothing)
        biases = {"d": column_sums(delta)} if "d" in weights else {}
        return {"loss": loss, "T": delta.T @ x[rows], **biases}

    return mean_cost(sums, split_rows(*x.shape), decay, {"T": T})


@dataclass(frozen=True)
class SoftmaxRegression(Classifier):
    """On features, its units and filters are those of the model below. Otherwise, the classes."""

    T: Array
    d: Array | None = None
    below: Model | None = None

    @classmethod
    def of(cls, weights: Weights, below: Model | None = None) -> "SoftmaxRegression":
        return cls(weights["T"], weights.get("d"), below)

    def scores(self, x: Array) -> Array:
        z = map_rows(lambda rows: features(self.below, rows) @ self.T.T, x)
        return z if self.d is None else z + self.d

    @property
    def scorer(self) -> AffineMap | None:
        return None if self.below else AffineMap((self.T.T,), 0.0 if self.d is None else self.d)

    @property
    def filter_shape(self) -> tuple[int, ...] | None:
        return None if self.below is None else self.below.filter_shape

    @property
    def units_are_classes(self) -> bool:
        return self.below is None

    def filters(self) -> Array:
        return self.T if self.below is None else self.below.filters()

    def encode(self, x: Array) -> Array:
        return self.probabilities(x) if self.below is None else self.below.encode(x)

    def layers(self, x: Array) -> list[Array]:
        return super().layers(x) if self.below is None else self.below.layers(x)

    def windows(self) -> list[Window]:
        return [] if self.below is None else self.below.windows()

    def decode(self, codes: Array) -> Array:
        return super().decode(codes) if self.below is None else self.below.decode(codes)

    def sample(self, count: int, steps: int, rng: np.random.Generator) -> Array:
        sample = super().sample if self.below is None else self.below.sample
        return sample(count, steps, rng)

    def arrays(self) -> Weights:
        biases = {} if self.d is None else {"d": self.d}
        return {**(self.below.arrays() if self.below else {}), "T": self.T, **biases}


def features(below: Model | None, x: Array) -> Array:
    """Return what the classifier reads, as (examples, inputs): x, or its codes in `below`."""
    codes = x if below is None else below.encode(x)
    return codes.reshape(len(x), math.prod(codes.shape[1:]))


def softmax_inverse_hessian(p: Array, inputs: Covariance, decay: float, biases: bool) -> Solve:
    """Return a Gauss-Newton estimate, from some examples' probabilities and the covariance."""
    curvature = np.mean(p * (1 - p), 0) / 2
    if biases:
        with_biases = inputs.inverse(curvature, decay, _DAMPING)
        return lambda g: dict(zip("Td", with_biases(g["T"], g["d"]), strict=True))
    without = inputs.inverse_without_bias(curvature, decay, _DAMPING)
    return lambda g: {"T": without(g["T"])}
