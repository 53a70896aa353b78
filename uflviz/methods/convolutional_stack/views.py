"""The views of the convolutional stack."""

from uflviz.analysis.pages import Page, Tiles
from uflviz.methods.convolutional.sliding import map_tiles
from uflviz.methods.convolutional_stack.model import ConvolutionalStack
from uflviz.methods.convolutional_stack.network import ConvolutionalNetwork
from uflviz.training.experiment import View
from uflviz.training.scene import Probe, Scene

_SHOWN = 64  # units of each layer


def stack_of(scene: Scene) -> ConvolutionalStack:
    """Return the convolutional layers of the model that any of the stages has left."""
    model = scene.model.stack if isinstance(scene.model, ConvolutionalNetwork) else scene.model
    assert isinstance(model, ConvolutionalStack)
    return model


def unit_tiles(stack: ConvolutionalStack, depth: int, most: int | None = None) -> Tiles:
    """Return the units of the layer at this depth, counted from 1, in pixel space."""
    layers = stack.up_to(depth)
    return Tiles(f"Layer {depth}", layers.filters().reshape(-1, *layers.filter_shape)[:most])


def _in_rows(tiles: list[Tiles]) -> list[list[Tiles]]:
    across = 3 if len(tiles) % 3 == 0 else 2
    return [tiles[first : first + across] for first in range(0, len(tiles), across)]


def _layers(scene: Scene, probe: Probe) -> Page:
    stack = stack_of(scene)
    tiles = [unit_tiles(stack, depth, _SHOWN) for depth in range(1, len(stack.encoders) + 1)]
    sides = ", ".join(str(own.pictures.shape[1]) for own in tiles)
    return Page(
        "A deeper unit is drawn in pixel space, as the sum of the kernels below it, each times its "
        "weights. That leaves out the tanh, and treats max-pooling as a mean. The side of the "
        f"square that a unit sees, in pixels, is {sides}.",
        _in_rows(tiles),
    )


def _maps(scene: Scene, probe: Probe) -> Page:
    x, tiles = scene.input(probe), []
    for depth, (maps, *_) in enumerate(stack_of(scene).layers(x), 1):
        title = f"Layer {depth}: {len(maps)} maps of {maps.shape[1]} × {maps.shape[2]}"
        tiles.append(map_tiles(maps[:_SHOWN], title))
    return Page(
        "Each layer's kernels slide over all the maps below, and the new maps are pooled. Deeper "
        "maps are smaller, and each of their values depends on more of the input.",
        _in_rows([scene.tiles("Input", x), *tiles]),
    )


LAYERS = View("layers", "Every layer", _layers)
MAPS = View("maps", "Feature maps", _maps)
