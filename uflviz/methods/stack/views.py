"""Views and walks of the softmax classifier and of the stack."""

from collections.abc import Iterator

import numpy as np

from uflviz.analysis.confusion import Confusion
from uflviz.analysis.pages import Chart, Page, Series, Table, Tiles
from uflviz.arrays import Array
from uflviz.methods.autoencoder.views import activations_chart, signed_tiles
from uflviz.methods.softmax.labels import class_count, held_out
from uflviz.methods.softmax.model import Classifier
from uflviz.methods.stack.model import Network, Stack
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.scene import Probe, Scene

_NO_CLASSIFIER = "There is no classifier yet: the layers are still being pre-trained."
_ACCURACIES = {
    "raw_pixel_test_accuracy": "softmax on raw pixels",
    "test_accuracy_before_fine_tuning": "before fine-tuning",
}


def _name(scene: Scene, index: int) -> str:
    assert scene.layout.classes is not None  # the recipe asks for labels
    return str(scene.layout.classes[index])


def _probability_chart(p: Array) -> Chart:
    bars = Series("", np.arange(len(p)), p, "bars")
    title = "Probabilities" if p.any() else "Probabilities, to come"
    return Chart(title, "class, in order", "probability", [bars], y_range=(0, 1))


def _verdict(scene: Scene, p: Array) -> str:
    best = int(p.argmax())
    return f"The scores become probabilities. The answer is {_name(scene, best)}, at {p[best]:.0%}."


def _layer_pictures(scene: Scene) -> list[Array]:
    encoders = Stack.within(scene.model).encoders
    stacks = (Stack(encoders[:depth]) for depth in range(1, len(encoders) + 1))
    return [stack.filters().reshape(-1, *scene.layout.shape) for stack in stacks]


def _mistakes(scene: Scene, probe: Probe) -> Page:
    if not isinstance(scene.model, Classifier):
        return Page(_NO_CLASSIFIER)
    split = held_out(scene.data, scene.settings)
    confusion = Confusion.of(scene.model, split)
    wrong = confusion.mistakes()
    caption = f"{len(wrong):,} of {len(split.x):,} test examples are classified wrongly."
    if not len(wrong):
        return Page(caption)
    errors = confusion.counts - np.diag(confusion.counts.diagonal())
    cells = (divmod(int(cell), len(errors)) for cell in np.argsort(-errors, None, "stable")[:8])
    rows = [(_name(scene, t), _name(scene, p), f"{errors[t, p]}") for t, p in cells if errors[t, p]]
    surest = scene.tiles("The most confident mistakes", split.x[wrong[:36]])
    return Page(
        caption, [[surest, Table("The commonest", ("true class", "taken for", "times"), rows)]]
    )


def _accuracy(scene: Scene, probe: Probe) -> Page:
    results = {name: value for own in scene.state.results for name, value in own.items()}
    if "test_accuracy" not in results:
        return Page("The accuracies appear when a classifier has been trained.")
    last = scene.stages[len(scene.state.results) - 1].name
    labels = _ACCURACIES | {"test_accuracy": f"after the {last} stage"}
    rows = [(label, f"{results[name]:.2%}") for name, label in labels.items() if name in results]
    return Page(
        f"The classifier is right on {results['test_accuracy']:.2%} of the test examples, and on "
        f"{results['training_accuracy']:.2%} of those that it learned from.",
        [[Table("Test accuracy", ("classifier", "right"), rows)]],
    )


def _layers(scene: Scene, probe: Probe) -> Page:
    tiles = [Tiles(f"Layer {i}", p[:100]) for i, p in enumerate(_layer_pictures(scene), 1)]
    return Page(
        "Up to a hundred units of each layer. A deeper unit is drawn as the pictures of the layer "
        "below, each times its weight, which leaves out the sigmoids between them.",
        [tiles[first : first + 3] for first in range(0, len(tiles), 3)],
    )


def _class_by_class(scene: Scene, probe: Probe) -> Iterator[Page]:
    x, T, shape = scene.input(probe), scene.model.filters(), scene.layout.shape
    z, p, reach = T @ x[0], scene.model.probabilities(x)[0], float(np.abs(T * x).max())
    shown = np.zeros_like(z)

    def frame(caption: str, index: int, probabilities: Array) -> Page:
        pictures = [
            scene.tiles("Input", x),
            Tiles("The class's weights", scene.filters[[index]]),
            signed_tiles("Their product", T[index] * x, shape, reach),
        ]
        bars = Series("", np.arange(len(z)), shown.copy(), "bars")
        scores = Chart("Scores", "class, in order", "score", [bars], marker=index)
        lit = (np.arange(len(z)) == index).astype(np.float32)
        return Page(caption, [pictures, [scores, _probability_chart(probabilities)]], lit)

    for index in np.sort(np.argsort(-z)[:20]).tolist():
        shown[index] = z[index]
        caption = (
            f"Light pixels speak for {_name(scene, index)}, dark against: {z[index]:.2f} in all."
        )
        yield frame(caption, index, 0 * p)
    shown[:] = z
    yield frame(_verdict(scene, p), int(p.argmax()), p)


def _layer_by_layer(scene: Scene, probe: Probe) -> Iterator[Page]:
    x, model = scene.input(probe), scene.model
    H, pictures = [h[0] for h in model.layers(x)], _layer_pictures(scene)
    shown = 0 if isinstance(model, Network) else len(H) - 1  # the layer in the mosaic
    unknown = np.zeros(class_count(scene.data, scene.settings))

    def frame(caption: str, layer: int, h: Array, ranked_by: Array, p: Array = unknown) -> Page:
        chosen = np.resize(np.argsort(-ranked_by, kind="stable"), 9)
        units = Tiles(
            "Leading units" if h.any() else "Leading units, to come",
            pictures[layer][chosen] * h.any(),
        )
        charts = [activations_chart(f"Layer {layer + 1}", h), _probability_chart(p)]
        lit = h if layer == shown else np.zeros_like(H[shown])
        return Page(caption, [[scene.tiles("Input", x), units], charts], lit)

    yield frame("The input, before any layer has seen it.", 0, 0 * H[0], H[0])
    for layer, h in enumerate(H):
        source = f"layer {layer}'s activations" if layer else "the pixels"
        active = f"{np.sum(h > 0.5)} of its {len(h)} units are over half on"
        yield frame(f"Layer {layer + 1} reads {source}: {active}.", layer, h, h)
    if isinstance(model, Classifier):
        p = model.probabilities(x)[0]
        yield frame(_verdict(scene, p), len(H) - 1, H[-1], model.T[p.argmax()] * H[-1], p)


ACCURACY = View("accuracy", "Accuracy", _accuracy)
MISTAKES = View("mistakes", "Mistakes", _mistakes)
LAYERS = View("layers", "Every layer", _layers)
CLASS_BY_CLASS = Walkthrough("classes", "Class by class", _class_by_class, takes_drawing=True)
LAYER_BY_LAYER = Walkthrough("layers", "Layer by layer", _layer_by_layer, takes_drawing=True)
