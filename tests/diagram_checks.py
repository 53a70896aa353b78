"""What must hold for the diagram and the walkthroughs of any run."""

from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from uflviz.analysis.diagram.canvas import Bitmap, Canvas, Curve, Text
from uflviz.analysis.diagram.layout import lay_out
from uflviz.analysis.diagram.parts import Example, Network
from uflviz.reports.diagrams import network_of, walkthroughs_of
from uflviz.training.scene import Probe

SMALL, LARGE = (306, 170), (630, 400)


def values(example):
    return example.tiles.pictures.ravel()


def output(network):
    """Return the last column's values: an example's, or a layer's activities."""
    last = network.columns[-1]
    return values(last) if isinstance(last, Example) else last.activity


def overlap(a, b):
    return min(a.right, b.right) - max(a.x, b.x) > 1 and min(a.bottom, b.bottom) - max(a.y, b.y) > 1


def assert_fits(network, size, pointed=None):
    """Every shape is finite and on the canvas, and no picture covers another."""
    canvas = lay_out(network, Canvas(*size), pointed)
    for shape in canvas.shapes:
        if isinstance(shape, Curve):
            points = shape.points
        else:
            points = shape.box[:2], (shape.box.right, shape.box.bottom)
        assert all(-4 <= x <= size[0] + 4 and -4 <= y <= size[1] + 4 for x, y in points), shape
        assert not (isinstance(shape, Text) and "nan" in shape.text.split())
    pictures = [shape.box for shape in canvas.shapes if isinstance(shape, Bitmap)]
    assert min(min(box[2:]) for box in pictures) >= 2
    assert not any(overlap(*pair) for pair in combinations(pictures, 2))
    assert {layer for layer, _ in canvas.units} == set(range(len(network.layers)))
    return canvas


def assert_diagram_is_the_models(run):
    scene, probe, build = run.scene(), Probe(3), network_of(run.experiment)
    network, x = build(scene, probe), scene.input(probe)
    for size in (SMALL, LARGE):
        assert_fits(network, size)
    examples = [column for column in network.columns if isinstance(column, Example)]
    np.testing.assert_array_equal(values(examples[0]), x[0])
    if network.layers[-1].classes:
        np.testing.assert_allclose(output(network), scene.model.probabilities(x)[0], atol=1e-5)
    else:
        seen = values(examples[-2])[None]
        np.testing.assert_allclose(output(network), scene.model.reconstruct(seen)[0], atol=1e-4)

    first = network.layers[0]
    unit = 0, int(np.argmax(np.abs(first.activity) if first.strength is None else first.strength))
    pointed = build(scene, replace(probe, pointed=unit))
    assert pointed.caption != network.caption
    for size in (SMALL, LARGE):
        assert unit in assert_fits(pointed, size, unit).units
    if first.off is not None and first.activity.any():
        without = build(scene, replace(probe, off=frozenset({unit})))
        assert without.layers[0].value(unit[1]) == "off"
        assert not np.array_equal(output(without), output(network))
        if isinstance(last := pointed.columns[-1], Example):
            lost = output(network) - output(without)
            np.testing.assert_allclose(values(last.detail), lost, atol=1e-5)

    frames = list(islice(walkthroughs_of(run.experiment)[0].frames(scene, probe), 40))
    assert all(isinstance(frame, Network) and frame.caption.endswith(".") for frame in frames)
    assert frames[0].strip or frames[0].layers[0].lit.any() or not first.activity.any()
    for frame in (frames[0], frames[-1]):
        assert_fits(frame, LARGE)
    if not frames[-1].upward:  # a chain wanders, but the others end at the diagram's output
        np.testing.assert_allclose(output(frames[-1]), output(network), atol=1e-4)
