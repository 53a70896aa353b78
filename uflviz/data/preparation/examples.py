"""Using examples whole: digits, labelled sets, ready-made patches, signals and records."""

from contextlib import suppress
from dataclasses import replace
from math import prod

import numpy as np

from uflviz.arrays import Array
from uflviz.blocks import take_rows
from uflviz.checks import checked_range
from uflviz.data.dataset import SAMPLE, Dataset, Layout, Recipe, Split
from uflviz.data.origin import Origin
from uflviz.data.preparation.outliers import FAR_NOTE, SOFTNESS, Range
from uflviz.data.preparation.scaling import FINISHED, Preparation, to_unit, with_squash, with_zca
from uflviz.data.preparation.splits import choose, related
from uflviz.data.preparation.stacking import FEWER, stacked, summary
from uflviz.data.preparation.units import has_faint, require_same_units
from uflviz.data.preparation.whitening import VARIANCE
from uflviz.data.readers.contents import Contents, Part
from uflviz.errors import InputError
from uflviz.memory import require_memory
from uflviz.progress import blocks
from uflviz.words import counted, size_text

_SAMPLED = 1_000_000  # values, which are enough to measure a mean and a deviation
_STANDARDISED_NOTE = (
    "The pixels have equal deviations but very different ranges, as after standardising, so each "
    "was brought to its own range. For one scale, give values in 0..1, or use --as-is."
)


def whole(
    contents: Contents, origin: Origin, recipe: Recipe, seed: int, like: Layout | None
) -> Dataset:
    """Return the examples, split and scaled. With `like` they are prepared as that run's were."""
    name, bundled, notes = contents.name, contents.bundled, contents.notes
    parts = stacked(contents, origin.as_is)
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
    dtype = np.float64 if recipe.exact else np.float32
    total = sum(len(indices) for _, indices in chosen.values())
    size = total * prod(shape) * (dtype().itemsize + stacks["train"].itemsize)
    require_memory(size, f"{total:,} examples of {size_text(shape)} from {name}", FEWER)
    raw = {split: _rows(stacks[part], indices) for split, (part, indices) in chosen.items()}
    y = {split: labels[part][own] for split, (part, own) in chosen.items() if classes is not None}
    if like and like.clipped is not None and not origin.as_is:
        raw = {split: x.clip(*like.clipped.astype(x.dtype)) for split, x in raw.items()}
    layout = Layout(
        shape,
        "",
        len(shape) > 1 and recipe.patch > 0 and classes is None,
        classes,
        fingerprint=_fingerprint(raw, y),
        bundled=bundled,
        resized=any(own[:2] != shape[:2] for own in contents.train.shapes),
        feature_names=contents.feature_names,
        positions=contents.positions,
        titles=contents.titles,
    )
    rows = raw["train"]
    if origin.as_is and not bundled:
        preparation = Preparation(np.array(ends["train"]))
    elif like and like.pixels == layout.pixels and not like.preparation.pictures:
        preparation = like.preparation
    else:
        limits = ends["train"] if len(rows) == len(groups) else checked_range(rows, name)
        preparation = _fit(rows, limits, layout, recipe, contents.rgb)
    layout = replace(layout, preparation=preparation)
    layout = replace(layout, faint=has_faint(rows, layout))
    for split in ends:
        if split != "train" and not (like or origin.as_is):
            require_same_units(raw[split], layout, *ends[split], f"the {split} examples of {name}")
    layout = replace(layout, description=", ".join((_description(len(rows), layout), *held_out)))
    notes += [FAR_NOTE] * (preparation.far is not None)
    notes += [_STANDARDISED_NOTE] * (len(shape) > 1 and not preparation.slides(prod(shape[2:])))
    notes[:0] = [summary(contents, "example", np.array([*ends.values()]))] * (not bundled)
    splits = {key: Split(preparation.apply(x, dtype, dtype), y.get(key)) for key, x in raw.items()}
    sample = rows[:SAMPLE].astype(np.result_type(rows.dtype, np.float32))
    return Dataset(layout, **splits, raw_sample=sample)  # type: ignore[arg-type]


def _fit(rows: Array, limits: Range, layout: Layout, recipe: Recipe, rgb: bool) -> Preparation:
    """Return the preparation of these training rows: to [0, 1], and on to the recipe's range."""
    kind, labelled, wanted = layout.kind, layout.classes is not None, recipe.scaling
    robust = wanted != "centred" or kind == "picture"  # PCA of the others is to be ordinary PCA
    if layout.bundled:
        unit = Preparation(np.array([0.0, 255.0]), unit=255.0)
    elif recipe.exact and limits[0] >= 0 and limits[1] <= 1:
        return Preparation(np.array([0.0, 1.0]))
    elif kind == "record" or (kind == "signal" and robust and labelled and recipe.classifies):
        # A far value may mark a rare class, so it stays well apart from the others.
        unit = to_unit(rows, limits, layout.pixels, 0.25 * robust, enough=np.inf)
    else:
        # The exercise's patches are centred on 0.5, and a few of them may well span little.
        enough = 0.25 if wanted == "squash" and abs(rows.mean(dtype=float) - 0.5) < 0.05 else 0.75
        scales = 1 if rgb and layout.shape[2:] == (3,) else prod(layout.shape[2:])
        unit = to_unit(rows, limits, scales, SOFTNESS * robust, enough)
        if kind == "picture" and not unit.changes_nothing and _are_standardised(rows):
            unit = to_unit(rows, limits, layout.pixels, softness=0, enough=np.inf)
    if wanted == "unit" or (wanted == "squash" and labelled and kind == "picture"):
        return unit
    if wanted == "zca":
        return with_zca(unit, unit.apply(rows))
    is_ready = layout.patches or kind != "picture" or 0.09 < limits[0] < limits[1] < 0.91
    if wanted == "squash" and unit.changes_nothing and is_ready:
        return unit
    if wanted == "squash" and kind == "picture":
        x = unit.apply(rows)
        squashed = with_squash(unit.then(x.mean(dtype=np.float64), 1), x)
        return squashed if squashed.squash < 0.5 else unit  # it would lower a high contrast
    axis = 0 if kind == "record" else None
    x = unit.apply(rows if kind == "record" else rows[:: 1 + rows.size // _SAMPLED], np.float64)
    mean, deviation = x.mean(axis), np.where(np.ptp(x, axis), x.std(axis), 1)[()]
    if wanted == "squash":  # three deviations, with no mean removed and nothing clipped
        return unit.then(mean - deviation * 3 / 0.8, deviation * 6 / 0.8)
    centred = unit.then(mean, deviation if kind == "record" else deviation / VARIANCE**0.5)
    if not np.ndim(centred.unit) and 0.5 < float(centred.unit) < 2 and np.abs(centred.offset) < 0.1:
        return replace(centred, offset=0.0, unit=1.0)  # in the model's range already
    return centred


def _are_standardised(rows: Array) -> bool:
    """Return whether the pixels have equal deviations, although their ranges differ widely.

    That is so if each was divided by its own deviation: the rarely used ones then have huge values.
    """
    sample = rows[:: 1 + rows.size // (4 * _SAMPLED)]
    spans = sample.max(0).astype(np.float64) - sample.min(0)
    if not spans.any() or np.divide(*np.quantile(spans[spans > 0], (0.2, 0.9))) > 0.25:
        return False
    least, most, top = np.quantile(sample.std(0, dtype=np.float64)[spans > 0], (0.2, 0.8, 0.95))
    return bool(most < 1.5 * least and top < 3 * least)  # unlike rare marks on a noisy ground


def _description(count: int, layout: Layout) -> str:
    """Return words such as "178 records of 13 features in 3 classes, rescaled"."""
    kind, own = layout.kind, layout.preparation
    noun = "ready-made patch" if layout.patches else kind.replace("picture", "example")
    noun = "MNIST digit" if layout.bundled else noun
    words = f"{counted(count, noun)} of {size_text(layout.shape)}"
    words += {"signal": " samples", "record": " features"}.get(kind, "")
    words += "" if layout.classes is None else f" in {counted(len(layout.classes), 'class')}"
    if own.squash or own.whitening is not None:
        return f"{words}, {FINISHED['squash' if own.squash else 'zca']}"
    if not np.ndim(own.unit):
        return f"{words}, {'values unchanged' if own.changes_nothing else 'rescaled'}"
    each = "channel" if own.slides(prod(layout.shape[2:])) else "pixel"
    return f"{words}, each {each if kind == 'picture' else 'feature'} on its own scale"


def _classes(
    parts: dict[str, Part], name: str, recipe: Recipe
) -> tuple[Array | None, dict[str, Array]]:
    """Return the user's labels in order, and each part's indices into them."""
    given = {split: part.labels for split, part in parts.items() if part.labels is not None}
    if len({labels.dtype.kind == "U" for labels in given.values()}) > 1:
        raise InputError(f"Some labels in {name} are text and others are numbers.")
    if given and len(np.unique(given["train"])) > 1:
        classes = np.unique(np.concatenate(list(given.values())))
        return classes, {split: np.searchsorted(classes, y) for split, y in given.items()}
    if recipe.labelled:
        only = given["train"][0]
        raise InputError(f"{name} has a single class to train on, {only}. A classifier needs two.")
    return None, {split: np.zeros(len(part.images), np.intp) for split, part in parts.items()}


def _rows(images: Array, indices: Array) -> Array:
    """Return the chosen examples as rows, without a copy where they lie so already."""
    if np.array_equal(indices, np.arange(len(indices))):
        with suppress(ValueError):
            return images[: len(indices)].reshape(len(indices), -1, copy=False)
    return take_rows(images, indices).reshape(len(indices), -1)


def _fingerprint(raw: dict[str, Array], y: dict[str, Array]) -> str:
    """Return a checksum of the values before any arithmetic, whose rounding varies by machine."""
    from imagecodecs import deflate_crc32 as crc32  # zlib's checksum, four times as fast

    values = labels = 0
    for split, x in sorted(raw.items()):
        for block in blocks(*x.shape):
            values = crc32(np.ascontiguousarray(x[block], np.float32), values)  # type: ignore[arg-type]
        labels = crc32(np.array(y.get(split, x.shape), "<i8").tobytes(), labels)
    return f"{values:08x}{labels:08x}"
