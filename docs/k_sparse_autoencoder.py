"""Makhzani and Frey's k-sparse autoencoder: only the k strongest units respond to an example.

Try it with `uflviz open k_sparse_autoencoder.py`.
"""

import numpy as np

import uflviz.extend as ufl

K = ufl.Setting("k", ufl.Count(1, 100), 6, "Fewer units each learn more of a digit.", live=True)


class KSparse(ufl.Learner):
    name = "k-sparse autoencoder"
    terms = (ufl.SQUARED_ERROR,)

    def start(self, visible, hidden, rng):
        W = rng.normal(0, visible**-0.5, (hidden, visible))
        return {"W": W, "c": np.zeros(visible)}

    def encode(self, weights, x, settings):
        z = (x - weights["c"]) @ weights["W"].T
        np.put_along_axis(z, np.argsort(-z, 1)[:, settings[K] :], 0, 1)
        return z

    def decode(self, weights, h):
        return h @ weights["W"] + weights["c"]

    def cost(self, weights, batch, settings):
        """Return J = <|y - x|^2 / 2>, and its gradient. A silent unit passes no gradient."""
        x, m = batch[0], len(batch[0])
        h = self.encode(weights, x, settings)
        dy = self.decode(weights, h) - x
        dh = dy @ weights["W"].T * (h != 0)
        dW = (dh.T @ (x - weights["c"]) + h.T @ dy) / m
        gradient = {"W": dW, "c": dy.mean(0) - dh.mean(0) @ weights["W"]}
        return ufl.Cost({"error": float(np.square(dy).sum()) / (2 * m)}, gradient)


EXPERIMENT = ufl.Experiment(
    name="k-sparse-autoencoder",
    title="k-sparse autoencoder",
    summary="Only the strongest few units respond, so each must learn a large part of a digit.",
    settings=(
        K,
        ufl.HIDDEN.at(49),
        ufl.EXAMPLES,
        *ufl.optimiser_settings(
            "adam", adam_rate=5e-3, sgd_rate=0.01, batches=1500, iterations=None
        ),
    ),
    presets=(ufl.Preset("digits", "49 units, of which 6 respond"),),
    recipe=lambda settings: ufl.Recipe("digits", "unit", count=settings[ufl.EXAMPLES]),
    stages=lambda settings: [KSparse()],
    capabilities=frozenset({ufl.Capability.RECONSTRUCTS}),
    verdict=ufl.reconstruction_verdict,
)
