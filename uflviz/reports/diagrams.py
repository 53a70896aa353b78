"""The diagram and the walkthroughs of any experiment: its own, or else the usual ones."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from uflviz.analysis.diagram.parts import Network
from uflviz.training.experiment import Experiment, Walkthrough
from uflviz.training.network import Reconstruction, decodes, default_network
from uflviz.training.scene import Probe, Scene
from uflviz.training.walkthroughs import layer_by_layer, unit_by_unit


def network_of(experiment: Experiment) -> Callable[[Scene, Probe], Network]:
    return experiment.network or default_network


def walkthroughs_of(experiment: Experiment) -> Sequence[Walkthrough]:
    usual = Walkthrough("steps", "Step by step", partial(_frames, experiment), takes_drawing=True)
    return experiment.walkthroughs or (usual,)


def _frames(experiment: Experiment, scene: Scene, probe: Probe) -> Iterator[Network]:
    if experiment.network is None and decodes(scene):
        return unit_by_unit(Reconstruction.of(scene, probe))
    return layer_by_layer(network_of(experiment)(scene, probe))
