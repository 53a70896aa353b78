"""The softmax output, its cross-entropy loss, and what every classifier offers."""

from abc import abstractmethod

import numpy as np

from uflviz.arrays import Array
from uflviz.layers.model import Model


def log_softmax(z: Array) -> Array:
    """Return log P for the scores z (examples, classes), where P = exp(z) / sum exp(z)."""
    shifted: Array = z - z.max(1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(1, keepdims=True))
    return shifted


def cross_entropy(z: Array, labels: Array, smoothing: float = 0.0) -> tuple[Array, Array]:
    """Return -sum G log P and its gradient in the scores z, P - G, for the one-hot labels G.

    `smoothing` is a share of each label that is spread evenly over all the classes.
    """
    log_p, right = log_softmax(z), (np.arange(len(z)), labels)
    delta = np.exp(np.maximum(log_p, -60))  # the floor keeps denormals out of later products
    delta[right] -= 1 - smoothing
    loss = -(1 - smoothing) * log_p[right].sum(dtype=np.float64)
    if smoothing:
        delta -= smoothing / z.shape[1]
        loss -= smoothing / z.shape[1] * log_p.sum(dtype=np.float64)
    return loss, delta


class Classifier(Model):
    """A model that gives each class a score, which the softmax turns into a probability."""

    @abstractmethod
    def scores(self, x: Array) -> Array:
        """Return the scores of the examples, as (examples, classes)."""

    def probabilities(self, x: Array) -> Array:
        probabilities: Array = np.exp(log_softmax(self.scores(x)))
        return probabilities

    def loss_and_accuracy(self, x: Array, labels: Array) -> tuple[float, float]:
        """Return the mean cross-entropy, and the share of examples that are classified right."""
        z = self.scores(x)
        return float(cross_entropy(z, labels)[0]) / len(z), float(np.mean(z.argmax(1) == labels))
