"""Turn a run that an earlier release saved into one of today's format.

This is the only code that knows of earlier formats. A setting that is newer than a file gets the
value here with which training does what it did then, so its default is free to be the best one.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout
from uflviz.data.origin import Origin
from uflviz.data.preparation.scaling import Preparation

Json = dict[str, Any]

UNREADABLE = (
    " If the data is unchanged, version 0.2.0 misread it in a way that no option repeats, such as"
    " by dropping a channel or a page. The run then cannot go on, but still exports and encodes."
)
_CENTRED = ("pca", "sparse-coding", "topographic-coding")

# For each experiment, the settings that format 1 may lack, and the values that it trained with.
_FORMAT_1_SETTINGS: dict[str, Json] = {
    "contractive-autoencoder": {"centring": False},
    "convolutional-autoencoder": {"centring": False},
    "denoising-autoencoder": {"centring": False},
    "sparse-autoencoder": {"centring": False},
    "pca": {"own-mean": "always"},
    "rbm": {"centring": False, "schedule": "constant", "visible": "binary", "patch": 0},
    "sparse-coding": {"non-negative": False},
    "softmax": {"biases": False, "centring": False},
    "stacked-autoencoder": {
        "adversarial": 0.0,
        "biases": False,
        "centring": False,
        "shortcut": False,
        "layer-lambda": 0.0,
    },
}


def upgrade(description: Json, stored: Weights) -> tuple[Json, Weights]:
    """Return a saved run's description and arrays as today's format has them."""
    arrays = dict(stored)
    if description["format_version"] == 1:
        _from_format_1(description, arrays)
    return description, arrays


def _from_format_1(description: Json, arrays: dict[str, Array]) -> None:
    newer = _FORMAT_1_SETTINGS.get(description["experiment"], {})
    states = [state for path in description["paths"] for state in path["snapshots"]]
    for holder in (description, *states):
        holder["settings"] = newer | holder["settings"]
    for state in states:
        # Momentum had the rate multiplied in, and starts anew, as after a change of settings.
        carried = state.pop("carry").items()
        state["optimiser_state"] = {k: a for k, a in carried if not re.match("[UMV] |updates", k)}
        if "scout" in (held := state["optimiser_state"]):  # sparse coding's
            held["iterate"], held["curvature"] = held.pop("scout"), held.pop("load")
            del held["penalty"]
    if description["experiment"] == "rbm":
        for path in description["paths"]:
            _rbm_from_format_1(path, labelled="classes" in description["layout_arrays"])
    description["options"] = {name: description.pop(name) for name in ("as_is", "variable")}
    description["declaration"] = None
    _data_from_format_1(description, arrays)
    given, file = description.pop("given"), description.pop("given_file")
    below = states[0]["weights"][:-1] if states else []
    description["start"] = given and {"stages": [*below, given], "file": file, "remark": ""}


def _rbm_from_format_1(path: Json, labelled: bool) -> None:
    """Rename the classifier's loss. Without labels, fold its empty stage into the RBM's."""
    rows = path["rows"]
    for index, (stage, step, _, seconds, metrics) in enumerate(rows):
        if stage and labelled:
            metrics["loss"] = metrics.pop("cross_entropy")
        elif stage:
            rows[index] = [0, step, rows[index - 1][2], seconds, rows[index - 1][4]]
    for state in path["snapshots"]:
        state["optimiser_state"] = {}  # the momentum had other names, and the chains were hidden
        _, _, state["iteration"], _, state["metrics"] = rows[state["step"]]
        if not labelled and state["results"]:
            state |= {"weights": state["weights"][:1], "results": state["results"][:1]}
            state |= {"stop": "budget spent", "finished": True, "notice": ""}


def _data_from_format_1(description: Json, arrays: dict[str, Array]) -> None:
    """Move the scaling out of the layout, and declare how format 1 split and clipped the data."""
    layout = {name: x for name, x in description["layout"].items() if x is not None}
    description["layout"], keys = layout, description["layout_arrays"]
    old = {name: layout.pop(name, None) for name in ("offset", "unit", "squash", "gain")}
    for name in ("ranges", "mended", "mean", "whitening"):
        old[name] = arrays[keys.pop(name)] if name in keys else None
    fields, words = _preparation_from_format_1(old, layout["shape"]), layout["description"]
    bundled = not (description["source"] or description["in_memory"])
    layout |= {"bundled": bundled, "grouped": False}
    centred, mended = description["experiment"] in _CENTRED, old["mended"]
    if cut := re.match(r"[\d,]+ (colour )?patch(es)? of \d+ × \d+ from ", words):
        fields["picture_channels"] = int(np.prod(layout["shape"][2:]))
        fields |= {"picture_unit": not (centred or old["squash"]), "picture_clip": mended}
    elif "seen" in fields and not bundled:
        arrays["clipped"], keys["clipped"] = fields["seen"], "clipped"
    elif "values unchanged" in words and not (centred or description["options"]["as_is"]):
        fields["seen"] = np.array([0.0, 1.0])
    if mended is not None:
        arrays["clipped"], keys["clipped"] = mended, "clipped"
        said = f"the data is clipped to {mended[0]:.5g}..{mended[1]:.5g}, as version 0.2.0 did"
        layout["description"] = words.replace("hot or dead pixels clipped", said)
        if cut or layout.get("resized"):  # each picture had its own range, which was not stored
            layout["fingerprint"] = layout["fingerprint"][8:]
    own = {name: x for name, x in fields.items() if isinstance(x, np.ndarray)}
    arrays |= {f"preparation/{name}": x for name, x in own.items()}
    description["preparation_arrays"] = {name: f"preparation/{name}" for name in own}
    description["preparation"] = {name: x for name, x in fields.items() if name not in own}


def upgraded_scaling(fields: Json, shape: tuple[int, ...]) -> Json:
    """Return the fields of a Preparation, given the `scaling` of any version's .mat export."""
    is_old = {"ranges", "mended", "gain"} & fields.keys()
    return _preparation_from_format_1(fields, shape) if is_old else fields


def _preparation_from_format_1(old: Json, shape: tuple[int, ...]) -> Json:
    """Return the fields of a Preparation, given the scaling of a run or a .mat file of format 1."""
    fields = {name: old.get(name) for name in ("offset", "unit", "mean", "whitening")}
    fields["squash"] = float(old["squash"])
    if old.get("ranges") is not None:
        fields["seen"] = old["ranges"][0]
    if old.get("mended") is not None:
        low, high = old["mended"]
        fields["far"] = np.array([low, high, 1e-12 * (high - low)])  # so narrow that it clips
    if old.get("gain") is not None:
        fields["unit"] = old["unit"] / old["gain"]
        fields |= {"picture_whiten": True, "picture_channels": int(np.prod(shape[2:]))}
    return {name: value for name, value in fields.items() if value is not None}


def completed(layout: Layout, fitted: Preparation) -> Layout:
    """Return the layout with the step for whole pictures, which format 1 stored only in part.

    New patches are prepared as before, since that depends on `unit` times `squash` alone.
    """
    own = layout.preparation
    unit = own.unit * (own.squash / fitted.squash if own.squash else 1)
    own = replace(own, pictures=fitted.pictures, squash=fitted.squash, unit=unit)
    return replace(layout, preparation=own)


def earlier_readings(origin: Origin, layout: Layout) -> list[Origin]:
    """Return the options with which format 1, which stored none, may have read a run's data."""
    if layout.grouped or origin.source is None:
        return []
    shaped = replace(origin, shape=layout.shape)
    readings = [shaped, *(replace(shaped, examples_in=axis) for axis in ("rows", "columns"))]
    if len(layout.shape) == 3:
        readings += [replace(shaped, channels=place) for place in ("last", "first")]
    if isinstance(origin.source, Path) and {".csv", ".tsv", ".txt"} & {*origin.source.suffixes}:
        columns = [origin.variable] if origin.variable else [None, "y", "1", f"{layout.pixels + 1}"]
        tables = (replace(shaped, variable=column) for column in columns)
        readings = [replace(table, header=header) for table in tables for header in (False, True)]
    return readings
