"""The views of convolution and pooling."""

from typing import cast

import numpy as np

from uflviz.analysis.pages import Page, Table, Tiles
from uflviz.arrays import Array
from uflviz.layers.convolution import examples_last
from uflviz.methods.pooling.model import PooledFeatures
from uflviz.training.experiment import View
from uflviz.training.scene import Probe, Scene
from uflviz.training.verdict import final_results

_SHOWN = 36  # filters
_FEATURES = {
    "raw_pixel_test_accuracy": "raw pixels",
    "random_filter_test_accuracy": "random filters, pooled",
    "test_accuracy": "these filters, pooled",
}


def passage(scene: Scene, x: Array) -> tuple[PooledFeatures, Array, Array]:
    """Return the model, and one input's maps before and after pooling, each (filters, ...)."""
    model = cast(PooledFeatures, scene.after_stage(0).model)
    h = model.activations(examples_last(x, model.shape))
    return model, h[..., 0].transpose(1, 0, 2), model.pooled(h)[0]


def _maps(scene: Scene, probe: Probe) -> Page:
    x = scene.input(probe)
    model, maps, pooled = passage(scene, x)
    shown = np.sort(np.argsort(-pooled.sum((1, 2)), kind="stable")[:_SHOWN])
    return Page(
        f"These are the {len(shown)} filters that respond most. Each map shows where its filter "
        f"fits, and is then averaged over {model.grid} × {model.grid} regions. The classifier "
        f"reads {pooled.size:,} such averages.",
        [
            [scene.tiles("Input", x), Tiles("Filters", scene.filters[shown])],
            [
                Tiles("Feature maps", maps[shown], (0, float(maps.max()))),
                Tiles("After pooling", pooled[shown], (0, float(pooled.max()))),
            ],
        ],
    )


def _accuracy(scene: Scene, probe: Probe) -> Page:
    results = final_results(scene)
    rows = [(label, f"{results[name]:.2%}") for name, label in _FEATURES.items() if name in results]
    if not rows:
        return Page("The accuracies appear when the classifier has been trained and tested.")
    return Page(
        "Each row is the same softmax classifier, with the same labels, on other features.",
        [[Table("Test accuracy", ("features", "right"), rows)]],
    )


ACCURACY = View("accuracy", "Accuracy", _accuracy)
MAPS = View("maps", "Filters, maps and pooling", _maps)
