"""The stages that train the sparse, denoising and contractive autoencoders."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uflviz.analysis.structure import smoothness
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.centring import Centre
from uflviz.layers.dense import WIDE, stuck_units, uniform_weights
from uflviz.layers.model import Model
from uflviz.memory import require_memory
from uflviz.methods.autoencoder.conditioning import (
    sparse_inverse_hessian,
    tied_inverse_hessian,
    with_matched_decoder,
    with_settled_biases,
)
from uflviz.methods.autoencoder.model import (
    Autoencoder,
    contractive_cost,
    denoising_cost,
    jacobian_norm,
    saturated_share,
    sparse_cost,
)
from uflviz.methods.autoencoder.settings import BETA, CONTRACTION, RHO
from uflviz.methods.shared.corruption import corrupted
from uflviz.methods.shared.reconstruction import (
    CROSS_ENTROPY,
    SQUARED_ERROR,
    reconstruction_results,
)
from uflviz.methods.shared.revival import revived
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import input_gains, subsample
from uflviz.optim.gradient_check import Problem
from uflviz.optim.lbfgs import Preconditioner
from uflviz.optim.updates import Sgd
from uflviz.training.common_settings import LAMBDA
from uflviz.training.descent import (
    SUBSAMPLE,
    Batch,
    Descent,
    in_batches,
    input_covariance,
    is_centred,
)
from uflviz.training.minibatch import Rule
from uflviz.training.settings import Settings
from uflviz.training.stage import Task, Term
from uflviz.training.state import Metrics

_WARM_UP = 100  # updates
_MEAN_STEP = 0.01  # how far the running mean activations move toward each mini-batch's


class DenseAutoencoder(Descent):
    """A stage whose weights are W1, b1, b2 and, unless the decoder is tied, W2."""

    linear = tied = False
    keeps_decoder = True  # in its `model`
    spread = 1.0  # of the starting weights, relative to the UFLDL start

    def __init__(self, hidden: int) -> None:
        self.hidden = hidden

    def net(self, weights: Weights) -> Autoencoder:
        W2 = weights["W1"].T if self.tied else weights["W2"]
        return Autoencoder(weights["W1"], W2, weights["b1"], weights["b2"], self.linear, self.tied)

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return self.net(weights)

    def validate(self, data: Dataset, settings: Settings) -> None:
        examples, visible = data.train.x.shape
        numbers = self.hidden * (examples + 120 * visible)  # activations, and L-BFGS's vectors
        job = f"Training {self.hidden:,} units on {examples:,} examples of {visible:,} values"
        require_memory(4 * numbers, job, "Use fewer hidden units or smaller patches.")
        if self.tied and not 0 <= data.train.x.min() <= data.train.x.max() <= 1:
            raise InputError(
                f"The cross-entropy needs values in [0, 1], not {data.train.x.min():g} to "
                f"{data.train.x.max():g}. Leave out --as-is, and they will be scaled."
            )

    def initial(self, task: Task) -> Weights:
        return self._start(task, task.rng("start"))

    def _start(self, task: Task, rng: np.random.Generator) -> Weights:
        """Start the outputs at the mean example, or some units would be spent as their biases."""
        weights = self._random_weights(rng, task.x.shape[1], self.hidden)
        if not (self.tied or is_centred(task.settings)):
            return weights
        x = subsample(task.x, SUBSAMPLE)
        settled = with_settled_biases(self.net(weights), x, self.first_activation(task.settings))
        return {**weights, "b1": settled.b1, "b2": settled.b2}

    def first_activation(self, settings: Settings) -> float:
        """Return the mean activation with which the units start."""
        return 0.2 if is_centred(settings) else 0.1

    def _random_weights(self, rng: np.random.Generator, visible: int, hidden: int) -> Weights:
        shapes = {"W1": (hidden, visible)} | ({} if self.tied else {"W2": (visible, hidden)})
        return {
            **{name: self.spread * uniform_weights(rng, *shape) for name, shape in shapes.items()},
            "b1": np.zeros(hidden, np.float32),
            "b2": np.zeros(visible, np.float32),
        }

    def centres(self, task: Task, cost: Cost) -> Sequence[Centre]:
        """Return what to centre.

        The decoder is centred too, if the cost gives the mean activations as `means["h"]`.
        """
        mean = task.once("mean", lambda: subsample(task.x, 5 * SUBSAMPLE).mean(0))
        centres = [Centre("W1", "b1", cost.means.get("x", mean))]
        if "h" in cost.means:
            centres.append(Centre("W1" if self.tied else "W2", "b2", cost.means["h"], self.tied))
        return centres

    def rule(self, task: Task) -> Rule:
        """Return the update rule.

        Centred SGD has Nesterov's momentum, and a rate that suits each input's variance.
        """
        rule, curvature = super().rule(task), self.penalty_curvature(task.settings)
        if not isinstance(rule.optimiser, Sgd):
            return rule
        if not is_centred(task.settings):  # a heavy penalty must still not make it blow up
            return replace(rule, rate=rule.rate / max(1.0, 8 * curvature))
        x = subsample(task.x, SUBSAMPLE)
        seen = np.concatenate(self.perturbed((x,), task, task.rng("rate")))
        # An output's sigmoid is steep at grey values, and flat at black and white ones.
        gains = input_gains(seen, curvature, max(0.01, float(np.mean(x * (1 - x))) / 2))
        optimiser = replace(rule.optimiser, nesterov=True)
        return replace(rule, optimiser=optimiser, warm_up=_WARM_UP, gains={"W1": gains})

    def penalty_curvature(self, settings: Settings) -> float:
        """Return about how much the penalties add to the cost's second derivative in W1."""
        return 0.0

    def revive(self, task: Task) -> Weights:
        stuck = stuck_units(self.net(task.weights).encode(subsample(task.x, SUBSAMPLE)))
        fresh = self._start(task, task.rng("revive", task.iteration))
        fresh = self.warm_start(replace(task, weights=fresh))
        return revived(task.weights, fresh, {"W1": 0, "W2": 1, "b1": 0}, stuck, tolerated=0.5)

    def results(self, task: Task) -> Metrics:
        results, layout = dict(self.diagnostics(task.weights, task)), task.data.layout
        if task.below is None and layout.kind == "picture":
            results["smoothness"] = smoothness(task.weights["W1"].reshape(-1, *layout.shape))
        if self.keeps_decoder:
            model = self.model(task.weights, task.settings, layout, task.below)
            results |= reconstruction_results(model, task)
        return results

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        batch = self.small_batch(rng)
        start = self._random_weights(rng, 9, 3)
        weights = {name: w.astype(np.float64) / self.spread for name, w in start.items()}
        return [Problem(self.name, lambda at: self.cost(at, batch, settings), weights)]

    def small_batch(self, rng: np.random.Generator) -> Batch:
        """Return a batch of nine inputs for the gradient check, as `cost` takes it."""
        return (rng.uniform(0.0, 0.4, (10, 9)),)


class SparseAutoencoder(DenseAutoencoder):
    name = "sparse autoencoder"
    tolerance = 2e-6  # running on to rounding error gains under 0.1%
    sample_tolerance = 3e-3
    worth_growing = 2e7  # the exercise's edges form on a third of its patches
    large_tolerance = 1e-5  # on `digits`, three times the iterations gain only 0.05% more
    terms = (
        SQUARED_ERROR,
        Term("weight_decay", "weight decay", "½ λ ‖W‖²", r"\frac{\lambda}{2}\|W\|^2"),
        Term("sparsity", "sparsity", "β Σ KL(ρ ‖ p)", r"\beta \sum_j \mathrm{KL}(\rho \,\|\, p_j)"),
    )

    def __init__(self, hidden: int, linear: bool = False) -> None:
        self.hidden, self.linear = hidden, linear

    def penalties(self, settings: Settings) -> tuple[float, float, float]:
        """Return lambda, rho and beta."""
        return settings[LAMBDA], settings[RHO], settings[BETA]

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return sparse_cost(self.net(weights), batch[0], *self.penalties(settings))

    def running_cost(
        self, weights: Weights, batch: Batch, settings: Settings, carried: dict[str, Array]
    ) -> Cost:
        """Return a batch's cost, with the sparsity term on a running mean of the activations.

        The running mean starts at the first batch's: from zero, it would push the wrong way.
        """
        cost = sparse_cost(self.net(weights), batch[0], *self.penalties(settings), carried.get("p"))
        p = carried.get("p", cost.means["h"])
        carried["p"] = p + _MEAN_STEP * (cost.means["h"] - p)
        return cost

    def target_activity(self, settings: Settings) -> float:
        return settings[RHO]

    def first_activation(self, settings: Settings) -> float:
        return settings[RHO]

    def penalty_curvature(self, settings: Settings) -> float:
        return self.penalties(settings)[0]

    def preconditioner(self, task: Task) -> Preconditioner:
        x, inputs = subsample(task.x, SUBSAMPLE), input_covariance(task)
        return lambda weights: sparse_inverse_hessian(
            self.net(weights), x, inputs, *self.penalties(task.settings)
        )

    def warm_start(self, task: Task) -> Weights:
        x, weights = subsample(task.x, SUBSAMPLE), task.weights
        before = self.cost(weights, (x,), task.settings).total
        untrained = not (weights["b1"].any() or weights["b2"].any() or in_batches(task.settings))
        for improve in [with_matched_decoder] * untrained + [with_settled_biases]:
            improved = improve(self.net(weights), x, task.settings[RHO]).arrays()
            if self.cost(improved, (x,), task.settings).total < before / 2:
                return improved
        return weights


class DenoisingAutoencoder(DenseAutoencoder):
    name = "denoising autoencoder"

    def __init__(self, hidden: int, tied: bool = True) -> None:
        super().__init__(hidden)
        self.tied, self.spread = tied, 1.0 if tied else WIDE
        self.terms = (CROSS_ENTROPY if tied else SQUARED_ERROR,)

    def perturbed(self, batch: Batch, task: Task, rng: np.random.Generator) -> Batch:
        """Return the noisy inputs, and the clean ones as their target."""
        return corrupted(batch[0], task, rng), batch[0]

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return denoising_cost(self.net(weights), *batch)

    def small_batch(self, rng: np.random.Generator) -> Batch:
        return *super().small_batch(rng), *super().small_batch(rng)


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

    def penalty_curvature(self, settings: Settings) -> float:
        return settings[CONTRACTION] / 8  # 2 lambda (h (1 - h))^2, at its largest

    def preconditioner(self, task: Task) -> Preconditioner:
        x, inputs = subsample(task.x, SUBSAMPLE), input_covariance(task)
        penalty = self.penalty_curvature(task.settings) / 4
        return lambda weights: tied_inverse_hessian(self.net(weights), x, inputs, penalty)

    def diagnostics(self, weights: Weights, task: Task) -> Metrics:
        h = self.net(weights).encode(subsample(task.x, 100))
        return {"jacobian_norm": jacobian_norm(weights["W1"], h), "saturated": saturated_share(h)}
