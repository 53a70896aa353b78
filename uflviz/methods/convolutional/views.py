"""The view, the diagram and the walkthrough of the convolutional autoencoder."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from uflviz.analysis.diagram.parts import Network
from uflviz.analysis.pages import Page, Tiles
from uflviz.methods.convolutional.model import ConvolutionalAutoencoder
from uflviz.methods.shared.reconstruction import as_seen
from uflviz.methods.shared.reconstruction_diagram import Reconstruction, unit_by_unit
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.scene import Probe, Scene


def _feature_maps(scene: Scene, probe: Probe) -> Page:
    seen = as_seen(scene, probe, scene.input(probe))
    net = cast(ConvolutionalAutoencoder, scene.model)
    (maps,), (pooled,) = net.maps(seen), net.maps(seen, net.pool)
    limits = -float(np.abs(maps).max()), float(np.abs(maps).max())
    kept = f"only the strongest response in each {net.pool} × {net.pool} block"
    return Page(
        "Each kernel slides over the input, and its map shows where it fits. "
        f"The decoder gets {kept if net.pool > 1 else 'all of them, since nothing is pooled'}.",
        [
            [scene.tiles("Input", seen), Tiles("Kernels", scene.filters)],
            [Tiles("Feature maps", maps, limits), Tiles("After pooling", pooled, limits)],
        ],
    )


def _reconstruction(scene: Scene, probe: Probe) -> Reconstruction:
    """Return an example, its maps and its reconstruction.

    The maps are drawn before pooling, which would leave only scattered dots at that size.
    """
    whole = Reconstruction.of(scene, probe)
    maps = cast(ConvolutionalAutoencoder, scene.model).maps(whole.seen)[0]
    return replace(whole, title="Kernels and maps", noun="Kernel", maps=maps)


def network(scene: Scene, probe: Probe) -> Network:
    """Return the diagram, in which each kernel is drawn beside its feature map."""
    return _reconstruction(scene, probe).network()


def _kernel_by_kernel(scene: Scene, probe: Probe) -> Iterator[Network]:
    return unit_by_unit(_reconstruction(scene, probe))


FEATURE_MAPS = View("maps", "Kernels and feature maps", _feature_maps)
KERNEL_BY_KERNEL = Walkthrough("kernels", "Kernel by kernel", _kernel_by_kernel, takes_drawing=True)
