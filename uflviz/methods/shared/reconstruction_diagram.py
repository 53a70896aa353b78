"""The diagram of any model that encodes and decodes, and its walkthrough unit by unit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uflviz.analysis.diagram.parts import Column, Example, Layer, Network, number
from uflviz.analysis.pages import Tiles
from uflviz.analysis.units import filter_norms
from uflviz.arrays import Array
from uflviz.methods.shared.diagram import (
    LINKS,
    error_note,
    input_columns,
    off_words,
    pointed_unit,
    signed_tiles,
    switched_off,
    switched_on,
)
from uflviz.methods.shared.reconstruction import as_seen, half_squared
from uflviz.training.scene import Probe, Scene

_CANDIDATES = 32  # the strongest units, whose shares of the output are measured
_USUAL = 16  # examples, whose largest activity shows what a strong one is
_ONE_BY_ONE = 12  # units in a walkthrough; the weaker ones are added in groups that double in size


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
        if (full := scene.model.full_activity) is None:  # or a nearly silent layer would look lit
            full = float(np.abs(scene.model.layers(scene.examples(Probe(), _USUAL))[-1]).max()) / 2
        layer = Layer(self.title, activity, None, drive, size, maps, full=full, noun=self.noun)
        if len(scene.filters) != len(codes):  # the mosaic shows another layer
            return layer
        strength = size * filter_norms(scene.filters)
        strength[np.argsort(-strength, kind="stable")[_CANDIDATES:]] = 0
        return replace(layer, filters=scene.filter_tiles(), strength=strength, in_mosaic=True)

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

    def addition(self, title: str, part: Array) -> Example:
        """Return a part of the output at full contrast, unless it is too faint to matter."""
        return Example(signed_tiles(self.scene, title, part, float(np.ptp(self.x)) / 16))

    @cached_property
    def _inputs(self) -> list[Column]:
        return input_columns(self.scene, self.probe, self.x, self.seen)

    def network(self) -> Network:
        """Return the diagram, without the units that the probe has switched off."""
        units = len(self.codes)
        off, unit = switched_off(self.probe, 0, units), pointed_unit(self.probe, 0, units)
        on = switched_on(off, units)
        y, detail = self.output(on), None
        error, noun = half_squared(y - self.x), self.noun.lower() if self.noun.istitle() else "unit"
        caption = f"Each {noun} responds to the input, and adds its part to the output. {LINKS}"
        if off:
            whole = half_squared(self.output(np.ones(units, bool)) - self.x)
            caption = f"{off_words(len(off))}, the error is {error:.3g} instead of {whole:.3g}."
        if unit is not None:
            name, part = self.layer.name(unit), self.parts(np.array([unit]), on)
            verb, state = ("adds", "Without") if on[unit] else ("would add", "With")
            other = half_squared(y + (-part if on[unit] else part) - self.x)
            detail = self.addition(f"{name} {verb}", part)
            caption = (
                f"{name} has an activity of {number(self.layer.activity[unit])}. {state} it, the "
                f"error would be {other:.3g} instead of {error:.3g}."
            )
        return self.diagram(caption, y, self.shares(on), detail).with_column(-2, off=off)


def unit_by_unit(reconstruction: Reconstruction) -> Iterator[Network]:
    """Yield the diagram as the units respond, and then add to the output, the strongest first."""
    layer, units = reconstruction.layer, len(reconstruction.codes)
    noun, on = reconstruction.noun.lower(), np.zeros(units, bool)
    shares, y = reconstruction.shares(~on), reconstruction.output(on)
    order = np.lexsort((-np.abs(layer.activity), -np.abs(shares)))
    verb = "slides over the input, and its map shows where it fits"
    opening = reconstruction.diagram(
        f"Each {noun} {verb if layer.maps else 'compares the input with its filter, and responds'}"
        ". None has added to the output yet, so that shows only the decoder's bias.",
        y,
        0 * shares,
        None,
    ).with_column(-2, strength=np.abs(shares))
    yield replace(opening, flow=len(opening.columns) - 2)
    used, active = 0, np.count_nonzero(reconstruction.codes.reshape(units, -1).any(1))
    while used < active:
        new = order[used : min(active, used + 1 if used < _ONE_BY_ONE else 2 * used)]
        used, on[new], before = used + len(new), True, y
        y, unit = reconstruction.output(on), int(new[0])
        title = f"{layer.name(unit)} adds" if len(new) == 1 else f"{len(new):,} more add"
        what = f"{len(new):,} weaker {noun}s add their parts"
        if len(new) == 1:
            what = f"{layer.name(unit)}, whose activity is {layer.value(unit)}, adds its part"
        errors = [half_squared(each - reconstruction.x) for each in (before, y)]
        caption = f"{what}. The error goes from {errors[0]:.3g} to {errors[1]:.3g}."
        caption += " That is the whole reconstruction." * bool(used == active)
        frame = reconstruction.diagram(
            caption, y, shares * on, reconstruction.addition(title, y - before)
        )
        frame = frame.with_column(-2, strength=np.abs(shares))
        yield replace(
            frame, flow=len(frame.columns) - 1, focus=(0, unit) if len(new) == 1 else None
        )
