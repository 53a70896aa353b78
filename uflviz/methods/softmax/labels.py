"""Which examples a classifier may learn from, and which it is judged on."""

from dataclasses import replace

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Dataset, Split
from uflviz.errors import InputError
from uflviz.training.kinds import Count, Switch
from uflviz.training.settings import Setting, Settings

ALL_EXAMPLES = Setting(
    "examples",
    Count(0, 10_000_000, zero="all"),
    0,
    "The most training examples to use; 0 is all of them. Few give noisy filters.",
)
LABELS = Setting(
    "labels",
    Count(0, 10_000_000, zero="all"),
    0,
    "How many examples keep their label, evenly from the classes; 0 is all. Few are memorised.",
)
SELF_TAUGHT = Setting(
    "self-taught",
    Switch(),
    False,
    "Learn the filters from the upper half of the classes, and classify only the lower half.",
)


def class_count(data: Dataset, settings: Settings) -> int:
    """The classifier tells apart this many of the first classes."""
    assert data.layout.classes is not None  # the recipe asks for labels
    count = len(data.layout.classes)
    return -(-count // 2) if _self_taught(settings) else count


def check_labels(data: Dataset, settings: Settings) -> None:
    classes = class_count(data, settings)
    if _self_taught(settings):
        counts = np.bincount(_labels(data.train), minlength=classes + 1)
        if classes < 2 or counts[:classes].min() < 2 or not counts[classes:].any():
            raise InputError(
                "Self-taught learning needs at least three classes, each with two or more "
                "training examples. Turn self-taught off, or use more examples."
            )
    if 0 < settings[LABELS] < classes:
        raise InputError(
            f"{settings[LABELS]} labels cannot cover {classes} classes. "
            f"Use at least {classes}, or 0 for all of them."
        )


def unlabelled(data: Dataset, settings: Settings) -> Array:
    """The examples to pre-train on."""
    if not _self_taught(settings):
        return data.train.x
    rows: Array = data.train.x[_labels(data.train) >= class_count(data, settings)]
    return rows


def labelled(data: Dataset, settings: Settings) -> Dataset:
    """The data as the classifier meets it.

    Self-taught learning, like its exercise, trains on the first half of each class that it
    classifies, and tests on the second.
    """
    if _self_taught(settings):
        y = _labels(data.train)
        taught, early = y < class_count(data, settings), 2 * _ranks(y) < np.bincount(y)[y]
        train, test = (_chosen(data.train, taught & half) for half in (early, ~early))
        data = replace(data, train=train, validation=None, test=test)
    if 0 < settings[LABELS] < len(data.train.x):
        in_turns = np.argsort(_ranks(_labels(data.train)), kind="stable")
        data = replace(data, train=_chosen(data.train, np.sort(in_turns[: settings[LABELS]])))
    return data


def held_out(data: Dataset, settings: Settings) -> Split:
    """The examples on which a classifier's `test_accuracy` is measured."""
    return (labelled(data, settings).test if _self_taught(settings) else data.test) or data.train


def _self_taught(settings: Settings) -> bool:
    return bool(settings.values.get(SELF_TAUGHT.name))


def _labels(split: Split) -> Array:
    assert split.y is not None  # the recipe asks for labels
    return split.y


def _chosen(split: Split, rows: Array) -> Split:
    return Split(split.x[rows], _labels(split)[rows])


def _ranks(y: Array) -> Array:
    """For each example, how many of its class come before it."""
    order = np.argsort(y, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return ranks
