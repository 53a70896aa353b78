"""What a method declares if it can denoise a picture and fill in its missing pixels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from uflviz.arrays import Array


@dataclass(frozen=True)
class Restored:
    """One state of a restoration. The last one is the result."""

    picture: Array  # in the given picture's shape, type and units
    bases: Array  # (bases, height, width), as learned so far; none if there was nothing to restore
    step: str  # a sentence on how this state was reached
    sigma: float = 0.0  # the deviation of the noise that is being removed, in the picture's units


@dataclass(frozen=True)
class Restorer:
    """Each generator yields the picture as it improves, or without `previews` only the result."""

    denoising: Callable[[Array, float | None, bool], Iterator[Restored]]  # picture, sigma, previews
    inpainting: Callable[[Array, Array, bool], Iterator[Restored]]  # picture, mask, previews
