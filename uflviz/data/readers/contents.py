"""What a reader returns, and decoding its pictures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from uflviz import progress
from uflviz.arrays import Array
from uflviz.blocks import map_blocks
from uflviz.errors import InputError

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
