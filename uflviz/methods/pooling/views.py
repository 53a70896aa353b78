"""The views, the diagram and the walkthrough of convolution and pooling."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from uflviz.analysis.diagram.parts import Layer, Network
from uflviz.analysis.pages import Page, Table, Tiles
from uflviz.arrays import Array
from uflviz.layers.convolution import examples_last
from uflviz.methods.convolutional.sliding import captioned, map_tiles, sliding, up_the_layers
from uflviz.methods.pooling.model import PooledFeatures
from uflviz.methods.shared.diagram import class_layer, input_columns, switched_off, switched_on
from uflviz.methods.softmax.model import SoftmaxRegression
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.scene import Probe, Scene
from uflviz.training.verdict import final_results

_SHOWN = 36  # filters
_FEATURES = {
    "raw_pixel_test_accuracy": "raw pixels",
    "random_filter_test_accuracy": "random filters, pooled",
    "test_accuracy": "these filters, pooled",
}


def _model_and_maps(scene: Scene, x: Array) -> tuple[PooledFeatures, Array, Array]:
    """Return the model, and one input's maps before and after pooling, each (filters, ...)."""
    model = cast(PooledFeatures, scene.after_stage(0).model)
    h = model.activations(examples_last(x, model.shape))
    return model, h[..., 0].transpose(1, 0, 2), model.pooled(h)[0]


def _maps(scene: Scene, probe: Probe) -> Page:
    x = scene.input(probe)
    model, maps, pooled = _model_and_maps(scene, x)
    shown = np.sort(np.argsort(-pooled.sum((1, 2)), kind="stable")[:_SHOWN])
    return Page(
        f"These are the {len(shown)} filters that respond most. Each map shows where its filter "
        f"fits, and is then averaged over {model.grid} × {model.grid} regions. The classifier "
        f"reads {pooled.size:,} such averages.",
        [
            [scene.tiles("Input", x), Tiles("Filters", scene.filters[shown])],
            [map_tiles(maps[shown], "Feature maps"), map_tiles(pooled[shown], "After pooling")],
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


def network(scene: Scene, probe: Probe) -> Network:
    """Return the filters with their maps, the pooled maps, and any classifier on those."""
    model, x = scene.model, scene.input(probe)
    _, maps, pooled = _model_and_maps(scene, x)
    strength, peaks, off = pooled.sum((1, 2)), maps.max((1, 2)), switched_off(probe, 0, len(maps))
    pooled = pooled * switched_on(off, len(maps))[:, None, None]
    first = Layer("Maps", peaks, scene.filter_tiles(), peaks, strength, map_tiles(maps), off=off)
    links = np.diag(pooled.sum((1, 2)))
    second = Layer(
        "Pooled", pooled.max((1, 2)), None, links, strength, map_tiles(pooled), noun="Map"
    )
    columns = [
        *input_columns(scene, probe, x),
        replace(first, in_mosaic=True, noun="Filter"),
        second,
    ]
    if isinstance(model, SoftmaxRegression):
        shares = (model.T.reshape(-1, *pooled.shape) * pooled).sum((2, 3))
        p = replace(model, below=None).probabilities(pooled.reshape(1, -1))[0]
        columns.append(class_layer(scene, p, shares))
    return captioned(probe, columns)


def _slide_and_pool(scene: Scene, probe: Probe) -> Iterator[Network]:
    diagram, x = network(scene, probe), scene.input(probe)
    model, maps, pooled = _model_and_maps(scene, x)
    yield from sliding(scene, x, diagram.layers[0], maps)
    captions = [
        f"Each of the {len(maps):,} filters now has a map of {maps.shape[1]} × {maps.shape[2]}. "
        "It is light where the filter fits, and zero where the response is below the threshold.",
        f"Each map is averaged over {model.grid} × {model.grid} regions. These {pooled.size:,} "
        "numbers change little when the input moves by a pixel.",
    ]
    yield from up_the_layers(diagram, captions)


SLIDE = Walkthrough("layers", "Slide, pool and classify", _slide_and_pool, takes_drawing=True)
ACCURACY = View("accuracy", "Accuracy", _accuracy)
MAPS = View("maps", "Filters, maps and pooling", _maps)
