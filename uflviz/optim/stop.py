"""Why an optimiser, a stage or a run stopped."""

from enum import StrEnum


class Stop(StrEnum):
    CONVERGED = "converged"
    GOOD_ENOUGH = "loss low enough"  # although it was still falling
    BUDGET = "budget spent"
    NO_PROGRESS = "no progress"
    CANCELLED = "cancelled"
    NOT_FINITE = "not finite"  # a failure: the cost or the weights left the finite numbers
