"""Views of any classifier, and the diagram and the walkthrough of softmax regression."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uflviz.analysis.confusion import Confusion
from uflviz.analysis.diagram.parts import Example, Network, number
from uflviz.analysis.pages import Page, Table
from uflviz.arrays import Array
from uflviz.layers.softmax import Classifier, log_softmax
from uflviz.methods.shared.diagram import (
    answer,
    class_layer,
    input_columns,
    pointed_unit,
    signed_tiles,
    switched_off,
)
from uflviz.methods.softmax.model import SoftmaxRegression
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.scene import Probe, Scene

_CONFUSIONS, _MISTAKES, _CLASSES = 8, 36, 20  # the most that are shown


def class_name(scene: Scene, index: int) -> str:
    assert scene.layout.classes is not None  # the recipe asks for labels
    return str(scene.layout.classes[index])


def _mistakes(scene: Scene, probe: Probe) -> Page:
    if not isinstance(scene.model, Classifier):
        return Page("There is no classifier yet: the layers are still being pre-trained.")
    name, split = scene.stages[-1].judged_on(scene.data, scene.settings)
    confusion = Confusion.of(scene.model, split)
    wrong = confusion.mistakes()
    caption = f"{len(wrong):,} of {len(split.x):,} {name} examples are classified wrongly."
    if not len(wrong):
        return Page(caption)
    rows = [
        (class_name(scene, true), class_name(scene, taken), f"{confusion.counts[true, taken]:,}")
        for true, taken in confusion.commonest_errors()[:_CONFUSIONS]
    ]
    examples = scene.tiles("The most confident mistakes", split.x[wrong[:_MISTAKES]])
    table = Table("The commonest mistakes", ("true class", "classified as", "times"), rows)
    recalls = [
        (class_name(scene, index), f"{size:,}", f"{right / size:.1%}")
        for index, (right, size) in confusion.recalls().items()
    ]
    by_class = Table("Each class", ("class", "examples", "recall"), recalls)
    return Page(caption, [[examples], [table, by_class]])


def class_network(scene: Scene, probe: Probe) -> Network:
    """Return the diagram of softmax regression: each class with its weights and its probability."""
    model, x = scene.model, scene.input(probe)
    assert isinstance(model, SoftmaxRegression)
    z = model.scores(x)[0]
    off, unit = switched_off(probe, 0, len(z)), pointed_unit(probe, 0, len(z))
    classes = class_layer(scene, _probabilities(z, ~np.isin(np.arange(len(z)), list(off))), z)
    classes = replace(
        classes, filters=scene.filter_tiles(), strength=z - z.min(), off=off, in_mosaic=True
    )
    network = Network(
        "Each class compares the input with its weights. Its link shows the score: blue is "
        f"positive, and orange is negative. {answer(classes)}",
        columns=[*input_columns(scene, probe, x), classes],
    )
    if unit is None:
        return network
    up, down = "Light pixels", "dark pixels"
    if scene.layout.kind != "picture":
        up, down = "Positive weights", "negative ones"
    bias = ", and a bias" * (model.d is not None)
    caption = (
        f"{up} count for class {class_name(scene, unit)}, and {down} against it. Its score is "
        f"{number(z[unit])}: the sum of the input times the weights{bias}."
    )
    product = Example(signed_tiles(scene, "Input × weights", model.T[unit] * x))
    return replace(network.with_column(-2, detail=product), caption=caption, focus=(0, unit))


def _probabilities(z: Array, counted: Array) -> Array:
    """Return the softmax of the scores z among the classes that are counted. Others get 0."""
    p = np.zeros_like(z)
    if counted.any():
        p[counted] = np.exp(log_softmax(z[None, counted])[0])
    return p


def _class_by_class(scene: Scene, probe: Probe) -> Iterator[Network]:
    whole = class_network(scene, probe).with_column(-1, off=None)
    z = whole.layers[0].links
    assert z is not None
    known = np.zeros(len(z), bool)
    for index in np.sort(np.argsort(-z)[:_CLASSES]).tolist():
        known[index] = True
        frame = class_network(scene, replace(probe, pointed=(0, index)))
        so_far = {"activity": z, "scores": True, "known": known.copy(), "links": z * known}
        yield replace(frame.with_column(-1, off=None, **so_far), flow=len(frame.columns) - 1)
    yield replace(
        whole, caption=f"The softmax turns the scores into probabilities. {answer(whole.layers[0])}"
    )


MISTAKES = View("mistakes", "Mistakes", _mistakes)
CLASS_BY_CLASS = Walkthrough("classes", "Class by class", _class_by_class, takes_drawing=True)
