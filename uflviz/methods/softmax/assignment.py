"""The function that the UFLDL softmax exercise asks for."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.softmax.labels import labelled, labels_of
from uflviz.training import assignment as shared
from uflviz.training.assignment import Assignment, Bugs, Case, Given, Learning, Minimise
from uflviz.training.common_settings import ITERATIONS, LAMBDA
from uflviz.training.scene import Scene

WRONG_AXIS = (
    "The softmax is normalised over the wrong axis. "
    "Each example's probabilities must add up to 1, over the classes."
)
ONE_SUM = "The softmax is normalised over both axes. Each example needs its own sum."
MEAN_OF_ALL = "The loss is averaged over the classes too. Average only over the examples."
LOSS_BUGS = (shared.NO_MEAN, WRONG_AXIS, ONE_SUM, MEAN_OF_ALL)


def cross_entropy(scores: Array, labels: Array, bugs: Bugs) -> tuple[float, Array]:
    """Return the mean loss of scores (classes, m), and its gradient in them."""
    axis = None if ONE_SUM in bugs else 1 if WRONG_AXIS in bugs else 0
    scores = scores - scores.max(axis, keepdims=True)
    log_P = scores - np.log(np.exp(scores).sum(axis, keepdims=True))
    G = np.eye(len(scores))[:, labels]
    m = (1 if shared.NO_MEAN in bugs else len(labels)) * (len(G) if MEAN_OF_ALL in bugs else 1)
    return -(G * log_P).sum() / m, (np.exp(log_P) - G) / m


def _cost(w: Weights, given: Given, bugs: Bugs) -> tuple[float, Weights]:
    """Return the exercise's cost and gradient, as code with these bugs would compute them."""
    loss, E = cross_entropy(w["theta"] @ given["data"], given["labels"], bugs)
    gradient = {"theta": E @ given["data"].T}
    return shared.with_decay(loss, gradient, shared.decay_factor(given, bugs), w)


def small_examples(rng: np.random.Generator, n: int, classes: int, m: int) -> tuple[Array, Array]:
    """Return examples (n, m), and labels among which every class occurs."""
    return rng.uniform(0, 1, (n, m)), rng.permutation(m) % classes


def training_examples(scene: Scene) -> tuple[Array, Array]:
    """Return the run's labelled examples (n, m), and their labels."""
    split = labelled(scene.data, scene.settings).train
    return shared.columns(split.x), labels_of(split)


def _case(T: Array, X: Array, labels: Array, decay: float) -> Case:
    sizes = {"numClasses": len(T), "inputSize": len(X)}
    return Case({"theta": T}, {**sizes, "lambda": decay, "data": X, "labels": labels})


def _small_case(rng: np.random.Generator, n: int, classes: int, m: int) -> Case:
    T = rng.normal(0, 0.5, (classes, n))
    return _case(T, *small_examples(rng, n, classes, m), rng.uniform(0.1, 0.3))


def _learn(scene: Scene, minimise: Minimise) -> Learning:
    T, settings = scene.model.arrays()["T"].astype(np.float64), scene.settings
    case = _case(T, *training_examples(scene), settings[LAMBDA])
    return ((point.weights["theta"], point) for point in minimise(case, settings[ITERATIONS]))


SOFTMAX_COST = Assignment(
    title="softmax regression",
    function="softmaxCost",
    arguments=("theta", "numClasses", "inputSize", "lambda", "data", "labels"),
    terms={"cross-entropy": "", "weight decay": "lambda"},
    reference=_cost,
    bugs=(*LOSS_BUGS, *shared.DECAY_BUGS),
    small_case=_small_case,
    learn=_learn,
    lighter={"examples": 10_000},
)
ASSIGNMENTS = (SOFTMAX_COST,)
