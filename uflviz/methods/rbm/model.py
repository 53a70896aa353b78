"""The restricted Boltzmann machine, and contrastive divergence (Hinton 2002; Tieleman 2008).

For binary visible units v, binary hidden units h, and W (hidden, visible):

    E(v, h) = -h'Wv - b'v - c'h          P(v, h) = exp(-E(v, h)) / Z
    P(h = 1 | v) = sigmoid(Wv + c)       P(v = 1 | h) = sigmoid(W'h + b)

The gradient of -log P(v) in W is <hv'> under the model, less <hv'> on the data. Contrastive
divergence estimates the first term from a few steps of Gibbs sampling. Gaussian visible units
add v'v / 2 to the energy, so that v given h is normal, with mean W'h + b and variance 1.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights
from uflviz.blocks import map_rows
from uflviz.layers.dense import affine, column_sums, sigmoid
from uflviz.layers.model import Model


class Phases(NamedTuple):
    """The units on the data (0) and on the model's own samples (1), with a row for each example."""

    v0: Array
    h0: Array
    v1: Array
    h1: Array

    def gradient(self, beta: float = 0.0, rho: float = 0.0) -> Weights:
        """Return h1'v1 - h0'v0 for W, and the like for the biases, summed over the rows.

        With beta, it also pushes each unit's mean activity toward rho (Hinton 2010, section 11).
        """
        v0, h0, v1, h1 = self
        if beta:
            h0 = h0 + beta * (rho - h0.mean(0))
        dW = np.vstack([h1, -h0]).T @ np.vstack([v1, v0])
        return {"W": dW, "b": column_sums(v1 - v0), "c": column_sums(h1 - h0)}


@dataclass(frozen=True)
class ContrastiveDivergence:
    """CD-k, or persistent CD if it is given chains."""

    k: int = 1
    sample_data: bool = False  # draw binary pixels from the grey ones first
    sample_last: bool = False  # sample CD-k's last hidden state too, which only adds noise

    def phases(self, rbm: "Rbm", x: Array, draw: "Sampler", chains: Array | None = None) -> Phases:
        """Take k Gibbs steps from the batch x, or from `chains`, the v1 of the update before."""
        v0 = rbm.observe(x, draw) if self.sample_data else x
        h0 = rbm.hidden_means(v0)
        if chains is not None:
            # Ending on the visible means keeps the noise of single pixels out of the filters.
            return Phases(v0, h0, *rbm.gibbs(chains, self.k, draw))
        h0 = draw.binary(h0)
        means, _ = rbm.gibbs(rbm.visible_means(h0), self.k - 1, draw)
        v1 = rbm.sample_visible(means, draw)
        h1 = rbm.hidden_means(v1)
        return Phases(v0, h0, v1, draw.binary(h1) if self.sample_last else h1)


@dataclass(frozen=True)
class Rbm(Model):
    """An RBM with binary visible units. Grey values are read as probabilities."""

    W: Array
    b: Array  # visible biases
    c: Array  # hidden biases
    biased: bool = field(default=True, kw_only=True)  # if not, b and c are fixed at zero

    @staticmethod
    def of(weights: Weights) -> "Rbm":
        """Return the RBM with these weights: W, perhaps b and c, and perhaps mean and sigma."""
        W = weights["W"]
        if "sigma" in weights:
            return GaussianRbm(**weights, biased=True)
        if "b" in weights:
            return Rbm(W, weights["b"], weights["c"])
        return Rbm(W, np.zeros_like(W[0]), np.zeros_like(W[:, 0]), biased=False)

    def hidden_means(self, v: Array) -> Array:
        """Return P(h = 1 | v), as (rows, hidden)."""
        return sigmoid(affine(v, self.W, self.c))

    def visible_means(self, h: Array) -> Array:
        """Return the mean of v given h, as (rows, visible)."""
        return self.visible_activation(affine(h, self.W.T, self.b))

    def gibbs(self, means: Array, steps: int, draw: "Sampler") -> tuple[Array, Array]:
        """Go on from visible means. Return the last such means, and the h that gave them."""
        h = np.empty((len(means), 0))
        for _ in range(steps):
            progress.check()
            h = draw.binary(self.hidden_means(self.sample_visible(means, draw)))
            means = self.visible_means(h)
        return means, h

    def free_energy(self, v: Array) -> Array:
        """Return F(v) for each row, where P(v) = exp(-F(v)) / Z."""
        F: Array = -(v @ self.b) - softplus_sums(affine(v, self.W, self.c))
        return F

    # What depends on the kind of visible unit. z is their total input, W'h + b.

    def visible_activation(self, z: Array) -> Array:
        """Return the visible units' means."""
        return sigmoid(z)

    def sample_visible(self, means: Array, draw: "Sampler") -> Array:
        """Return visible states drawn with these means."""
        return draw.binary(means)

    def observe(self, v: Array, draw: "Sampler") -> Array:
        """Return the visible states that data stands for: binary ones, drawn from grey values."""
        return draw.binary(v)

    def visible_log_sum(self, z: Array) -> Array:
        """Return, for each row, the log of the sum over v of the factors of exp(-E) that hold v."""
        return softplus_sums(z)

    def to_visible(self, x: Array) -> Array:
        """Return examples as values of the visible units."""
        return x

    def from_visible(self, v: Array) -> Array:
        """Return values of the visible units as examples."""
        return v

    # What every model offers.

    @property
    def full_activity(self) -> float:
        return 1.0

    def filters(self) -> Array:
        return self.W

    def encode(self, x: Array) -> Array:
        return map_rows(lambda rows: self.hidden_means(self.to_visible(rows)), x)

    def decode(self, codes: Array) -> Array:
        return self.from_visible(self.visible_means(codes))

    def arrays(self) -> Weights:
        return {"W": self.W, "b": self.b, "c": self.c} if self.biased else {"W": self.W}

    def noise(self, count: int, draw: "Sampler") -> Array:
        """Return `count` rows of random visible states, which know nothing of the weights."""
        return self.sample_visible(
            self.visible_activation(np.zeros((count, len(self.b)), self.W.dtype)), draw
        )

    def sample(self, count: int, steps: int, rng: np.random.Generator) -> Array:
        """Return the visible means of `count` chains, after `steps` Gibbs steps.

        They start with every hidden unit off. From noise, they would favour the boldest examples.
        """
        start = self.visible_means(np.zeros((count, len(self.c)), self.W.dtype))
        return self.from_visible(self.gibbs(start, steps, Sampler(rng))[0])


@dataclass(frozen=True)
class GaussianRbm(Rbm):
    """An RBM for real values. Its visible units are v = (x - mean) / sigma (Hinton 2010)."""

    mean: Array
    sigma: Array

    def free_energy(self, v: Array) -> Array:
        F: Array = _half_squares(v) + super().free_energy(v)
        return F

    def visible_activation(self, z: Array) -> Array:
        return z

    def sample_visible(self, means: Array, draw: "Sampler") -> Array:
        return draw.normal(means)

    def observe(self, v: Array, draw: "Sampler") -> Array:
        return v

    def visible_log_sum(self, z: Array) -> Array:
        """The integral is over x, so that the likelihood is a density of the examples."""
        widths = math.sqrt(2 * math.pi) * self.sigma
        return _half_squares(z) + float(np.log(widths).sum(dtype=np.float64))

    def to_visible(self, x: Array) -> Array:
        v: Array = (x - self.mean) / self.sigma
        return v

    def from_visible(self, v: Array) -> Array:
        x: Array = self.mean + self.sigma * v
        return x

    def filters(self) -> Array:
        """Return what each unit adds to an example, up to a common factor."""
        filters: Array = self.W * (self.sigma / self.sigma.max())
        return filters

    def arrays(self) -> Weights:
        return {**super().arrays(), "mean": self.mean, "sigma": self.sigma}


@dataclass(frozen=True)
class Sampler:
    """Draws states of units, in the shape and type of their means."""

    rng: np.random.Generator

    def binary(self, p: Array) -> Array:
        """Return ones with the probabilities p, and otherwise zeros."""
        u: Array = self.rng.random(p.shape, p.dtype)
        return np.less(u, p, out=u)

    def normal(self, means: Array) -> Array:
        """Return normal values with these means, and variance 1."""
        v: Array = means + self.rng.standard_normal(means.shape, means.dtype)
        return v


def softplus_sums(z: Array) -> Array:
    """Return each row's sum of log(1 + exp(z)), in float64."""
    small = np.exp(-np.minimum(np.abs(z), 40))  # the bound keeps exp out of the denormal numbers
    sums: Array = (np.maximum(z, 0) + np.log(1 + small)).sum(1, dtype=np.float64)
    return sums


def _half_squares(v: Array) -> Array:
    halves: Array = np.square(v).sum(1, dtype=np.float64) / 2
    return halves
