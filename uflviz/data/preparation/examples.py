"""Using examples whole: digits, labelled sets, ready-made patches, signals and records."""

import zlib
from contextlib import suppress
from dataclasses import replace
from math import prod

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import SAMPLE, Dataset, Layout, Recipe, Split
from uflviz.data.origin import Origin
from uflviz.data.preparation import scaling
from uflviz.data.preparation.outliers import FAR_NOTE
from uflviz.data.preparation.scaling import Preparation
from uflviz.data.preparation.splits import choose, related
from uflviz.data.preparation.stacking import shapes, stacked, summary
from uflviz.data.readers.contents import Contents, Part, blocks, checked_range, counted, size_text
from uflviz.errors import InputError
from uflviz.memory import require_memory


def whole(
    contents: Contents, origin: Origin, recipe: Recipe, seed: int, like: Layout | None
) -> Dataset:
    """Return the examples, split and scaled. With `like` they are prepared as that run's were."""
    name, bundled = contents.name, origin.source is None
    parts, notes = stacked(contents, origin.as_is)
    stacks = {split: np.asarray(part.images) for split, part in parts.items()}
    shape = stacks["train"].shape[1:]
    # All of the file is checked, so that what is refused does not depend on the seed.
    ends = {split: checked_range(stack, name) for split, stack in stacks.items()}
    if ends["train"][0] == ends["train"][1]:
        raise InputError(f"{name} is blank: every value to train on is {ends['train'][0]:g}.")
    classes, labels = _classes(parts, name, recipe)
    if origin.as_is:
        recipe = replace(recipe, count=0, validation=recipe.validation * (classes is not None))
    groups = np.arange(len(stacks["train"]))
    if recipe.classifies and not bundled and (like is None or like.grouped):
        groups = related(stacks["train"], parts["train"].groups)
    chosen, held_out = choose(labels, groups, recipe, seed, bundled or recipe.exact)
    if recipe.labelled and "test" not in chosen:
        raise InputError(
            f"{name} has one example a class, so none is left to test on. Exact copies, and the "
            "pages of one file, count as one. Add examples, or give a test set."
        )
    precision = np.float64 if recipe.exact else np.float32
    total = sum(len(indices) for _, indices in chosen.values())
    require_memory(
        total * prod(shape) * (precision().itemsize + stacks["train"].itemsize),
        f"{total:,} examples of {size_text(shape)} from {name}",
        "Use fewer or smaller ones.",
    )
    raw = {split: _rows(stacks[part], indices) for split, (part, indices) in chosen.items()}
    if like and like.clipped is not None and not origin.as_is:
        raw = {split: x.clip(*like.clipped.astype(x.dtype)) for split, x in raw.items()}
    layout = Layout(
        shape,
        "",
        len(shape) > 1 and recipe.patch > 0 and classes is None,
        classes,
        bundled=bundled,
        resized=any(own[:2] != shape[:2] for own in shapes(contents.train)),
        feature_names=contents.feature_names,
        positions=contents.positions,
    )
    if origin.as_is and not bundled:
        preparation = Preparation(np.array(ends["train"]))
    elif like and like.pixels == layout.pixels and not like.preparation.pictures:
        preparation = like.preparation
    else:
        _require_one_unit(ends, name)
        balanced = len(shape) == 3 and shape[2] > 1 and not (shape[2] == 3 and contents.rgb)
        preparation = (_fit_channels if balanced else _fit)(raw["train"], layout, recipe)
    splits = {
        split: Split(
            preparation.apply(raw[split], precision),
            None if classes is None else labels[part][indices],
        )
        for split, (part, indices) in chosen.items()
    }
    noun: str = "example" if layout.kind == "picture" else layout.kind
    noun = "MNIST digit" if bundled else "ready-made patch" if layout.patches else noun
    words = f"{counted(len(raw['train']), noun)} of {size_text(shape)}"
    words += {"signal": " samples", "record": " features"}.get(layout.kind, "")
    words += "" if classes is None else f" in {counted(len(classes), 'class')}"
    layout = replace(
        layout,
        description=", ".join((words, _scaling_words(preparation, shape), *held_out)),
        preparation=preparation,
        fingerprint=_fingerprint(raw, splits),
    )
    if preparation.far is not None:
        notes.append(FAR_NOTE)
    if not bundled:
        limits = min(ends.values())[0], max(end[1] for end in ends.values())
        notes.insert(0, summary(contents, "example", limits))
    sample = raw["train"][:SAMPLE].astype(np.result_type(raw["train"].dtype, np.float32))
    return Dataset(layout, **splits, notes=(*notes,), raw_sample=sample)  # type: ignore[arg-type]


def _fit_channels(rows: Array, layout: Layout, recipe: Recipe) -> Preparation:
    """Return the same as `_fit`, once each channel has been brought to the same range."""
    depth = layout.shape[2]
    own = [scaling.to_unit(rows[:, c::depth]) for c in range(depth)]
    if all((each.offset, each.unit) == (0, 1) for each in own):
        return _fit(rows, layout, recipe)
    # That range is 0..255, since examples in 0..1 would count as prepared already.
    ranges = np.array([(each.offset, each.unit / 255) for each in own]).T
    low, step = np.tile(ranges, layout.pixels // depth)
    fitted = _fit(Preparation(offset=low, unit=step).apply(rows), layout, recipe)
    far = fitted.far
    if far is not None:
        far = np.array([low + step * far[0], low + step * far[1], step * far[2]])
    seen = np.array(checked_range(rows, "The data"))
    offset, unit = low + step * fitted.offset, step * fitted.unit
    return replace(fitted, seen=seen, far=far, offset=offset, unit=unit)


def _fit(rows: Array, layout: Layout, recipe: Recipe) -> Preparation:
    """Return the preparation that brings these training rows to the recipe's range."""
    kind, labelled, wanted = layout.kind, layout.classes is not None, recipe.scaling
    if layout.bundled:
        unit = Preparation(np.array([0.0, 255.0]), unit=255.0)
    elif wanted == "centred" and kind == "record":
        return scaling.standardised(rows)
    elif wanted == "centred" and kind == "signal":  # a linear map, so that PCA is ordinary PCA
        return scaling.to_centred(rows, Preparation(np.array(checked_range(rows, "The data"))))
    elif recipe.exact and rows.min() >= 0 and rows.max() <= 1:
        return Preparation(np.array([0.0, 1.0]))
    elif kind == "record" or (kind == "signal" and labelled and recipe.classifies):
        unit = scaling.features_to_unit(rows)
    else:
        unit = scaling.to_unit(rows)
    untouched = unit.words == Preparation().words
    if kind == "picture" and not (layout.bundled or untouched) and scaling.are_standardised(rows):
        unit = scaling.features_to_unit(rows, robust=False)
    if wanted == "zca":
        return scaling.with_zca(unit, unit.apply(rows))
    if wanted == "unit" or (labelled and kind == "picture") or (untouched and wanted == "squash"):
        return unit
    if kind == "picture":
        return scaling.to_centred(rows, unit, squash=wanted == "squash")
    # As the exercise maps three deviations to [0.1, 0.9], but with no mean removed and no clipping.
    x, axis = unit.apply(rows, np.float64), 0 if kind == "record" else None
    span = np.where(np.ptp(x, axis), 6 * x.std(axis) / 0.8, 1)[()]
    offset = unit.offset + unit.unit * (x.mean(axis) - span / 2)
    return replace(unit, offset=offset, unit=unit.unit * span)


def _scaling_words(preparation: Preparation, shape: tuple[int, ...]) -> str:
    by_channel = np.ndim(preparation.unit) and shape[2:] and preparation.slides(shape[2])
    return preparation.words.replace("feature", "channel") if by_channel else preparation.words


def _classes(
    parts: dict[str, Part], name: str, recipe: Recipe
) -> tuple[Array | None, dict[str, Array]]:
    """Return the user's labels in order, and each part's indices into them."""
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
    """Refuse a part in 0..1 beside one in 0..255, since one scale serves all parts."""
    small = [part for part, (low, high) in ends.items() if 0 <= low < high <= 1]
    large = [part for part, (low, high) in ends.items() if low >= 0 and 128 <= high <= 255]
    if small and large:
        raise InputError(
            f"In {name} the {small[0]} examples lie in 0..1 and the {large[0]} examples in 0..255. "
            "Scale them alike."
        )


def _rows(images: Array, indices: Array) -> Array:
    """Return the chosen examples as rows, without a copy where they lie so already."""
    if np.array_equal(indices, np.arange(len(indices))):
        with suppress(ValueError):
            return images[: len(indices)].reshape(len(indices), -1, copy=False)
    rows = np.empty((len(indices), images[0].size), images.dtype.newbyteorder("="))
    for block in blocks(len(rows), rows.shape[1], "Choosing the examples"):
        rows[block] = images[indices[block]].reshape(-1, rows.shape[1])
    return rows


def _fingerprint(raw: dict[str, Array], splits: dict[str, Split]) -> str:
    """Return a checksum of the values before any arithmetic, whose rounding varies by machine."""
    values = labels = 0
    for name in sorted(raw):
        for block in blocks(*raw[name].shape):
            values = zlib.crc32(np.ascontiguousarray(raw[name][block], np.float32).data, values)
        y = splits[name].y
        labels = zlib.crc32(np.array(raw[name].shape if y is None else y, "<i8").data, labels)
    return f"{values:08x}{labels:08x}"
