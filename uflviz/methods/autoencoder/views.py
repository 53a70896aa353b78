"""The view and the walkthrough of the dense autoencoders."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from uflviz.analysis.pages import Chart, Page, Series, Table, activations_chart
from uflviz.arrays import Array
from uflviz.methods.autoencoder.model import (
    Autoencoder,
    jacobian_norm,
    jacobian_spectrum,
    saturated_share,
)
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.reconstruction import as_seen, error_tiles, half_squared
from uflviz.training.scene import Probe, Scene

_ONE_BY_ONE = 25  # units; the weaker ones are added together


def _unit_by_unit(scene: Scene, probe: Probe) -> Iterator[Page]:
    net, x = cast(Autoencoder, scene.model), scene.input(probe)
    seen = as_seen(scene, probe, x)
    h = net.encode(seen)[0]
    order = np.argsort(-h * np.linalg.norm(net.W2, axis=0), kind="stable")
    strongest, rest = order[:_ONE_BY_ONE], order[_ONE_BY_ONE:]
    reach = float(np.abs(net.W2[:, order[0]]).max() * h[order[0]])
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
            error_tiles(scene, y - x),
        ]
        falling = Series("", np.array(counts), np.array(errors))
        charts = [
            activations_chart("Activations", shown, int(new[0]) if len(new) == 1 else None),
            Chart("Error", "units added", "½ ‖y − x‖²", [falling]),
        ]
        return Page(caption.format(error=errors[-1]), [pictures, charts], lit)

    none, off = order[:0], np.zeros_like(h)
    yield frame("With every unit off, the decoder gives only its bias.", none, off, off)
    compares = "Each unit compares the input with its filter. The bars show its response."
    yield frame(compares, none, h, h)
    for unit in strongest:
        caption = (
            f"Unit {unit + 1} adds {h[unit]:.2f} times its pattern. The error is {{error:.3g}}."
        )
        yield frame(caption, np.array([unit]), h, (np.arange(len(h)) == unit).astype(h.dtype))
    if len(rest):
        yield frame(f"The other {len(rest):,} units add their patterns.", rest, h, h - used)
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
        "squared norm. The code follows changes along those, and hardly responds to others.",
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


JACOBIAN = View("jacobian", "The Jacobian", _jacobian)
UNIT_BY_UNIT = Walkthrough("units", "Unit by unit", _unit_by_unit, takes_drawing=True)
