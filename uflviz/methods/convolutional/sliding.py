"""What the diagrams of convolutional classifiers share: a kernel that slides, and a caption."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from uflviz.analysis.diagram.parts import Column, Example, Layer, Network, Photo, number
from uflviz.analysis.pages import Tiles
from uflviz.arrays import Array
from uflviz.methods.shared.diagram import (
    LINKS,
    answer,
    answer_caption,
    layer_by_layer,
    pointed_unit,
)
from uflviz.training.scene import Probe, Scene

_PLACES = 12  # at which a sliding kernel is shown
_MAPS = 7  # of a layer, under the diagram


def map_tiles(maps: Array, title: str = "") -> Tiles:
    """Return maps (units, rows, columns) on one scale, with zero as black or, if signed, grey.

    The strongest few saturate, so that the others are not faint.
    """
    peaks = np.abs(maps).max((1, 2))
    reach = float(np.quantile(peaks, 0.8) or peaks.max())
    return Tiles(title, maps, (-reach if maps.min() < 0 else 0, reach))


def captioned(probe: Probe, columns: Sequence[Column]) -> Network:
    """Return the diagram of these columns, with words on its answer or on the unit pointed at."""
    network = Network("", columns=columns)
    start = answer_caption(network.layers, "maps")
    caption = f"{start} {LINKS}"
    for depth, layer in enumerate(network.layers):
        if (unit := pointed_unit(probe, depth, len(layer.activity))) is not None:
            what = "a strongest response" if layer.maps else "an activity"
            what = "a probability" if layer.classes else what
            caption = f"{layer.name(unit)} has {what} of {layer.value(unit)}. {start}"
    return replace(network, caption=caption)


def sliding(scene: Scene, x: Array, layer: Layer, maps: Array) -> Iterator[Network]:
    """Yield frames in which the first layer's kernels slide over the input x, and fill their maps.

    `maps` are (kernels, rows, columns), before pooling. The strongest kernel is followed closely.
    """
    assert layer.filters is not None
    picture, kernels, (_, rows, columns) = x.reshape(scene.layout.shape), layer.filters, maps.shape
    (height, width), side, whole = picture.shape[:2], kernels.pictures.shape[1], map_tiles(maps)
    unit = int(np.argmax(layer.activity if layer.strength is None else layer.strength))
    name, kernel = layer.name(unit), Tiles(layer.noun, kernels.pictures[unit][None])
    change = np.abs(maps[unit] - maps[unit, 0, 0]).max(1)
    first = int(np.argmax(change > change.max() / 4))  # the row at which the map stops being blank
    bands = np.array_split(np.arange(first * columns, rows * columns), min(rows - first, _PLACES))
    for place in (band[maps[unit].ravel()[band].argmax()] for band in bands):
        i, j = divmod(int(place), columns)
        so_far = maps * (np.arange(rows * columns) <= place).reshape(rows, columns)
        window = Tiles("Window", picture[None, i : i + side, j : j + side], scene.limits)
        outline = j / width, i / height, side / width, side / height
        here = replace(
            layer,
            activity=maps[:, i, j],
            links=maps[:, i, j],
            maps=replace(whole, pictures=so_far),
            off=None,
        )
        own = replace(whole, title="Map so far", pictures=so_far[unit][None])
        yield Network(
            f"Every {layer.noun.lower()} is compared with the window at row {i + 1}, column "
            f"{j + 1}. {name} responds with {number(maps[unit, i, j])}, which goes into its map.",
            columns=[Photo(scene.tiles("Input", x), outline), Example(window), here],
            strip=[Example(window), Example(kernel, sign="×"), Example(own, sign="→", newest=True)],
            strip_title=f"{name} slides over the input",
            focus=(0, unit),
        )


def up_the_layers(network: Network, captions: Sequence[str]) -> Iterator[Network]:
    """Yield the diagram layer by layer, over its strongest maps, with a hidden layer's caption."""
    strip, title, unused = [], "", iter(captions)
    for frame, layer in zip(layer_by_layer(network), network.layers, strict=True):
        if (maps := layer.maps) and layer.strength is not None:
            title = f"{layer.title}: the strongest maps"
            strip = [
                Example(replace(maps, title=layer.name(unit), pictures=maps.pictures[unit][None]))
                for unit in np.argsort(-layer.strength, kind="stable")[:_MAPS].tolist()
            ]
        scores = "Each class gets a score from these, and the scores become probabilities."
        caption = f"{scores} {answer(layer)}" if layer.classes else next(unused)
        yield replace(frame, caption=caption, strip=strip, strip_title=title, strip_length=_MAPS)
