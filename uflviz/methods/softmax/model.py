"""Softmax regression, on pixels or on another model's features. T is (classes, features)."""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.model import Model, column_major
from uflviz.optim.blocks import map_rows


def log_softmax(z: Array) -> Array:
    shifted: Array = z - z.max(1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(1, keepdims=True))
    return shifted


def cross_entropy(z: Array, labels: Array) -> tuple[Array, Array]:
    """The loss summed over the rows, and its gradient in the scores z."""
    log_p, right = log_softmax(z), (np.arange(len(z)), labels)
    delta = np.exp(np.maximum(log_p, -60))  # the floor keeps denormals out of later products
    delta[right] -= 1
    return -log_p[right].sum(dtype=np.float64), delta


@dataclass(frozen=True)
class Classifier(Model):
    """It has no bias, like the classifiers of both courses."""

    T: Array
    below: Model | None = None  # gives the features; without it they are the pixels

    def filters(self) -> Array:
        return self.T if self.below is None else self.below.filters()

    def encode(self, x: Array) -> Array:
        return self.probabilities(x) if self.below is None else self.below.encode(x)

    def layers(self, x: Array) -> list[Array]:
        return super().layers(x) if self.below is None else self.below.layers(x)

    def decode(self, codes: Array) -> Array:
        return super().decode(codes) if self.below is None else self.below.decode(codes)

    def scores(self, x: Array) -> Array:
        below = self.below
        return map_rows(lambda rows: (below.encode(rows) if below else rows) @ self.T.T, x)

    def probabilities(self, x: Array) -> Array:
        probabilities: Array = np.exp(log_softmax(self.scores(x)))
        return probabilities

    def loss_and_accuracy(self, x: Array, labels: Array) -> tuple[float, float]:
        z = self.scores(x)
        return float(cross_entropy(z, labels)[0]) / len(z), float(np.mean(z.argmax(1) == labels))

    def arrays(self) -> Weights:
        return {**(self.below.arrays() if self.below else {}), "T": self.T}

    def matlab(self, order: Array) -> Weights:
        """`theta` is packed as in the exercises: T, and then any stack below it."""
        if self.below is None:
            return {"T": self.T[:, order], "theta": column_major(self.T[:, order])}
        arrays = {**self.below.matlab(order), "T": self.T}
        if "theta" in arrays:
            arrays["theta"] = column_major(self.T, arrays["theta"])
        return arrays
