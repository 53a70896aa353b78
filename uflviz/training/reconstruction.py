"""What the methods that reconstruct their inputs share: terms, results and a view."""

import numpy as np

from uflviz.analysis.pages import Page, Tiles
from uflviz.arrays import Array
from uflviz.layers.model import Model
from uflviz.layers.noise import corrupt
from uflviz.optim.curvature import subsample
from uflviz.training.corruption import CORRUPTION, NOISE, blank_of
from uflviz.training.experiment import View
from uflviz.training.scene import Probe, Scene
from uflviz.training.stage import Task, Term
from uflviz.training.state import Metrics

SQUARED_ERROR = Term("error", "error", "½ ⟨‖y − x‖²⟩", r"\frac{1}{2m}\sum_i \|y_i - x_i\|^2")
CROSS_ENTROPY = Term(
    "error",
    "error",
    "⟨H(x, y)⟩",
    r"-\frac{1}{m}\sum_i [x_i \cdot \log y_i + (1 - x_i) \cdot \log(1 - y_i)]",
)

_MEASURED = 2000  # examples
_SHOWN = 16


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


def as_seen(scene: Scene, probe: Probe, x: Array) -> Array:
    """Return the rows x with the noise, if any, that training gives them."""
    settings = scene.settings
    if not settings.values.get(NOISE.name):
        return x
    rng = np.random.default_rng([probe.seed, probe.example])
    blank = blank_of(scene.data.train.x, settings)
    return corrupt(x, settings[CORRUPTION], settings[NOISE], rng, blank)


def error_tiles(scene: Scene, difference: Array) -> Tiles:
    """Return reconstructions less their inputs, with zero as mid grey."""
    black, white = scene.limits
    return scene.tiles("Error", difference, limits=(black - white, white - black))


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
