"""The stack's views, and its diagram."""

import numpy as np

from uflviz.analysis.diagram import parts
from uflviz.analysis.pages import Page, Table
from uflviz.arrays import Array
from uflviz.layers.softmax import Classifier, log_softmax
from uflviz.methods.shared.diagram import DenseLayer, layered_network
from uflviz.methods.stack.model import Network, Stack, class_scores
from uflviz.methods.stack.settings import PRETRAINING
from uflviz.training.experiment import View
from uflviz.training.scene import Probe, Scene

_EARLIER_ACCURACIES = {
    "raw_pixel_test_accuracy": "softmax on the examples themselves",
    "test_accuracy_before_fine_tuning": "before fine-tuning",
}
_UNITS = 100  # the most that are shown


def _layer_filters(scene: Scene) -> list[Array]:
    """Return each layer's units in the space of the examples, as (units, inputs)."""
    stack = Stack.within(scene.model)
    return [stack.up_to(depth).filters() for depth in range(1, len(stack.encoders) + 1)]


def _accuracy(scene: Scene, probe: Probe) -> Page:
    results = {name: value for own in scene.state.results for name, value in own.items()}
    if "test_accuracy" not in results:
        return Page("The accuracies appear when a classifier has been trained and tested.")
    last = scene.stages[len(scene.state.results) - 1].name
    labels = _EARLIER_ACCURACIES | {"test_accuracy": f"after the {last} stage"}
    rows = [(label, f"{results[name]:.2%}") for name, label in labels.items() if name in results]
    return Page(
        f"The classifier is right on {results['test_accuracy']:.2%} of the test examples, and on "
        f"{results['training_accuracy']:.2%} of those that it learned from.",
        [[Table("Test accuracy", ("classifier", "right"), rows)]],
    )


def _layers(scene: Scene, probe: Probe) -> Page:
    tiles = [
        scene.tiles(f"Layer {depth}", filters[:_UNITS], limits=None)
        for depth, filters in enumerate(_layer_filters(scene), 1)
    ]
    return Page(
        f"Up to {_UNITS} units of each layer are shown. A deeper unit is drawn as the sum of the "
        "filters below it, each times its weight. That leaves out the sigmoids between the layers.",
        [tiles[first : first + 3] for first in range(0, len(tiles), 3)],
    )


def network(scene: Scene, probe: Probe) -> parts.Network:
    """Return the diagram of the layers that have been trained, and of any classifier on them."""
    model, x = scene.model, scene.input(probe)
    encoders, weights = Stack.within(model).encoders, model.arrays()
    own = 0 if isinstance(model, Network) else len(encoders) - 1  # the layer of `scene.filters`
    in_mosaic = 0 if scene.state.finished else own  # a finished run shows its first stage
    layers, filters = [], None
    for depth, (W, b) in enumerate(encoders):
        if depth == own:
            filters, tiles = scene.filters.reshape(len(W), -1), scene.filter_tiles()
        else:
            filters = W if filters is None else W @ filters
            tiles = scene.tiles("", filters, limits=None)
        stage = depth if depth != in_mosaic and scene.settings[PRETRAINING] else None
        layers.append(DenseLayer(tiles, W, Stack(((W, b),)).encode, depth == in_mosaic, stage))
    if not isinstance(model, Classifier):
        return layered_network(scene, probe, layers, None)

    def probabilities(h: Array) -> Array:
        return np.exp(log_softmax(class_scores(weights, x, h)))

    diagram = layered_network(scene, probe, layers, (weights["T"], probabilities))
    return diagram.with_column(-1, shortcut=weights["S"] @ x[0]) if "S" in weights else diagram


ACCURACY = View("accuracy", "Accuracy", _accuracy)
LAYERS = View("layers", "Every layer", _layers)
