"""Finding the examples and their labels among named arrays: a .npz, a .mat or a dict."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from uflviz.arrays import Array
from uflviz.data.origin import AmbiguousData, Origin, naming
from uflviz.data.readers.columns import from_frame, from_rows, is_frame
from uflviz.data.readers.contents import Contents, Part, real_array
from uflviz.data.readers.labels import LABEL_WORDS, label_vector, labelled_part
from uflviz.data.shapes import Order, square_shape, to_examples
from uflviz.errors import InputError

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing", "t10k"), "test"),
}
COURSE_FIELDS = [
    f"{split}.{field}"
    for split in ("training", "validation", "test")
    for field in ("inputs", "targets")
]


def from_variables(
    variables: Mapping[str, Any], name: str, order: Order, origin: Origin
) -> Contents:
    """Return the examples and the labels of each split, which the variables' names identify."""
    chosen, origin = origin.variable, replace(origin, variable=None)
    # A struct's name chooses all of its fields.
    if inside := {k: v for k, v in variables.items() if chosen and k.startswith(f"{chosen}.")}:
        return from_variables(inside, name, order, origin)
    _require_course_fields(variables, name)
    labels = [key for key in variables if LABEL_WORDS & _words(key.rpartition(".")[2])]
    vectors = [key for key in variables if key not in labels and _is_data(variables[key], 1)]
    candidates = [key for key in vectors if _is_data(variables[key], 2)] or vectors
    if chosen is not None and chosen not in variables:
        readings = naming(candidates or [*variables], "the variable")
        raise AmbiguousData(f"{name} has no variable {chosen}.", readings)
    keys = _examples(candidates, chosen, variables, name)
    found = {}
    for split, key in keys.items():
        own = [label for label in labels if _split(label) == _split(key) and label != key]
        value, own_order, place = variables[key], order, f"{key} in {name}"
        label = _likeliest(own, variables, value)
        y = label_vector(variables[label], f"{label} in {name}", order) if label else None
        # Hinton's course and the DeepLearnToolbox keep row-major pixels in their .mat files.
        if order == "F" and re.search(r"\.inputs$|^(train|test)_x$", key) and np.ndim(value) == 2:
            value, own_order = value.T if key.endswith("inputs") else value, "C"
        titles = np.ravel(variables.get("feature_names", ()))
        if is_frame(value):
            found[split] = from_frame(value, place, origin, y)
        elif keys["train"] == "patches" and _declares_its_patches(variables, value):
            found[split] = _from_workspace(variables, value, y, place, origin)
        elif isinstance(value, np.ndarray) and value.shape[1:] == titles.shape != (0,):
            found[split] = from_rows(value, [str(t).strip() for t in titles], y, place, origin)
        else:
            count = 0 if y is None else len(y)
            images, ready, axis = to_examples(value, place, origin, own_order, count)
            found[split] = Contents(name, {"train": labelled_part(images, y, place)}, ready)
            origin = replace(origin, examples_in=axis)  # the other splits are stored alike
    parts, train = {split: own.train for split, own in found.items()}, found["train"]
    _require_pairs(parts, keys, labels if chosen is None else [], name)
    if any(not np.array_equal(o.feature_names, train.feature_names) for o in found.values()):  # type: ignore[arg-type]
        raise InputError(f"The splits of {name} must have the same columns in the same order.")
    notes = (f"Read {', '.join(keys.values())}.", *train.notes)
    return replace(train, name=name, parts=parts, notes=notes)


def _likeliest(labels: list[str], variables: Mapping[str, Any], examples: Any) -> str | None:
    """Return the variable with a label for each example, rather than a list of class names."""
    sides = {len(examples)} if isinstance(examples, list | tuple) else set(np.shape(examples))

    def doubt(key: str) -> tuple[bool, bool]:
        return "names" in _words(key), sides.isdisjoint(np.shape(variables[key]))

    return min(labels, key=doubt, default=None)


def _declares_its_patches(variables: Mapping[str, Any], patches: Any) -> bool:
    """Return whether this is an exercise's workspace or our export, which have `visibleSize`."""
    size = tuple(np.ravel(variables.get("visibleSize", ())))
    return isinstance(patches, np.ndarray) and patches.ndim <= 2 and patches.shape[:1] == size


def _from_workspace(
    variables: Mapping[str, Any], patches: Array, y: Array | None, name: str, origin: Origin
) -> Contents:
    """Return the columns of `patches`, in the shape and with the classes that are declared."""
    sides = real_array(variables.get("patchShape", ()), name).ravel().astype(int).tolist()
    shape = sides if sides and np.prod(sides) == len(patches) else square_shape(len(patches))
    origin = replace(
        origin, shape=origin.shape or shape, examples_in=origin.examples_in or "columns"
    )
    order: Order = "C" if np.array_equal(variables.get("rowMajor", 0), 1) else "F"
    images = to_examples(patches.reshape(len(patches), -1), name, origin, order).images
    if y is not None and {"classes", "patchShape"} <= variables.keys():
        classes = label_vector(variables["classes"], name)  # our export's labels count from 1
        y = classes[y - 1] if set(y) <= set(range(1, len(classes) + 1)) else y
    return Contents(name, {"train": labelled_part(images, y, name)}, ready=True)


def _examples(
    candidates: list[str], chosen: str | None, variables: Mapping[str, Any], name: str
) -> dict[str, str]:
    """Return the variable that holds each split's examples."""
    training = [key for key in candidates if _split(key) == "train"]
    options = [chosen] if chosen else training or candidates
    if len(options) > 1:
        raise AmbiguousData(
            f"Several variables in {name} could be the data.", naming(options, "the variable")
        )
    if not options:
        if len(variables) == 1:
            return {"train": next(iter(variables))}  # its own fault gives a better message
        held = ", ".join(variables) or "nothing"
        raise InputError(f"{name} has no examples. It holds {held}.")
    keys = {"train": options[0]}
    if _split(options[0]) == "train" or (options[0] == "patches" and "patchShape" in variables):
        kind = _words(options[0]) - SPLIT_WORDS.keys()
        for key in variables:
            if _words(key) - SPLIT_WORDS.keys() == kind:
                keys.setdefault(_split(key) or "train", key)
    return keys


def _words(key: str) -> set[str]:
    """Return the words in a name such as x_train, trainLabels, Xtest or data.test.inputs."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[XxYy])(?=train|test|val)", " ", key)
    return set(re.findall(r"[^\W_]+", spaced.lower()))


def _split(key: str) -> str | None:
    return next((SPLIT_WORDS[word] for word in sorted(_words(key)) if word in SPLIT_WORDS), None)


def _is_data(value: Any, axes: int) -> bool:
    """Return whether the value holds numbers along at least so many axes."""
    if isinstance(value, list | tuple):
        return bool(value) and np.size(value[0]) >= 4
    shape = np.shape(value)
    is_text = isinstance(value, np.ndarray) and value.dtype.kind in "USV"
    return not is_text and (0 in shape[:-1] or sum(side > 1 for side in shape) >= axes)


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
