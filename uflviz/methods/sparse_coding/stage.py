"""What the stages of sparse coding share."""

from abc import abstractmethod

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout, Recipe
from uflviz.layers.penalties import squared_norm
from uflviz.layers.synthesis import ACTIVE_SHARE
from uflviz.memory import require_memory
from uflviz.methods.sparse_coding.model import Dictionary, code_cost
from uflviz.methods.sparse_coding.priors import Prior
from uflviz.optim.curvature import subsample
from uflviz.training.batches import BATCH
from uflviz.training.common_settings import EXAMPLES, PATCH
from uflviz.training.kinds import Log
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage, Task
from uflviz.training.state import Metrics

LAMBDA = Setting(
    "lambda",
    Log(0.01, 3.0),
    0.2,
    "The price of using a basis. Higher means fewer bases a patch, and longer, smoother edges.",
    symbol="λ",
    live=True,
)
SILENT = "At this λ every code is zero or nearly so, and the bases stand still. Lower λ to go on."
_JUDGED = 1000  # about how many patches the results are measured on


def is_silent(error: float, x: Array) -> bool:
    """Whether codes with this mean |x - s A|^2 / 2 explain too little of x to learn from.

    A smooth penalty never makes a code exactly zero.
    """
    return 2 * len(x) * error >= 0.999 * float(squared_norm(x))


def recipe(settings: Settings) -> Recipe:
    return Recipe("photos", "centred", settings[PATCH], settings[EXAMPLES], whiten=True)


class Coding(Stage):
    """Learns `hidden` bases, A."""

    hidden: int

    @abstractmethod
    def prior(self, settings: Settings) -> Prior:
        """The penalty that each patch's codes are solved under."""

    def validate(self, data: Dataset, settings: Settings) -> None:
        examples, pixels = data.train.x.shape
        batch, k = min(examples, settings[BATCH]), self.hidden
        job = f"Learning {k:,} bases of {pixels:,} pixels in batches of {batch:,}"
        size = 4 * (30 * k * pixels + batch * (2 * pixels + 8 * k)) + self._square_bytes(pixels)
        require_memory(size, job, "Use fewer bases, or smaller patches or batches.")

    def _square_bytes(self, pixels: int) -> int:
        """Of the matrices that it inverts."""
        return 32 * min(self.hidden, pixels) ** 2

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: object
    ) -> Dictionary:
        return Dictionary(weights["A"], self.prior(settings))

    def results(self, task: Task) -> Metrics:
        """With the codes solved to convergence, which training does not wait for."""
        model, x = self.model(task.weights, task.settings, task.data.layout, None), task.x
        x = subsample(x, _JUDGED)
        S = model.encode(x)
        shares = np.abs(S) * np.linalg.norm(model.A, axis=1)
        active = shares > ACTIVE_SHARE * np.linalg.norm(x, axis=1, keepdims=True)
        error = code_cost(model.A, S, x, model.prior).terms["error"]
        energy = float(squared_norm(x)) / (2 * len(x))
        return {
            "bases_a_patch": float(active.sum(1).mean()),
            "variance_explained": 1 - error / energy if energy else 1.0,
        }
