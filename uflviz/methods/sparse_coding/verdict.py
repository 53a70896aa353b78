"""What is said of a run of sparse or topographic coding."""

import numpy as np

from uflviz.methods.sparse_coding.exercise_stage import (
    EPSILON,
    GAMMA,
    TopographicCoding,
    neighbour_agreement,
    torus_neighbours,
)
from uflviz.methods.sparse_coding.model import unit_rows
from uflviz.methods.sparse_coding.stage import LAMBDA, SIGMA, scaled_to
from uflviz.training.kinds import rounded
from uflviz.training.scene import Scene
from uflviz.training.verdict import (
    FEW_EDGES,
    MANY_DEAD,
    Verdict,
    dead_count,
    edge_count,
    expects_edges,
    final_results,
    joined,
    restored,
    training_progress,
)

_LITTLE, _MOST, _NEARLY_ALL = 0.25, 0.8, 0.97  # shares of the variance that the codes explain
_EDGES_FORMED = 100  # iterations, before which a lack of edges needs no other cause
_DISORDERED = 0.3  # a lower neighbour agreement is no map


def coding_verdict(scene: Scene) -> Verdict:
    """Return the edges found, or for other data how well and how sparsely it is coded."""
    cause, advice = _diagnosis(scene)
    edges = edge_count(scene) if expects_edges(scene.layout) else ""
    sentences = [edges, _fit(scene), dead_count(scene), cause]
    if not any(sentences[:2]):
        return training_progress(scene)
    headline, *others = filter(None, sentences)
    return Verdict(headline, joined(*others), advice)


def topographic_verdict(scene: Scene) -> Verdict:
    """Return how orderly the map is, followed by the verdict on its codes."""
    coding, (stage,) = coding_verdict(scene), scene.stages
    assert isinstance(stage, TopographicCoding)
    if not expects_edges(scene.layout):
        return Verdict(_likeness(scene), coding.text, coding.advice)
    agreement, cause, advice = neighbour_agreement(scene.census), "", coding.advice
    if scene.state.finished and agreement < _DISORDERED:
        budget = scene.settings.declared["iterations"]
        if stage.width == 1:
            cause = "Groups of one cannot order the map. Start again with groups of 3."
        elif 2 * stage.width > stage.side + 1:
            cause = "The groups span most of the grid. Start again with narrower groups."
        elif scene.state.iteration < budget.default and not advice:
            cause, advice = "The map needs more iterations to form.", {budget.name: budget.default}
    headline = f"Neighbours' orientations agree by {agreement:.2f} (0 is shuffled, 1 is parallel)."
    return Verdict(headline, joined(coding.text, cause), advice)


def _likeness(scene: Scene) -> str:
    """Return a sentence about the order of a map whose bases have no orientation."""
    A = unit_rows(scene.filters.reshape(len(scene.filters), -1))
    neighbours = np.abs([np.vecdot(A, other) for other in torus_neighbours(A)]).mean()
    sample = A[:: 1 + len(A) // 500]
    pairs = np.abs(sample @ sample.T)[~np.eye(len(sample), dtype=bool)]
    others = pairs.mean() if pairs.size else 1.0
    return (
        f"The mean |cosine| is {neighbours:.2f} for neighbours, and {others:.2f} for any two bases."
    )


def _fit(scene: Scene) -> str:
    """Return a sentence about the codes, which are measured when training ends."""
    if not (results := final_results(scene)):
        return ""
    return (
        f"The codes explain {results['variance_explained']:.0%} of the variance, with "
        f"{results['bases_a_patch']:.1f} of {len(scene.filters):,} bases for each example."
    )


def _diagnosis(scene: Scene) -> tuple[str, dict[str, float]]:
    """Return why a finished run is poor, and the settings that should mend it."""
    if not (scene.state.finished and (results := final_results(scene))):
        return "", {}
    explained, used, k = results["variance_explained"], results["bases_a_patch"], len(scene.filters)
    lambda_, usual = scene.settings[LAMBDA], _usual_lambda(scene)
    if explained < _LITTLE or scene.dead.mean() > MANY_DEAD:
        if raised := restored(scene, GAMMA, if_above=True):
            advice = raised | {"lambda": min(lambda_, usual)}
            return "The weight decay gamma is too high, so the bases shrink.", advice
        if explained > _MOST and lambda_ <= usual:
            return "These examples need fewer bases, so the others are unused.", {}
        if used > k / 2:
            return "There are too few bases for these examples. Start again with more.", {}
        return "The sparsity weight lambda is too high, so few bases are used.", {
            "lambda": min(usual, lambda_ / 3)
        }
    no_edges = expects_edges(scene.layout) and scene.census.edges.mean() < FEW_EDGES
    raised = restored(scene, SIGMA, if_above=True) | restored(scene, EPSILON, if_above=True)
    if no_edges and raised:
        return f"{min(raised).capitalize()} is too high, so the codes are not sparse.", raised
    dense = explained > _NEARLY_ALL and used > min(k, scene.layout.pixels) / 2
    if (dense or no_edges) and lambda_ < usual / 2:
        return "The sparsity weight lambda is too low, so the codes are not sparse.", {
            "lambda": usual
        }
    if no_edges and k < scene.layout.pixels / 2:
        return "So few bases must each cover the whole patch. Start again with more.", {}
    no_edges &= scene.state.iteration >= _EDGES_FORMED
    if no_edges and used > scene.layout.pixels / 4:
        cause = "Each patch uses many bases, as it does if there is noise. Raise lambda."
        return cause, {"lambda": rounded(3 * lambda_, 2)}
    if no_edges and explained > _MOST:
        return "The codes are sparse, so these pictures may be made of other shapes.", {}
    return "", {}


def _usual_lambda(scene: Scene) -> float:
    default: float = scene.settings.declared["lambda"].default
    return scaled_to(scene.dataset, default) if scene.dataset else default
