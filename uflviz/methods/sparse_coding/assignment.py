"""The two functions that the UFLDL sparse coding exercise asks for.

    J = |A S - X|^2 / m + lambda sum sqrt(V S^2 + epsilon) + gamma |A|^2

One gives the gradient in the bases A (pixels, bases), and the other in the codes S (bases, m).
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.sparse_coding import exercise_stage as exercise
from uflviz.methods.sparse_coding.matlab import has_free_lengths
from uflviz.methods.sparse_coding.model import Dictionary, best_bases, exercise_start
from uflviz.training import assignment as shared
from uflviz.training.assignment import (
    AVERAGED_DECAY,
    Assignment,
    Bugs,
    Case,
    Given,
    Learning,
    Minimise,
)
from uflviz.training.batches import BATCH
from uflviz.training.common_settings import ITERATIONS
from uflviz.training.scene import Scene

_A, _S = "weightMatrix", "featureMatrix"
_INNER_ITERATIONS = 20

NO_MEAN = (
    "The factor 1/m is missing from the error. The tutorial's formula leaves it out, "
    "but the exercise's script and its lambda need the mean over the patches."
)
HALVED_ERROR = "The error has a factor 1/2. This exercise has none, so its derivative keeps a 2."
HALVED_DECAY = "The weight decay has a factor 1/2. This exercise has none, so the 2 stays."
AVERAGED_SPARSITY = "The sparsity term is divided by m. Only the error is."
UNGROUPED = "The sparsity term ignores groupMatrix. Squared codes are summed within each group."
UNSMOOTHED = "The sparsity term ignores epsilon, which belongs under the square root."


def _cost(w: Weights, given: Given, bugs: Bugs = ()) -> tuple[float, Weights]:
    """Return J and its gradient in `w`, as code with these bugs would compute them."""
    A, S, X = ({**given, **w}[name] for name in (_A, _S, "patches"))
    m, V = X.shape[1], np.eye(len(S)) if UNGROUPED in bugs else given["groupMatrix"]
    scale = (0.5 if HALVED_ERROR in bugs else 1) / (1 if NO_MEAN in bugs else m)
    gamma = (
        given["gamma"] / (2 if HALVED_DECAY in bugs else 1) / (m if AVERAGED_DECAY in bugs else 1)
    )
    weight = given["lambda"] / (m if AVERAGED_SPARSITY in bugs else 1)
    E, R = A @ S - X, np.sqrt(V @ S**2 + (0 if UNSMOOTHED in bugs else given["epsilon"]))
    cost = scale * np.vdot(E, E) + weight * R.sum() + gamma * np.vdot(A, A)
    if _A in w:
        return cost, {_A: 2 * scale * E @ S.T + 2 * gamma * A}
    return cost, {_S: 2 * scale * A.T @ E + weight * S * (V.T @ (1 / R))}


def _case(learned: str, A: Array, S: Array, X: Array, V: Array, penalties: Given) -> Case:
    given: dict[str, Any] = {_A: A, _S: S, "visibleSize": len(A), "numFeatures": len(S)}
    return Case(
        {learned: given.pop(learned)}, {**given, "patches": X, **penalties, "groupMatrix": V}
    )


def _small_case(learned: str, rng: np.random.Generator, n: int, k: int, m: int) -> Case:
    """Return small random arguments for the student's function.

    Each basis is grouped with the next, so groupMatrix is square but not symmetric.
    """
    A, S, X = (rng.normal(0, 0.5, shape) for shape in ((n, k), (k, m), (n, m)))
    penalties = {name: rng.uniform(0.1, 0.3) for name in ("gamma", "lambda", "epsilon")}
    return _case(learned, A, S, X, np.eye(k) + np.roll(np.eye(k), 1, 1), penalties)


def _learn(learned: str, scene: Scene, minimise: Minimise) -> Learning:
    """Alternate as the exercise does. `minimise` finds the matrix that is `learned`."""
    model, settings, x = scene.model, scene.settings, scene.data.train.x
    assert isinstance(model, Dictionary)
    A, V, m = shared.columns(model.A), model.groups.astype(np.float64), min(settings[BATCH], len(x))
    penalties = {"gamma": settings[exercise.GAMMA], "epsilon": settings[exercise.EPSILON]}
    penalties["lambda"] = settings[exercise.LAMBDA] * exercise.EXERCISE_BATCH / m
    rng, reference = np.random.default_rng(scene.seed), partial(shared.minimised, _cost)
    for _ in range(settings[ITERATIONS]):
        X = shared.columns(x[rng.choice(len(x), m, replace=False)])
        codes = _case(_S, A, exercise_start(A.T, X.T, 1).T, X, V, penalties)
        *_, point = (minimise if learned == _S else reference)(codes, _INNER_ITERATIONS)
        S = point.weights[_S]
        if learned == _S:
            A = best_bases(S @ S.T, S @ X.T, penalties["gamma"], m).T
        else:
            *_, point = minimise(_case(_A, A, S, X, V, penalties), _INNER_ITERATIONS)
            A = point.weights[_A]
        yield A.T, point


BASES_COST = Assignment(
    title="bases of sparse coding",
    function="sparseCodingWeightCost",
    arguments=(
        *(_A, _S, "visibleSize", "numFeatures", "patches"),
        *("gamma", "lambda", "epsilon", "groupMatrix"),
    ),
    terms={"error": "", "weight decay": "gamma", "sparsity": "lambda"},
    reference=_cost,
    bugs=(
        *(NO_MEAN, HALVED_ERROR, HALVED_DECAY, AVERAGED_DECAY),
        *(AVERAGED_SPARSITY, UNGROUPED, UNSMOOTHED),
    ),
    small_case=partial(_small_case, _A),
    learn=partial(_learn, _A),
    packed=False,
    constant_terms=("sparsity",),
    suits=has_free_lengths,
    preset="exercise",
    lighter={"batch": 1000, "iterations": 100},
)
CODES_COST = replace(
    BASES_COST,
    title="codes of sparse coding",
    function="sparseCodingFeatureCost",
    small_case=partial(_small_case, _S),
    learn=partial(_learn, _S),
    constant_terms=("weight decay",),
)
ASSIGNMENTS = (CODES_COST, BASES_COST)
