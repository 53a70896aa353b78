"""Settings that many experiments share. An experiment gives them its own defaults with `at`."""

from uflviz.training.kinds import Count, Log
from uflviz.training.settings import Setting

HIDDEN = Setting(
    "hidden", Count(1, 20_000), 25, "How many units learn a filter each: one tile a unit."
)
PATCH = Setting(
    "patch",
    Count(0, 128, zero="whole"),
    8,
    "The side of the patches cut from the pictures, and so of the filters. 0 uses them whole.",
)
EXAMPLES = Setting(
    "examples",
    Count(1, 10_000_000),
    10_000,
    "How many patches to cut, or the most whole examples to use. Few give noisy filters.",
)
ITERATIONS = Setting(
    "iterations",
    Count(0, 100_000_000),
    400,
    "The most iterations or mini-batches for each stage. Too few leave the filters half-formed.",
)
LAMBDA = Setting(
    "lambda",
    Log(1e-6, 1.0, zero=True),
    1e-4,
    "Weight decay. Too little leaves the filters grainy; too much shrinks them until they die.",
    symbol="λ",
    live=True,
)
