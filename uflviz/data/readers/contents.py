"""What a reader returns, and decoding its pictures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import prod
from typing import Any, TypeVar

from uflviz import progress
from uflviz.arrays import Array
from uflviz.blocks import map_blocks
from uflviz.data.pixels import oriented, resized, shrink_factor, shrunk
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

    @classmethod
    def of(cls, pixels: Array, name: str, depth: str = "u1") -> "Picture":
        return cls(name, pixels.shape, partial(shrunk, pixels), depth)

    def upright(self, orientation: int) -> "Picture":
        """Return it turned as an EXIF or TIFF orientation says. Orientation 5 transposes it."""
        if orientation == 1:  # the usual case, which a stack may have a great many times
            return self
        shape = (*self.shape[1::-1], *self.shape[2:]) if 5 <= orientation <= 8 else self.shape
        return replace(self, shape=shape, read=lambda by: oriented(self.read(by), orientation))

    def fitted(self, shape: tuple[int, ...]) -> Array:
        """Return its pixels at the height and the width of this shape."""
        return resized(self.read(shrink_factor(self.shape, shape)), *shape[:2])


@dataclass(frozen=True)
class Part:
    """The examples of one split."""

    images: Array | list[Picture]  # (count, length) or (count, height, width[, channels])
    labels: Array | None = None  # the user's own
    groups: Array | None = None  # a number for each example, equal for the pages of one file

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        """The shape of each picture of a list, or the one shape of an array's examples."""
        images = self.images
        return [each.shape for each in images] if isinstance(images, list) else [images.shape[1:]]

    @cached_property
    def channels(self) -> int:
        """The number of channels. Grey pictures among colour ones count as colour."""
        return max(prod(shape[2:]) for shape in self.shapes)


@dataclass(frozen=True)
class Contents:
    """All that a source of data holds, in the user's own units."""

    name: str  # what messages call it
    parts: dict[str, Part]  # "train", and perhaps "validation" and "test"
    ready: bool = False  # the rows of a matrix: examples already, not to be cut into patches
    notes: list[str] = field(default_factory=list)  # for the user; each later step adds its own
    bundled: bool = False  # the user brought no data
    forgiving: bool = False  # a folder: one bad file among good ones is skipped
    skipped: list[str] = field(default_factory=list)  # a sentence each; grows as files are decoded
    rgb: bool = True  # if the pictures have three channels: they are red, green and blue
    feature_names: Array | None = None  # a record's, as text
    positions: Array | None = None  # of a signal's samples on its axis, such as wavelengths
    channel_names: Array | None = None  # if all the pictures declare the same ones
    titles: Array | None = None  # of a table's columns, in the order of an example's values
    stored_axes: tuple[int, ...] = (0, 1, 2)  # height, width and channels, as the source has them
    axis: Any = None  # the value of `examples_in` by which an array was read

    @property
    def train(self) -> Part:
        return self.parts["train"]

    def picture(self, index: int, split: str = "train") -> Picture:
        """Return one of the pictures, also if they are an array."""
        own, name = self.parts[split].images[index], f"picture {index + 1} of {self.name}"
        return own if isinstance(own, Picture) else Picture.of(own, name)

    def read_each(
        self, job: Callable[[Picture], T], wanted: Sequence[int], split: str = "train"
    ) -> Iterator[tuple[int, T]]:
        """Yield each wanted index with the job's result for its picture, unless that is skipped."""

        def attempt(index: int) -> T | str:
            try:
                return job(self.picture(index, split))
            except InputError as error:
                if not self.forgiving:
                    raise
                return str(error)

        largest = max(prod(shape[:2]) for shape in self.parts[split].shapes)
        # With small pictures the time goes in Python itself, so threads gain nothing.
        is_serial = largest < 256 * 256 or any(self.picture(i, split).in_turn for i in wanted)
        step = 1 if is_serial else max(1, min(4, PIXELS_IN_FLIGHT // largest))
        for first in range(0, len(wanted), step):
            for done, result in enumerate(map_blocks(attempt, wanted[first : first + step]), first):
                progress.report("Reading the pictures", done / len(wanted))
                if isinstance(result, str):
                    self.skipped.append(result)
                else:
                    yield wanted[done], result
