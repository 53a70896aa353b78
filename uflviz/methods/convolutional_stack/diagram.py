"""The diagram of the convolutional stack, and its walkthrough."""

from collections.abc import Iterator

import numpy as np

from uflviz.analysis.diagram.parts import Layer, Network
from uflviz.arrays import Array
from uflviz.layers.convolution import Direct, examples_last
from uflviz.layers.dense import affine, sigmoid
from uflviz.layers.softmax import log_softmax
from uflviz.methods.convolutional.sliding import captioned, map_tiles, sliding, up_the_layers
from uflviz.methods.convolutional_stack.model import ConvolutionalStack
from uflviz.methods.convolutional_stack.network import ConvolutionalNetwork
from uflviz.methods.convolutional_stack.views import stack_of, unit_tiles
from uflviz.methods.shared.diagram import class_layer, input_columns, switched_off, switched_on
from uflviz.training.experiment import Walkthrough
from uflviz.training.scene import Probe, Scene


def network(scene: Scene, probe: Probe) -> Network:
    """Return the layers that have been trained, with their maps, and any classifier on them."""
    model, stack, x = scene.model, stack_of(scene), scene.input(probe)
    in_mosaic = 1 if isinstance(model, ConvolutionalNetwork) else len(stack.encoders)
    columns, below = input_columns(scene, probe, x), x
    for depth, (encoder, shape) in enumerate(zip(stack.encoders, stack.shapes, strict=False)):
        (H,) = ConvolutionalStack(shape, (encoder,)).layers(below)[0]
        shares, peaks = _shares_of_peaks(encoder.K, examples_last(below, shape)), H.max((1, 2))
        off = switched_off(probe, depth, len(H))
        layer = Layer(
            f"Layer {depth + 1}",
            peaks,
            unit_tiles(stack, depth + 1),
            shares if depth else shares.sum(1),
            peaks - np.median(H, (1, 2)),
            map_tiles(H),
            off=off,
            in_mosaic=depth + 1 == in_mosaic,
            noun="Kernel",
        )
        columns.append(layer)
        below = (H.transpose(1, 2, 0) * switched_on(off, len(H))).reshape(1, -1)
    if isinstance(model, ConvolutionalNetwork):
        W1, b1, T, d = (model.dense[name] for name in ("W1", "b1", "T", "d"))
        h = sigmoid(affine(below, W1, b1))[0]
        off = switched_off(probe, len(stack.encoders), len(h))
        shares = (W1 * below).reshape(len(h), -1, stack.shapes[-1][2]).sum(1)
        columns.append(Layer("Dense", h, links=shares, off=off))
        h = h * switched_on(off, len(h))
        columns.append(class_layer(scene, np.exp(log_softmax(affine(h[None], T, d)))[0], T * h))
    return captioned(probe, columns)


def _shares_of_peaks(K: Array, below: Array) -> Array:
    """Return (kernels, maps below): what each map adds to each kernel's strongest response."""
    conv = Direct(K, (len(below), below.shape[2]))
    windows = conv.pictures(below)
    z = conv.correlate(windows).transpose(1, 0, 2, 3).reshape(len(K), -1)
    row, column = np.divmod(z.argmax(1), conv.columns)
    shares: Array = (K * windows[row, :, column].reshape(K.shape)).sum((1, 2))
    return shares


def _slide_and_pool(scene: Scene, probe: Probe) -> Iterator[Network]:
    diagram, stack, x = network(scene, probe), stack_of(scene), scene.input(probe)
    yield from sliding(scene, x, diagram.layers[0], stack.unpooled(1).layers(x)[0][0])
    captions = []
    for depth, (K, _, pool) in enumerate(stack.encoders, 1):
        (rows, columns, maps), side = stack.shapes[depth], stack.up_to(depth).filter_shape[0]
        source = f"all {K.shape[3]} maps of layer {depth - 1}" if depth > 1 else "the input"
        pooling = f", and each {pool} × {pool} block keeps its maximum" * (pool > 1)
        captions.append(
            f"The kernels of layer {depth} slide over {source}{pooling}. That gives {maps} maps "
            f"of {rows} × {columns}. Each kernel sees {side} × {side} pixels of the input."
        )
    captions.append("Each dense unit reads all the values of all the top maps.")
    yield from up_the_layers(diagram, captions)


SLIDE = Walkthrough("layers", "Slide, pool and classify", _slide_and_pool, takes_drawing=True)
