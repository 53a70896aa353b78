"""What a method declares so that a student's own cost function can be checked and trained.

Here, as in the exercises, examples are columns and arithmetic is in float64.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.memory import require_memory
from uflviz.optim.cost import Cost
from uflviz.optim.lbfgs import Iterate, lbfgs
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings

# A known bug is the sentence that describes it. That is a hint, and never the solution's code.
Bugs = Container[str]
Given = Mapping[str, Any]  # a function's arguments by name, apart from the one that is learned

NO_MEAN = "The factor 1/m is missing. The examples are summed, and should be averaged."
SUMMED_BIASES = "The factor 1/m is missing for the biases. Average over the examples there too."
NO_SLOPE = (
    "The sigmoid's derivative is missing at a hidden layer. "
    "The chain rule passes through each unit's activation function."
)
SLOPE_OF_OUTPUT = (
    "The sigmoid is applied twice in its derivative. "
    "The derivative's function is given a unit's activation, and expects its input."
)
DECAYED_BIASES = "The weight decay includes the biases. Only the weight matrices are decayed."
DOUBLED_DECAY = "The weight decay lacks its factor 1/2, which cancels the 2 of its derivative."
AVERAGED_DECAY = "The weight decay is divided by m. It does not depend on the examples."
UNWEIGHTED_DECAY = "The weight decay is not multiplied by lambda."
DECAY_BUGS = (DOUBLED_DECAY, AVERAGED_DECAY, UNWEIGHTED_DECAY)


@dataclass(frozen=True)
class Case:
    """The arguments of one call. Class labels are named "labels", and count from 0."""

    weights: Weights  # what is learned, in the order in which the exercise packs it
    given: Given


Minimise = Callable[[Case, int], Iterator[Iterate]]  # L-BFGS, for at most so many iterations
Learning = Iterator[tuple[Array, Iterate]]  # each step's filters (units, pixels), and its point


@dataclass(frozen=True)
class Assignment:
    """A function that an exercise asks the student to write. It returns a cost and a gradient."""

    title: str
    function: str  # its name in the exercise
    arguments: Sequence[str]  # the one that a `Case` does not give takes the weights
    terms: Mapping[str, str]  # each term, and the argument that scales it; the first has none
    reference: Callable[[Weights, Given, Bugs], tuple[float, Weights]]  # right if there are no bugs
    bugs: Sequence[str]
    small_case: Callable[[np.random.Generator, int, int, int], Case]  # of inputs, units, examples
    learn: Callable[[Scene, Minimise], Learning]  # from the start of the run's last stage
    other_order: Sequence[str] = ()  # of the packed weights, if a second one is common
    packed: bool = True  # False if the weights are one matrix, which is passed as it is
    constant_terms: Sequence[str] = ()  # have no gradient here, so the cost may leave them out
    suits: Callable[[Settings], bool] = lambda settings: True
    preset: str | None = None  # to train with, if the settings do not suit it
    lighter: Mapping[str, object] = field(default_factory=dict)  # replace defaults, to save time


def minimised(
    function: Callable[[Weights, Given], tuple[float, Weights]], case: Case, iterations: int
) -> Iterator[Iterate]:
    """Yield the points of plain L-BFGS, on a function that returns a cost and its gradient."""

    def objective(weights: Weights) -> Cost:
        cost, gradient = function(weights, case.given)
        return Cost({"cost": cost}, gradient)

    return lbfgs(objective, case.weights, iterations)


def decay_factor(given: Given, bugs: Bugs) -> float:
    """Return the c for which the weight decay is c |W|^2 / 2. Without bugs it is lambda."""
    factor = 1.0 if UNWEIGHTED_DECAY in bugs else given["lambda"]
    factor /= given["data"].shape[1] if AVERAGED_DECAY in bugs else 1
    return float(2 * factor if DOUBLED_DECAY in bugs else factor)


def with_decay(
    cost: float, gradient: Weights, factor: float, decayed: Weights
) -> tuple[float, Weights]:
    """Return the cost plus factor |W|^2 / 2 for each decayed W, and the gradient of that."""
    cost += factor / 2 * sum(float(np.vdot(W, W)) for W in decayed.values())
    return cost, {**gradient, **{name: gradient[name] + factor * W for name, W in decayed.items()}}


def logistic(z: Array) -> Array:
    """Return 1 / (1 + exp(-z)), with no clipping."""
    y: Array = (1 + np.tanh(z / 2)) / 2
    return y


def slope(h: Array, bugs: Bugs) -> Array:
    """Return the sigmoid's derivative at the units whose activations are h."""
    h = logistic(h) if SLOPE_OF_OUTPUT in bugs else h
    derivative: Array = h * (1 - h)
    return derivative


def random_weights(rng: np.random.Generator, **shapes: tuple[int, ...]) -> Weights:
    """Return weights for a small case. No bias is 0, since that would hide bugs."""
    return {name: rng.normal(0, 0.5, shape) for name, shape in shapes.items()}


def columns(x: Array) -> Array:
    """Return examples (m, n) as the exercises hold them, (n, m) in float64."""
    job = f"Passing {len(x):,} examples to your code"
    require_memory(4 * 8 * x.size, job, "Use fewer examples.")  # for the copies in both processes
    X: Array = np.array(x.T, np.float64)
    return X
