"""The log-likelihood of an RBM, with log Z by annealed importance sampling where it is large.

The method is Neal's (2001), as Salakhutdinov and Murray (2008) apply it to RBMs.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.layers.dense import affine, sigmoid
from uflviz.methods.rbm.model import Rbm, bernoulli, softplus_sums
from uflviz.methods.rbm.partition import log_sum_exp
from uflviz.optim.blocks import map_blocks, map_rows

_STRETCH = 25  # temperatures between two reports of progress


def binarised(x: Array) -> Array:
    """Only binary pictures have a probability. The draw is fixed, so that figures compare."""
    return bernoulli(np.random.default_rng(0))(x)


def log_likelihood(rbm: Rbm, v: Array, log_Z: float) -> float:
    """The mean over binary rows v, in nats."""
    return -float(map_rows(rbm.free_energy, v).mean()) - log_Z


@dataclass(frozen=True)
class Annealing:
    log_estimates: Array  # each chain's own estimate of Z, which is unbiased; its logarithm
    ends: Array  # (chains, pixels): the probabilities of each chain's last picture

    @property
    def log_partition(self) -> float:
        return log_sum_exp(self.log_estimates) - math.log(len(self.log_estimates))

    @property
    def error(self) -> float:
        """The standard error of log Z: that of Z, as a share of Z."""
        shares = np.exp(self.log_estimates - self.log_partition)
        return float(shares.std(ddof=1)) / math.sqrt(len(shares))

    @property
    def effective_chains(self) -> float:
        """How many chains carry the estimate. With only a few, the error is itself unsure."""
        shares = np.exp(self.log_estimates - self.log_partition)
        return float(shares.sum() ** 2 / np.square(shares).sum())


def anneal(rbm: Rbm, base: Array, steps: int, chains: int = 100, seed: int = 0) -> Annealing:
    """Lead chains from independent pixels with the biases `base` to the RBM.

    At temperature β the energy is β E(v, h) - (1 - β) base'v.
    """
    W, b, c, a = (w.astype(np.float32) for w in (rbm.W, rbm.b, rbm.c, base))
    blocks = [slice(0, chains // 2), slice(chains // 2, chains)]
    samplers = {
        block.start: bernoulli(np.random.Generator(np.random.SFC64([seed, block.start])))
        for block in blocks
    }
    p = sigmoid(np.tile(a, (chains, 1)))
    log_w = np.full(chains, softplus_sums(a[None].astype(np.float64))[0] + len(c) * math.log(2))

    def cool(stretch: range, block: slice) -> None:
        sample = samplers[block.start]
        for step in stretch:
            before, beta = step / steps, (step + 1) / steps
            v = sample(p[block])
            z = affine(v, W, c)
            log_w[block] += v @ (b - a) / steps + softplus_sums(beta * z)
            log_w[block] -= softplus_sums(before * z)
            h = sample(sigmoid(beta * z))
            h *= beta
            p[block] = sigmoid(affine(h, W.T, a + beta * (b - a)))

    for first in range(0, steps, _STRETCH):
        progress.report("Annealing", first / steps)
        list(map_blocks(partial(cool, range(first, min(first + _STRETCH, steps))), blocks))
    return Annealing(log_w, p)
