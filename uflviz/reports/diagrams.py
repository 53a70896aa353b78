"""The diagram and the walkthroughs of any experiment: its own, or else the usual ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from uflviz.analysis.diagram.parts import Column, Layer, Network
from uflviz.layers.softmax import Classifier
from uflviz.methods.shared.diagram import (
    LINKS,
    class_layer,
    decodes,
    input_columns,
    layer_by_layer,
    pointed_unit,
)
from uflviz.methods.shared.reconstruction_diagram import Reconstruction, unit_by_unit
from uflviz.training.experiment import Experiment, Walkthrough
from uflviz.training.scene import Probe, Scene


def default_network(scene: Scene, probe: Probe) -> Network:
    """Return the model's input, its units and, if it has one, its output."""
    model, x = scene.model, scene.input(probe)
    if decodes(scene):
        return Reconstruction.of(scene, probe).network()
    h = model.encode(x).reshape(len(scene.filters), -1).max(1)
    columns: list[Column] = [*input_columns(scene, probe, x)]
    if not model.units_are_classes:
        columns.append(Layer("Hidden units", h, scene.filter_tiles(), h, in_mosaic=True))
    if isinstance(model, Classifier):
        classes = class_layer(scene, model.probabilities(x)[0], None)
        own = replace(classes, filters=scene.filter_tiles(), links=h, in_mosaic=True)
        columns.append(own if model.units_are_classes else classes)
    network = Network(f"Each unit compares the input with its filter. {LINKS}", columns=columns)
    for depth, layer in enumerate(network.layers):
        if (unit := pointed_unit(probe, depth, len(layer.activity))) is not None:
            return replace(
                network, caption=f"{layer.name(unit)} responds with {layer.value(unit)}."
            )
    return network


def network_of(experiment: Experiment) -> Callable[[Scene, Probe], Network]:
    return experiment.network or default_network


def walkthroughs_of(experiment: Experiment) -> Sequence[Walkthrough]:
    usual = Walkthrough("steps", "Step by step", partial(_frames, experiment), takes_drawing=True)
    return experiment.walkthroughs or (usual,)


def _frames(experiment: Experiment, scene: Scene, probe: Probe) -> Iterator[Network]:
    if experiment.network is None and decodes(scene):
        return unit_by_unit(Reconstruction.of(scene, probe))
    return layer_by_layer(network_of(experiment)(scene, probe))
