"""A run as a .mat file that the exercises' own MATLAB code can use."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from uflviz.arrays import Array
from uflviz.data.preparation.scaling import Preparation
from uflviz.errors import DataMissing
from uflviz.progress import blocks
from uflviz.runs.record import Record
from uflviz.runs.storage import preparation_fields
from uflviz.training.matlab import matlab_order

ZCA_NAMES = {"whitening": "ZCAWhite", "mean": "meanPatch"}  # as the exercise calls them
# How new examples are given, and what their values are called.
LAYOUT_FIELDS = ("stored_axes", "resized", "faint", "titles", "feature_names", "positions")
_MOST_BYTES = 2**31 - 1024  # of one variable, in the format that every MATLAB and Octave reads
_DOUBLE_UP_TO = 2**26  # numbers; more patches than this stay in single precision


def write_mat(run: Record, file: BinaryIO) -> None:
    from scipy.io import savemat

    format, settings = run.experiment.matlab, run.state.settings
    order = matlab_order(run.layout.shape)
    values = {setting.name: settings[setting] for setting in settings.in_use()}
    variables: dict[str, Any] = {
        "experiment": run.experiment.name,
        "settings": {name.replace("-", "_"): _double(value) for name, value in values.items()},
        "visibleSize": _double(run.layout.pixels),
        "patchShape": _double([run.layout.shape]),
        **{
            theirs: _double(values[ours])
            for ours, theirs in format.setting_names.items()
            if ours in values
        },
    }
    scaling = preparation_fields(reordered(run.layout.preparation, order))
    for ours, theirs in ZCA_NAMES.items():
        if np.ndim(value := scaling.pop(ours, 0)):
            variables[theirs] = _double(value)
    variables["scaling"] = {name: _double(x) for name, x in scaling.items()}
    layout = {name: getattr(run.layout, name) for name in LAYOUT_FIELDS}
    variables["layout"] = {name: _double(x) for name, x in layout.items() if x is not None}
    if run.layout.classes is not None:
        variables["classes"] = _double(run.layout.classes)
    variables["rowMajor"] = _double(format.row_major)
    with suppress(DataMissing):
        variables |= _examples(run, np.sort(order) if format.row_major else order)
    variables |= {
        name: _double(array) for name, array in format.to_matlab(run.scene(), order).items()
    }
    savemat(file, variables, oned_as="column", long_field_names=True)


def reordered(preparation: Preparation, order: Array) -> Preparation:
    """Return the preparation for examples whose pixels are taken in this order."""
    changes = {name: getattr(preparation, name) for name in ("offset", "unit", "mean")}
    changes = {name: np.ravel(x)[order] for name, x in changes.items() if np.ndim(x)}
    if preparation.far is not None and preparation.far.ndim > 1:
        changes["far"] = preparation.far[:, order]
    if preparation.whitening is not None:
        changes["whitening"] = preparation.whitening[np.ix_(order, order)]
    return replace(preparation, **changes)


def _examples(run: Record, order: Array) -> dict[str, Array]:
    data, examples = run.source.load(), {}
    splits = {"": data.train, "validation_": data.validation, "test_": data.test}
    for prefix, split in ((prefix, split) for prefix, split in splits.items() if split):
        if split.x.nbytes > _MOST_BYTES:
            return {}
        precision = np.float64 if split.x.size <= _DOUBLE_UP_TO else split.x.dtype
        patches = np.empty(split.x.shape, precision)
        for block in blocks(len(patches), len(order), "Arranging the examples"):
            patches[block] = split.x[block].take(order, 1)
        examples[f"{prefix}patches"] = patches.T
        if split.y is not None:
            examples[f"{prefix}labels"] = split.y + 1.0
    return examples


def _double(value: Any) -> Any:
    """Return numbers as doubles, since MATLAB's arithmetic takes the narrowest type present."""
    array = np.asarray(value)
    if array.dtype.kind == "U":
        return array.astype(object) if array.ndim else value
    return array.astype(np.float64)
