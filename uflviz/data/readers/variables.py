"""Finding the examples and their labels among named arrays: a .npz, a .mat or a dict."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from uflviz.arrays import Array
from uflviz.data.origin import AmbiguousData, naming
from uflviz.data.readers.contents import (
    Contents,
    Images,
    Part,
    checked_range,
    real_array,
)
from uflviz.data.shapes import Order, arranged, upright
from uflviz.errors import InputError

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing", "t10k"), "test"),
}
LABEL_WORDS = {"y", "label", "labels", "target", "targets", "class", "lbl"}
COURSE_FIELDS = [
    f"{split}.{field}"
    for split in ("training", "validation", "test")
    for field in ("inputs", "targets")
]


def from_variables(
    variables: Mapping[str, Any], name: str, order: Order, chosen: str | None
) -> Contents:
    if chosen is not None:
        # A struct's name chooses all of its fields.
        inside = {key: value for key, value in variables.items() if key.startswith(f"{chosen}.")}
        if inside:
            return from_variables(inside, name, order, None)
    _require_course_fields(variables, name)
    labels = [key for key in variables if LABEL_WORDS & _words(key.rpartition(".")[2])]
    candidates = [key for key in variables if key not in labels and _has_pixels(variables[key])]
    if chosen is not None and chosen not in variables:
        raise AmbiguousData(
            f"{name} has no variable {chosen}.", naming(candidates or [*variables], "the variable")
        )
    keys = _examples(candidates, chosen, variables, name)
    parts, ready = {}, False
    images: Images
    for split, key in keys.items():
        own = [label for label in labels if _split(label) == _split(key) and label != key]
        value, own_order = variables[key], order
        label = _likeliest(own, variables, value)
        y = label_vector(variables[label], f"{label} in {name}", order) if label else None
        # Hinton's course and the DeepLearnToolbox keep row-major pixels in their .mat files.
        if order == "F" and re.search(r"\.inputs$|^(train|test)_x$", key) and np.ndim(value) == 2:
            value, own_order = value.T if key.endswith("inputs") else value, "C"
        place = f"{key} in {name}"
        if (
            keys["train"] == "patches"
            and (exported := _exported(variables, key, place)) is not None
        ):
            images, ready, y = exported, True, _own_labels(y, variables, place)
        else:
            images, ready = arranged(value, place, own_order, 0 if y is None else len(y))
        parts[split] = labelled_part(images, y, place)
    _require_pairs(parts, keys, labels if chosen is None else [], name)
    return Contents(name, parts, ready, (f"Read {', '.join(keys.values())}.",))


def _likeliest(labels: list[str], variables: Mapping[str, Any], examples: Any) -> str | None:
    """Those of the examples' number, rather than a list of the classes' names."""
    sides = {len(examples)} if isinstance(examples, list | tuple) else set(np.shape(examples))

    def doubt(key: str) -> tuple[bool, bool]:
        return "names" in _words(key), sides.isdisjoint(np.shape(variables[key]))

    return min(labels, key=doubt, default=None)


def _exported(variables: Mapping[str, Any], key: str, name: str) -> Array | None:
    """The patches of an exercise's workspace or of our own export, which say their size."""
    patches, size = variables[key], np.ravel(variables.get("visibleSize", ()))
    if not isinstance(patches, np.ndarray) or patches.shape[:1] != tuple(size) or patches.ndim > 2:
        return None
    rows = real_array(patches, name).reshape(len(patches), -1).T
    sides = real_array(variables.get("patchShape", ()), name).ravel().astype(int).tolist()
    fits = len(sides) > 1 and sides[2:] in ([], [3]) and np.prod(sides) == len(patches)
    row_major = np.array_equal(variables.get("rowMajor", 0), 1)
    return (
        upright(rows, "C" if row_major else "F", tuple(sides) * bool(fits)) if len(rows) else None
    )


def _own_labels(counted: Array | None, variables: Mapping[str, Any], name: str) -> Array | None:
    """Our export's labels count from 1 into its classes."""
    if counted is None or not {"classes", "patchShape"} <= variables.keys():
        return counted
    classes = label_vector(variables["classes"], name)
    return classes[counted - 1] if set(counted) <= set(range(1, len(classes) + 1)) else counted


def _examples(
    candidates: list[str], chosen: str | None, variables: Mapping[str, Any], name: str
) -> dict[str, str]:
    """The variable that holds each split's examples."""
    training = [key for key in candidates if _split(key) == "train"]
    options = [chosen] if chosen else training or candidates
    if len(options) > 1:
        raise AmbiguousData(
            f"Several variables in {name} could be the data.", naming(options, "the variable")
        )
    if not options:
        if len(variables) == 1:
            return {"train": next(iter(variables))}  # whose own fault is the better message
        held = ", ".join(variables) or "nothing"
        raise InputError(f"{name} has no pictures or patches. It holds {held}.")
    keys = {"train": options[0]}
    if _split(options[0]) == "train" or (options[0] == "patches" and "patchShape" in variables):
        kind = _words(options[0]) - SPLIT_WORDS.keys()
        for key in variables:
            if _words(key) - SPLIT_WORDS.keys() == kind:
                keys.setdefault(_split(key) or "train", key)
    return keys


def _words(key: str) -> set[str]:
    """Those of x_train, trainLabels, Xtest and data.test.inputs alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[XxYy])(?=train|test|val)", " ", key)
    return set(re.findall(r"[^\W_]+", spaced.lower()))


def _split(key: str) -> str | None:
    return next((SPLIT_WORDS[word] for word in sorted(_words(key)) if word in SPLIT_WORDS), None)


def _has_pixels(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and np.size(value[0]) >= 4
    shape = np.shape(value)
    is_text = isinstance(value, np.ndarray) and value.dtype.kind in "US"
    return not is_text and (0 in shape[:-1] or sum(side > 1 for side in shape) >= 2)


def _require_course_fields(variables: Mapping[str, Any], name: str) -> None:
    for key in variables:
        if match := re.fullmatch(r"(.*\.|)(training|validation|test)\.(inputs|targets)", key):
            missing = [match[1] + f for f in COURSE_FIELDS if match[1] + f not in variables]
            if missing:
                raise InputError(
                    f"{name} lacks {' and '.join(missing)}. The course's struct has training, "
                    "validation and test, each with inputs and targets."
                )


def _require_pairs(
    parts: dict[str, Part], keys: dict[str, str], labels: list[str], name: str
) -> None:
    labelled = {split for split, part in parts.items() if part.labels is not None}
    for split in sorted(parts.keys() - labelled) if labelled else ():
        raise InputError(f"{name} has no labels for {keys[split]}. Add them, or remove it.")
    for key in labels if labelled else ():
        if (_split(key) or "train") not in parts:
            raise InputError(f"{name} has no examples for {key}. Add them, or remove it.")


def labelled_part(images: Any, labels: Array | None, name: str) -> Part:
    if labels is not None and len(labels) != len(images):
        raise InputError(
            f"{name} has {len(images):,} examples but {len(labels):,} labels. Each needs one."
        )
    return Part(images, labels)


def label_vector(value: Any, name: str, order: Order = "C") -> Array:
    """A label for each example, from numbers, text or a one-hot matrix."""
    if value is None and order == "F":
        raise InputError(f"{name} is a MATLAB string array. Save it as cellstr(...) instead.")
    labels = np.asarray(value)
    if labels.dtype.kind in "OSUT":
        texts = labels.ravel().tolist()
        texts = [t.decode(errors="replace") if isinstance(t, bytes) else str(t) for t in texts]
        # MATLAB pads the rows of a char matrix with spaces.
        return np.array([text.rstrip(" ") for text in texts] if order == "F" else texts)
    labels = np.atleast_1d(np.squeeze(real_array(labels, name)))
    if not labels.size:
        raise InputError(f"{name} holds no labels.")
    checked_range(labels, name)
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all():
        for axis in (1, 0) if order == "C" else (0, 1):
            if (labels.sum(axis) == 1).all():
                return np.asarray(labels.argmax(axis))
    if labels.ndim > 1:
        raise InputError(f"{name} must have one label for each example, or be one-hot.")
    if labels.dtype.kind == "f" and (labels == np.rint(labels)).all() and abs(labels).max() < 1e18:
        return labels.astype(np.int64)
    return labels
