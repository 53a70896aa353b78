"""Sparse coding, and topographic coding, in which neighbouring bases share their penalty."""

from dataclasses import replace

from uflviz.data.dataset import Dataset, Recipe
from uflviz.errors import InputError
from uflviz.methods.shared.synthesis_walkthroughs import WALKTHROUGHS, network
from uflviz.methods.sparse_coding import exercise_stage as exercise
from uflviz.methods.sparse_coding.assignment import ASSIGNMENTS
from uflviz.methods.sparse_coding.matlab import DictionaryFormat
from uflviz.methods.sparse_coding.restoration.denoising import denoising
from uflviz.methods.sparse_coding.restoration.inpainting import inpainting
from uflviz.methods.sparse_coding.stage import (
    LAMBDA,
    NON_NEGATIVE,
    SIGMA,
    UnitDictionary,
    scaled_to,
)
from uflviz.methods.sparse_coding.verdict import coding_verdict, topographic_verdict
from uflviz.methods.sparse_coding.views import VIEWS
from uflviz.training.batches import BATCH
from uflviz.training.common_settings import EXAMPLES, HIDDEN, ITERATIONS, PATCH
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
)
from uflviz.training.kinds import Choice, Count, Log
from uflviz.training.restorer import Restorer
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage

PENALTY = Setting(
    "penalty",
    Choice(("l1", "cauchy")),
    "l1",
    "The penalty on the codes. L1 sets most of them to exactly 0, and Cauchy only shrinks them.",
    label="Penalty",
)
# The exercise's lambda is on another scale, so its penalty comes only with its preset.
SMOOTHED = replace(
    PENALTY,
    kind=Choice(("smoothed-l1",)),
    default="smoothed-l1",
    help="The exercise's penalty, √(s² + ε), on bases of free length. Other presets have others.",
)

QUICK = {"iterations": 150, "examples": 50_000}


def _lambda_for(data: Dataset, settings: Settings) -> float:
    """Return the default lambda. A table's features are larger than the pixels of a patch."""
    is_record = data.layout.kind == "record" and settings[PENALTY] == "l1"
    return scaled_to(data, LAMBDA.default) if is_record else LAMBDA.default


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
    summary="Build each patch from only a few bases, and the bases become edges.",
    order=60,
    settings=(
        replace(LAMBDA, for_data=_lambda_for),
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
        Preset("l1", "121 bases, with an L1 penalty"),
        Preset(
            "cauchy",
            "Olshausen and Field's Cauchy penalty",
            (PENALTY.at("cauchy"), replace(LAMBDA, kind=Log(0.002, 1.0), default=0.05)),
        ),
        Preset(
            "exercise",
            "The UFLDL exercise: a smoothed L1 penalty",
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
    restorer=Restorer(denoising, inpainting),
    explanation=Explanation(
        idea="Each patch is written as a weighted sum of bases. The weights are its codes. There "
        "are more bases than pixels, so many sums would fit, and a penalty on the codes "
        "picks one that uses few bases. Learning repeats two steps: find the codes of a "
        "batch, and then change the bases to fit it better. In terms of probability, the "
        "error is Gaussian noise, and the penalty is a prior with a peak at 0 and heavy "
        "tails.",
        look_for="The bases start as noise and become small edges of every position, angle and "
        "scale, like the receptive fields of the visual cortex. If you raise λ, each patch "
        "uses fewer bases, and the edges grow longer. There is no encoder: the codes of a "
        "new patch are found by optimisation.",
        source="Olshausen and Field, Nature 381 (1996); the UFLDL tutorial's sparse coding "
        "exercise.",
    ),
    lessons=(
        Lesson(
            "What is gained and lost with a higher λ?",
            "The codes are sparser, but less accurate. At λ = 1 a patch uses under a third as "
            "many bases as at 0.2, and much less of its variance is explained.",
            {"lambda": 1, **QUICK},
            lambda seen, usual: (
                seen["bases_a_patch"] < usual["bases_a_patch"] / 3
                and seen["variance_explained"] < usual["variance_explained"] - 0.2
            ),
            contrast=QUICK,
            evidence={
                "bases_a_patch": "Bases used for each patch",
                "variance_explained": "Share of the variance explained",
            },
            predictions=(
                "Patches use fewer bases, and are reconstructed equally well.",
                "Patches use fewer bases, and are reconstructed less well.",
                "Patches use more bases.",
            ),
            right=1,
        ),
        Lesson(
            "Does the scale of the Cauchy penalty matter?",
            "Yes. At σ = 3 the penalty is nearly a parabola for codes of this size, and a "
            "parabola does not favour sparse codes. Under half of the bases become edges, "
            "compared with over 90% at σ = 0.1.",
            {"sigma": 3, **QUICK},
            lambda seen, usual: (
                seen["edge_detectors"] < 0.5 * seen["units"]
                and usual["edge_detectors"] > 0.9 * usual["units"]
            ),
            preset="cauchy",
            contrast=QUICK,
            slow=True,
            evidence={"edge_detectors": "Edge detectors", "units": "Units in all"},
            predictions=(
                "No. Both runs learn edges.",
                "Yes. A large σ gives more edges.",
                "Yes. A large σ gives fewer edges.",
            ),
            right=2,
        ),
        Lesson(
            "What happens if the penalty |s| is smoothed too much?",
            "At ε = 1 the penalty is nearly a parabola for most codes, so they are no longer "
            "sparse. A patch uses over twice as many bases, and at least a third fewer bases "
            "become edges.",
            {"epsilon": 1, "iterations": 100},
            lambda seen, usual: (
                seen["bases_a_patch"] > 2 * usual["bases_a_patch"]
                and seen["edge_detectors"] < 2 / 3 * usual["edge_detectors"]
            ),
            preset="exercise",
            contrast={"iterations": 100},
            slow=True,
            evidence={
                "bases_a_patch": "Bases used for each patch",
                "edge_detectors": "Edge detectors",
            },
            predictions=(
                "Patches use more bases, and fewer edges form.",
                "Patches use fewer bases, and more edges form.",
            ),
            right=0,
        ),
    ),
    contender={"iterations": 300},
    group="Other ways to learn features",
    exercise="UFLDL: Sparse Coding",
    suggestions=(
        Suggestion(
            "Drag λ to 1",
            {"lambda": 1},
            "Raise the sparsity penalty, and watch the edges grow longer.",
        ),
        Suggestion("Put λ back to 0.2", {"lambda": 0.2}, "Restore the usual penalty."),
    ),
)

GROUP = Setting(
    "group",
    Count(1, 141),
    3,
    "The side of each group of neighbouring bases. At 1 there is no map. Larger groups "
    "make it change more slowly.",
    label="Group size",
)

TOPOGRAPHIC_CODING = Experiment(
    name="topographic-coding",
    title="Topographic coding",
    summary="Penalise neighbouring bases as a group, and similar edges end up side by side.",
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
    presets=(Preset("exercise", "The UFLDL exercise: groups of 3 × 3"),),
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
        idea="The bases lie on a grid whose opposite sides are joined. The penalty applies to "
        "each small group of neighbours: it is the square root of the sum of their squared "
        "codes. Once one basis is active, its neighbours add little to the penalty. So "
        "bases that are often needed together end up side by side.",
        look_for="Angle, position and scale change smoothly across the grid, as in the maps of the "
        "visual cortex. The map continues from each side to the opposite one. Point at a "
        "basis to see its groups.",
        source="The UFLDL tutorial's sparse coding exercise, in its topographic form.",
    ),
    lessons=(
        Lesson(
            "Do neighbouring bases still look alike without groups?",
            "No. With groups of one, the angles of neighbours are unrelated. With groups of 3 × "
            "3, they mostly agree.",
            {"group": 1, "iterations": 100},
            lambda seen, usual: (
                abs(seen["neighbour_agreement"]) < 0.2 and usual["neighbour_agreement"] > 0.5
            ),
            contrast={"iterations": 100},
            slow=True,
            evidence={"neighbour_agreement": "Agreement of neighbours' angles"},
            predictions=(
                "Yes. Neighbours still have similar angles.",
                "No. Their angles are unrelated.",
            ),
            right=1,
        ),
        Lesson(
            "What happens if one group covers the whole grid?",
            "Under a third of the bases become edges. The penalty then depends only on the "
            "total size of the codes, so it no longer favours sparse codes.",
            {"group": 11, "lambda": 5e-6, "iterations": 60},
            lambda seen, _: seen["edge_detectors"] < seen["units"] / 3,
            slow=True,
            evidence={"edge_detectors": "Edge detectors", "units": "Units in all"},
            predictions=(
                "All the bases become the same edge.",
                "Most bases become edges, in a smoother map.",
                "Few bases become edges.",
            ),
            right=2,
        ),
    ),
    group="Other ways to learn features",
    exercise="UFLDL: Sparse Coding, part 2",
    scores={"neighbour_agreement": 1},
    suggestions=(
        Suggestion(
            "Use groups of one",
            {"group": 1},
            "Train again without groups, and compare neighbouring bases.",
        ),
        Suggestion("Use groups of 3 × 3", {"group": 3}, "Train again with the exercise's groups."),
    ),
)

EXPERIMENTS = (SPARSE_CODING, TOPOGRAPHIC_CODING)
