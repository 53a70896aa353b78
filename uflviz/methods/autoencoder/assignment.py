"""The functions that the UFLDL sparse autoencoder and linear decoder exercises ask for."""

from dataclasses import replace
from functools import partial

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.autoencoder.matlab import LAYER_BY_LAYER, NAMES
from uflviz.methods.autoencoder.settings import BETA, RHO
from uflviz.training import assignment as shared
from uflviz.training.assignment import Assignment, Bugs, Case, Given, Learning, Minimise
from uflviz.training.common_settings import ITERATIONS, LAMBDA
from uflviz.training.scene import Scene

NO_HALF = "The squared error lacks its factor 1/2, which cancels the 2 of its derivative."
MEAN_OF_ALL = (
    "The error is averaged over the inputs too. Sum over those, and average over examples."
)
WRONG_COUNT = "m is the number of inputs, and should be that of the examples, which are columns."
_SLOPE_OF_SUM = "At the {} layer, the sigmoid's derivative uses the input z, not the activation."
HIDDEN_SLOPE_OF_SUM, OUTPUT_SLOPE_OF_SUM = map(_SLOPE_OF_SUM.format, ("hidden", "output"))
NO_OUTPUT_SLOPE = (
    "The sigmoid's derivative is missing at the output layer, which has a sigmoid too."
)
OUTPUT_SLOPE = "The output layer has a sigmoid's derivative, but a linear decoder's slope is 1."
LINEAR_OUTPUT = "The output layer has no sigmoid. If it is a linear decoder, use the colour preset."
SIGMOID_OUTPUT = "The output layer still has its sigmoid. A linear decoder has none."
UNDECAYED_W2 = "The weight decay leaves out W2. Both weight matrices are decayed."
SWAPPED = "In the KL divergence, rho and its estimate, the mean activation, are swapped."
REVERSED = "The KL divergence is reversed, since rho and its estimate are swapped throughout."
WRONG_AXIS = (
    "The mean activation is taken over the wrong axis. "
    "Each hidden unit needs one mean, over the examples."
)
WRONG_SUM = (
    "The activations are summed over the wrong axis before they are divided by m. "
    "Each hidden unit needs one mean, over the examples."
)
ONE_MEAN = "The mean activation is taken over both axes. Each hidden unit needs its own."
WRONG_MEAN = "The mean activation is divided by the number of inputs, not that of the examples."
_BASE = "The KL divergence uses the logarithm to base {}, and should use the natural one."
LOG_BASES = {_BASE.format(base): base for base in (2, 10)}
_SIGN = "The part of the KL divergence that is about a unit being {} has the wrong sign."
ACTIVE_SIGN, INACTIVE_SIGN = map(_SIGN.format, ("active", "inactive"))
HALF_KL = "The KL divergence lacks its second part, which is about a unit being inactive."
AVERAGED_SPARSITY = "The sparsity term has a factor 1/m too many."
UNWEIGHTED_SPARSITY = "The sparsity term is not multiplied by beta."
SPARSITY_AFTER_SLOPE = (
    "The sparsity term is added after the sigmoid's derivative has been applied. "
    "It depends on the activations, so the chain rule applies to it too."
)


def _cost(w: Weights, given: Given, bugs: Bugs, linear: bool = False) -> tuple[float, Weights]:
    """Return the exercise's cost and gradient, as code with these bugs would compute them."""
    X = given["data"]
    m = 1 if shared.NO_MEAN in bugs else len(X) if WRONG_COUNT in bugs else X.shape[1]
    scale = (2 if NO_HALF in bugs else 1) / (len(X) if MEAN_OF_ALL in bugs else 1)
    linear = (linear or LINEAR_OUTPUT in bugs) and SIGMOID_OUTPUT not in bugs
    Z1 = w["W1"] @ X + w["b1"][:, None]
    H = shared.logistic(Z1)
    Z = w["W2"] @ H + w["b2"][:, None]
    Y = Z if linear else shared.logistic(Z)
    sparsity, penalty_gradient = _sparsity(H, given, bugs)
    sloped = OUTPUT_SLOPE in bugs or not (linear or NO_OUTPUT_SLOPE in bugs)
    output_slope = shared.slope(Z if OUTPUT_SLOPE_OF_SUM in bugs else Y, bugs)
    D3 = scale * (Y - X) * (output_slope if sloped else 1)
    hidden_slope = shared.slope(Z1 if HIDDEN_SLOPE_OF_SUM in bugs else H, bugs)
    slope = 1 if shared.NO_SLOPE in bugs else hidden_slope
    D2 = w["W2"].T @ D3 * slope + penalty_gradient * (1 if SPARSITY_AFTER_SLOPE in bugs else slope)
    m_biases = 1 if shared.SUMMED_BIASES in bugs else m
    gradient = {"W1": D2 @ X.T / m, "W2": D3 @ H.T / m}
    gradient |= {"b1": D2.sum(1) / m_biases, "b2": D3.sum(1) / m_biases}
    decayed = NAMES if shared.DECAYED_BIASES in bugs else NAMES[: 1 if UNDECAYED_W2 in bugs else 2]
    cost = scale * np.square(Y - X).sum() / (2 * m) + sparsity
    factor = shared.decay_factor(given, bugs)
    return shared.with_decay(cost, gradient, factor, {name: w[name] for name in decayed})


def _sparsity(H: Array, given: Given, bugs: Bugs) -> tuple[float, Array]:
    """Return beta times the summed KL divergences, and its gradient in the mean activations."""
    beta = 1 if UNWEIGHTED_SPARSITY in bugs else given["beta"]
    beta /= H.shape[1] if AVERAGED_SPARSITY in bugs else 1
    axis = None if ONE_MEAN in bugs else 0 if WRONG_AXIS in bugs else 1
    p = H.sum(0, keepdims=True) / H.shape[1] if WRONG_SUM in bugs else H.mean(axis, keepdims=True)
    p = p * H.shape[1] / given["visibleSize"] if WRONG_MEAN in bugs else p
    beta /= np.prod([np.log(base) for bug, base in LOG_BASES.items() if bug in bugs])
    rho = given["sparsityParam"]
    rho, p = (p, rho) if SWAPPED in bugs or REVERSED in bugs else (rho, p)
    active = -rho if ACTIVE_SIGN in bugs else rho
    inactive = 0 if HALF_KL in bugs else rho - 1 if INACTIVE_SIGN in bugs else 1 - rho
    kl = active * np.log(rho / p) + inactive * np.log((1 - rho) / (1 - p))
    if REVERSED in bugs:  # the gradient belongs to the wrong cost
        return beta * kl.sum(), beta * np.log(rho * (1 - p) / (p * (1 - rho)))
    return beta * kl.sum(), beta * (inactive / (1 - p) - active / p)


def _case(weights: Weights, X: Array, decay: float, rho: float, beta: float) -> Case:
    given = {"visibleSize": len(X), "hiddenSize": len(weights["b1"]), "data": X}
    return Case(weights, given | {"lambda": decay, "sparsityParam": rho, "beta": beta})


def _small_case(rng: np.random.Generator, n: int, h: int, m: int) -> Case:
    weights = shared.random_weights(rng, W1=(h, n), W2=(n, h), b1=(h,), b2=(n,))
    return _case(weights, rng.uniform(0.1, 0.9, (n, m)), *rng.uniform(0.1, 0.3, 3).tolist())


def _learn(scene: Scene, minimise: Minimise) -> Learning:
    start, settings = scene.model.arrays(), scene.settings
    weights = {name: start[name].astype(np.float64) for name in NAMES}
    X = shared.columns(scene.data.train.x)
    case = _case(weights, X, settings[LAMBDA], settings[RHO], settings[BETA])
    return ((point.weights["W1"], point) for point in minimise(case, settings[ITERATIONS]))


_BUGS = (
    *(shared.NO_MEAN, WRONG_COUNT, shared.SUMMED_BIASES, NO_HALF, MEAN_OF_ALL),
    *(shared.NO_SLOPE, shared.SLOPE_OF_OUTPUT, HIDDEN_SLOPE_OF_SUM),
    *(*shared.DECAY_BUGS, shared.DECAYED_BIASES, UNDECAYED_W2),
    *(SWAPPED, REVERSED, WRONG_AXIS, WRONG_SUM, ONE_MEAN, WRONG_MEAN),
    *(HALF_KL, ACTIVE_SIGN, INACTIVE_SIGN, *LOG_BASES),
    *(AVERAGED_SPARSITY, UNWEIGHTED_SPARSITY, SPARSITY_AFTER_SLOPE),
)
SPARSE_COST = Assignment(
    title="sparse autoencoder",
    function="sparseAutoencoderCost",
    arguments=("theta", "visibleSize", "hiddenSize", "lambda", "sparsityParam", "beta", "data"),
    terms={"error": "", "weight decay": "lambda", "sparsity": "beta"},
    reference=_cost,
    bugs=(*_BUGS, NO_OUTPUT_SLOPE, OUTPUT_SLOPE_OF_SUM, LINEAR_OUTPUT),
    small_case=_small_case,
    learn=_learn,
    other_order=LAYER_BY_LAYER,
    suits=lambda settings: settings.values["inputs"] != "colour",
)
LINEAR_COST = replace(
    SPARSE_COST,
    title="linear decoder",
    function="sparseAutoencoderLinearCost",
    reference=partial(_cost, linear=True),
    bugs=(*_BUGS, OUTPUT_SLOPE, SIGMOID_OUTPUT),
    suits=lambda settings: not SPARSE_COST.suits(settings),
    preset="colour",
)
ASSIGNMENTS = (SPARSE_COST, LINEAR_COST)
