"""The exact partition function and likelihood of an RBM that has one small layer."""

import math

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.methods.rbm.model import Rbm
from uflviz.optim.cost import Cost

_BLOCK_NUMBERS = 50_000  # few enough to stay in the cache


def enumeration_size(rbm: Rbm) -> int:
    """How many terms `log_partition` adds up."""
    return int(max(rbm.W.shape) << min(rbm.W.shape))


def log_sum_exp(a: Array) -> float:
    return float(a.max()) + math.log(np.exp(a - a.max()).sum())


def binary_states(units: int, first: int, stop: int) -> Array:
    """The states of a layer that spell the numbers from `first` up to `stop`, a row each."""
    return (np.arange(first, stop)[:, None] >> np.arange(units) & 1).astype(np.float64)


def log_partition(rbm: Rbm) -> float:
    """log Z, in float64. The larger layer sums out in closed form, and the smaller is listed."""
    W, b, c = (a.astype(np.float64) for a in (rbm.W, rbm.b, rbm.c))
    listed = Rbm(W, b, c) if len(b) <= len(c) else Rbm(W.T, c, b)  # the energy is symmetric
    units, rows = len(listed.b), max(1, _BLOCK_NUMBERS // len(listed.c))
    parts = []
    for first in range(0, 2**units, rows):
        if units > 16:  # a wait that is worth a progress bar
            progress.report("Adding up every state", first / 2**units)
        states = binary_states(units, first, min(first + rows, 2**units))
        parts.append(log_sum_exp(-listed.free_energy(states)))
    return log_sum_exp(np.array(parts))


def likelihood_cost(rbm: Rbm, v: Array, decay: float) -> Cost:
    """Minus the mean log-likelihood of binary rows v, and weight decay. For tiny models only.

    Its gradient is the model's own statistics less the data's; CD estimates the former.
    """
    log_Z, every = log_partition(rbm), binary_states(len(rbm.b), 0, 2 ** len(rbm.b))
    V = np.concatenate([every, v])
    share = np.concatenate([np.exp(-rbm.free_energy(every) - log_Z), np.full(len(v), -1 / len(v))])
    H = share[:, None] * rbm.encode(V)
    terms = {
        "surprise": float(rbm.free_energy(v).mean()) + log_Z,
        "weight_decay": decay / 2 * float(np.square(rbm.W).sum()),
    }
    return Cost(terms, {"W": H.T @ V + decay * rbm.W, "b": share @ V, "c": H.sum(0)})
