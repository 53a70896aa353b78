"""A line search for the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

SUFFICIENT_DECREASE = 1e-4
CURVATURE = 0.9
_MOST_TRIALS = 25


@dataclass(frozen=True)
class Trial(Generic[T]):
    step: float
    value: float
    slope: float
    point: T

    @property
    def finite(self) -> bool:
        return math.isfinite(self.value) and math.isfinite(self.slope)


def strong_wolfe(
    evaluate: Callable[[float], Trial[T]], start: Trial[T], step: float, resolution: float
) -> Trial[T]:
    """Return an acceptable trial, or else the lowest one found, which may be `start`.

    `resolution` is the least change of the value that rounding lets us see.
    """
    low, high = start, None  # a minimum lies between them, once there is a high
    for _ in range(_MOST_TRIALS):
        trial, before = evaluate(step), low
        enough = trial.value <= start.value + SUFFICIENT_DECREASE * step * start.slope
        if not (trial.finite and enough and trial.value < low.value):
            high = trial
        elif abs(trial.slope) <= -CURVATURE * start.slope:
            return trial
        else:
            if trial.slope * (trial.step - low.step) >= 0:
                high = low
            low = trial
        if high is None:
            step = _cubic_minimum(before, low, 2 * step, 10 * step)
            continue
        width = high.step - low.step
        if abs(width * start.slope) < resolution and high.finite:
            break
        # A tenth of the width is kept from each end, so that the bracket always shrinks.
        near, far = low.step + 0.1 * width, high.step - 0.1 * width
        step = _cubic_minimum(low, high, min(near, far), max(near, far)) if high.finite else near
    return low


def _cubic_minimum(a: Trial[T], b: Trial[T], least: float, most: float) -> float:
    """Return where the cubic through two trials is lowest, kept within [least, most]."""
    if a.step != b.step:
        u = a.slope + b.slope - 3 * (a.value - b.value) / (a.step - b.step)
        square = u * u - a.slope * b.slope
        if 0 <= square < math.inf:
            w = math.copysign(math.sqrt(square), b.step - a.step)
            if divisor := b.slope - a.slope + 2 * w:
                step = b.step - (b.step - a.step) * (b.slope + w - u) / divisor
                return min(max(step, least), most)
    return (least + most) / 2
