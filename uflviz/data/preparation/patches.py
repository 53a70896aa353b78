"""Cutting patches from pictures, with few of them in memory at a time."""

import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.dataset import SAMPLE, Dataset, Layout, Recipe, Split
from uflviz.data.pixels import grey
from uflviz.data.preparation.images import (
    MOST_PIXELS,
    Sheets,
    Treatment,
    picture_sheets,
    remembered_sheets,
    shrinkage,
    stack_sheets,
)
from uflviz.data.preparation.scaling import Scale, to_squashed, with_zca
from uflviz.data.preparation.whitening import VARIANCE
from uflviz.data.readers.contents import (
    BLOCK,
    Contents,
    blocks,
    checked_range,
    counted,
    in_parallel,
    middle,
    size_text,
)
from uflviz.errors import InputError
from uflviz.memory import require_memory

READING = "Reading the pictures"
MOST_CHECKED = 50_000_000  # values; of a larger stack only the pictures that are cut are read
KEPT_PICTURES, KEPT_SIDE = 10, 768  # for showing where a patch lies


@dataclass
class _Cutter:
    """Fills the rows of `x` from the pictures chosen for them, and notes what it sees."""

    contents: Contents
    how: Treatment
    side: int
    count: int
    rng: np.random.Generator
    bundled: bool
    unreadable: dict[int, str] = field(default_factory=dict)
    kept: dict[int, Array] = field(default_factory=dict)
    checksum: int = 0
    mended: bool = False

    def __post_init__(self) -> None:
        self.images = self.contents.train.images
        self.shape = (self.side, self.side, *[3] * self.how.colour)
        self.x = np.empty((self.count, *self.shape), np.float32)
        self.raw = np.empty((min(SAMPLE, self.count), *self.shape), np.float32)
        self.places = np.empty((self.count, 3), np.int32)
        # Of each picture, NaN until it has been read: low, high, mean, deviation, gain, whiteness.
        self.seen = np.full((6, len(self.images)), np.nan)

    def name(self, index: int) -> str:
        if isinstance(self.images, list):
            return self.images[index].name
        return f"picture {index + 1} of {self.contents.name}"

    def fill(self, rows: Array, usable: Array) -> None:
        chosen = usable[self.rng.integers(len(usable), size=len(rows))]
        self.places[rows, 0] = chosen
        order = np.argsort(chosen, kind="stable")
        rows, chosen = rows[order], chosen[order]
        for indices, sheets in self._read(np.flatnonzero(np.bincount(chosen))):
            self.seen[:5, indices], self.seen[5, indices] = sheets.facts, sheets.white
            self.mended |= sheets.mended
            self.checksum = zlib.crc32(sheets.checksum.to_bytes(4), self.checksum)
            mine = slice(*np.searchsorted(chosen, (indices[0], indices[-1] + 1)))
            self._cut(sheets, rows[mine], np.searchsorted(indices, chosen[mine]))
            for index, picture in zip(
                indices[: KEPT_PICTURES - len(self.kept)], sheets.prepared, strict=False
            ):
                corner = picture[:KEPT_SIDE, :KEPT_SIDE]
                self.kept[int(index)] = grey(corner) if self.how.colour else corner.copy()

    def _read(self, wanted: Array) -> Iterator[tuple[Array, Sheets]]:
        images = self.images
        if not isinstance(images, list):
            # Small pictures are judged together, as one says too little about being white.
            size = images[0].size
            for block in blocks(len(wanted), size if size < 100 * 100 else BLOCK, READING):
                yield (
                    wanted[block],
                    stack_sheets(images, wanted[block], self.contents.name, self.how),
                )
            return
        load = partial(remembered_sheets if self.bundled else picture_sheets, how=self.how)
        with closing(in_parallel(load, [images[index] for index in wanted])) as results:
            for done, sheets in enumerate(results):
                progress.report(READING, done / len(wanted))
                if isinstance(sheets, Sheets):
                    yield wanted[done : done + 1], sheets
                elif self.contents.forgiving:
                    self.unreadable[int(wanted[done])] = str(sheets)
                else:
                    raise sheets

    def _cut(self, sheets: Sheets, rows: Array, which: Array) -> None:
        def windows(pictures: Array) -> Array:
            view = sliding_window_view(pictures, self.shape[:2], (1, 2))
            return np.moveaxis(view, (-2, -1), (3, 4))

        view = windows(sheets.prepared)
        top, left = (self.rng.integers(room, size=len(rows)) for room in view.shape[1:3])
        self.places[rows, 1], self.places[rows, 2] = top, left
        for block in blocks(len(rows), self.x[0].size):
            self.x[rows[block]] = view[which[block], top[block], left[block]]
        first = rows < SAMPLE
        self.raw[rows[first]] = windows(sheets.raw)[which[first], top[first], left[first]]

    def faults(self) -> dict[int, str]:
        """Why each picture that has proved useless is so."""
        deviation, _, white = self.seen[3:]
        blank = deviation == 0
        scenes = deviation[(white == 0) & ~blank]
        if len(scenes):
            # A dark frame holds only faint noise, which would be amplified to a scene's contrast.
            blank |= (white == 1) & (deviation < 0.1 * middle(scenes)) & (self.seen[0] >= 0)
        return self.unreadable | {
            i: f"{self.name(i)} is blank." for i in np.flatnonzero(blank).tolist()
        }


def cut(contents: Contents, recipe: Recipe, seed: int, bundled: bool) -> Dataset:
    """`recipe.count` patches, each from a picture and a place chosen uniformly."""
    side, sizes = recipe.patch, contents.train.sizes()
    usable = sizes.min(1) >= side
    if not usable.any():
        raise InputError(
            f"A patch of {side} × {side} is larger than the pictures in {contents.name}. "
            f"Use --patch {sizes.min(1).max()} or less, or --patch 0 for whole pictures."
        )
    images = contents.train.images
    if not isinstance(images, list) and images.size <= MOST_CHECKED:
        checked_range(images, contents.name)  # also the pictures that this seed passes over
    colour = recipe.colour and contents.train.colour
    require_memory(
        recipe.count * (4 * side**2 * (3 if colour else 1) + 50),
        f"{recipe.count:,} patches of {side} × {side}",
        "Use fewer examples or a smaller patch.",
    )
    how = Treatment(
        colour, recipe.whiten, recipe.scaling in ("unit", "zca"), recipe.mend and not bundled
    )
    cutter = _Cutter(contents, how, side, recipe.count, np.random.default_rng(seed), bundled)
    small = {
        i: f"{cutter.name(i)} is smaller than a patch." for i in np.flatnonzero(~usable).tolist()
    }
    rows = np.arange(recipe.count)
    while len(rows):
        cutter.fill(rows, np.flatnonzero(usable))
        faults = cutter.faults()
        usable[list(faults)] = False
        if not usable.any():
            reason = next(iter(faults.values()))
            several = f"No picture in {contents.name} can be used: " * (len(usable) > 1)
            raise InputError(several + reason)
        rows = np.flatnonzero(~usable[cutter.places[:, 0]])
    contents.skipped.extend((small | faults).values())
    return _dataset(cutter, recipe, usable)


def _dataset(cutter: _Cutter, recipe: Recipe, usable: Array) -> Dataset:
    x = cutter.x.reshape(recipe.count, -1)
    scale = Scale()
    if recipe.scaling in ("squash", "zca"):
        scale = to_squashed(x) if recipe.scaling == "squash" else with_zca(scale, x)
        scale.apply(x, x)
    low, high, mean, deviation, gain, white = cutter.seen[:, usable & ~np.isnan(cutter.seen[0])]
    whitened = recipe.whiten and not white.all()
    steps = ["whitened" if whitened else "already white"] * recipe.whiten
    steps += [scale.words] * (not scale.changes_nothing)
    source = counted(int(usable.sum()), "bundled photo" if cutter.bundled else "picture")
    kind = "colour patch" if cutter.how.colour else "patch"
    description = f"{counted(len(x), kind)} of {size_text(cutter.shape[:2])} from {source}"
    # New patches in the pictures' units are scaled as those of a typical picture were.
    offset, unit = (low, high - low) if cutter.how.unit else (mean, deviation / VARIANCE**0.5)
    before = float(low.min()), float(high.max())
    layout = Layout(
        cutter.shape,
        ", ".join((description, *steps)),
        patches=True,
        whitening=scale.whitening,
        fingerprint=f"{cutter.checksum:08x}{zlib.crc32(cutter.places.data):08x}",
        offset=middle(offset),
        unit=middle(unit) * scale.unit,
        squash=scale.squash,
        mean=scale.mean,
        # Pictures that are white and in small numbers cannot be told from prepared patches.
        ranges=np.array([before, checked_range(x, "")]) if whitened or before[1] > 32 else None,
        mended=np.array(before) if cutter.mended else None,
        gain=middle(gain[white == 0]) if whitened and not cutter.how.unit else None,
    )
    kept = {index: picture for index, picture in cutter.kept.items() if usable[index]}
    position = np.full(len(usable), -1, np.int32)
    position[list(kept)] = range(len(kept))
    places = cutter.places
    places[:, 0] = position[places[:, 0]]
    places[np.maximum(places[:, 1], places[:, 2]) > KEPT_SIDE - recipe.patch, 0] = -1
    return Dataset(
        layout,
        Split(x),
        notes=tuple(_notes(cutter.contents, recipe, before)),
        raw_sample=cutter.raw.reshape(len(cutter.raw), -1),
        pictures=tuple(kept.values()),
        places=places,
    )


def _notes(contents: Contents, recipe: Recipe, limits: tuple[float, float]) -> Iterator[str]:
    yield contents.summary("picture", limits)
    if contents.train.colour != recipe.colour:
        yield "No picture has colour." if recipe.colour else "Colour was turned to grey."
    sizes = contents.train.sizes()
    large = sum(shrinkage(size) > 1 for size in sizes[sizes.prod(1) > MOST_PIXELS].tolist())
    if large:
        yield f"Halved until under {MOST_PIXELS / 1e6} megapixels: {counted(large, 'picture')}."
