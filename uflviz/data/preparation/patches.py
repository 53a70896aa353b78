"""Cutting patches from pictures, with few of them in memory at a time."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz.arrays import Array, middle
from uflviz.checks import checked_range
from uflviz.data.dataset import SAMPLE, Dataset, Layout, Recipe, Split
from uflviz.data.pixels import shrunk
from uflviz.data.preparation.images import FACTS, PictureStep, PreparedPictures, shrinkage
from uflviz.data.preparation.outliers import FAR_NOTE
from uflviz.data.preparation.scaling import FINISHED, Preparation, with_squash, with_zca
from uflviz.data.preparation.stacking import FEWER, summary
from uflviz.data.preparation.units import has_faint
from uflviz.data.readers.contents import Contents, Picture
from uflviz.errors import InputError
from uflviz.memory import require_memory
from uflviz.progress import blocks
from uflviz.words import counted, size_text

MOST_CHECKED = 50_000_000  # values; of a larger stack only the pictures that are cut are read
KEPT_PICTURES, KEPT_SIDE, _SHOWN_SIDE = 10, 768, 256  # for showing where a patch lies
_SURVEYED = 8  # pictures, or more small ones, on which the channels' scales are measured
SMALL = 100 * 100  # values; smaller pictures are measured together, as one alone says too little


def cut(contents: Contents, recipe: Recipe, seed: int, like: Layout | None) -> Dataset:
    """Return `recipe.count` patches, each from a picture and a place chosen uniformly."""
    side, depth, unit = recipe.patch, contents.train.channels, recipe.scaling in ("unit", "zca")
    if side > (most := max(min(shape[:2]) for shape in contents.train.shapes)):
        raise InputError(
            f"A patch of {side} × {side} is larger than the pictures in {contents.name}. "
            f"Use --patch {most} or less, or --patch 0 for whole pictures."
        )
    if not isinstance(images := contents.train.images, list) and images.size <= MOST_CHECKED:
        checked_range(images, contents.name)  # also the pictures that this seed passes over
    # The edges are much of a small picture, so whitening must never mix them.
    robust, mirror = not contents.bundled, _are_small(contents)
    step = PictureStep(depth, recipe.whiten and not unit, unit, robust, mirror)
    if like and (own := like.preparation.pictures):
        step = replace(own, channels=1 if own.channels == 1 and depth in (3, 4) else depth)
    elif depth == 3 and contents.rgb:
        step = step if recipe.colour else replace(step, channels=1)
    elif depth > 1:
        step = replace(step, balance=_balance(contents, depth))
    size = recipe.count * (4 * side**2 * step.channels + 50)
    require_memory(size, f"{recipe.count:,} patches of {side} × {side}", FEWER)
    cutter = _Cutter(contents, step, recipe, seed)
    # One choice serves all the pictures, and new ones too: they are whitened unless most are white.
    if step.whiten and not like and cutter.facts["white"].mean() > 0.5:
        cutter = _Cutter(contents, replace(step, whiten=False), recipe, seed)
    contents.skipped.extend(cutter.contents.skipped)
    return _dataset(cutter, recipe)


def _balance(contents: Contents, depth: int) -> Array | None:
    """Return each channel's usual mean and deviation, from pictures spread over the data.

    Channels that are not colours have their own gains, and the brightest would hide the others.
    """
    count, size = len(contents.train.images), prod(contents.train.shapes[0])
    some = np.arange(0, count, -(-count // max(_SURVEYED, SMALL * _SURVEYED // size)))
    step, contents = PictureStep(robust=True), replace(contents, skipped=[])
    stacks = (own.raw for _, own in _read(contents, some, replace(step, channels=depth)))
    facts = [[step.apply(x[..., c]).facts for c in range(depth)] for x in stacks]
    if not facts:
        return None
    mean, deviation = (np.hstack(facts)[name].mean(1) for name in ("offset", "deviation"))
    return np.array([mean, np.where(deviation > 0, deviation, deviation.max() or 1)])


def _are_small(contents: Contents) -> bool:
    return not isinstance(images := contents.train.images, list) and images[0].size < SMALL


def _prepared(picture: Picture, step: PictureStep) -> PreparedPictures:
    return step.apply(picture.read(shrinkage(picture.shape))[None], picture.name)


# For the bundled photos: a restart with another seed only has to cut them again.
_cached = lru_cache(maxsize=30)(_prepared)


def _read(
    contents: Contents, wanted: Array, step: PictureStep
) -> Iterator[tuple[Array, PreparedPictures]]:
    """Yield some of the wanted indices with their pictures, less any that are damaged."""
    if _are_small(contents):
        images = np.asarray(contents.train.images)
        for block in blocks(len(wanted), images[0].size, "Reading the pictures"):
            yield wanted[block], step.apply(images[wanted[block]], contents.name)
    else:
        load = partial(_cached if contents.bundled else _prepared, step=step)
        yield from ((np.array([i]), own) for i, own in contents.read_each(load, wanted.tolist()))


class _Cutter:
    """Fills `x` with patches, and draws them again from other pictures if theirs are useless."""

    def __init__(self, contents: Contents, step: PictureStep, recipe: Recipe, seed: int) -> None:
        self.contents = replace(contents, skipped=[])  # since this attempt may be dropped
        self.step, self.rng = step, np.random.default_rng(seed)
        self.shape = (recipe.patch, recipe.patch, *[step.channels] * (step.channels > 1))
        self.x = np.empty((recipe.count, prod(self.shape)), np.float32)
        self.raw = np.empty(self.x[:SAMPLE].shape)
        self.places = np.empty((recipe.count, 3), np.int32)
        self.facts = np.full(len(contents.train.images), np.nan, FACTS)  # NaN until it is read
        self.usable = np.ones(len(self.facts), bool)
        self.kept: dict[int, tuple[Array, Array]] = {}  # as prepared, and to show
        self.checksum, rows = 0, np.arange(recipe.count)
        sides = np.resize([min(shape[:2]) for shape in contents.train.shapes], len(self.facts))
        self._skip(sides < recipe.patch, "is smaller than a patch")
        while len(rows):
            self.places[rows, 0] = self.rng.choice(np.flatnonzero(self.usable), len(rows))
            rows = rows[np.argsort(self.places[rows, 0], kind="stable")]
            chosen = self.places[rows, 0]
            wanted = np.flatnonzero(np.bincount(chosen))  # np.unique would import numpy.ma
            for indices, pictures in _read(self.contents, wanted, step):
                first, last = chosen.searchsorted((indices[0], indices[-1] + 1))
                self._cut(rows[first:last], indices, pictures)
            self.usable[wanted] = ~np.isnan(self.facts["low"][wanted])
            self._skip(_are_blank(self.facts), "is blank")
            rows = np.flatnonzero(~self.usable[self.places[:, 0]])
        self.facts = self.facts[np.flatnonzero(np.bincount(self.places[:, 0]))]

    def _skip(self, useless: Array, reason: str) -> None:
        """Cut no patches from these pictures. Refuse the data if no other is left."""
        for index in np.flatnonzero(useless & self.usable).tolist():
            self.contents.skipped.append(f"{self.contents.picture(index).name} {reason}.")
        self.usable &= ~useless
        if not self.usable.any():
            several = f"No picture in {self.contents.name} can be used: " * (len(useless) > 1)
            raise InputError(several + self.contents.skipped[-1])

    def _cut(self, rows: Array, indices: Array, pictures: PreparedPictures) -> None:
        """Cut these rows from the pictures with these indices, and record what was measured."""
        raw, prepared, self.facts[indices] = pictures
        checksum = zlib.crc32(raw.astype(np.float32, copy=False).data)
        self.checksum = zlib.crc32(checksum.to_bytes(4), self.checksum)
        for i, index in enumerate(indices[: KEPT_PICTURES - len(self.kept)]):
            self.kept[index] = _to_show(prepared[i], raw[i])
        raw, prepared = (sliding_window_view(x, (1, *self.shape)) for x in (raw, prepared))
        top, left = (self.rng.integers(room, size=len(rows)) for room in raw.shape[1:3])
        self.places[rows, 1], self.places[rows, 2] = top, left
        at = np.array([indices.searchsorted(self.places[rows, 0]), top, left])
        for block in blocks(len(rows), width := self.x.shape[1]):
            self.x[rows[block]] = prepared[*at[:, block]].reshape(-1, width)
        self.raw[rows[rows < SAMPLE]] = raw[*at[:, rows < SAMPLE]].reshape(-1, width)


def _are_blank(facts: Array) -> Array:
    """Return which pictures are flat, or are dark frames, whose faint noise would be amplified."""
    deviation, white = facts["deviation"], facts["white"]
    scenes = deviation[(white == 0) & (deviation > 0)]
    faint = deviation < (0.1 * middle(scenes) if len(scenes) else 0)
    return np.asarray((deviation == 0) | (faint & (white == 1) & (facts["low"] >= 0)))


def _to_show(prepared: Array, raw: Array) -> tuple[Array, Array]:
    """Return a picture's corner, in RGB or grey: as prepared, and a thumbnail in [0, 1]."""
    corners = (np.atleast_3d(x[:KEPT_SIDE, :KEPT_SIDE]) for x in (prepared, raw))
    prepared, raw = (x.copy() if x.shape[2] == 3 else x.mean(2) for x in corners)
    small = shrunk(raw, min(*raw.shape[:2], -(-max(raw.shape) // _SHOWN_SIDE)))
    values = np.sort(small[::2, ::2], None)  # np.quantile would import numpy.ma, which takes 7 ms
    low, high = values[len(values) // 500], values[-1 - len(values) // 500]
    return prepared, np.asarray((small - low) / (high - low or 1), np.float32)


def _dataset(cutter: _Cutter, recipe: Recipe) -> Dataset:
    """Return the patches, finished as the recipe asks, with their description and notes."""
    x, facts, step, contents = cutter.x, cutter.facts, cutter.step, cutter.contents
    seen = np.array([facts["low"].min(), facts["high"].max()])
    mean, deviation = (0, 1) if step.balance is None else np.tile(step.balance, recipe.patch**2)
    preparation = Preparation(seen, step, offset=mean, unit=deviation)
    preparation = preparation.then(middle(facts["offset"]), middle(facts["unit"]))
    colour, bundled = step.channels == 3 and contents.rgb, contents.bundled
    size = size_text(cutter.shape[:2] if colour else cutter.shape)
    source = counted(cutter.usable.sum(), "bundled photo" if bundled else "picture")
    words = [f"{counted(len(x), 'colour ' * colour + 'patch')} of {size} from {source}"]
    words += ["each channel on its own scale"] * (step.balance is not None)
    words += ["whitened" if step.whiten else "already white"] * (recipe.whiten and not step.unit)
    if recipe.scaling in FINISHED:
        preparation = (with_zca if step.unit else with_squash)(preparation, x)
        words.append(FINISHED[recipe.scaling])
        for block in blocks(*x.shape, "Scaling the examples"):
            x[block] = preparation.finish(x[block])
    fingerprint = f"{cutter.checksum:08x}{zlib.crc32(cutter.places.data):08x}"
    layout = Layout(cutter.shape, ", ".join(words), True, None, preparation, fingerprint, bundled)
    layout, notes = replace(layout, faint=has_faint(cutter.raw, layout)), contents.notes
    notes.insert(0, summary(contents, "picture", seen))
    notes += [FAR_NOTE] * bool(facts["far"].any())
    notes += ["Colour was turned to grey."] * (step.channels < contents.train.channels)
    notes += ["No picture has colour."] * (recipe.colour and step.channels == 1)
    if any(shrinkage(shape) > 1 for shape in contents.train.shapes):
        notes.append("Halved until under 2.1 megapixels: each larger picture.")
    kept, places = [index for index in cutter.kept if cutter.usable[index]], cutter.places
    position = np.full(len(cutter.usable), -1)
    position[kept] = range(len(kept))
    is_shown = np.maximum(places[:, 1], places[:, 2]) <= KEPT_SIDE - recipe.patch
    places[:, 0] = np.where(is_shown, position[places[:, 0]], -1)
    pictures, originals = (tuple(cutter.kept[index][i] for index in kept) for i in (0, 1))
    return Dataset(layout, Split(x), None, None, (), cutter.raw, pictures, places, originals)
