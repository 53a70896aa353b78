"""Which examples a classifier may learn from, and which it is judged on."""

from dataclasses import replace

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Dataset, Split
from uflviz.data.preparation.splits import ranks
from uflviz.errors import InputError
from uflviz.training.kinds import Count, Switch
from uflviz.training.settings import Setting, Settings

ALL_EXAMPLES = Setting(
    "examples",
    Count(0, 10_000_000, zero="all"),
    0,
    "The most training examples to use; 0 uses all of them. Few examples give noisy filters.",
    label="Training examples",
)
LABELS = Setting(
    "labels",
    Count(0, 10_000_000, zero="all"),
    0,
    "How many examples keep their label, taken evenly from the classes; 0 keeps all. "
    "With few, the classifier memorises them.",
    label="Labelled examples",
)
SELF_TAUGHT = Setting(
    "self-taught",
    Switch(),
    False,
    "Learn the filters from the upper half of the classes, and classify only the lower half.",
    label="Self-taught learning",
)


def is_self_taught(settings: Settings) -> bool:
    return bool(settings.values.get(SELF_TAUGHT.name))


def labels_of(split: Split) -> Array:
    assert split.y is not None  # the recipe asks for labels
    return split.y


def class_count(data: Dataset, settings: Settings) -> int:
    """Return how many classes the classifier tells apart. They are the first ones."""
    assert data.layout.classes is not None  # the recipe asks for labels
    count = len(data.layout.classes)
    return -(-count // 2) if is_self_taught(settings) else count


def check_labels(data: Dataset, settings: Settings) -> None:
    """Raise InputError if the settings leave a class with no example to learn from."""
    classes = class_count(data, settings)
    if is_self_taught(settings):
        counts = np.bincount(labels_of(data.train), minlength=classes + 1)
        if classes < 2 or counts[:classes].min() < 2 or not counts[classes:].any():
            raise InputError(
                "Self-taught learning needs at least three classes, each with two or more "
                "training examples. Turn self-taught off, or use more examples."
            )
    if 0 < _kept_labels(settings) < classes:
        raise InputError(
            f"{settings[LABELS]} labels cannot cover {classes} classes. "
            f"Use at least {classes}, or 0 for all of them."
        )


def unlabelled(data: Dataset, settings: Settings) -> Array:
    """Return the examples to pre-train on."""
    if not is_self_taught(settings):
        return data.train.x
    rows: Array = data.train.x[labels_of(data.train) >= class_count(data, settings)]
    return rows


def labelled(data: Dataset, settings: Settings) -> Dataset:
    """Return the splits that the classifier is trained and tested on.

    Self-taught learning, like its exercise, trains on the first half of each class that it
    classifies, and tests on the second.
    """
    if is_self_taught(settings):
        y = labels_of(data.train)
        taught, early = y < class_count(data, settings), 2 * ranks(y) < np.bincount(y)[y]
        train, test = (_chosen(data.train, taught & half) for half in (early, ~early))
        data = replace(data, train=train, validation=None, test=test)
    if 0 < _kept_labels(settings) < len(data.train.x):
        in_turns = np.argsort(ranks(labels_of(data.train)), kind="stable")
        data = replace(data, train=_chosen(data.train, np.sort(in_turns[: settings[LABELS]])))
    return data


def _kept_labels(settings: Settings) -> int:
    """An experiment need not offer this setting."""
    return int(settings.values.get(LABELS.name, 0))


def _chosen(split: Split, rows: Array) -> Split:
    return Split(split.x[rows], labels_of(split)[rows])
