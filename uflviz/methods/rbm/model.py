"""A restricted Boltzmann machine with binary units, and contrastive divergence.

The energy is E(v, h) = -h'Wv - b'v - c'h. W is (hidden, visible).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.dense import affine, column_sums, sigmoid
from uflviz.layers.model import Model
from uflviz.optim.blocks import map_rows

Sample = Callable[[Array], Array]  # from probabilities to zeros and ones of the same type


def bernoulli(rng: np.random.Generator) -> Sample:
    def sample(p: Array) -> Array:
        u: Array = rng.random(p.shape, p.dtype)
        np.less(u, p, out=u)
        return u

    return sample


def softplus_sums(z: Array) -> Array:
    """Each row's sum of log(1 + exp(z)), in float64: what summing out a binary layer leaves."""
    small = np.exp(-np.minimum(np.abs(z), 40))  # the bound keeps exp out of the denormals
    sums: Array = (np.maximum(z, 0) + np.log(1 + small)).sum(1, dtype=np.float64)
    return sums


def pixel_log_odds(x: Array) -> Array:
    """The visible biases of the best model with no weights, smoothed by one count either way."""
    on = x.sum(0, dtype=np.float64)
    odds: Array = np.log((on + 1) / (len(x) - on + 1))
    return odds


def inked(v: Array) -> Array | slice:
    """The columns of v that are not all zero, if leaving out the others is worth a copy.

    A third of the pixels are blank throughout a batch of digits, and cost a product nothing.
    """
    ink = np.flatnonzero(column_sums(v))
    return ink if len(ink) < 0.85 * v.shape[1] else slice(None)


@dataclass(frozen=True)
class Rbm(Model):
    W: Array
    b: Array  # visible biases
    c: Array  # hidden biases
    biased: bool = True  # if not, b and c are zeros and no part of the weights

    @classmethod
    def of(cls, weights: Weights) -> "Rbm":
        """From W, b and c, or from W alone."""
        W = weights["W"]
        if "b" in weights:
            return cls(W, weights["b"], weights["c"])
        return cls(W, np.zeros_like(W[0]), np.zeros_like(W[:, 0]), biased=False)

    def filters(self) -> Array:
        return self.W

    def encode(self, x: Array) -> Array:
        """P(h = 1 | v)."""
        return map_rows(lambda rows: sigmoid(affine(rows, self.W, self.c)), x)

    def encode_batch(self, v: Array) -> Array:
        """The same for a few rows in [0, 1], and faster if W is stored a pixel at a time."""
        ink = inked(v)
        return sigmoid(affine(v[:, ink], self.W.T[ink].T, self.c))

    def decode(self, codes: Array) -> Array:
        """P(v = 1 | h)."""
        return sigmoid(affine(codes, self.W.T, self.b))

    def free_energy(self, v: Array) -> Array:
        """(examples,): F(v), where P(v) = exp(-F(v)) / Z."""
        F: Array = -(v @ self.b) - softplus_sums(affine(v, self.W, self.c))
        return F

    def arrays(self) -> Weights:
        return {"W": self.W, "b": self.b, "c": self.c} if self.biased else {"W": self.W}


class Phases(NamedTuple):
    """The units' states on the data (0) and on the model's own fantasies (1), a row an example."""

    v0: Array
    h0: Array
    v1: Array
    h1: Array


@dataclass(frozen=True)
class ContrastiveDivergence:
    """A variant of contrastive divergence."""

    k: int = 1
    sample_data: bool = False  # draw binary pixels from the grey ones first
    sample_last: bool = False  # sample h1 too, which only adds noise

    def phases(self, rbm: Rbm, x: Array, sample: Sample, chains: Array | None = None) -> Phases:
        """k Gibbs steps from the data x, or from `chains`: the h1 of the update before."""
        v0 = sample(x) if self.sample_data else x
        h0 = rbm.encode_batch(v0)
        h = sample(h0 if chains is None else chains)
        if chains is None:
            h0 = h
        for step in range(1, self.k + 1):
            v1 = sample(rbm.decode(h))
            h = rbm.encode_batch(v1)
            if step < self.k or self.sample_last:
                h = sample(h)
        return Phases(v0, h0, v1, h)
