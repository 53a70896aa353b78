"""Using pictures whole: digits, labelled sets and ready-made patches."""

import zlib
from contextlib import suppress
from dataclasses import replace
from math import prod

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import SAMPLE, Dataset, Layout, Recipe, Split
from uflviz.data.preparation.outliers import clipped, range_without_blanks, range_without_strays
from uflviz.data.preparation.scaling import Scale, to_centred, to_squashed, to_unit, with_zca
from uflviz.data.preparation.splits import choose
from uflviz.data.preparation.stacking import stacked
from uflviz.data.readers.contents import (
    Contents,
    Part,
    blocks,
    checked_range,
    counted,
    size_text,
)
from uflviz.errors import InputError
from uflviz.memory import require_memory


def whole(contents: Contents, recipe: Recipe, seed: int, as_is: bool, bundled: bool) -> Dataset:
    untouched = as_is or bundled
    parts, notes, mended = stacked(contents, as_is, recipe.mend and not untouched)
    stacks = {name: np.asarray(part.images) for name, part in parts.items()}
    shape = parts["train"].images[0].shape
    classes, labels = _classes(parts, contents.name, recipe)
    if as_is:
        recipe = replace(recipe, count=0, validation=recipe.validation * (classes is not None))
    chosen, held_out = choose(labels, classes is not None, recipe, seed, bundled or recipe.exact)
    if recipe.labelled and "test" not in chosen:
        raise InputError(f"{contents.name} has one example a class, so none is left to test on.")
    precision = np.dtype(np.float64 if recipe.exact else np.float32)
    total = sum(len(choice.indices) for choice in chosen.values())
    require_memory(
        total * prod(shape) * (precision.itemsize + stacks["train"].itemsize),
        f"{total:,} examples of {size_text(shape)} from {contents.name}",
        "Use fewer or smaller ones.",
    )
    raw = {name: _rows(stacks[own.part], own.indices) for name, own in chosen.items()}
    # All of the file is checked, so that what is refused does not depend on the seed.
    ends = {name: checked_range(stack, contents.name) for name, stack in stacks.items()}
    found = limits = min(ends.values())[0], max(end[1] for end in ends.values())
    if not untouched:
        limits = tamed = range_without_blanks([*stacks.values()], found)
        if recipe.mend:
            limits = range_without_strays([*stacks.values()], tamed)
            mended |= limits != tamed
    if limits != found:
        raw = {name: clipped(rows, limits) for name, rows in raw.items()}
        ends = {name: tuple(np.clip(own, *limits)) for name, own in ends.items()}
    low, high = limits
    if len(set(ends["train"])) == 1:
        raise InputError(
            f"{contents.name} is blank: every value to train on is {ends['train'][0]:g}."
        )
    scale = Scale()
    if bundled or not as_is:
        _require_one_unit(ends, contents.name)
        scale = _scale(raw["train"], low, high, recipe, classes is not None)
    splits = {
        name: Split(
            scale.apply(rows, np.empty(rows.shape, precision)),
            None if classes is None else labels[chosen[name].part][chosen[name].indices],
        )
        for name, rows in raw.items()
    }
    train = splits["train"]
    patches = recipe.patch > 0 and classes is None
    noun = "MNIST digit" if bundled else "ready-made patch" if patches else "example"
    words = f"{counted(len(train.x), noun)} of {size_text(shape)}"
    words += "" if classes is None else f" in {counted(len(classes), 'class')}"
    after = checked_range(train.x, contents.name)
    layout = Layout(
        shape,
        ", ".join((words, scale.words, *held_out)),
        patches,
        classes,
        fingerprint=_fingerprint(raw, splits),
        ranges=None if scale.changes_nothing else np.array([(low, high), after]),
        mended=np.array(limits) if mended else None,
        resized=bool((contents.train.sizes() != shape[:2]).any()),
        **vars(scale),
    )
    if layout.squash and layout.ranges is not None:
        layout.ranges[1] = 0, 1
    if not bundled:
        notes.insert(0, contents.summary("example", (low, high)))
    sample = raw["train"][:SAMPLE].astype(np.float32)
    return Dataset(layout, train, splits.get("validation"), splits.get("test"), (*notes,), sample)


def _classes(
    parts: dict[str, Part], name: str, recipe: Recipe
) -> tuple[Array | None, dict[str, Array]]:
    """The user's labels in order, and each part's indices into them."""
    given = {split: part.labels for split, part in parts.items() if part.labels is not None}
    if given:
        if len({labels.dtype.kind == "U" for labels in given.values()}) > 1:
            raise InputError(f"Some labels in {name} are text and others are numbers.")
        if len(np.unique(given["train"])) > 1:
            classes = np.unique(np.concatenate(list(given.values())))
            return classes, {split: np.searchsorted(classes, y) for split, y in given.items()}
        if recipe.labelled:
            raise InputError(
                f"{name} has a single class to train on, {given['train'][0]}. "
                "A classifier needs at least two."
            )
    return None, {split: np.zeros(len(part.images), np.intp) for split, part in parts.items()}


def _require_one_unit(ends: dict[str, tuple[float, float]], name: str) -> None:
    """One scale serves all parts, and would turn a part in 0..1 black beside one in 0..255."""
    small = [part for part, (low, high) in ends.items() if 0 <= low < high <= 1]
    large = [part for part, (low, high) in ends.items() if low >= 0 and 128 <= high <= 255]
    if small and large:
        raise InputError(
            f"In {name} the {small[0]} examples lie in 0..1 and the {large[0]} examples in 0..255. "
            "Scale them alike."
        )


def _rows(images: Array, indices: Array) -> Array:
    """The chosen pictures as rows, without a copy where they lie so already."""
    if np.array_equal(indices, np.arange(len(indices))):
        with suppress(ValueError):
            return images[: len(indices)].reshape(len(indices), -1, copy=False)
    rows = np.empty((len(indices), images[0].size), images.dtype.newbyteorder("="))
    for block in blocks(len(rows), rows.shape[1], "Choosing the examples"):
        rows[block] = images[indices[block]].reshape(-1, rows.shape[1])
    return rows


def _scale(rows: Array, low: float, high: float, recipe: Recipe, labelled: bool) -> Scale:
    scale = Scale() if recipe.exact and low >= 0 and high <= 1 else to_unit(low, high)
    if recipe.scaling == "zca":
        return with_zca(scale, rows)
    if labelled or recipe.scaling == "unit":
        return scale
    if recipe.scaling == "centred":
        return to_centred(rows)
    return scale if scale.changes_nothing else to_squashed(rows, low)


def _fingerprint(raw: dict[str, Array], splits: dict[str, Split]) -> str:
    """Of the values before any arithmetic, whose last digits differ between machines."""
    values = labels = 0
    for name in sorted(raw):
        for block in blocks(*raw[name].shape):
            values = zlib.crc32(np.ascontiguousarray(raw[name][block], np.float32).data, values)
        y = splits[name].y
        labels = zlib.crc32(np.array(raw[name].shape if y is None else y, "<i8").data, labels)
    return f"{values:08x}{labels:08x}"
