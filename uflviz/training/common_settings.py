"""Settings that many experiments share. An experiment gives them its own defaults with `at`."""

from uflviz.training.kinds import Count, Log
from uflviz.training.settings import Setting

HIDDEN = Setting(
    "hidden",
    Count(1, 20_000),
    25,
    "How many hidden units there are. Each learns one filter.",
    label="Hidden units",
)
PATCH = Setting(
    "patch",
    Count(0, 128, zero="whole"),
    8,
    "The side of each patch that is cut from the pictures, in pixels. 0 uses whole pictures.",
    label="Patch size",
)
EXAMPLES = Setting(
    "examples",
    Count(1, 10_000_000),
    10_000,
    "How many patches to cut, or the most whole examples to use. With few, the filters are noisy.",
    label="Training examples",
)
ITERATIONS = Setting(
    "iterations",
    Count(0, 100_000_000),
    400,
    "The most iterations or mini-batches in each stage. With too few, the filters stay noisy.",
    label="Iterations",
)
LAMBDA = Setting(
    "lambda",
    Log(1e-6, 1.0, zero=True),
    1e-4,
    "The penalty on large weights. Too little leaves the filters noisy, and too much "
    "shrinks them to zero.",
    symbol="λ",
    live=True,
    label="Weight decay",
)
