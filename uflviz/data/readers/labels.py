"""Class labels, from numbers, text or a one-hot matrix."""

import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import any_array, checked_range, real_array, require_unmasked
from uflviz.data.readers.contents import Contents
from uflviz.data.shapes import Order
from uflviz.errors import InputError

LABEL_WORDS = {"y", "label", "labels", "target", "targets", "class", "lbl"}
# As Python and pandas print a missing value, and as MATLAB's empty cell prints.
_MISSING = {"None", "nan", "<NA>", "NaT", "[]"}
_NUMERIC = int, float, np.number, np.bool_, list, tuple, np.ndarray


def label_vector(value: Any, name: str, order: Order = "C") -> Array:
    """Return one label for each example, as integers where they are whole numbers."""
    if value is None and order == "F":
        raise InputError(f"{name} is a MATLAB object. Save it with cellstr(...) or double(...).")
    require_unmasked(value, name)
    labels = any_array(value)
    cells = labels.ravel().tolist() if labels.dtype == object else []
    is_missing = any(str(cell) in _MISSING for cell in cells if not isinstance(cell, str))
    if is_missing or (hasattr(value, "isna") and np.any(value.isna())):
        raise InputError(f"Some of {name} are missing. Fill them in, or remove their examples.")
    if labels.dtype == object and all(isinstance(cell, _NUMERIC) for cell in cells):
        labels = real_array(labels.tolist(), name)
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
    if labels.dtype.kind == "f" and not has_fractions(labels) and abs(labels).max() < 1e18:
        return labels.astype(np.int64)
    return labels


def has_fractions(values: Array) -> bool:
    """Return whether any value is a number with a fraction. Such values are never classes."""
    return values.dtype.kind == "f" and bool((values > np.floor(values)).any())


def with_classes(contents: Contents) -> Contents:
    """Return the contents with labels that are classes, one for each example.

    Labels with fractions are left out. Those that differ only in case or Unicode form all get
    the spelling that comes first.
    """
    parts, notes, spellings = dict(contents.parts), contents.notes, dict[str, str]()
    labelled = {split: part.labels for split, part in parts.items() if part.labels is not None}
    for split, labels in labelled.items():
        if len(labels) != len(parts[split].images):
            counts = f"{len(parts[split].images):,} examples but {len(labels):,} labels"
            raise InputError(f"The {split} set of {contents.name} has {counts}. Each needs one.")
        if labels.dtype.kind == "U":
            merged = {
                label: spellings.setdefault(unicodedata.normalize("NFKD", label).casefold(), label)
                for label in dict.fromkeys(labels.tolist())
            }
            notes += [f'"{a}" counts as the class "{b}".' for a, b in merged.items() if a != b]
            parts[split] = replace(parts[split], labels=np.array([*map(merged.get, labels)]))
    if any(map(has_fractions, labelled.values())):
        parts = {split: replace(part, labels=None) for split, part in parts.items()}
        notes.append("The labels hold fractions, so they are not classes and were left out.")
    return replace(contents, parts=parts)
