"""The function that the UFLDL deep-network exercise asks for: the cost of fine-tuning."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.softmax import assignment as softmax
from uflviz.methods.stack import settings as stack
from uflviz.methods.stack.model import Stack
from uflviz.training import assignment as shared
from uflviz.training.assignment import Assignment, Bugs, Case, Given, Learning, Minimise
from uflviz.training.scene import Scene

_T = "softmaxTheta"
DECAYED_LAYERS = "The weight decay includes the layers. This exercise decays only the softmax."
NO_TOP_SLOPE = (
    "The sigmoid's derivative is missing at the top hidden layer, just below the softmax."
)


def _cost(w: Weights, given: Given, bugs: Bugs) -> tuple[float, Weights]:
    """Return the exercise's cost and gradient, as code with these bugs would compute them."""
    depths, H = range(1, len(w) // 2 + 1), [given["data"]]
    for i in depths:
        H.append(shared.logistic(w[f"W{i}"] @ H[-1] + w[f"b{i}"][:, None]))
    loss, D = softmax.cross_entropy(w[_T] @ H[-1], given["labels"], bugs)
    gradient, above = {_T: D @ H[-1].T}, w[_T]
    for i in reversed(depths):
        flat = shared.NO_SLOPE in bugs or (NO_TOP_SLOPE in bugs and i == depths[-1])
        D, above = above.T @ D * (1 if flat else shared.slope(H[i], bugs)), w[f"W{i}"]
        gradient[f"W{i}"] = D @ H[i - 1].T
        gradient[f"b{i}"] = D.sum(1) * (D.shape[1] if shared.SUMMED_BIASES in bugs else 1)
    decayed = [_T, *(f"W{i}" for i in depths if DECAYED_LAYERS in bugs)]
    decayed = list(w) if shared.DECAYED_BIASES in bugs else decayed
    factor = shared.decay_factor(given, bugs)
    return shared.with_decay(loss, gradient, factor, {name: w[name] for name in decayed})


def _case(weights: Weights, X: Array, labels: Array, decay: float) -> Case:
    classes, hidden = weights[_T].shape
    layers = [len(b) for _, b in Stack.of(weights).encoders]
    sizes = {"inputSize": len(X), "hiddenSize": hidden, "numClasses": classes}
    netconfig = {"inputsize": len(X), "layersizes": layers}
    given = {**sizes, "netconfig": netconfig, "lambda": decay, "data": X, "labels": labels}
    return Case(weights, given)


def _small_case(rng: np.random.Generator, n: int, h: int, m: int) -> Case:
    top, classes = h + 1, h - 1
    shapes = {_T: (classes, top), "W1": (h, n), "b1": (h,), "W2": (top, h), "b2": (top,)}
    weights = shared.random_weights(rng, **shapes)
    return _case(weights, *softmax.small_examples(rng, n, classes, m), rng.uniform(0.1, 0.3))


def _learn(scene: Scene, minimise: Minimise) -> Learning:
    arrays, settings = scene.model.arrays(), scene.settings
    start = {_T: arrays["T"], **Stack.of(arrays).arrays()}
    weights = {name: w.astype(np.float64) for name, w in start.items()}
    case = _case(weights, *softmax.training_examples(scene), settings[stack.CLASSIFIER_LAMBDA])
    return ((point.weights["W1"], point) for point in minimise(case, settings[stack.ITERATIONS]))


FINE_TUNING_COST = Assignment(
    title="stack's fine-tuning",
    function="stackedAECost",
    arguments=(
        *("theta", "inputSize", "hiddenSize", "numClasses"),
        *("netconfig", "lambda", "data", "labels"),
    ),
    terms=softmax.SOFTMAX_COST.terms,
    reference=_cost,
    bugs=(
        *(*softmax.LOSS_BUGS, shared.SUMMED_BIASES),
        *(shared.NO_SLOPE, NO_TOP_SLOPE, shared.SLOPE_OF_OUTPUT),
        *(*shared.DECAY_BUGS, DECAYED_LAYERS, shared.DECAYED_BIASES),
    ),
    small_case=_small_case,
    learn=_learn,
    lighter={"examples": 5000, "iterations": 100},
)
ASSIGNMENTS = (FINE_TUNING_COST,)
