"""A ReLU autoencoder with an L1 penalty on its codes. It finds edges in whitened photos.

Try it with `uflviz open relu_autoencoder.py`.
"""

import numpy as np

import uflviz.extend as ufl

L1 = ufl.Setting("l1", ufl.Log(0.01, 3.0), 0.4, "More leaves fewer units active.", live=True)


class ReluAutoencoder(ufl.Learner):
    name = "ReLU autoencoder"
    terms = (ufl.SQUARED_ERROR, ufl.Term("sparsity", "sparsity", "λ ⟨Σ h ‖d‖⟩"))

    def start(self, visible, hidden, rng):
        W = rng.normal(0, 0.02, (hidden, visible))
        return {"W": W, "b": np.zeros(hidden), "D": W}

    def encode(self, weights, x, settings):
        return np.maximum(x @ weights["W"].T + weights["b"], 0)

    def decode(self, weights, h):
        return h @ weights["D"]

    def cost(self, weights, batch, settings):
        """Each code is weighted by its decoder's norm, or codes could shrink as decoders grow."""
        x, m, D, l1 = batch[0], len(batch[0]), weights["D"], settings[L1]
        h, norms = self.encode(weights, x, settings), np.linalg.norm(D, axis=1)
        dy = self.decode(weights, h) - x
        dh = (dy @ D.T + l1 * norms) * (h > 0)
        dD = h.T @ dy / m + l1 * (h.mean(0) / norms)[:, None] * D
        terms = {
            "error": float(np.square(dy).sum()) / (2 * m),
            "sparsity": l1 * float(h.mean(0) @ norms),
        }
        return ufl.Cost(terms, {"W": dh.T @ x / m, "b": dh.mean(0), "D": dD})


EXPERIMENT = ufl.Experiment(
    name="relu-autoencoder",
    title="ReLU autoencoder",
    summary="An L1 penalty keeps most ReLU units silent, and their filters become edges.",
    settings=(
        L1,
        ufl.HIDDEN.at(100),
        ufl.EXAMPLES.at(50_000),
        *ufl.optimiser_settings("adam", adam_rate=5e-3, sgd_rate=0.1, batches=8000, iterations=400),
    ),
    presets=(ufl.Preset("photos", "100 units on whitened patches of 8 × 8"),),
    recipe=lambda settings: ufl.Recipe("photos", "centred", 8, settings[ufl.EXAMPLES], whiten=True),
    stages=lambda settings: [ReluAutoencoder()],
    capabilities=frozenset({ufl.Capability.RECONSTRUCTS, ufl.Capability.LEARNS_EDGES}),
    verdict=ufl.reconstruction_verdict,
)
