"""Cutting patches from pictures, with few of them in memory at a time."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz.arrays import Array
from uflviz.data.dataset import SAMPLE, Dataset, Layout, Recipe, Split
from uflviz.data.pixels import middle, shrunk
from uflviz.data.preparation.images import MOST_PIXELS, PictureStep, PreparedPictures, shrinkage
from uflviz.data.preparation.outliers import FAR_NOTE
from uflviz.data.preparation.scaling import Preparation, squash_limit, with_zca
from uflviz.data.preparation.stacking import channels, shapes, summary
from uflviz.data.preparation.whitening import has_seam, whiten
from uflviz.data.readers.contents import (
    BLOCK,
    Contents,
    Picture,
    blocks,
    checked_range,
    counted,
    read_each,
    size_text,
)
from uflviz.errors import InputError
from uflviz.memory import require_memory

MOST_CHECKED = 50_000_000  # values; of a larger stack only the pictures that are cut are read
KEPT_PICTURES, KEPT_SIDE = 10, 768  # for showing where a patch lies
_SHOWN_SIDE = 256
_BALANCED = 8  # pictures, or a block of small ones, on which the channels' scales are measured
SMALL = 100 * 100  # values; smaller pictures are measured together, as one alone says too little


def _prepared(picture: Picture, step: PictureStep) -> PreparedPictures:
    return step.apply(picture.read(shrinkage(picture.shape))[None], picture.name)


# For the bundled photos: a restart with another seed only has to cut them again.
_cached = lru_cache(maxsize=30)(_prepared)


def _corner(picture: Array) -> Array:
    """Return a copy of the part of a picture that is kept: in three channels, or else in one."""
    corner = np.atleast_3d(picture[:KEPT_SIDE, :KEPT_SIDE])
    return corner.copy() if corner.shape[2] == 3 else np.asarray(corner.mean(2))


def _thumbnail(picture: Array) -> Array:
    """Return a picture reduced to about `_SHOWN_SIDE`, with nearly all its values in [0, 1]."""
    small = shrunk(picture, min(*picture.shape[:2], -(-max(picture.shape) // _SHOWN_SIDE)))
    low, high = np.quantile(small[::2, ::2], (0.002, 0.998))
    return np.asarray((small - low) / (high - low or 1), np.float32)


@dataclass
class _Cutter:
    """Fills the rows of `x` from the pictures chosen for them, and records what it measures."""

    contents: Contents
    step: PictureStep
    side: int
    count: int
    seed: int
    bundled: bool
    skipped: dict[int, str] = field(default_factory=dict)  # why each useless picture is so
    kept: dict[int, tuple[Array, Array]] = field(default_factory=dict)  # prepared, and to show
    checksum: int = 0
    far: bool = False

    def __post_init__(self) -> None:
        self.images, self.rng = self.contents.train.images, np.random.default_rng(self.seed)
        self.shape = (self.side, self.side, *[self.step.channels] * (self.step.channels > 1))
        self.x = np.empty((self.count, *self.shape), np.float32)
        self.raw = np.empty((min(SAMPLE, self.count), *self.shape))
        self.places = np.empty((self.count, 3), np.int32)
        # Of each picture, NaN until it has been read: PreparedPictures.facts, and whiteness.
        self.facts = np.full((6, len(self.images)), np.nan)
        sides = [min(shape[:2]) for shape in shapes(self.contents.train)]
        self.usable = np.broadcast_to(sides, len(self.images)) >= self.side
        self._skip(~self.usable, "is smaller than a patch")
        rows = np.arange(self.count)
        while len(rows):
            self._fill(rows, np.flatnonzero(self.usable))
            self._skip(self._blank(), "is blank")
            if not self.usable.any():
                several = f"No picture in {self.contents.name} can be used: " * (len(sides) > 1)
                raise InputError(several + [*self.skipped.values()][-1])
            rows = np.flatnonzero(~self.usable[self.places[:, 0]])
        self.facts = self.facts[:, self.usable & ~np.isnan(self.facts[0])]

    def _skip(self, useless: Array, reason: str) -> None:
        for i in np.flatnonzero(useless).tolist():
            name = getattr(self.images[i], "name", f"picture {i + 1} of {self.contents.name}")
            self.skipped[i] = f"{name} {reason}."
        self.usable[list(self.skipped)] = False

    def _blank(self) -> Array:
        deviation, _, white = self.facts[3:]
        blank: Array = deviation == 0
        if len(scenes := deviation[(white == 0) & ~blank]):
            # A dark frame holds only faint noise, which would be amplified to a scene's contrast.
            blank |= (white == 1) & (deviation < 0.1 * middle(scenes)) & (self.facts[0] >= 0)
        return blank

    def _fill(self, rows: Array, usable: Array) -> None:
        chosen = usable[self.rng.integers(len(usable), size=len(rows))]
        self.places[rows, 0] = chosen
        order = np.argsort(chosen, kind="stable")
        rows, chosen = rows[order], chosen[order]
        for indices, pictures in self._read(np.flatnonzero(np.bincount(chosen))):
            self.facts[:5, indices], self.facts[5, indices] = pictures.facts, pictures.white
            self.far |= pictures.far
            self.checksum = zlib.crc32(pictures.checksum.to_bytes(4), self.checksum)
            mine = slice(*np.searchsorted(chosen, (indices[0], indices[-1] + 1)))
            self._cut(pictures, rows[mine], np.searchsorted(indices, chosen[mine]))
            for i, index in enumerate(indices[: KEPT_PICTURES - len(self.kept)].tolist()):
                prepared, raw = (_corner(own[i]) for own in (pictures.prepared, pictures.raw))
                self.kept[index] = prepared, _thumbnail(raw)

    def _read(self, wanted: Array) -> Iterator[tuple[Array, PreparedPictures]]:
        images = self.images
        if not isinstance(images, list):
            size, factor = images[0].size, shrinkage(images.shape[1:])
            for block in blocks(
                len(wanted), size if size < SMALL else BLOCK, "Reading the pictures"
            ):
                own = wanted[block]
                stack = images[own] if factor == 1 else shrunk(images[own[0]], factor)[None]
                yield own, self.step.apply(stack, self.contents.name)
            return
        load = partial(_cached if self.bundled else _prepared, step=self.step)
        results = read_each(load, [images[i] for i in wanted], self.contents.forgiving)
        for index, result in zip(wanted.tolist(), results, strict=True):
            if isinstance(result, str):
                self.skipped[index] = result
            else:
                yield np.array([index]), result

    def _cut(self, pictures: PreparedPictures, rows: Array, which: Array) -> None:
        view, raw = (
            np.moveaxis(sliding_window_view(own, self.shape[:2], (1, 2)), (-2, -1), (3, 4))
            for own in (pictures.prepared, pictures.raw)
        )
        top, left = (self.rng.integers(room, size=len(rows)) for room in view.shape[1:3])
        self.places[rows, 1], self.places[rows, 2] = top, left
        for block in blocks(len(rows), self.x[0].size):
            self.x[rows[block]] = view[which[block], top[block], left[block]]
        first = rows < SAMPLE
        self.raw[rows[first]] = raw[which[first], top[first], left[first]]


def cut(
    contents: Contents, recipe: Recipe, seed: int, bundled: bool, like: Layout | None
) -> Dataset:
    """Return `recipe.count` patches, each from a picture and a place chosen uniformly."""
    side, images = recipe.patch, contents.train.images
    if side > (most := max(min(shape[:2]) for shape in shapes(contents.train))):
        raise InputError(
            f"A patch of {side} × {side} is larger than the pictures in {contents.name}. "
            f"Use --patch {most} or less, or --patch 0 for whole pictures."
        )
    if not isinstance(images, list) and images.size <= MOST_CHECKED:
        checked_range(images, contents.name)  # also the pictures that this seed passes over
    step = _first_step(contents, recipe, bundled)
    if like and (own := like.preparation.pictures):
        depth = 1 if own.channels == 1 and step.channels in (3, 4) else step.channels
        step = replace(own, channels=depth, mirror=step.mirror)
    elif not like and step.channels > 1 and not (step.channels == 3 and contents.rgb):
        step = replace(step, balance=_balance(contents))
    require_memory(
        recipe.count * (4 * side**2 * step.channels + 50),
        f"{recipe.count:,} patches of {side} × {side}",
        "Use fewer examples or a smaller patch.",
    )
    cutter = _Cutter(contents, step, side, recipe.count, seed, bundled)
    # One choice serves all the pictures, and new ones too: they are whitened unless most are white.
    wanted = bool(recipe.whiten and not step.unit and cutter.facts[5].mean() <= 0.5)
    if wanted != step.whiten and not like:
        cutter = _Cutter(contents, replace(step, whiten=wanted), side, recipe.count, seed, bundled)
    contents.skipped.extend(cutter.skipped.values())
    return _dataset(cutter, recipe)


def _first_step(contents: Contents, recipe: Recipe, bundled: bool) -> PictureStep:
    """Return the step that suits the recipe and, of an array, its first pictures."""
    depth, unit = channels(contents.train), recipe.scaling in ("unit", "zca")
    depth = 1 if depth == 3 and contents.rgb and not recipe.colour else depth
    step, images = PictureStep(depth, False, unit, not bundled), contents.train.images
    if unit or not recipe.whiten:
        return step
    if isinstance(images, list) or shrinkage(images.shape[1:]) > 1:
        return replace(step, whiten=True)
    small = images[0].size < SMALL
    first = replace(step, unit=True).apply(images[: BLOCK // images[0].size if small else 1])
    mirror = has_seam(whiten(np.moveaxis(first.prepared, (1, 2), (-2, -1)))) if small else None
    return replace(step, whiten=not first.white, mirror=mirror)


def _balance(contents: Contents) -> Array | None:
    """Return each channel's usual mean and deviation, from pictures spread over the data.

    Channels that are not colours have their own gains, and the brightest would hide the others.
    """
    images = contents.train.images
    count = max(_BALANCED, SMALL * _BALANCED // prod(shapes(contents.train)[0]))
    some = images[:: -(-len(images) // count)]

    def measured(picture: Picture | Array) -> Array:
        factor = shrinkage(picture.shape)
        x = picture.read(factor) if isinstance(picture, Picture) else shrunk(picture, factor)
        x = np.broadcast_to(np.atleast_3d(x), (*x.shape[:2], channels(contents.train)))
        planes = np.moveaxis(x, 2, 0)[:, None]
        return np.hstack([PictureStep(robust=True).apply(p, contents.name).facts for p in planes])

    every = read_each(measured, some, contents.forgiving) if isinstance(some, list) else None
    facts = [own[2:4] for own in every or map(measured, some) if not isinstance(own, str)]
    if not facts:
        return None
    mean, deviation = np.array(facts, np.float64).mean(0)
    return np.array([mean, np.where(deviation > 0, deviation, deviation.max() or 1)])


def _dataset(cutter: _Cutter, recipe: Recipe) -> Dataset:
    x, step, contents = cutter.x.reshape(recipe.count, -1), cutter.step, cutter.contents
    low, high, offset, _, unit, _ = cutter.facts
    limits = float(low.min()), float(high.max())
    preparation = Preparation(np.array(limits), step, offset=middle(offset), unit=middle(unit))
    steps = ["whitened" if step.whiten else "already white"] * (recipe.whiten and not step.unit)
    if step.balance is not None:
        mean, deviation = np.tile(step.balance, recipe.patch**2)
        offset, unit = mean + deviation * preparation.offset, deviation * preparation.unit
        preparation = replace(preparation, offset=offset, unit=unit)
        steps.insert(0, "each channel on its own scale")
    if recipe.scaling in ("squash", "zca"):
        if recipe.scaling == "zca":
            preparation = with_zca(preparation, x)
        else:
            preparation = replace(preparation, squash=squash_limit(x))
        steps.append(preparation.words)
        for block in blocks(len(x), x.shape[1], "Scaling the examples"):
            x[block] = preparation.finish(x[block])
    source = counted(int(cutter.usable.sum()), "bundled photo" if cutter.bundled else "picture")
    colour = step.channels == 3 and contents.rgb
    size = size_text(cutter.shape[:2] if colour else cutter.shape)
    description = f"{counted(len(x), 'colour ' * colour + 'patch')} of {size} from {source}"
    layout = Layout(
        cutter.shape,
        ", ".join((description, *steps)),
        patches=True,
        preparation=preparation,
        fingerprint=f"{cutter.checksum:08x}{zlib.crc32(cutter.places.data):08x}",
        bundled=cutter.bundled,
    )
    notes = [summary(contents, "picture", limits), *[FAR_NOTE] * cutter.far]
    notes += ["Colour was turned to grey."] * (step.channels < channels(contents.train))
    notes += ["No picture has colour."] * (recipe.colour and step.channels == 1)
    if any(shrinkage(shape) > 1 for shape in shapes(contents.train)):
        notes.append(f"Halved until under {MOST_PIXELS / 1e6} megapixels: each larger picture.")
    kept = {index: picture for index, picture in cutter.kept.items() if cutter.usable[index]}
    position, places = np.full(len(cutter.usable), -1, np.int32), cutter.places
    position[list(kept)] = range(len(kept))
    places[:, 0] = position[places[:, 0]]
    places[np.maximum(places[:, 1], places[:, 2]) > KEPT_SIDE - recipe.patch, 0] = -1
    sample = cutter.raw.reshape(len(cutter.raw), -1)
    pictures, originals = (tuple(pair[i] for pair in kept.values()) for i in (0, 1))
    return Dataset(layout, Split(x), None, None, (*notes,), sample, pictures, places, originals)
