"""Topographic sparse coding: penalise groups of neighbours, and the bases form a map."""

from uflviz.training import coding_exercise as exercise
from uflviz.training.coding import recipe
from uflviz.training.coding_views import VIEWS
from uflviz.training.common_settings import HIDDEN, PATCH
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset
from uflviz.training.kinds import Count
from uflviz.training.settings import Setting
from uflviz.training.synthesis_walks import WALKS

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
    order=62,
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
    views=VIEWS,
    walks=WALKS,
    explanation=Explanation(
        idea="The bases lie on a grid whose edges are joined, and the penalty falls on each small "
        "window of it: the square root of the window's summed squared codes. Once one basis is "
        "active its neighbours come cheap, so bases that tend to be needed together do best side "
        "by side. Nothing else tells them where to go.",
        look_for="Orientation, place and scale change smoothly across the mosaic, and carry on "
        "over its edges, as in the maps of the visual cortex. The coarse bases gather in one "
        "patch. Hover over a basis to see its groups.",
        source="The UFLDL tutorial's sparse coding exercise, in its topographic form.",
    ),
    lessons=(
        Lesson(
            "Is it the groups that make the map?",
            "With groups of one, neighbours' orientations are unrelated. With groups of 3 × 3 they "
            "mostly agree.",
            {"group": 1, "iterations": 100},
            lambda seen, usual: (
                abs(seen["neighbour_agreement"]) < 0.2 and usual["neighbour_agreement"] > 0.5
            ),
            contrast={"iterations": 100},
            slow=True,
        ),
        Lesson(
            "What if one group spans the whole grid?",
            "The penalty then sees only the codes' total size, and no basis gains by "
            "specialising: under a third become edges.",
            {"group": 11, "lambda": 5e-6, "iterations": 60},
            lambda seen, _: seen["edge_detectors"] < seen["units"] / 3,
            slow=True,
        ),
    ),
    kills=(exercise.LAMBDA, exercise.GAMMA),
    sparsifies=(exercise.LAMBDA,),
)
