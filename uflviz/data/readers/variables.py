"""Finding the examples and their labels among named arrays: a .npz, a .mat or a dict."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import real_array
from uflviz.data.origin import AmbiguousData, Origin, naming
from uflviz.data.readers.columns import from_frame, from_rows
from uflviz.data.readers.contents import Contents, Picture
from uflviz.data.readers.labels import LABEL_WORDS, label_vector
from uflviz.data.shapes import Order, from_array, square_shape
from uflviz.errors import InputError

Variables = Mapping[str, Any]

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing", "t10k"), "test"),
}


def from_variables(variables: Variables, name: str, order: Order, origin: Origin) -> Contents:
    """Return the examples and the labels of each split, which the variables' names identify."""
    chosen, origin = origin.variable, replace(origin, variable=None)
    # A struct's name chooses all of its fields.
    if inside := {k: v for k, v in variables.items() if chosen and k.startswith(f"{chosen}.")}:
        return from_variables(inside, name, order, origin)
    labels = [key for key in variables if LABEL_WORDS & _words(key.rpartition(".")[2])]
    keys, found = _examples(variables, labels, chosen, name), {}
    notes = [f"Read {', '.join(keys.values())}."]
    titles = [str(title).strip() for title in np.ravel(variables.get("feature_names", ()))]
    size = tuple(np.ravel(variables.get("visibleSize", 0)))  # of an exercise's `patches`
    for split, key in keys.items():
        x, own_order, place = variables[key], order, f"{key} in {name}"
        y, shape = None, getattr(x, "shape", ())
        with origin.excusing_labels(notes):
            y = _labels(variables, labels, key, name, order)
        # Hinton's course and the DeepLearnToolbox keep row-major pixels in their .mat files.
        if order == "F" and re.search(r"\.inputs$|^(train|test)_x$", key) and len(shape) == 2:
            x, own_order = x.T if key.endswith("inputs") else x, "C"
        if hasattr(x, "columns"):
            found[split] = from_frame(x, place, origin, y)
        elif keys["train"] == "patches" and shape[:1] == size and len(shape) <= 2:
            found[split] = _from_workspace(variables, x, y, place, origin)
        elif titles and shape[1:] == (len(titles),):
            found[split] = from_rows(x, titles, y, place, origin)
        else:
            found[split] = from_array(x, place, origin, y, own_order)
            origin = replace(origin, examples_in=found[split].axis)  # all splits are stored alike
    parts, train = {split: own.train for split, own in found.items()}, found["train"]
    lacking = [f"labels for {keys[split]}" for split in keys if parts[split].labels is None]
    spare = [f"examples for {k}" for k in labels if _split(k) not in (None, *keys) and not chosen]
    if len(lacking) < len(keys) and lacking + spare:
        with origin.excusing_labels(notes):
            raise InputError(f"{name} has no {(lacking + spare)[0]}. Add them, or remove it.")
        parts = {split: replace(part, labels=None) for split, part in parts.items()}
    if len({tuple(own.titles) for own in found.values() if own.titles is not None}) > 1:
        raise InputError(f"The splits of {name} must have the same columns in the same order.")
    return replace(train, name=name, parts=parts, notes=notes + train.notes)


def _examples(variables: Variables, labels: list[str], chosen: Any, name: str) -> dict[str, str]:
    """Return the variable that holds each split's examples."""
    for key in variables:
        if course := re.fullmatch(r"(.*\.|)(training|validation|test)\.(inputs|targets)", key):
            for field in product(("training", "validation", "test"), ("inputs", "targets")):
                if (needed := course[1] + ".".join(field)) not in variables:
                    raise InputError(f"{name} lacks {needed}, which the course's struct has.")
    vectors = [key for key in variables if key not in labels and _is_data(variables[key], 1)]
    candidates = [key for key in vectors if _is_data(variables[key], 2)] or vectors
    if chosen is not None and chosen not in variables:
        raise AmbiguousData(f"{name} has no variable {chosen}.", naming(candidates or [*variables]))
    training = [key for key in candidates if _split(key) == "train"]
    if "data" in candidates and "DESCR" in variables:  # scikit-learn's, which has copies beside it
        training = ["data"]
    # A lone variable's own fault gives a better message than this one.
    options = [chosen] if chosen else training or candidates or [*variables] * (len(variables) == 1)
    if not options:
        raise InputError(f"{name} has no examples. It holds {', '.join(variables) or 'nothing'}.")
    if len(options) > 1:
        raise AmbiguousData(f"Several variables in {name} could be the data.", naming(options))
    keys = {"train": options[0]}
    if _split(options[0]) == "train" or (options[0] == "patches" and "patchShape" in variables):
        for key in variables:
            if (_words(key) ^ _words(options[0])) <= SPLIT_WORDS.keys():
                keys.setdefault(_split(key) or "train", key)
    return keys


def _labels(variables: Variables, labels: list[str], key: str, name: str, order: Order) -> Any:
    """Return the labels of the examples in `key`, and not a list of class names, or else None."""
    x, own = variables[key], [k for k in labels if _split(k) == _split(key) and k != key]
    own.sort(key=lambda k: ("names" in _words(k), _sides(x).isdisjoint(_sides(variables[k]))))
    return label_vector(variables[own[0]], f"{own[0]} in {name}", order) if own else None


def _from_workspace(variables: Variables, x: Array, y: Any, name: str, origin: Origin) -> Contents:
    """Return the columns of `patches`, in the shape and with the classes that are declared."""
    sides = tuple(real_array(variables.get("patchShape", ()), name).ravel().astype(int).tolist())
    shape = origin.shape or (sides if sides and np.prod(sides) == len(x) else square_shape(len(x)))
    origin = replace(origin, shape=shape, examples_in=origin.examples_in or "columns")
    order: Order = "C" if np.array_equal(variables.get("rowMajor", 0), 1) else "F"
    if y is not None and {"classes", "patchShape"} <= variables.keys():
        classes = label_vector(variables["classes"], name)  # our export's labels count from 1
        y = classes[y - 1] if set(y) <= set(range(1, len(classes) + 1)) else y
    return from_array(x.reshape(len(x), -1), name, origin, y, order)


def _sides(value: Any) -> set[int]:
    """Return the lengths that could count the examples in an array or a list."""
    return {len(value)} if isinstance(value, list | tuple) else set(np.shape(value))


def _size(value: Any) -> int:
    """Return the number of values in a picture, an array, or lists of any lengths."""
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return prod(value.shape if isinstance(value, Picture) else np.shape(value))


def _words(key: str) -> set[str]:
    """Return the words in a name such as x_train, trainLabels, Xtest or data.test.inputs."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[XxYy])(?=train|test|val)", " ", key)
    return set(re.findall(r"[^\W_]+", spaced.lower()))


def _split(key: str) -> str | None:
    return next((SPLIT_WORDS[word] for word in sorted(_words(key)) if word in SPLIT_WORDS), None)


def _is_data(value: Any, axes: int) -> bool:
    """Return whether the value holds numbers along at least so many axes."""
    if isinstance(value, list | tuple):
        return bool(value) and _size(value[0]) >= 4
    shape = np.shape(value)
    is_text = isinstance(value, np.ndarray) and value.dtype.kind in "USV"
    return not is_text and (0 in shape[:-1] or sum(side > 1 for side in shape) >= axes)
