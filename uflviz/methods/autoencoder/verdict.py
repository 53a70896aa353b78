"""What is said of an autoencoder's run, and why a poor one is poor."""

from dataclasses import replace
from typing import cast

import numpy as np

from uflviz.analysis.units import EDGE_EXTENT
from uflviz.methods.autoencoder.model import Autoencoder
from uflviz.methods.autoencoder.settings import BETA, CONTRACTION, RHO
from uflviz.methods.shared.reconstruction import error_sentence, is_poor, reconstruction_verdict
from uflviz.optim.curvature import Covariance, subsample
from uflviz.training.common_settings import LAMBDA
from uflviz.training.kinds import rounded
from uflviz.training.minibatch import RATE
from uflviz.training.scene import Scene
from uflviz.training.verdict import (
    FEW_EDGES,
    MANY_DEAD,
    Verdict,
    dead_count,
    edge_count,
    expects_edges,
    joined,
    restored,
)

Diagnosis = tuple[str, dict[str, float]]  # the cause, and the settings that should mend it

_FAINT = 0.1  # of lambda; an error that would bear less than this is mostly noise
_LEAST_DECAY = 1e-9


def sparse_verdict(scene: Scene) -> Verdict:
    """Return the count of edges for patches of pictures, and the error for other examples."""
    cause, advice = _sparse_diagnosis(scene) if scene.state.finished else ("", {})
    headline = edge_count(scene) if expects_edges(scene.layout) else error_sentence(scene)
    return Verdict(headline, joined(dead_count(scene), cause), advice)


def _sparse_diagnosis(scene: Scene) -> Diagnosis:
    if scene.dead.mean() > MANY_DEAD:
        return _why_dead(scene)
    if expects_edges(scene.layout) and scene.census.edges.mean() < FEW_EDGES:
        return _why_no_edges(scene)
    if not expects_edges(scene.layout) and is_poor(scene):
        more = min(0.3, 5 * scene.settings[RHO])
        return "The target activity rho is too low, so the units respond too weakly.", {
            RHO.name: more
        }
    return "", {}


def _why_dead(scene: Scene) -> Diagnosis:
    if advice := restored(scene, RATE, if_above=True):
        return "The rate is too high, so the units saturate.", advice
    if advice := restored(scene, LAMBDA, if_above=True):
        return "The weight decay lambda is too high, so their filters shrink to zero.", advice
    if advice := restored(scene, RHO, if_above=False):
        return "The target activity rho is too low, so they may hardly respond.", advice
    decay = scene.settings[LAMBDA]
    if not decay or scene.dataset is None:
        return "", {}
    lower = min(0.8 * decay, _bearable_decay(scene))
    cause = "For this data and this many units, the weight decay lambda is too high"
    if lower > _FAINT * decay:
        return f"{cause}. Try {rounded(lower):g}.", {LAMBDA.name: rounded(lower)}
    lower = rounded(max(lower / 3, _LEAST_DECAY))  # just past that value, the filters stay tiny
    fewer = "" if scene.dead.all() else ", or fewer units, since little is left to explain"
    return f"{cause}. Try {lower:g}{fewer}.", {LAMBDA.name: lower}


def _bearable_decay(scene: Scene) -> float:
    """Return the lambda below which the dead units would remove more error than their weights cost.

    A small unit gains the error's variance along its direction, times the slopes of both layers.
    """
    x, rho = subsample(scene.data.train.x, 2000), scene.settings[RHO]
    net = cast(Autoencoder, scene.model)
    y = net.reconstruct(x)
    variances = Covariance.of(x - y).variances[::-1]
    directions = max(1, min(int(scene.dead.sum()), len(variances) // 4))
    output_slope = 1 if net.linear else float(np.mean(y * (1 - y)))
    return float(variances[directions - 1]) * rho * (1 - rho) * output_slope


def _why_no_edges(scene: Scene) -> Diagnosis:
    if advice := restored(scene, BETA, if_above=False):
        return "The sparsity weight beta is too low, so the units are not sparse.", advice
    if advice := restored(scene, RHO, if_above=True):
        return "The target activity rho is too high, so the units are not sparse.", advice
    if (scene.census.extent < EDGE_EXTENT).mean() > 1 / 3:
        higher = max(scene.settings.declared[LAMBDA.name].default, 10 * scene.settings[LAMBDA])
        return "Many filters are dots, so the weight decay lambda is too low.", {
            LAMBDA.name: higher
        }
    ends = (replace(scene, state=state) for state in scene.snapshots if state.finished)
    if any(end.dead.mean() > MANY_DEAD for end in ends):  # a higher lambda was tried
        return "", {}
    advice = restored(scene, LAMBDA, if_above=False)
    return "The filters are noisy, so the weight decay lambda is too low." * bool(advice), advice


def contractive_verdict(scene: Scene) -> Verdict:
    verdict, weight = reconstruction_verdict(scene), scene.settings[CONTRACTION]
    if not (is_poor(scene) and weight) or restored(scene, RATE, if_above=True):
        return verdict
    lower = min(scene.settings.declared[CONTRACTION.name].default, weight / 10)
    cause = "The contraction is too high for this data, so the codes ignore the input."
    return Verdict(verdict.headline, joined(dead_count(scene), cause), {CONTRACTION.name: lower})
