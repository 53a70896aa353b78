"""The stage that finds principal components. One step solves it; the settings only read it off."""

from collections.abc import Iterator

import numpy as np

from uflviz.arrays import Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.memory import require_memory
from uflviz.methods.pca.model import (
    Components,
    ZcaFilters,
    components_for,
    covariance,
    principal_axes,
    variance_kept,
)
from uflviz.optim.stop import Stop
from uflviz.training.kinds import Choice, Count, Log
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage, Task, Term, Update
from uflviz.training.state import Metrics

KEPT = 0.99
COMPONENTS = Setting(
    "hidden",
    Count(0, 1_000_000, slider_high=144, zero="auto"),
    0,
    "How many components to keep, the coarsest first. 0 keeps enough for 99% of the variance.",
    symbol="k",
    label="components",
    live=True,
)
EPSILON = Setting(
    "epsilon",
    Log(1e-5, 10.0),
    0.01,
    "Added to each variance before whitening. Less sharpens the ZCA filters, and amplifies noise.",
    symbol="ε",
    live=True,
)
OUTPUTS = Setting(
    "outputs",
    Choice(("components", "zca")),
    "components",
    "What a unit is: a principal component, or the ZCA whitening filter of one pixel.",
    live=True,
)


def components(weights: Weights, settings: Settings) -> Components:
    U, variances = weights["U"], weights["variances"]
    k = min(len(U), settings[COMPONENTS] or components_for(variances, KEPT))
    kind = ZcaFilters if settings[OUTPUTS] == "zca" else Components
    return kind(U, variances, k, settings[EPSILON])


class Pca(Stage):
    name = "pca"
    terms = (
        Term("error", "error", "⟨‖x − UₖUₖᵀx‖²⟩", r"\frac{1}{m}\|X - U_k U_k^T X\|^2"),
        Term("variance_kept", "variance kept"),
        Term("whitened_variance", "mean variance after whitening"),
    )
    threaded_blas = True

    def iterations(self, settings: Settings) -> int:
        return 1

    def validate(self, data: Dataset, settings: Settings) -> None:
        pixels = data.layout.pixels
        if settings[COMPONENTS] > pixels:
            raise InputError(
                f"Patches of {pixels:,} pixels have only {pixels:,} components, not "
                f"{settings[COMPONENTS]:,}. Use --hidden {pixels} or less, or larger patches."
            )
        require_memory(64 * pixels**2, f"PCA of {pixels:,} pixels", "Use smaller patches.")

    def initial(self, task: Task) -> Weights:
        U, variances = principal_axes(covariance(task.x))
        return {"U": U, "variances": variances}

    def measure(self, task: Task) -> Metrics:
        model = components(task.weights, task.settings)
        error = float(model.variances[model.k :].sum())
        return {
            "cost": error,
            "error": error,
            "components": model.k,
            "variance_kept": float(variance_kept(model.variances)[model.k - 1]),
            "whitened_variance": float(np.mean(model.whitened_variances)),
            "output_variance": model.output_variance,
        }

    def steps(self, task: Task) -> Iterator[Update]:
        pixels, notice = task.x.shape[1], ""
        if task.settings[COMPONENTS] > pixels:
            notice = f"Patches of {pixels:,} pixels have only {pixels:,} components. All are kept."
        yield Update(task.weights, self.measure(task), notice=notice, stop=Stop.CONVERGED)

    def results(self, task: Task) -> Metrics:
        variances = task.weights["variances"]
        counts = {f"components_for_{p}": components_for(variances, p / 100) for p in (90, 99)}
        return {**self.measure(task), **counts}

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: object
    ) -> Components:
        return components(weights, settings)
