"""From the user's data, or the bundled data, to an experiment's examples."""

from dataclasses import replace
from math import prod

import numpy as np

from uflviz import process
from uflviz.arrays import middle
from uflviz.checks import checked_range
from uflviz.data import builtin
from uflviz.data.dataset import Dataset, Layout, Recipe
from uflviz.data.origin import Origin
from uflviz.data.preparation import examples, patches
from uflviz.data.preparation.stacking import MOST_PIXELS
from uflviz.data.readers.contents import Contents, Part
from uflviz.data.readers.source import read
from uflviz.errors import InputError
from uflviz.memory import require_memory
from uflviz.words import counted

# For photos and long signals given to an experiment that did not expect to cut any.
SPARE_PATCH, SPARE_FRAME, SPARE_COUNT = 16, 64, 10_000
MOST_LISTED = 20  # of the files that were skipped


def prepare(origin: Origin, recipe: Recipe, seed: int, like: Layout | None = None) -> Dataset:
    """Read and prepare the data, reporting progress. Raise InputError if it cannot be used.

    Given the layout of a saved run as `like`, prepare it as that run did.
    """
    with process.quiet_readers():
        origin = replace(origin, needs_labels=recipe.classifies)
        try:
            contents = builtin.read(origin, recipe) if origin.source is None else read(origin)
            dataset = _dataset(contents, origin, recipe, seed, like)
        except MemoryError:
            raise InputError(
                "The data does not fit in the memory that is free. Use fewer examples."
            ) from None
    description, skipped = dataset.layout.description, contents.skipped
    notes = [*dict.fromkeys(contents.notes), *(f"Skipped: {s}" for s in skipped[:MOST_LISTED])]
    if len(skipped) > MOST_LISTED:
        notes.append(f"Skipped: {len(skipped) - MOST_LISTED:,} more.")
    if dataset.places is not None and not recipe.patch:
        description += "; the pictures are too large to use whole"
    if origin.source is None and recipe.side:
        description += "; bundled digits stand in for the course's data_set.mat"
    if skipped:
        description += f"; {len(skipped):,} skipped"
    names, axes = contents.channel_names, contents.stored_axes
    layout = replace(dataset.layout, description=description, channel_names=names, stored_axes=axes)
    return replace(dataset, layout=layout, notes=(*notes,))


def _dataset(
    contents: Contents, origin: Origin, recipe: Recipe, seed: int, like: Layout | None
) -> Dataset:
    train, sizes = contents.train, [shape[:2] for shape in contents.train.shapes]
    if recipe.labelled and train.labels is None:
        raise InputError(
            f"A classifier needs labels, and there are none in {contents.name}. Use a .npz with "
            "x_train and y_train, a subfolder for each class, or a table with a column of labels, "
            "which --variable can name. Numbers with fractions are never classes."
        )
    large = middle(np.array([*map(prod, sizes)])) > MOST_PIXELS
    may_cut, count = not (origin.as_is or recipe.labelled), recipe.count or SPARE_COUNT
    if len(sizes[0]) == 1:
        long = len(train.images) == 1 or (large and train.labels is None)
        if may_cut and long and contents.feature_names is None and origin.shape is None:
            contents = _frames(contents, recipe.patch or SPARE_FRAME, count, seed)
    elif may_cut and not contents.ready:
        # Several pictures of one size, and no larger than a patch, are patches already.
        small = len(train.images) > 1 and len(set(sizes)) == 1 and max(sizes[0]) <= recipe.patch
        other = recipe.patch > 0 and set(sizes) != {(recipe.patch,) * 2} and not small
        if large or (other and train.labels is None):
            side = recipe.patch or min(SPARE_PATCH, max(map(min, sizes)))
            return patches.cut(contents, replace(recipe, patch=side, count=count), seed, like)
    return examples.whole(contents, origin, recipe, seed, like)


def _frames(contents: Contents, length: int, count: int, seed: int) -> Contents:
    """Return frames of long signals, each from a signal and a place chosen uniformly."""
    signals = np.asarray(contents.train.images)
    if length > signals.shape[1]:
        raise InputError(
            f"A frame of {length} samples is longer than the signal in {contents.name}. "
            f"Use --patch {signals.shape[1]} or less."
        )
    checked_range(signals, contents.name)
    require_memory(8 * count * length, f"{count:,} frames of {length}", "Use fewer examples.")
    windows = np.lib.stride_tricks.sliding_window_view(signals, length, 1)
    which, start = np.random.default_rng(seed).integers(windows.shape[:2], size=(count, 2)).T
    note = f"Frames were cut from {counted(len(signals), 'long signal')}. --patch is their length."
    contents.notes.append(note)
    return replace(contents, parts={"train": Part(windows[which, start])}, positions=None)
