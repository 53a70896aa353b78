"""The one setting that every run has."""

from uflviz.training.kinds import Count
from uflviz.training.settings import Setting

SEED = Setting(
    "seed",
    Count(0, 2**32 - 1),
    0,
    "Chooses the patches and the starting weights. Another seed finds other filters of one kind.",
)
