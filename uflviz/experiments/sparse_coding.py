"""Sparse coding: bases learned so that a few of them add up to any patch."""

from dataclasses import replace

from uflviz.training import coding_exercise as exercise
from uflviz.training.batches import BATCH
from uflviz.training.coding import LAMBDA, recipe
from uflviz.training.common_settings import EXAMPLES, HIDDEN, ITERATIONS, PATCH
from uflviz.training.dictionary import SIGMA, UnitDictionary
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset
from uflviz.training.kinds import Choice, Log
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage

PENALTY = Setting(
    "penalty",
    Choice(("l1", "cauchy")),
    "l1",
    "What a code costs. l1 sets most codes to exactly 0; cauchy only shrinks them. Both find edges.",
)
# The exercise's lambda is on another scale, so its penalty comes only with its preset.
SMOOTHED = replace(
    PENALTY,
    kind=Choice(("smoothed-l1",)),
    default="smoothed-l1",
    help="The exercise's penalty, √(s² + ε), on bases of free length. Other presets have others.",
)


def stages(settings: Settings) -> list[Stage]:
    if settings[PENALTY] == SMOOTHED.default:
        return [exercise.CodingExercise(settings[HIDDEN])]
    return [UnitDictionary(settings[HIDDEN], cauchy=settings[PENALTY] == "cauchy")]


EXPERIMENT = Experiment(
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
)
