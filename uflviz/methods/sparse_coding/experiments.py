"""Sparse coding, and topographic coding, in which neighbouring bases share their penalty."""

from dataclasses import replace

from uflviz.data.dataset import Recipe
from uflviz.errors import InputError
from uflviz.methods.sparse_coding import exercise_stage as exercise
from uflviz.methods.sparse_coding.assignment import ASSIGNMENTS
from uflviz.methods.sparse_coding.matlab import DictionaryFormat
from uflviz.methods.sparse_coding.stage import LAMBDA, NON_NEGATIVE, SIGMA, UnitDictionary
from uflviz.methods.sparse_coding.verdict import coding_verdict, topographic_verdict
from uflviz.methods.sparse_coding.views import VIEWS
from uflviz.methods.synthesis_walkthroughs import WALKTHROUGHS, network
from uflviz.training.batches import BATCH
from uflviz.training.common_settings import EXAMPLES, HIDDEN, ITERATIONS, PATCH
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset
from uflviz.training.kinds import Choice, Count, Log
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage

PENALTY = Setting(
    "penalty",
    Choice(("l1", "cauchy")),
    "l1",
    "The penalty on the codes. l1 sets most to exactly 0, and cauchy only shrinks them.",
)
# The exercise's lambda is on another scale, so its penalty comes only with its preset.
SMOOTHED = replace(
    PENALTY,
    kind=Choice(("smoothed-l1",)),
    default="smoothed-l1",
    help="The exercise's penalty, √(s² + ε), on bases of free length. Other presets have others.",
)

QUICK = {"iterations": 150, "examples": 50_000}


def recipe(settings: Settings) -> Recipe:
    return Recipe("photos", "centred", settings[PATCH], settings[EXAMPLES], whiten=True)


def stages(settings: Settings) -> list[Stage]:
    if settings[NON_NEGATIVE] and settings[PENALTY] != "l1":
        raise InputError("Non-negative codes need the L1 penalty. Use --preset l1.")
    if settings[PENALTY] == SMOOTHED.default:
        return [exercise.CodingExercise(settings[HIDDEN])]
    return [UnitDictionary(settings[HIDDEN], cauchy=settings[PENALTY] == "cauchy")]


SPARSE_CODING = Experiment(
    name="sparse-coding",
    title="Sparse coding",
    summary="Build every patch from just a few bases, and the best bases turn out to be edges.",
    order=60,
    settings=(
        LAMBDA,
        SIGMA.only_when(PENALTY, "cauchy"),
        exercise.GAMMA.only_when(PENALTY, SMOOTHED.default),
        exercise.EPSILON.only_when(PENALTY, SMOOTHED.default),
        PENALTY,
        NON_NEGATIVE.only_when(PENALTY, "l1"),
        HIDDEN.at(121),
        PATCH,
        EXAMPLES.at(200_000),
        BATCH.at(512),
        ITERATIONS.at(600),
    ),
    presets=(
        Preset("l1", "121 bases of unit norm for 8 × 8 patches, with an L1 penalty"),
        Preset(
            "cauchy",
            "the same with Olshausen and Field's penalty, log(1 + s²/σ²)",
            (PENALTY.at("cauchy"), replace(LAMBDA, kind=Log(0.002, 1.0), default=0.05)),
        ),
        Preset(
            "exercise",
            "the UFLDL exercise: a smoothed L1, weight decay and closed-form bases",
            (SMOOTHED, *exercise.SETTINGS),
        ),
    ),
    recipe=recipe,
    stages=stages,
    capabilities=frozenset({Capability.RECONSTRUCTS, Capability.LEARNS_EDGES}),
    verdict=coding_verdict,
    matlab=DictionaryFormat(),
    assignments=ASSIGNMENTS,
    views=VIEWS,
    network=network,
    walkthroughs=WALKTHROUGHS,
    explanation=Explanation(
        idea="Each patch is written as a weighted sum of bases. There are more bases than pixels, "
        "so many sums would do, and a penalty on the weights, the codes, picks one that uses few. "
        "Learning alternates: solve for a batch's codes, then move the bases to fit better. Read "
        "as probability, the error is Gaussian noise and the penalty is a prior that is peaked at "
        "0 and has heavy tails.",
        look_for="Noise turns into small oriented edges at every place, angle and scale, like the "
        "receptive fields of the visual cortex. Raise λ: each patch gets fewer bases, so the edges "
        "grow longer. There is no encoder; a new patch's codes have to be solved for.",
        source="Olshausen and Field, Nature 381 (1996); the UFLDL tutorial's sparse coding "
        "exercise.",
    ),
    lessons=(
        Lesson(
            "What is gained and lost with a higher λ?",
            "At λ = 1 a patch uses under a third as many bases as at 0.2, and much more of it is "
            "left unexplained.",
            {"lambda": 1, **QUICK},
            lambda seen, usual: (
                seen["bases_a_patch"] < usual["bases_a_patch"] / 3
                and seen["variance_explained"] < usual["variance_explained"] - 0.2
            ),
            contrast=QUICK,
        ),
        Lesson(
            "Does the scale of the Cauchy penalty matter?",
            "At σ = 3 the codes sit on the parabola at its bottom, which favours no direction: "
            "under half of the bases become edges, against over 90% at σ = 0.1.",
            {"sigma": 3, **QUICK},
            lambda seen, usual: (
                seen["edge_detectors"] < 0.5 * seen["units"]
                and usual["edge_detectors"] > 0.9 * usual["units"]
            ),
            preset="cauchy",
            contrast=QUICK,
            slow=True,
        ),
        Lesson(
            "What if the corner of |s| is rounded off?",
            "At ε = 1 the penalty is a parabola to most codes. A patch uses over twice as many "
            "bases, and a third fewer of them become edges.",
            {"epsilon": 1, "iterations": 100},
            lambda seen, usual: (
                seen["bases_a_patch"] > 2 * usual["bases_a_patch"]
                and seen["edge_detectors"] < 2 / 3 * usual["edge_detectors"]
            ),
            preset="exercise",
            contrast={"iterations": 100},
            slow=True,
        ),
    ),
    contender={"iterations": 300},
)

GROUP = Setting(
    "group",
    Count(1, 141),
    3,
    "The side of each group of neighbours. At 1 there is no map; wider makes it change slowly.",
)

TOPOGRAPHIC_CODING = Experiment(
    name="topographic-coding",
    title="Topographic coding",
    summary="Penalise neighbouring bases as a group, and the edges sort into a map.",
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
    verdict=topographic_verdict,
    matlab=DictionaryFormat(),
    assignments=ASSIGNMENTS,
    views=VIEWS,
    network=network,
    walkthroughs=WALKTHROUGHS,
    explanation=Explanation(
        idea="The bases lie on a grid whose edges are joined, and the penalty falls on each small "
        "window of it: the square root of the window's summed squared codes. Once one basis is "
        "active its neighbours add little penalty, so bases that are often needed together settle "
        "side by side. Nothing else tells them where to go.",
        look_for="Orientation, place and scale change smoothly across the mosaic, and carry on "
        "over its edges, as in the maps of the visual cortex. The coarse bases gather in one "
        "region. Hover over a basis to see its groups.",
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
)

EXPERIMENTS = (SPARSE_CODING, TOPOGRAPHIC_CODING)
