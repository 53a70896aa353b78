"""What the stages of sparse coding share, and the stage that learns bases of unit norm."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.data.preparation.whitening import VARIANCE
from uflviz.layers.penalties import squared_norm
from uflviz.layers.synthesis import ACTIVE_SHARE
from uflviz.memory import require_memory
from uflviz.methods.sparse_coding.learner import BatchMeans, Learner, explains_nothing
from uflviz.methods.sparse_coding.model import Dictionary, cost, unit_rows
from uflviz.methods.sparse_coding.priors import L1, Cauchy, Prior
from uflviz.optim.curvature import subsample
from uflviz.optim.gradient_check import Problem
from uflviz.training.batches import BATCH, batch_rows
from uflviz.training.kinds import Log, Switch, rounded
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage, Task, Term, Update
from uflviz.training.state import Metrics

LAMBDA = Setting(
    "lambda",
    Log(0.01, 3.0),
    0.2,
    "The weight of the sparsity penalty. With more, each patch uses fewer bases, and "
    "the edges are longer.",
    symbol="λ",
    live=True,
    label="Sparsity weight",
)
SIGMA = Setting(
    "sigma",
    Log(0.01, 3.0),
    0.1,
    "The penalty is a parabola for codes below this, and a logarithm above. If it is "
    "larger than the codes, few edges form.",
    symbol="σ",
    live=True,
    label="Penalty scale",
)
NON_NEGATIVE = Setting(
    "non-negative",
    Switch(),
    False,
    "Allow no code below zero. An edge and its negative then need a basis each.",
    label="Non-negative codes",
)

_ERROR = Term("error", "error", "½ ⟨‖x − As‖²⟩", r"\frac{1}{2}\|x - As\|^2")
_L1 = Term("sparsity", "sparsity", "λ ⟨‖s‖₁⟩", r"\lambda \|s\|_1")
_CAUCHY = Term(
    "sparsity", "sparsity", "λ ⟨Σ log(1 + s²/σ²)⟩", r"\lambda \sum_j \log(1 + s_j^2/\sigma^2)"
)
_ALL_ZERO = "At this λ every code is zero or nearly so, and nothing is learned. Lower λ to go on."
_MEASURED = 1000  # about how many examples the results are measured on
_TIME_AFTER_A_CHANGE = 10.0  # at most, so that a changed penalty meets a high rate again


def scaled_to(data: Dataset, lambda_: float) -> float:
    """Return a lambda for prepared photos, scaled to data whose size is far from theirs."""
    scale = math.sqrt(np.square(subsample(data.train.x, _MEASURED)).mean() / VARIANCE)
    return lambda_ if 0.5 < scale < 2 or not scale else rounded(lambda_ * scale, 2)


class Coding(Stage):
    """A stage that learns `hidden` bases, A."""

    hidden: int

    @abstractmethod
    def prior(self, settings: Settings) -> Prior:
        """Return the penalty that each example's codes are solved under."""

    def validate(self, data: Dataset, settings: Settings) -> None:
        examples, pixels = data.train.x.shape
        batch, k = min(examples, settings[BATCH]), self.hidden
        job = f"Learning {k:,} bases of {pixels:,} values in batches of {batch:,}"
        size = 4 * (30 * k * pixels + batch * (2 * pixels + 8 * k)) + self._inverse_bytes(pixels)
        require_memory(size, job, "Use fewer bases, or smaller patches or batches.")

    def _inverse_bytes(self, pixels: int) -> int:
        """Return the memory that inverting the stage's square matrices takes."""
        return 32 * min(self.hidden, pixels) ** 2

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: object
    ) -> Dictionary:
        return Dictionary(weights["A"], self.prior(settings))

    def results(self, task: Task) -> Metrics:
        """Measure the codes at convergence, which training does not wait for."""
        model = self.model(task.weights, task.settings, task.data.layout, None)
        x = subsample(task.x, _MEASURED)
        S = model.encode(x)
        shares = np.abs(S) * np.linalg.norm(model.A, axis=1)
        active = shares > ACTIVE_SHARE * np.linalg.norm(x, axis=1, keepdims=True)
        error, energy = float(squared_norm(x - model.decode(S))), float(squared_norm(x))
        return {
            "bases_a_patch": float(active.sum(1).mean()),
            "variance_explained": 1 - error / energy if energy else 1.0,
        }


class UnitDictionary(Coding):
    """Learns bases of unit norm under an L1 or a Cauchy penalty, one mini-batch a step."""

    name = "dictionary"

    def __init__(self, hidden: int, cauchy: bool) -> None:
        self.hidden, self.cauchy = hidden, cauchy
        self.terms = (_ERROR, _CAUCHY if cauchy else _L1)

    def prior(self, settings: Settings) -> Prior:
        if self.cauchy:
            return Cauchy(settings[LAMBDA], settings[SIGMA])
        return L1(settings[LAMBDA], settings[NON_NEGATIVE])

    def initial(self, task: Task) -> Weights:
        shape = (self.hidden, task.x.shape[1])
        return {"A": unit_rows(task.rng("start").standard_normal(shape, np.float32))}

    def measure(self, task: Task) -> Metrics:
        x = task.x[next(batch_rows(task, task.settings[BATCH]))]
        return _metrics(BatchMeans.of(task.weights["A"], x, self.prior(task.settings)).terms)

    def steps(self, task: Task) -> Iterator[Update]:
        """Yield each step. Its metrics are averaged over the steps, as its bases are."""
        prior, A, held = self.prior(task.settings), task.weights["A"], dict(task.optimiser_state)
        if task.starts_budget or not held:
            time = min(float(held.get("time", 0)), _TIME_AFTER_A_CHANGE)
            learner, terms = Learner.at(A, time), None
        else:
            terms = held.pop("terms")
            learner = Learner(A, **held)
        for rows in batch_rows(task, task.settings[BATCH]):
            x = task.x[rows]
            batch, share = BatchMeans.of(learner.iterate, x, prior), learner.share_of(x)
            terms = batch.terms if terms is None else terms + share * (batch.terms - terms)
            learner = learner.step(x, batch)
            held = vars(learner) | {"terms": terms}
            notice = _ALL_ZERO if explains_nothing(batch.terms[0], x) else ""
            yield Update({"A": held.pop("A")}, _metrics(terms), held, notice=notice)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        prior, x = self.prior(settings), rng.standard_normal((5, 9))
        if isinstance(prior, Cauchy):  # a sharper bend would make the differences coarse
            prior = replace(prior, sigma=max(prior.sigma, SIGMA.default))
        A, S = unit_rows(rng.standard_normal((4, 9))), rng.standard_normal((5, 4))
        bases = Problem("bases", lambda w: cost(w["A"], S, x, prior), {"A": A})
        codes = Problem("codes", lambda w: cost(A, w["S"], x, prior), {"S": S}, 1e-6)
        return [bases, codes] if self.cauchy else [bases]


def _metrics(terms: Array) -> Metrics:
    return {"cost": float(terms.sum()), "error": float(terms[0]), "sparsity": float(terms[1])}
