"""The log-likelihood of an RBM: exact if one layer is small, and otherwise by annealing.

Annealed importance sampling is Neal's (2001), as Salakhutdinov and Murray (2008) apply it to RBMs.
It tends to overstate the likelihood. Run in reverse (Burda, Grosse and Salakhutdinov 2015), it
tends to understate it.
"""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.blocks import equal_slices, map_blocks, map_rows
from uflviz.layers.dense import affine, sigmoid
from uflviz.methods.rbm.model import GaussianRbm, Rbm, Sampler, softplus_sums
from uflviz.optim.cost import Cost

_BLOCK_NUMBERS = 50_000  # few enough to stay in the cache
_REPORT_EVERY = 25  # temperatures
_LEAST_DEVIATION = 0.1  # of the typical one


def observed(rbm: Rbm, x: Array) -> Array:
    """Return the visible states that stand for the examples x when they are scored.

    Binary units give only binary pictures a probability, so these are drawn from the grey ones.
    The draw is always the same, so that figures can be compared.
    """
    return rbm.observe(rbm.to_visible(x), Sampler(np.random.default_rng(0)))


def log_likelihood(rbm: Rbm, v: Array, log_Z: float) -> float:
    """Return the mean of log P(v) over the rows, in nats."""
    return -float(map_rows(rbm.free_energy, v).mean()) - log_Z


def log_odds(x: Array) -> Array:
    """Return the log odds of each column's being 1, smoothed by one count either way."""
    on = x.sum(0, dtype=np.float64)
    odds: Array = np.log((on + 1) / (len(x) - on + 1)).astype(x.dtype)
    return odds


def deviations(x: Array) -> Array:
    """Return each column's standard deviation, with a floor for columns that hardly vary."""
    own = x.std(0, dtype=np.float64)
    floor = _LEAST_DEVIATION * math.sqrt(np.square(own).mean()) or 1.0
    floored: Array = np.maximum(own, floor).astype(x.dtype)
    return floored


def independent_log_likelihood(rbm: Rbm, training: Array, x: Array) -> float:
    """Return the log-likelihood of x if each of its values is modelled alone, as in `training`."""
    W, c = rbm.W[:0], rbm.c[:0]
    if isinstance(rbm, GaussianRbm):
        rbm = GaussianRbm(W, 0 * rbm.b, c, training.mean(0), deviations(training))
    else:
        rbm = Rbm(W, log_odds(training), c)
    return log_likelihood(rbm, observed(rbm, x), log_partition(rbm))


def _with_smaller_layer_hidden(rbm: Rbm) -> Rbm:
    """Return an RBM with the same Z. Two binary layers can change places."""
    keep = isinstance(rbm, GaussianRbm) or len(rbm.c) <= len(rbm.b)
    return rbm if keep else Rbm(rbm.W.T, rbm.c, rbm.b)


def enumeration_size(rbm: Rbm) -> int:
    """Return how many terms `log_partition` adds up."""
    listed, summed = _with_smaller_layer_hidden(rbm).W.shape
    return int(summed << listed)


def log_partition(rbm: Rbm) -> float:
    """Return log Z exactly, by listing the states of one layer and summing out the other."""
    rbm = _with_smaller_layer_hidden(rbm)
    units, rows = len(rbm.c), max(1, _BLOCK_NUMBERS // len(rbm.b))
    parts = []
    for first in range(0, 2**units, rows):
        if units > 16:  # a wait that is worth a progress bar
            progress.report("Adding up every state", first / 2**units)
        h = _binary_states(units, first, min(first + rows, 2**units))
        parts.append(np.logaddexp.reduce(_log_weights(rbm, h)))
    return float(np.logaddexp.reduce(parts))


def _binary_states(units: int, first: int, stop: int) -> Array:
    """Return the numbers from `first` up to `stop` in binary digits, as rows of float64."""
    return (np.arange(first, stop)[:, None] >> np.arange(units) & 1).astype(np.float64)


def _log_weights(rbm: Rbm, h: Array) -> Array:
    """Return log(Z P(h)) for each row."""
    log_weights: Array = h @ rbm.c + rbm.visible_log_sum(affine(h, rbm.W.T, rbm.b))
    return log_weights


def likelihood_cost(rbm: Rbm, v: Array, decay: float) -> Cost:
    """Return the negative log-likelihood of the rows v, with weight decay, for a tiny model.

    Its gradient is the one that contrastive divergence estimates.
    """
    log_Z, h = log_partition(rbm), _binary_states(len(rbm.c), 0, 2 ** len(rbm.c))
    V, H = np.vstack([rbm.visible_means(h), v]), np.vstack([h, rbm.hidden_means(v)])
    share = np.concatenate([np.exp(_log_weights(rbm, h) - log_Z), np.full(len(v), -1 / len(v))])
    terms = {
        "negative_log_likelihood": -log_likelihood(rbm, v, log_Z),
        "weight_decay": decay / 2 * float(np.square(rbm.W).sum()),
    }
    return Cost(terms, {"W": (H.T * share) @ V + decay * rbm.W, "b": share @ V, "c": share @ H})


@dataclass(frozen=True)
class Annealing:
    """The outcome of annealed importance sampling."""

    log_estimates: Array  # the logarithm of each chain's own estimate of Z, which is unbiased
    ends: Array  # (chains, visible): the last visible means

    @property
    def log_partition(self) -> float:
        return float(np.logaddexp.reduce(self.log_estimates)) - math.log(len(self.log_estimates))

    @property
    def error(self) -> float:
        """The standard error of log Z, which is that of Z as a share of Z."""
        shares = np.exp(self.log_estimates - self.log_partition)
        return float(shares.std(ddof=1)) / math.sqrt(len(shares))

    @property
    def effective_chains(self) -> float:
        """How many chains carry the estimate. With only a few, the error is itself unsure."""
        shares = np.exp(self.log_estimates - self.log_partition)
        return float(shares.sum() ** 2 / np.square(shares).sum())


def anneal(rbm: Rbm, training: Array, steps: int, chains: int = 100, seed: int = 0) -> Annealing:
    """Estimate log Z by leading chains from a model without weights to the RBM."""
    base = _without_weights(rbm, training)
    means = np.tile(rbm.visible_activation(base), (chains, 1))
    log_w, ends = _follow(rbm, base, _temperatures(steps), means, seed)
    return Annealing(_base_log_partition(rbm, base) + log_w, ends)


def anneal_in_reverse(rbm: Rbm, training: Array, v: Array, steps: int, seed: int = 0) -> Array:
    """Return an estimate of log Z for each row of v, by a chain that goes back from that example.

    With their mean as log Z, the likelihood is a lower bound, in expectation, for the model that
    annealing draws from. That model comes closer to the RBM as the steps grow in number.
    """
    base = _without_weights(rbm, training)
    log_w, _ = _follow(rbm, base, _temperatures(steps)[::-1], v, seed, sampled=True)
    return _base_log_partition(rbm, base) - log_w


def _without_weights(rbm: Rbm, training: Array) -> Array:
    """Return the visible biases that fit the training examples best when W is zero."""
    return (0 * rbm.b if isinstance(rbm, GaussianRbm) else log_odds(training)).astype(np.float32)


def _base_log_partition(rbm: Rbm, base: Array) -> float:
    return float(rbm.visible_log_sum(base[None].astype(np.float64))[0]) + len(rbm.c) * math.log(2)


def _temperatures(steps: int) -> list[float]:
    """Return values of β from 0 to 1. They lie closer near 1, where the chains mix slowly."""
    return [(step / steps) ** 0.7 for step in range(steps + 1)]


def _follow(
    rbm: Rbm, base: Array, betas: list[float], start: Array, seed: int, sampled: bool = False
) -> tuple[Array, Array]:
    """Take a Gibbs step at each β. Return the chains' log importance weights and last means.

    At β, the weights are β W and β c, and the visible biases are base + β (b - base).
    `start` holds visible means, or states if they are `sampled`.
    """
    W, b, c, means = (array.astype(np.float32) for array in (rbm.W, rbm.b, rbm.c, start))
    blocks = list(enumerate(equal_slices(len(means), min(2, len(means)))))
    draws = [Sampler(np.random.Generator(np.random.SFC64([seed, index]))) for index, _ in blocks]
    log_w = np.zeros(len(means))

    def advance(first: int, block: tuple[int, slice]) -> None:
        draw, rows = draws[block[0]], block[1]
        for before, beta in pairwise(betas[first : first + _REPORT_EVERY + 1]):
            given = sampled and before == betas[0]
            v = means[rows] if given else rbm.sample_visible(means[rows], draw)
            z = affine(v, W, c)
            log_w[rows] += (beta - before) * (v @ (b - base))
            log_w[rows] += softplus_sums(beta * z) - softplus_sums(before * z)
            h = draw.binary(sigmoid(beta * z))
            means[rows] = rbm.visible_activation(affine(beta * h, W.T, base + beta * (b - base)))

    for first in range(0, len(betas) - 1, _REPORT_EVERY):
        progress.report("Measuring the likelihood", first / len(betas))
        list(map_blocks(partial(advance, first), blocks))
    return log_w, means
