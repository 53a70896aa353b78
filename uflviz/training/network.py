"""The diagram of any model, and the parts from which a method builds its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from uflviz.analysis.diagram.parts import Column, Example, Layer, Network, Photo, number
from uflviz.analysis.pages import Tiles
from uflviz.analysis.units import filter_norms
from uflviz.arrays import Array
from uflviz.errors import InputError
from uflviz.layers.softmax import Classifier
from uflviz.training.reconstruction import as_seen, half_squared
from uflviz.training.scene import Probe, Scene

LINKS = "The widest links carry the most. Blue is positive, and orange is negative."
_CANDIDATES = 48  # the strongest units, whose shares of the output are measured
_PHOTO_SIDE = 256  # pixels; a larger photo is reduced


def default_network(scene: Scene, probe: Probe) -> Network:
    """Return the model's input, its units and, if it has one, its output."""
    model, x = scene.model, scene.input(probe)
    if decodes(scene):
        return Reconstruction.of(scene, probe).network()
    h = model.encode(x).reshape(len(scene.filters), -1).max(1)
    columns: list[Column] = [*input_columns(scene, probe, x)]
    if not model.units_are_classes:
        columns.append(Layer("Hidden units", h, scene.filter_tiles(), h, in_mosaic=True))
    if isinstance(model, Classifier):
        classes = class_layer(scene, model.probabilities(x)[0], None)
        own = replace(classes, filters=scene.filter_tiles(), links=h, in_mosaic=True)
        columns.append(own if model.units_are_classes else classes)
    return Network(f"Each unit compares the input with its filter. {LINKS}", columns=columns)


def decodes(scene: Scene) -> bool:
    """Return whether the model can turn its codes back into an example."""
    try:
        scene.model.decode(scene.model.layers(scene.examples(Probe(), 1))[-1])
    except InputError:
        return False
    return True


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
        columns.insert(0, _photo(scene, probe))
    return columns


def _photo(scene: Scene, probe: Probe) -> Photo:
    place = scene.patch_place(probe)
    photo = scene.photos[place[0] if place else 0]
    (height, width), (side, _) = photo.shape[:2], scene.layout.shape[:2]
    step = -(-max(height, width) // _PHOTO_SIDE)
    reduced = photo[::step, ::step]
    mean, reach = float(reduced.mean()), 2.2 * float(reduced.std())
    tiles = Tiles("Photo", reduced[None], (mean - reach, mean + reach))
    if place is None:
        return Photo(tiles, None)
    return Photo(tiles, (place[2] / width, place[1] / height, side / width, side / height))


def error_note(y: Array, x: Array) -> str:
    return f"error {half_squared(y - x):.3g}"


def signed_tiles(scene: Scene, title: str, row: Array) -> Tiles:
    """Return values in an example's shape at full contrast, with zero as mid grey."""
    reach = float(np.abs(row).max()) or 1.0
    return scene.tiles(title, row, limits=(-reach, reach))


def switched_off(probe: Probe, layer: int, units: int) -> frozenset[int]:
    return frozenset(unit for own, unit in probe.off if own == layer and unit < units)


def pointed_unit(probe: Probe, layer: int, units: int) -> int | None:
    """Return the unit under the pointer, if it is in this layer."""
    own, unit = probe.pointed or (-1, 0)
    return unit if own == layer and unit < units else None


def _without(off: frozenset[int], units: int) -> Array:
    """Return a mask of the units that are not switched off."""
    on = np.ones(units, bool)
    on[list(off)] = False
    return on


def _off_words(count: int) -> str:
    return f"With {count} unit{'s' * (count > 1)} switched off"


@dataclass(frozen=True)
class Reconstruction:
    """One input on its way through a model that encodes and decodes."""

    scene: Scene
    probe: Probe
    x: Array  # (1, pixels)
    seen: Array  # x, with any noise that training adds
    codes: Array  # (units,), or (units, rows, columns) for feature maps
    decode: Callable[[Array], Array]
    title: str = "Hidden units"
    noun: str = "Unit"
    drive: Array | None = None  # (units,): what the input gives each; by default filter · input
    maps: Array | None = None  # the feature maps to draw, if they are not the codes

    @classmethod
    def of(cls, scene: Scene, probe: Probe) -> "Reconstruction":
        x = scene.input(probe)
        seen = as_seen(scene, probe, x)
        return cls(scene, probe, x, seen, scene.model.layers(seen)[-1][0], scene.model.decode)

    def output(self, on: Array) -> Array:
        """Return (masks, pixels): the output with only the units in each mask (masks, units)."""
        return self.decode(
            self.codes * on.reshape(-1, len(self.codes), *[1] * (self.codes.ndim - 1))
        )

    @cached_property
    def layer(self) -> Layer:
        scene, codes, flat = self.scene, self.codes, self.codes.reshape(len(self.codes), -1)
        activity, maps = flat.max(1), None
        size, drive = np.abs(activity), activity if self.drive is None else self.drive
        if codes.ndim > 1:
            own = codes if self.maps is None else self.maps
            size, maps = flat.std(1), Tiles("", own - np.median(own, (1, 2), keepdims=True))
        elif self.drive is None and scene.model.filters().shape == (len(codes), self.x.size):
            drive = scene.model.filters() @ self.seen[0]
        if len(scene.filters) != len(codes):  # the mosaic shows another layer
            return Layer(self.title, activity, None, drive, size, maps, noun=self.noun)
        strength = size * filter_norms(scene.filters)
        strength[np.argsort(-strength, kind="stable")[_CANDIDATES:]] = 0
        filters = scene.filter_tiles()
        return Layer(
            self.title, activity, filters, drive, strength, maps, in_mosaic=True, noun=self.noun
        )

    def parts(self, units: Array, on: Array) -> Array:
        """Return (units, pixels): what each of these units adds to the output of those `on`."""
        own = units[:, None] == np.arange(len(on))
        others = self.output(np.vstack([on, on ^ own]))
        parts: Array = (others[0] - others[1:]) * np.where(on[units], 1, -1)[:, None]
        return parts

    def shares(self, on: Array) -> Array:
        """Return (units,): the size of what each strong unit adds, with its activity's sign."""
        assert self.layer.strength is not None
        units = np.argsort(-self.layer.strength, kind="stable")[:_CANDIDATES]
        shares = np.zeros(len(on))
        shares[units] = np.linalg.norm(self.parts(units, on), axis=1)
        signed: Array = shares * np.sign(self.layer.activity) * on
        return signed

    def diagram(self, caption: str, y: Array, shares: Array, detail: Example | None) -> Network:
        """Return the diagram that ends in the output y."""
        title = "Output" if self.seen is self.x else "Restored"
        output = Example(self.scene.tiles(title, y), error_note(y, self.x), "", shares, detail)
        return Network(caption, columns=[*self._inputs, self.layer, output])

    @cached_property
    def _inputs(self) -> list[Column]:
        return input_columns(self.scene, self.probe, self.x, self.seen)

    def network(self) -> Network:
        """Return the diagram, without the units that the probe has switched off."""
        units = len(self.codes)
        off, unit = switched_off(self.probe, 0, units), pointed_unit(self.probe, 0, units)
        on = _without(off, units)
        y, detail = self.output(on), None
        error, noun = half_squared(y - self.x), self.noun.lower() if self.noun.istitle() else "unit"
        caption = f"Each {noun} responds to the input, and adds its part to the output. {LINKS}"
        if off:
            whole = half_squared(self.output(np.ones(units, bool)) - self.x)
            caption = f"{_off_words(len(off))}, the error is {error:.3g} instead of {whole:.3g}."
        if unit is not None:
            name, part = self.layer.name(unit), self.parts(np.array([unit]), on)
            verb, state = ("adds", "Without") if on[unit] else ("would add", "With")
            other = half_squared(y + (-part if on[unit] else part) - self.x)
            detail = Example(signed_tiles(self.scene, f"{name} {verb}", part))
            caption = (
                f"{name} has an activity of {number(self.layer.activity[unit])}. {state} it, the "
                f"error would be {other:.3g} instead of {error:.3g}."
            )
        return self.diagram(caption, y, self.shares(on), detail).with_column(-2, off=off)


class DenseLayer(NamedTuple):
    """A hidden layer of a classifier."""

    filters: Tiles  # its units, in the shape of an example
    W: Array  # (units, inputs)
    respond: Callable[[Array], Array]  # from rows of its inputs to rows of activities
    in_mosaic: bool


def class_layer(scene: Scene, p: Array, links: Array | None) -> Layer:
    """Return the labelled classes, with their probabilities p."""
    assert scene.layout.classes is not None  # a classifier refuses data without labels
    names = [str(name) for name in scene.layout.classes[: len(p)]]
    return Layer("Classes", p, links=links, classes=names)


def answer(classes: Layer) -> str:
    best = int(classes.activity.argmax())
    return f"The answer is class {classes.classes[best]}, with {classes.activity[best]:.0%}."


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
        for depth, (filters, W, respond, in_mosaic) in enumerate(layers):
            h, own = respond(below[None])[0], switched_off(Probe(off=off), depth, len(W))
            title = f"Layer {depth + 1}" if len(layers) > 1 else "Hidden units"
            links, strength = W * below if depth else W @ below, h * filter_norms(W)
            found.append(Layer(title, h, filters, links, strength, off=own, in_mosaic=in_mosaic))
            below = h * _without(own, len(h))
        if output:
            found.append(class_layer(scene, output[1](below[None])[0], output[0] * below))
        return found

    found, inputs = forward(probe.off), input_columns(scene, probe, x)
    top, caption = found[-1], "No classifier has been trained on these units yet."
    if output:
        caption = answer(top)
    if off := sum(len(layer.off or ()) for layer in found):
        caption = f"{_off_words(off)}, {caption[0].lower()}{caption[1:]}"
    caption = f"{caption} {LINKS}"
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
