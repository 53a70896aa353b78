"""An RBM's weights and velocities while they are being trained, updated in place."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.dense import column_sums
from uflviz.methods.rbm.model import ContrastiveDivergence, Rbm, Sample, inked
from uflviz.optim.blocks import equal_slices, map_blocks
from uflviz.optim.updates import flush_tiny, momentum_update

_WORTH_SHARING = 5e6  # rows times weights, below which waking a thread costs more than it saves


@dataclass(frozen=True)
class Rule:
    """U = momentum U + rate (<v h>₁ - <v h>₀ + decay W), then W = W - U. Biases do not decay."""

    contrast: ContrastiveDivergence
    rate: float
    momentum: float
    decay: float
    persistent: bool = False


class Learner:
    """Threads share out the rows to run the chains, and then the pixels to update the weights.

    The blocks depend only on the sizes, so no thread count changes the result.
    """

    def __init__(
        self, weights: Weights, optimiser_state: Weights, rule: Rule, m: int, whole: bool
    ) -> None:
        """For batches of m rows, which are sampled in one piece if `whole`."""
        self.rule = rule
        # Transposed, so that a pixel's weights lie together and blank pixels are cheap to skip.
        self._w = {name: w.T.copy() for name, w in weights.items()}
        # Speed gathered under other settings is dropped, or a bad rate would go on doing harm.
        self._pace = np.array([rule.rate, rule.momentum, rule.decay])
        moving = np.array_equal(optimiser_state.get("pace", ()), self._pace)
        self._U = {
            name: optimiser_state[f"U_{name}"].copy() if moving else np.zeros_like(w)
            for name, w in self._w.items()
        }
        self._chains = optimiser_state.get("chains")
        self._rbm = Rbm.of({name: w.T for name, w in self._w.items()})
        W = self._w["W"]
        self._step = np.empty_like(W)
        # Both phases, stacked, so that one product gives the difference of their statistics.
        self._V, self._H = (np.empty((2, m, width), W.dtype) for width in W.shape)
        self._signs = np.repeat([-rule.rate / m, rule.rate / m], m).astype(W.dtype)
        parts = min(16, 2 * -(-m // 200)) if m * W.size > _WORTH_SHARING else 1
        self._rows = equal_slices(m, 1 if whole else min(parts, m))
        self._pixels = equal_slices(len(W), min(parts, len(W)))

    def update(self, x: Array, rows: Array, sampler: Callable[[int], Sample]) -> None:
        """Learn from the batch x[rows]. `sampler` is told the first row of each block."""
        rule, V, H, m = self.rule, self._V, self._H, len(rows)
        chains = self._chains
        ends = np.empty_like(H[1]) if rule.persistent else None

        def run_chains(block: slice) -> None:
            starts = None if chains is None else chains[block]
            batch = x[rows[block]].astype(V.dtype, copy=False)
            v0, h0, v1, h1 = rule.contrast.phases(self._rbm, batch, sampler(block.start), starts)
            V[0, block], V[1, block] = v0, v1
            np.multiply(h0, -rule.rate / m, out=H[0, block])
            np.multiply(h1, rule.rate / m, out=H[1, block])
            if ends is not None:
                ends[block] = h1

        list(map_blocks(run_chains, self._rows))
        list(map_blocks(self._descend, self._pixels))
        self._chains = ends

    def _descend(self, pixels: slice) -> None:
        rule, w, U = self.rule, self._w, self._U
        V, H = (a.reshape(-1, a.shape[2]) for a in (self._V, self._H))
        V, W = V[:, pixels], w["W"][pixels]
        ink = inked(V)
        step = np.multiply(W, rule.rate * rule.decay, out=self._step[pixels])
        step[ink] += V[:, ink].T @ H
        momentum_update(W, U["W"][pixels], step, rule.momentum)
        if "b" in w:
            momentum_update(w["b"][pixels], U["b"][pixels], self._signs @ V, rule.momentum)
            if pixels.start == 0:
                momentum_update(w["c"], U["c"], column_sums(H), rule.momentum)

    def snapshot(self) -> tuple[Weights, Weights]:
        """Copies of the weights, and of the carry that another learner could go on from."""
        if self._w["W"].dtype == np.float32:
            for array in (*self._w.values(), *self._U.values()):
                flush_tiny(array)
        optimiser_state = {f"U_{name}": U.copy() for name, U in self._U.items()}
        optimiser_state["pace"] = self._pace
        if self._chains is not None:
            optimiser_state["chains"] = self._chains
        return {name: w.copy().T for name, w in self._w.items()}, optimiser_state
