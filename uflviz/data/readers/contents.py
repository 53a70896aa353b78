"""What a reader returns, and the checks that all readers share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, TypeVar

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.blocks import map_blocks
from uflviz.errors import InputError, UflvizError
from uflviz.memory import require_memory

BLOCK = 1 << 18  # values handled at a time: they stay in cache, and the window gets its turn
PIXELS_IN_FLIGHT = 26_000_000  # of the pictures being decoded at one time
SMALL = 4096  # values of a picture that takes longer to open again than it takes room to keep

T = TypeVar("T")


@dataclass(frozen=True)
class Picture:
    """One picture, decoded only when it is needed."""

    name: str
    shape: tuple[int, ...]  # (height, width) or (height, width, channels)
    read: Callable[[int], Array]  # given a factor to shrink it by
    depth: str = "u1"  # the kind and size in bytes of its stored values
    in_turn: bool = False  # a frame, which is quick to decode only just after the one before
    rgb: bool = True  # if it has three channels: they are red, green and blue
    note: str = ""  # a sentence for the user on how it was read
    channel_names: tuple[str, ...] = ()  # if the file declares them

    def transposed(self) -> "Picture":
        """Return it with its rows as columns."""
        shape = (*self.shape[1::-1], *self.shape[2:])
        return replace(self, shape=shape, read=lambda by: self.read(by).swapaxes(0, 1))


@dataclass(frozen=True)
class Part:
    """The examples of one split."""

    images: Array | list[Picture]  # (count, length) or (count, height, width[, channels])
    labels: Array | None = None  # the user's own
    groups: Array | None = None  # a number for each example, equal for the pages of one file


@dataclass(frozen=True)
class Contents:
    """All that a source of data holds, in the user's own units."""

    name: str  # what messages call it
    parts: dict[str, Part]  # "train", and perhaps "validation" and "test"
    ready: bool = False  # the rows of a matrix: examples already, not to be cut into patches
    notes: tuple[str, ...] = ()
    forgiving: bool = False  # a folder: one bad file among good ones is skipped
    skipped: list[str] = field(default_factory=list)  # a sentence each; grows as files are decoded
    rgb: bool = True  # if the pictures have three channels: they are red, green and blue
    feature_names: Array | None = None  # a record's, as text
    positions: Array | None = None  # of a signal's samples on its axis, such as wavelengths
    axis: Any = None  # the value of `examples_in` by which an array was read

    @property
    def train(self) -> Part:
        return self.parts["train"]


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Turn errors into InputError. Decoders raise nearly every type at a damaged file."""
    try:
        yield
    except (UflvizError, progress.Restart, ImportError):
        raise
    except MemoryError:
        raise InputError(f"{name} does not fit in the memory that is free.") from None
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    except Exception as error:
        raise InputError(
            f"{name} is cut short or damaged, or is not {kind}. Copy or save it again."
        ) from error


def require_room(name: str, size: float) -> None:
    require_memory(size, f"Reading {name}", "Save a part of it, or a .npy, which is read in place.")


def blocks(count: int, values_each: int, doing: str = "") -> Iterator[slice]:
    """Yield slices of about BLOCK values, with a chance to cancel before each."""
    step = max(1, BLOCK // max(1, values_each))
    for start in range(0, count, step):
        if doing:
            progress.report(doing, start / count)
        else:
            progress.check()
        yield slice(start, start + step)


def read_each(
    job: Callable[[Picture], T], pictures: list[Picture], forgiving: bool
) -> Iterator[T | str]:
    """Yield the job's result for each picture or, if `forgiving`, the reason why it failed."""

    def attempt(picture: Picture) -> T | str:
        try:
            return job(picture)
        except InputError as error:
            if not forgiving:
                raise
            return str(error)

    largest = max(picture.shape[0] * picture.shape[1] for picture in pictures)
    # With small pictures the time goes in Python itself, so threads gain nothing.
    is_serial = largest < 256 * 256 or any(picture.in_turn for picture in pictures)
    step = 1 if is_serial else max(1, min(4, PIXELS_IN_FLIGHT // largest))
    for first in range(0, len(pictures), step):
        for done, result in enumerate(map_blocks(attempt, pictures[first : first + step]), first):
            progress.report("Reading the pictures", done / len(pictures))
            yield result


def require_unmasked(values: Any, name: str) -> None:
    """Refuse a masked array that hides values, because NumPy's conversions would reveal them."""
    for item in values if isinstance(values, list | tuple) else (values,):
        if isinstance(item, np.ndarray) and hasattr(item, "mask") and item.mask.any():
            raise InputError(f"{name} has masked values. Remove them, or use .filled(value).")


def real_array(values: Any, name: str) -> Array:
    """Return the values as an array of real numbers, or raise InputError."""
    require_unmasked(values, name)
    try:
        array: Array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths. Cut them to one length.") from None
    if array.dtype.kind == "c":
        raise InputError(f"{name} holds complex numbers. Keep their real part or their magnitude.")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, and holds text or other objects.")
    return array


def checked_range(values: Array, name: str) -> tuple[float, float]:
    """Return the least and the greatest value. Refuse NaN and infinity."""
    parts = [values[block] for block in blocks(len(values), prod(values.shape[1:]))]
    ends = np.array([*map_blocks(lambda part: (part.min(), part.max()), parts)], np.float64)
    if not np.isfinite(ends).all():
        raise InputError(f"{name} holds NaN or infinite values. Replace or remove them.")
    if np.abs(ends).max() > np.finfo(np.float32).max:
        raise InputError(f"{name} holds values beyond 1e38. Replace or rescale them.")
    return float(ends.min()), float(ends.max())


def size_text(shape: Sequence[int]) -> str:
    return " × ".join(map(str, shape))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun[-1] in "sh" else "s")
