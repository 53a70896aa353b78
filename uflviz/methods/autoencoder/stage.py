"""What the dense autoencoders' stages share, and the denoising and the contractive one."""

from dataclasses import replace

import numpy as np

from uflviz.analysis.structure import smoothness
from uflviz.arrays import Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers import noise
from uflviz.layers.dense import WIDE, stuck_units, uniform_weights
from uflviz.layers.model import Model
from uflviz.memory import require_memory
from uflviz.methods.autoencoder.contractive import contractive_cost, jacobian_norm, saturated_share
from uflviz.methods.autoencoder.model import Autoencoder, denoising_cost, with_settled_biases
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import subsample
from uflviz.optim.gradient_check import Problem
from uflviz.training.descent import SUBSAMPLE, Batch, Descent
from uflviz.training.kinds import Choice, Linear, Log
from uflviz.training.minibatch import OPTIMISER, Rule
from uflviz.training.revival import revived
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task, Term
from uflviz.training.state import Metrics

NOISE = Setting(
    "noise",
    Linear(0.0, 0.9),
    0.5,
    "The share of pixels hit, or the deviation of Gaussian noise. More gives broader filters.",
    symbol="ν",
    live=True,
)
CORRUPTION = Setting(
    "corruption",
    Choice(noise.KINDS),
    "masking",
    "Pixels are blanked, shaken, or set to black or white. Each kind gives strokes of its own.",
    live=True,
)
DECODER = Setting(
    "decoder",
    Choice(("tied", "separate")),
    "tied",
    "Tied reuses the filters, with cross-entropy. Separate is DeepLearnToolbox's, and grainier.",
)
CONTRACTION = Setting(
    "contraction",
    Log(1e-3, 10.0, zero=True),
    0.5,
    "The weight of the Jacobian's squared norm. More makes the filters clean strokes.",
    symbol="λ",
    live=True,
)

_FIRST_ACTIVATION = 0.1

SQUARED_ERROR = Term("error", "error", "½ ⟨‖y − x‖²⟩", r"\frac{1}{2m}\sum_i \|y_i - x_i\|^2")
CROSS_ENTROPY = Term(
    "error",
    "error",
    "⟨H(x, y)⟩",
    r"-\frac{1}{m}\sum_i [x_i \cdot \log y_i + (1 - x_i) \cdot \log(1 - y_i)]",
)


def corrupted(batch: Batch, settings: Settings, rng: np.random.Generator) -> Batch:
    """The noisy inputs, and then the clean ones as their target."""
    return noise.corrupt(batch[0], settings[CORRUPTION], settings[NOISE], rng), batch[0]


class DenseAutoencoder(Descent):
    """Its weights are W1, b1, b2 and, unless it is tied, W2."""

    linear = tied = False
    spread = 1.0  # of the starting weights, against the UFLDL start

    def __init__(self, hidden: int) -> None:
        self.hidden = hidden

    def validate(self, data: Dataset, settings: Settings) -> None:
        examples, visible = data.train.x.shape
        numbers = self.hidden * (examples + 120 * visible)  # activations, and L-BFGS's vectors
        job = f"Training {self.hidden:,} units on {examples:,} examples of {visible:,} pixels"
        require_memory(4 * numbers, job, "Use fewer hidden units or smaller patches.")
        if self.tied and not 0 <= data.train.x.min() <= data.train.x.max() <= 1:
            raise InputError(
                f"The cross-entropy needs values in [0, 1], not {data.train.x.min():g} to "
                f"{data.train.x.max():g}. Leave out --as-is, and they will be scaled."
            )

    def initial(self, task: Task) -> Weights:
        return self._start(task, task.rng("start"))

    def _start(self, task: Task, rng: np.random.Generator) -> Weights:
        """Tied outputs start at the mean, or some units would be spent as their biases."""
        weights = self._random_weights(rng, task.x.shape[1], self.hidden)
        if not self.tied:
            return weights
        settled = with_settled_biases(
            self.net(weights), subsample(task.x, SUBSAMPLE), _FIRST_ACTIVATION
        )
        return {**weights, "b1": settled.b1, "b2": settled.b2}

    def _random_weights(self, rng: np.random.Generator, visible: int, hidden: int) -> Weights:
        shapes = {"W1": (hidden, visible)} | ({} if self.tied else {"W2": (visible, hidden)})
        return {
            **{name: self.spread * uniform_weights(rng, *shape) for name, shape in shapes.items()},
            "b1": np.zeros(hidden, np.float32),
            "b2": np.zeros(visible, np.float32),
        }

    def net(self, weights: Weights) -> Autoencoder:
        W2 = weights["W1"].T if self.tied else weights["W2"]
        return Autoencoder(weights["W1"], W2, weights["b1"], weights["b2"], self.linear, self.tied)

    def revive(self, task: Task) -> Weights:
        stuck = stuck_units(self.net(task.weights).encode(subsample(task.x, SUBSAMPLE)))
        fresh = self._start(task, task.rng("revive", task.iteration))
        return revived(task.weights, fresh, {"W1": 0, "W2": 1, "b1": 0}, stuck, tolerated=0.5)

    def results(self, task: Task) -> Metrics:
        results = dict(self.diagnostics(task.weights, task))
        if task.below is None and task.data.layout.kind == "picture":
            filters = task.weights["W1"].reshape(-1, *task.data.layout.shape)
            results["smoothness"] = smoothness(filters)
        return results

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return self.net(weights)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        batch = self.perturbed((rng.uniform(0.0, 0.4, (10, 9)),), settings, rng)
        start = self._random_weights(rng, 9, 3)
        weights = {name: w.astype(np.float64) / self.spread for name, w in start.items()}
        return [Problem(self.name, lambda at: self.cost(at, batch, settings), weights)]


class DenoisingAutoencoder(DenseAutoencoder):
    name = "denoising autoencoder"

    def __init__(self, hidden: int, tied: bool = True) -> None:
        super().__init__(hidden)
        self.tied, self.spread = tied, 1.0 if tied else WIDE
        self.terms = (CROSS_ENTROPY if tied else SQUARED_ERROR,)

    def perturbed(self, batch: Batch, settings: Settings, rng: np.random.Generator) -> Batch:
        return corrupted(batch, settings, rng)

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return denoising_cost(self.net(weights), *batch)


class ContractiveAutoencoder(DenseAutoencoder):
    name = "contractive autoencoder"
    tied = True
    terms = (
        CROSS_ENTROPY,
        Term(
            "contraction",
            "contraction",
            "λ ⟨‖∂h/∂x‖²⟩",
            r"\frac{\lambda}{m}\sum_i \|\partial h_i / \partial x_i\|^2",
        ),
        Term("jacobian_norm", "norm of the Jacobian"),
        Term("saturated", "share of saturated units"),
    )

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return contractive_cost(self.net(weights), batch[0], settings[CONTRACTION])

    def rule(self, task: Task) -> Rule:
        """A heavy penalty steepens the cost, and SGD at the same rate would blow up."""
        rule, settings = super().rule(task), task.settings
        steepness = max(1.0, settings[CONTRACTION]) if settings[OPTIMISER] == "sgd" else 1.0
        return replace(rule, rate=rule.rate / steepness)

    def diagnostics(self, weights: Weights, task: Task) -> Metrics:
        h = self.net(weights).encode(subsample(task.x, 100))
        return {"jacobian_norm": jacobian_norm(weights["W1"], h), "saturated": saturated_share(h)}
