"""Topographic sparse coding: penalise groups of neighbours, and the bases form a map."""

from uflviz.training import coding_exercise as exercise
from uflviz.training.coding import recipe
from uflviz.training.common_settings import HIDDEN, PATCH
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset
from uflviz.training.kinds import Count
from uflviz.training.settings import Setting

GROUP = Setting(
    "group",
    Count(1, 141),
    3,
    "The side of each group of neighbours. At 1 there is no map; wider makes it change slowly.",
)

EXPERIMENT = Experiment(
    name="topographic-coding",
    title="Topographic coding",
    summary="Let neighbours share the price of being active, and the edges sort into a map.",
    order=70,
    settings=(
        exercise.LAMBDA,
        exercise.GAMMA,
        exercise.EPSILON,
        HIDDEN.at(121),
        GROUP,
        PATCH,
        *exercise.SETTINGS,
    ),
    presets=(Preset("exercise", "11 × 11 bases on a torus, in overlapping groups of 3 × 3"),),
    recipe=recipe,
    stages=lambda settings: [exercise.TopographicCoding(settings[HIDDEN], settings[GROUP])],
    capabilities=frozenset(
        {Capability.RECONSTRUCTS, Capability.LEARNS_EDGES, Capability.HAS_GROUPS}
    ),
)
