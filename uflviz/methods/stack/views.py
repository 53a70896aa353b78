"""The stack's views, and its walkthrough."""

from collections.abc import Iterator

import numpy as np

from uflviz.analysis.pages import Page, Table, activations_chart
from uflviz.arrays import Array
from uflviz.layers.softmax import Classifier
from uflviz.methods.softmax.labels import class_count
from uflviz.methods.softmax.views import answer_caption, probability_chart
from uflviz.methods.stack.model import Network, Stack
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.scene import Probe, Scene

_EARLIER_ACCURACIES = {
    "raw_pixel_test_accuracy": "softmax on the examples themselves",
    "test_accuracy_before_fine_tuning": "before fine-tuning",
}
_UNITS, _LEADING_UNITS = 100, 9  # the most that are shown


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


def _layer_by_layer(scene: Scene, probe: Probe) -> Iterator[Page]:
    x, model = scene.input(probe), scene.model
    H, filters = [h[0] for h in model.layers(x)], _layer_filters(scene)
    in_mosaic = 0 if isinstance(model, Network) else len(H) - 1
    unknown = np.zeros(class_count(scene.data, scene.settings))

    def frame(caption: str, layer: int, h: Array, ranked_by: Array, p: Array = unknown) -> Page:
        chosen = np.resize(np.argsort(-ranked_by, kind="stable"), _LEADING_UNITS)
        title = "Leading units" if h.any() else "Leading units, not yet known"
        units = scene.tiles(title, filters[layer][chosen] * h.any(), limits=None)
        charts = [activations_chart(f"Layer {layer + 1}", h), probability_chart(p)]
        lit = h if layer == in_mosaic else np.zeros_like(H[in_mosaic])
        return Page(caption, [[scene.tiles("Input", x), units], charts], lit)

    yield frame("This is the input, before any layer has read it.", 0, 0 * H[0], H[0])
    for layer, h in enumerate(H):
        source = f"the activations of layer {layer}" if layer else "the input"
        active = f"{np.sum(h > 0.5)} of its {len(h)} units have an activation above 0.5"
        yield frame(f"Layer {layer + 1} reads {source}, and {active}.", layer, h, h)
    if isinstance(model, Classifier):
        p = model.probabilities(x)[0]
        shares_of_score = model.arrays()["T"][p.argmax()] * H[-1]
        yield frame(answer_caption(scene, p), len(H) - 1, H[-1], shares_of_score, p)


ACCURACY = View("accuracy", "Accuracy", _accuracy)
LAYERS = View("layers", "Every layer", _layers)
LAYER_BY_LAYER = Walkthrough("layers", "Layer by layer", _layer_by_layer, takes_drawing=True)
