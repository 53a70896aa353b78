"""Views and walks of the dense autoencoders."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from uflviz.analysis.pages import Chart, Page, Series, Table
from uflviz.arrays import Array
from uflviz.methods.autoencoder.contractive import jacobian_norm, jacobian_spectrum, saturated_share
from uflviz.methods.autoencoder.model import Autoencoder
from uflviz.methods.autoencoder.stage import NOISE, corrupted
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.scene import Probe, Scene

_SHOWN = 16
_ONE_BY_ONE = 25  # units; the weaker ones arrive together


def as_seen(scene: Scene, probe: Probe, x: Array) -> Array:
    """The rows x with the noise, if any, that training gives them."""
    if not scene.settings.values.get(NOISE.name):
        return x
    return corrupted((x,), scene.settings, np.random.default_rng([probe.seed, probe.example]))[0]


def activations_chart(title: str, h: Array, marker: int | None = None) -> Chart:
    bars = Series("", np.arange(len(h)) + 1, h, "bars")
    return Chart(title, "unit", "activation", [bars], marker=None if marker is None else marker + 1)


def half_squared(difference: Array) -> float:
    return float(np.square(difference).sum()) / (2 * len(difference))


def _reconstructions(scene: Scene, probe: Probe) -> Page:
    x = scene.examples(probe, _SHOWN)
    seen = as_seen(scene, probe, x)
    y = scene.model.reconstruct(seen)
    error = f"On these examples, half the squared error averages {half_squared(y - x):.3g}"
    if NOISE.name not in scene.settings.values:
        return Page(f"{error}.", [[scene.tiles("Inputs", x), scene.tiles("Reconstructions", y)]])
    tiles = [scene.tiles("Clean", x), scene.tiles("Corrupted", seen), scene.tiles("Restored", y)]
    return Page(f"{error}, against {half_squared(seen - x):.3g} for the corrupted ones.", [tiles])


def _unit_by_unit(scene: Scene, probe: Probe) -> Iterator[Page]:
    net, x = cast(Autoencoder, scene.model), scene.input(probe)
    seen = as_seen(scene, probe, x)
    h = net.encode(seen)[0]
    order = np.argsort(-h * np.linalg.norm(net.W2, axis=0), kind="stable")
    strongest, rest = order[:_ONE_BY_ONE], order[_ONE_BY_ONE:]
    reach = float(np.abs(net.W2[:, order[0]]).max() * h[order[0]])
    black, white = scene.limits
    used, counts, errors = np.zeros_like(h), [], []

    def frame(caption: str, new: Array, shown: Array, lit: Array) -> Page:
        used[new] = h[new]
        y = net.decode(used[None])
        counts.append(np.count_nonzero(used))
        errors.append(half_squared(y - x))
        pictures = [
            scene.tiles("Input", seen),
            scene.tiles("Contribution", net.W2[:, new] @ h[new], limits=(-reach, reach)),
            scene.tiles("Reconstruction", y),
            scene.tiles("Error", y - x, limits=(black - white, white - black)),
        ]
        falling = Series("", np.array(counts), np.array(errors))
        charts = [
            activations_chart("Activations", shown, int(new[0]) if len(new) == 1 else None),
            Chart("Error", "units added", "½ ‖y − x‖²", [falling]),
        ]
        return Page(caption.format(error=errors[-1]), [pictures, charts], lit)

    none, off = order[:0], np.zeros_like(h)
    yield frame("The input. With every unit off, the decoder gives only its bias.", none, off, off)
    yield frame("Each unit holds the input against its filter, and is this active.", none, h, h)
    for unit in strongest:
        caption = f"Unit {unit + 1} adds its pattern, times {h[unit]:.2f}: error {{error:.3g}}."
        yield frame(caption, np.array([unit]), h, (np.arange(len(h)) == unit).astype(h.dtype))
    if len(rest):
        yield frame(f"The other {len(rest):,} units add theirs together.", rest, h, h - used)
    yield frame("That is the whole reconstruction. The error left is {error:.3g}.", none, h, h)


def _jacobian(scene: Scene, probe: Probe) -> Page:
    net, x = cast(Autoencoder, scene.model), scene.input(probe)
    h = net.encode(scene.examples(probe, 500))
    values, directions = jacobian_spectrum(net.W1, net.encode(x)[0])
    power = np.cumsum(np.square(values, dtype=np.float64))
    needed = int(np.searchsorted(power, 0.9 * power[-1])) + 1
    spectrum = Series("", np.arange(1, len(values) + 1), values)
    figures = [
        ("mean norm of the Jacobian", f"{jacobian_norm(net.W1, h):.3f}"),
        ("its norm at this example", f"{power[-1] ** 0.5:.3f}"),
        ("its largest singular value", f"{values[0]:.3f}"),
        ("saturated units", f"{saturated_share(h):.1%}"),
    ]
    return Page(
        f"At this example, {needed} of {scene.layout.pixels} directions hold 90% of the Jacobian's "
        "squared norm. The code follows changes along those, and hardly notices the rest.",
        [
            [
                scene.tiles("Example", x),
                scene.tiles("Leading directions", directions[:9], limits=None),
            ],
            [
                Chart("Singular values of the Jacobian", "rank", "singular value", [spectrum]),
                Table("Contraction", ("measure", "value"), figures),
            ],
        ],
    )


RECONSTRUCTIONS = View("reconstructions", "Inputs and reconstructions", _reconstructions)
JACOBIAN = View("jacobian", "The Jacobian", _jacobian)
UNIT_BY_UNIT = Walkthrough("units", "Unit by unit", _unit_by_unit, takes_drawing=True)
