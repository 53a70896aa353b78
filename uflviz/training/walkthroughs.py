"""Walkthroughs for any model: its diagram unit by unit, or layer by layer."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uflviz.analysis.diagram.parts import Example, Layer, Network
from uflviz.training.network import Reconstruction, answer, signed_tiles
from uflviz.training.reconstruction import half_squared

_ONE_BY_ONE = 12  # units; the weaker ones are added in groups that double in size


def unit_by_unit(passage: Reconstruction) -> Iterator[Network]:
    """Yield the diagram as the units respond, and then add to the output, the strongest first."""
    scene, layer, units = passage.scene, passage.layer, len(passage.codes)
    noun, on = passage.noun.lower(), np.zeros(units, bool)
    shares, y = passage.shares(~on), passage.output(on)
    order = np.lexsort((-np.abs(layer.activity), -np.abs(shares)))
    verb = "slides over the input, and its map shows where it fits"
    opening = passage.diagram(
        f"Each {noun} {verb if layer.maps else 'compares the input with its filter, and responds'}"
        ". None has added to the output yet, so that shows only the decoder's bias.",
        y,
        0 * shares,
        None,
    ).with_column(-2, strength=np.abs(shares))
    yield replace(opening, flow=len(opening.columns) - 2)
    used, active = 0, np.count_nonzero(passage.codes.reshape(units, -1).any(1))
    while used < active:
        new = order[used : min(active, used + 1 if used < _ONE_BY_ONE else 2 * used)]
        used, on[new], before = used + len(new), True, y
        y, unit = passage.output(on), int(new[0])
        title = f"{layer.name(unit)} adds" if len(new) == 1 else f"{len(new):,} more add"
        what = f"{len(new):,} weaker {noun}s add their parts"
        if len(new) == 1:
            what = f"{layer.name(unit)}, whose activity is {layer.value(unit)}, adds its part"
        errors = [half_squared(each - passage.x) for each in (before, y)]
        caption = f"{what}. The error goes from {errors[0]:.3g} to {errors[1]:.3g}."
        caption += " That is the whole reconstruction." * bool(used == active)
        frame = passage.diagram(
            caption, y, shares * on, Example(signed_tiles(scene, title, y - before))
        )
        frame = frame.with_column(-2, strength=np.abs(shares))
        yield replace(
            frame, flow=len(frame.columns) - 1, focus=(0, unit) if len(new) == 1 else None
        )


def layer_by_layer(network: Network) -> Iterator[Network]:
    """Yield the diagram as each of its layers responds to the one before."""
    places = [i for i, column in enumerate(network.columns) if isinstance(column, Layer)]
    source = "the input"
    for count, (place, layer) in enumerate(zip(places, network.layers, strict=True), 1):
        frame = replace(network, flow=place)
        for later in places:
            unknown = {"known": False, "links": None} if later in places[count:] else {}
            frame = frame.with_column(later, off=None, **unknown)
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
