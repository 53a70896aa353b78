"""The view and the walkthrough of the convolutional autoencoder."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from uflviz.analysis.pages import Page, Tiles
from uflviz.arrays import Array
from uflviz.methods.convolutional.model import ConvolutionalAutoencoder
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.reconstruction import as_seen, error_tiles, half_squared
from uflviz.training.scene import Probe, Scene

_ONE_BY_ONE = 40  # kernels; the weaker ones are added together


def _maps(scene: Scene, seen: Array) -> tuple[ConvolutionalAutoencoder, Array, Array, float]:
    """Return the model, one input's maps before and after pooling, and their largest value."""
    net = cast(ConvolutionalAutoencoder, scene.model)
    maps = net.maps(seen)[0]
    return net, maps, net.maps(seen, net.pool)[0], float(np.abs(maps).max())


def _feature_maps(scene: Scene, probe: Probe) -> Page:
    seen = as_seen(scene, probe, scene.input(probe))
    net, maps, pooled, reach = _maps(scene, seen)
    kept = f"only the strongest response in each {net.pool} × {net.pool} block"
    return Page(
        "Each kernel slides over the input, and its map shows where it fits. "
        f"The decoder gets {kept if net.pool > 1 else 'all of them, since nothing is pooled'}.",
        [
            [scene.tiles("Input", seen), Tiles("Kernels", scene.filters)],
            [
                Tiles("Feature maps", maps, (-reach, reach)),
                Tiles("After pooling", pooled, (-reach, reach)),
            ],
        ],
    )


def _kernel_by_kernel(scene: Scene, probe: Probe) -> Iterator[Page]:
    x = scene.input(probe)
    seen = as_seen(scene, probe, x)
    net, maps, pooled, reach = _maps(scene, seen)
    strength = pooled.std((1, 2)) * np.linalg.norm(net.filters(), axis=1)
    order = np.argsort(-strength, kind="stable")
    used = np.zeros_like(pooled)

    def frame(caption: str, new: Array) -> Page:
        used[new] = pooled[new]
        y = net.decode(used[None])
        kernel, own, kept = (a[new].sum(0, keepdims=True) for a in (scene.filters, maps, pooled))
        rows = [
            [
                scene.tiles("Input", seen),
                Tiles("Kernel", kernel),
                Tiles("Feature map", own, (-reach, reach)),
            ],
            [
                Tiles("After pooling", kept, (-reach, reach)),
                scene.tiles("Reconstruction", y),
                error_tiles(scene, y - x),
            ],
        ]
        lit = np.isin(np.arange(len(maps)), new).astype(np.float32)
        return Page(f"{caption}. The error is {half_squared(y - x):.3g}.", rows, lit)

    yield frame("With no map yet, the decoder gives only its bias", order[:0])
    for index in order[:_ONE_BY_ONE]:
        yield frame(
            f"Kernel {index + 1} is added wherever its map kept a response", np.array([index])
        )
    if len(rest := order[_ONE_BY_ONE:]):
        yield frame(f"The other {len(rest):,} kernels are added together", rest)


FEATURE_MAPS = View("maps", "Kernels and feature maps", _feature_maps)
KERNEL_BY_KERNEL = Walkthrough("kernels", "Kernel by kernel", _kernel_by_kernel, takes_drawing=True)
