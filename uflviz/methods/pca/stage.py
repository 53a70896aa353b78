"""The stage that finds principal components. It solves once; live settings choose what is kept."""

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
    mean_example,
    principal_components,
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
    "How many components to keep, starting with the largest variance. 0 keeps enough "
    "for 99% of the variance.",
    symbol="k",
    label="Components kept",
    live=True,
)
EPSILON = Setting(
    "epsilon",
    Log(1e-5, 10.0),
    0.01,
    "It is added to each variance before whitening. Less sharpens the ZCA filters, and "
    "amplifies noise.",
    symbol="ε",
    live=True,
    label="Regularisation",
)
OUTPUTS = Setting(
    "outputs",
    Choice(("components", "zca")),
    "components",
    "Whether each unit is a principal component, or the ZCA whitening filter of one pixel.",
    live=True,
    label="Filters shown",
)
OWN_MEAN = Setting(
    "own-mean",
    Choice(("patches", "always")),
    "patches",
    "Which examples have their own mean subtracted, as in the exercise. The others have "
    "the mean example subtracted.",
    label="Subtract own mean",
)


def components(weights: Weights, settings: Settings) -> Components:
    """Return the model that these settings make of all the components."""
    U, variances = weights["U"], weights["variances"]
    k = min(len(U), settings[COMPONENTS] or components_for(variances, KEPT))
    kind = ZcaFilters if settings[OUTPUTS] == "zca" else Components
    return kind(U, variances, weights.get("mean"), k, settings[EPSILON])


class Pca(Stage):
    name = "pca"
    terms = (
        Term("error", "error", "⟨‖x − UₖUₖᵀx‖²⟩", r"\frac{1}{m}\|X - U_k U_k^T X\|^2"),
        Term("variance_kept", "variance kept"),
        Term("whitened_variance", "mean variance after whitening"),
    )

    def iterations(self, settings: Settings) -> int:
        return 1

    def validate(self, data: Dataset, settings: Settings) -> None:
        pixels = data.layout.pixels
        if settings[COMPONENTS] > pixels:
            raise InputError(
                f"Examples of {pixels:,} values have only {pixels:,} components, not "
                f"{settings[COMPONENTS]:,}. Use --hidden {pixels} or less."
            )
        rank = min(data.train.x.shape)
        size = 48 * rank**2 + 16 * rank * pixels
        if settings[OUTPUTS] == "zca":
            size += 16 * pixels**2
        require_memory(size, f"PCA of {pixels:,} values", "Use smaller patches or fewer examples.")

    def initial(self, task: Task) -> Weights:
        own = task.data.layout.patches or task.settings[OWN_MEAN] == "always"
        mean = None if own else mean_example(task.x)
        U, variances = principal_components(task.x, mean)
        return {"U": U, "variances": variances} | ({} if mean is None else {"mean": mean})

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
        count, notice = len(task.weights["U"]), ""
        if task.settings[COMPONENTS] > count:
            notice = f"These examples have only {count:,} components. All are kept."
        yield Update(task.weights, self.measure(task), notice=notice, stop=Stop.CONVERGED)

    def results(self, task: Task) -> Metrics:
        variances = task.weights["variances"]
        counts = {f"components_for_{p}": components_for(variances, p / 100) for p in (90, 99)}
        return {**self.measure(task), **counts}

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: object
    ) -> Components:
        return components(weights, settings)
