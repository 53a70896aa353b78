"""The parts from which a method builds its diagram, and the diagram of dense layers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from uflviz.analysis.diagram.parts import Column, Example, Layer, Network, Photo, number
from uflviz.analysis.pages import Tiles
from uflviz.analysis.units import filter_norms
from uflviz.arrays import Array
from uflviz.data.dataset import Dataset
from uflviz.errors import InputError
from uflviz.layers.softmax import Classifier
from uflviz.methods.shared.reconstruction import half_squared
from uflviz.training.scene import Probe, Scene

LINKS = "The widest links carry the most. Blue is positive, and orange is negative."
_EARLY = 100  # examples


def decodes(scene: Scene) -> bool:
    """Return whether the model can turn its codes back into an example."""
    try:
        scene.model.decode(scene.model.layers(scene.examples(Probe(), 1))[-1])
    except InputError:
        return False
    return True


def first_example(dataset: Dataset) -> int:
    """Return the example that the window opens on.

    Most patches are nearly flat, so of those it is an early one with a strong edge, from a photo
    that is more than a fine texture.
    """
    if dataset.places is None or not dataset.originals:
        return 0

    def smooth_variance(pictures: Array) -> Array:
        centred = pictures - pictures.mean((1, 2), keepdims=True)
        products: Array = (centred[:, 1:] * centred[:, :-1]).reshape(len(pictures), -1)
        return np.asarray(products.sum(1) / centred[0].size)

    patches = np.asarray(dataset.train.x[:_EARLY]).reshape(-1, *dataset.layout.shape)
    photos = [photo[None, ::4, ::4] for photo in dataset.originals]
    smoothness = np.array([*(smooth_variance(p)[0] / (p.var() or 1) for p in photos), 0]).clip(0)
    return int(np.argmax(smooth_variance(patches) * smoothness[dataset.places[:_EARLY, 0]]))


def input_note(scene: Scene, probe: Probe) -> str:
    """Return the words under the input: where it comes from or, for a classifier, its label."""
    if probe.drawing is not None or probe.patch:
        return "your drawing" if probe.drawing is not None else "your patch"
    train, classes = scene.data.train, scene.layout.classes
    row = probe.example % len(train.x)
    if train.y is not None and classes is not None and isinstance(scene.model, Classifier):
        return f"label {classes[train.y[row]]}"
    return f"example {row + 1:,}"


def input_columns(scene: Scene, probe: Probe, x: Array, seen: Array | None = None) -> list[Column]:
    """Return the input x, after the photo that it was cut from and before its noisy copy `seen`."""
    noisy, note = seen is not None and seen is not x, input_note(scene, probe)
    title = "Clean" if noisy else "Patch" if scene.layout.patches else "Input"
    columns: list[Column] = [Example(scene.tiles(title, x), note)]
    if noisy and seen is not None:
        columns.append(Example(scene.tiles("Corrupted", seen), error_note(seen, x)))
    if scene.photos and probe.drawing is None:
        columns.insert(0, photo_of(scene, probe))
    return columns


def photo_of(scene: Scene, probe: Probe) -> Photo:
    """Return the one of `scene.photos` that holds the input, as it was before preparation."""
    place = scene.patch_place(probe)
    index = place[0] if place else 0
    tiles = Tiles("Photo", scene.data.originals[index][None], (0, 1))
    if place is None:
        return Photo(tiles, None)
    (height, width), side = scene.photos[index].shape[:2], scene.layout.shape[0]
    return Photo(tiles, (place[2] / width, place[1] / height, side / width, side / height))


def error_note(y: Array, x: Array) -> str:
    return f"error {half_squared(y - x):.3g}"


def signed_tiles(scene: Scene, title: str, row: Array, least: float = 0) -> Tiles:
    """Return values in an example's shape, with zero as mid grey and a scale of at least ±least."""
    reach = max(float(np.abs(row).max()), least) or 1.0
    return scene.tiles(title, row, limits=(-reach, reach))


def switched_off(probe: Probe, layer: int, units: int) -> frozenset[int]:
    return frozenset(unit for own, unit in probe.off if own == layer and unit < units)


def pointed_unit(probe: Probe, layer: int, units: int) -> int | None:
    """Return the unit under the pointer, if it is in this layer."""
    own, unit = probe.pointed or (-1, 0)
    return unit if own == layer and unit < units else None


def switched_on(off: frozenset[int], units: int) -> Array:
    """Return a mask of the units that are not switched off."""
    on = np.ones(units, bool)
    on[list(off)] = False
    return on


def off_words(count: int) -> str:
    return f"With {count} unit{'s' * (count > 1)} switched off"


class DenseLayer(NamedTuple):
    """A hidden layer of sigmoid units."""

    filters: Tiles  # its units, in the shape of an example
    W: Array  # (units, inputs)
    respond: Callable[[Array], Array]  # from rows of its inputs to rows of activities
    in_mosaic: bool
    stage: int | None = None  # as in `Layer`


def class_layer(scene: Scene, p: Array, links: Array | None) -> Layer:
    """Return the labelled classes, with their probabilities p."""
    assert scene.layout.classes is not None  # a classifier refuses data without labels
    names = [str(name) for name in scene.layout.classes[: len(p)]]
    return Layer("Classes", p, links=links, classes=names)


def answer(classes: Layer) -> str:
    best = int(classes.activity.argmax())
    return f"The answer is {classes.classes[best]}, with a probability of {classes.value(best)}."


def answer_caption(layers: Sequence[Layer], features: str) -> str:
    """Return a sentence on the top layer's answer, which counts any units that are switched off."""
    top, off = layers[-1], sum(len(layer.off or ()) for layer in layers)
    said = (
        answer(top) if top.classes else f"No classifier has been trained on these {features} yet."
    )
    return f"{off_words(off)}, {said[0].lower()}{said[1:]}" if off else said


def layered_network(
    scene: Scene,
    probe: Probe,
    layers: Sequence[DenseLayer],
    output: tuple[Array, Callable[[Array], Array]] | None,
) -> Network:
    """Return the diagram of dense layers, and of the classifier on them if there is one.

    `output` holds its weights, and the function from the top layer's rows to probabilities.
    """
    x = scene.input(probe)

    def forward(off: frozenset[tuple[int, int]]) -> list[Layer]:
        below, found = x[0], list[Layer]()
        for depth, (filters, W, respond, in_mosaic, stage) in enumerate(layers):
            h, own = respond(below[None])[0], switched_off(Probe(off=off), depth, len(W))
            title = f"Layer {depth + 1}" if len(layers) > 1 else "Hidden units"
            links, strength = W * below if depth else W @ below, h * filter_norms(W)
            layer = Layer(title, h, filters, links, strength, off=own, full=1)
            found.append(replace(layer, in_mosaic=in_mosaic, stage=stage))
            below = h * switched_on(own, len(h))
        if output:
            found.append(class_layer(scene, output[1](below[None])[0], output[0] * below))
        return found

    found, inputs = forward(probe.off), input_columns(scene, probe, x)
    top, caption = found[-1], f"{answer_caption(found, 'units')} {LINKS}"
    for depth, (filters, W, *_) in enumerate(layers):
        if (unit := pointed_unit(probe, depth, len(W))) is not None:
            layer, state = found[depth], "With" if (depth, unit) in probe.off else "Without"
            own = scene.tiles(f"{layer.name(unit)}'s filter", filters.pictures[unit], limits=None)
            inputs[-1] = replace(inputs[-1], detail=Example(own))  # type: ignore[arg-type]
            caption = f"{layer.name(unit)} has an activity of {number(layer.activity[unit])}."
            if output:
                best, other = int(top.activity.argmax()), forward(probe.off ^ {(depth, unit)})[-1]
                caption += (
                    f" {state} it, class {top.classes[best]} would have {other.activity[best]:.1%} "
                    f"instead of {top.activity[best]:.1%}."
                )
    return Network(caption, columns=[*inputs, *found])


def layer_by_layer(network: Network) -> Iterator[Network]:
    """Yield the diagram as each of its layers responds to the one before."""
    places = [i for i, column in enumerate(network.columns) if isinstance(column, Layer)]
    source = "the input"
    for count, (place, layer) in enumerate(zip(places, network.layers, strict=True), 1):
        frame = replace(network.without_switches(), flow=place)
        for later in places[count:]:
            frame = frame.with_column(later, known=False, links=None)
        strong = f"{np.sum(layer.lit > 0.5):,} of the {len(layer.activity):,} respond strongly"
        where = f" of {layer.title.lower()}" * (sum(not own.classes for own in network.layers) > 1)
        caption = f"Each unit{where} compares {source} with its weights, and {strong}."
        if layer.classes:
            caption = (
                f"Each class gets a score from {source}, and the scores become probabilities. "
                f"{answer(layer)}"
            )
        yield replace(frame, caption=caption)
        source = f"the activities{where}"
