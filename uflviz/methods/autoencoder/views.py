"""The view of a dense autoencoder's Jacobian."""

from typing import cast

import numpy as np

from uflviz.analysis.pages import Chart, Page, Series, Table
from uflviz.methods.autoencoder.model import (
    Autoencoder,
    jacobian_norm,
    jacobian_spectrum,
    saturated_share,
)
from uflviz.training.experiment import View
from uflviz.training.scene import Probe, Scene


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
