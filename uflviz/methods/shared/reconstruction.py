"""What the methods that reconstruct their inputs share: terms, results, a verdict and a view."""

import numpy as np

from uflviz.analysis.pages import Page
from uflviz.arrays import Array
from uflviz.layers.model import Model
from uflviz.layers.noise import corrupt
from uflviz.methods.shared.corruption import CORRUPTION, NOISE, masking_mean
from uflviz.optim.curvature import subsample
from uflviz.training.experiment import View
from uflviz.training.minibatch import RATE
from uflviz.training.scene import Probe, Scene
from uflviz.training.stage import Task, Term
from uflviz.training.state import Metrics
from uflviz.training.verdict import (
    MANY_DEAD,
    Verdict,
    dead_count,
    final_results,
    joined,
    restored,
    training_progress,
)

SQUARED_ERROR = Term("error", "error", "½ ⟨‖y − x‖²⟩", r"\frac{1}{2m}\sum_i \|y_i - x_i\|^2")
CROSS_ENTROPY = Term(
    "error",
    "error",
    "⟨H(x, y)⟩",
    r"-\frac{1}{m}\sum_i [x_i \cdot \log y_i + (1 - x_i) \cdot \log(1 - y_i)]",
)

_MEASURED = 2000  # examples
_SHOWN = 16
_POOR_SHARE = 0.9  # of the mean example's error


def half_squared(difference: Array) -> float:
    """Return half the squared norm of a row, averaged over the rows."""
    return float(np.square(difference).sum(dtype=np.float64)) / (2 * len(difference))


def reconstruction_results(model: Model, task: Task) -> Metrics:
    """Return the squared error of an example's reconstruction, and that of the mean example.

    Both are means over clean examples: held-out ones, if the stage sees the data and has any.
    """
    held_out = task.data.test or task.data.validation
    x = subsample(held_out.x if held_out and task.below is None else task.x, _MEASURED)
    return {
        "reconstruction_error": 2 * half_squared(model.reconstruct(x) - x),
        "mean_example_error": 2 * half_squared(subsample(task.x, _MEASURED).mean(0) - x),
    }


def error_share(scene: Scene) -> float | None:
    """Return the error as a share of the mean example's, if it can be measured at this state."""
    results = final_results(scene)
    if scene.state.stop and results.get("mean_example_error"):
        return results["reconstruction_error"] / results["mean_example_error"]
    return _training_share(scene)


def _training_share(scene: Scene) -> float | None:
    if scene.dataset is None:
        return None
    x = subsample(scene.data.train.x, 100)
    spread = half_squared(x - x.mean(0))
    return half_squared(scene.model.reconstruct(x) - x) / spread if spread else None


def error_sentence(scene: Scene) -> str:
    if (share := error_share(scene)) is None:
        return training_progress(scene).headline
    return f"The reconstruction error is {share:.0%} of the error of the mean example."


def is_poor(scene: Scene) -> bool:
    """Return whether a finished run has many dead units, or hardly beats the mean example."""
    if not scene.state.finished:
        return False
    return bool(scene.dead.mean() > MANY_DEAD) or (error_share(scene) or 0) > _POOR_SHARE


def reconstruction_verdict(scene: Scene) -> Verdict:
    """Return the error against the mean example's and, for a poor run, the cause and the advice."""
    cause, advice = _diagnosis(scene) if is_poor(scene) else ("", {})
    return Verdict(error_sentence(scene), joined(dead_count(scene), cause), advice)


def _diagnosis(scene: Scene) -> tuple[str, dict[str, float]]:
    """Return why a run is poor, and the settings that should mend it."""
    in_use = {setting.name: scene.settings[setting] for setting in scene.settings.in_use()}
    if advice := restored(scene, RATE, if_above=True):
        return "The rate is too high.", advice
    if scene.state.unresponsive and scene.dead.mean() > MANY_DEAD and RATE.name in in_use:
        cause = "They have stopped responding, which a lower rate makes less likely."
        return cause, {RATE.name: in_use[RATE.name] / 5}
    if (_training_share(scene) or 1) < _POOR_SHARE / 2:
        few = "It does far better on its training examples, so it needs more of them."
        return few if (error_share(scene) or 0) > _POOR_SHARE else "", {}
    if advice := restored(scene, RATE, if_above=False):
        return "The rate is too low.", advice
    if in_use.get(NOISE.name):
        lower = restored(scene, NOISE, if_above=True) or {NOISE.name: in_use[NOISE.name] / 5}
        return "The noise is too high for this data.", lower
    return "", {}


def as_seen(scene: Scene, probe: Probe, x: Array) -> Array:
    """Return the rows x with the noise, if any, that training gives them."""
    settings = scene.settings
    if not settings.values.get(NOISE.name):
        return x
    rng = np.random.default_rng([probe.seed, probe.example])
    mean = masking_mean(scene.data.train.x, scene.layout, settings)
    return corrupt(x, settings[CORRUPTION], settings[NOISE], rng, mean)


def _reconstructions(scene: Scene, probe: Probe) -> Page:
    x = scene.examples(probe, _SHOWN)
    seen = as_seen(scene, probe, x)
    y = scene.model.reconstruct(seen)
    error = f"On these examples, half the squared error averages {half_squared(y - x):.3g}"
    if NOISE.name not in scene.settings.values:
        return Page(f"{error}.", [[scene.tiles("Inputs", x), scene.tiles("Reconstructions", y)]])
    tiles = [scene.tiles("Clean", x), scene.tiles("Corrupted", seen), scene.tiles("Restored", y)]
    return Page(f"{error}, against {half_squared(seen - x):.3g} for the corrupted ones.", [tiles])


RECONSTRUCTIONS = View("reconstructions", "Inputs and reconstructions", _reconstructions)
