"""Any program's matrix of filters, as a run that can be viewed and exported but not trained."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.arrays import Array, frozen
from uflviz.checks import checked_range, reading, real_array, require_room
from uflviz.data.dataset import Layout
from uflviz.data.origin import AmbiguousData, Origin, naming
from uflviz.data.readers.matlab import read_mat
from uflviz.data.readers.numpy_files import read_npy, read_npz
from uflviz.data.readers.signatures import signature
from uflviz.data.shapes import Order, from_array
from uflviz.errors import InputError
from uflviz.files import as_path
from uflviz.optim.stop import Stop
from uflviz.runs.declaration import FILTERS, for_viewing
from uflviz.runs.record import Record
from uflviz.runs.source import IN_MEMORY, DataSource
from uflviz.runs.timeline import Timeline
from uflviz.training.state import State
from uflviz.training.verdict import expects_edges
from uflviz.words import size_text

SUFFIXES = (".npy", ".npz", ".mat", ".safetensors")


def upright_filters(weights: Any, origin: Origin) -> Array:
    """Return (units, *shape) in float32, from a file, an array, an estimator, a tensor or a layer.

    The options of `origin` say how the array is read. Without any, a filter is a row.
    """
    name = "the weights"
    order: Order = "C"
    channels_first = hasattr(weights, "detach") or hasattr(weights, "state_dict")  # PyTorch's way
    if isinstance(weights, str | os.PathLike):
        path = as_path(weights)
        name, channels_first = path.name, path.suffix.lower() == ".safetensors"
        weights, order = _from_file(path, origin.variable)
    array = real_array(_array_in(weights), name)
    if array.ndim < 2:
        raise InputError(
            f"A matrix of filters needs two or more axes, and {name} has {array.ndim}."
        )
    if not (origin.examples_in or origin.shape or order == "F"):
        origin = replace(origin, examples_in="rows")
    if channels_first and array.ndim == 4:
        origin = replace(origin, channels=origin.channels or "first")
    elif channels_first and array.ndim == 3 and not origin.shape:  # a Conv1d's channels, end to end
        array = array.reshape(len(array), -1)
        origin = replace(origin, shape=array.shape[1:])
    filters = np.asarray(from_array(array, name, origin, order=order).train.images)
    checked_range(filters, name)
    return np.array(filters, np.float32, order="C")


def _array_in(weights: Any) -> Any:
    """Return an estimator's components, a layer's weight, or a tensor's values."""
    if hasattr(weights, "fit") and not hasattr(weights, "components_"):
        raise InputError(f"This {type(weights).__name__} has no components_. Fit it first.")
    if isinstance(weights, Mapping) or (
        hasattr(weights, "state_dict") and not hasattr(weights, "weight")
    ):
        every = weights if isinstance(weights, Mapping) else weights.state_dict()
        names = [str(name) for name, x in every.items() if getattr(x, "ndim", 0) >= 2]
        has = f" It has {', '.join(names[:8])}{', ...' * (len(names) > 8)}." * bool(names)
        raise InputError(f"Give one of its layers or weights, and not the whole model.{has}")
    weights = getattr(weights, "components_", getattr(weights, "weight", weights))
    return weights.detach().cpu().float().numpy() if hasattr(weights, "detach") else weights


def _from_file(path: Path, chosen: str | None) -> tuple[Any, Order]:
    """Return the file's one matrix, or the chosen one, and its order of pixels."""
    variables: Mapping[str, Any]
    kind = signature(path, str(path))
    if path.suffix.lower() == ".safetensors":
        variables = _read_safetensors(path)
    elif kind == "npy":
        return read_npy(path), "C"
    elif kind in ("npz", "mat"):
        variables = read_npz(path, chosen) if kind == "npz" else read_mat(path)
    else:
        raise InputError(f"{path.name} is not a saved run, or filters in {', '.join(SUFFIXES)}.")
    matrices = [name for name, x in variables.items() if getattr(x, "ndim", 0) >= 2]
    if not matrices:
        raise InputError(
            f"{path.name} holds no matrix. It has {', '.join(variables) or 'nothing'}."
        )
    if chosen not in matrices and (chosen or len(matrices) > 1):
        problem = f"has no matrix {chosen}" if chosen else "holds several matrices"
        raise AmbiguousData(f"{path.name} {problem}.", naming(matrices, "the filters in"))
    return variables[chosen or matrices[0]], "F" if kind == "mat" else "C"


def _read_safetensors(path: Path) -> dict[str, Array]:
    """Return the tensors of floating-point numbers. NumPy has no bfloat16, so that is widened."""
    from safetensors import deserialize

    require_room(path.name, 3 * path.stat().st_size)
    with reading(path.name, "a .safetensors file"):
        tensors = {}
        for name, tensor in sorted(deserialize(path.read_bytes())):  # type: ignore[no-untyped-call, unused-ignore]
            if kind := {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}.get(
                tensor["dtype"]
            ):
                x = np.frombuffer(tensor["data"], kind).reshape(tensor["shape"])
                tensors[name] = (x.astype(np.uint32) << 16).view(np.float32) if kind == "<u2" else x
        return tensors


def empty_record(title: str, shape: tuple[int, ...], curves: Sequence[str] = ()) -> Record:
    """Return a run without data or states, for filters of this shape and these metrics."""
    layout = Layout(shape, f"filters of {size_text(shape)}, without data", patches=len(shape) > 1)
    declaration = {
        "title": title,
        "summary": "Filters from another program.",
        "recipe": {"bundled": "photos", "scaling": "unit"},
        "settings": [],
        "stages": [["training", [{"metric": name, "label": name} for name in curves]]],
        "edges": expects_edges(layout),
    }
    experiment = for_viewing("filters", "imported", declaration)
    settings = experiment.defaults()
    source = DataSource(Origin(IN_MEMORY), experiment.recipe(settings), 0, layout)
    return Record(experiment, "imported", source, Timeline(settings))


def state_of(run: Record, filters: Array, **fields: Any) -> State:
    """Return the state that follows the run's last one, with these filters."""
    weights = frozen({FILTERS: filters.reshape(len(filters), -1)})
    return State(run.settings, (weights,), step=len(run.history.rows), **fields)


def filters_record(weights: Any, origin: Origin) -> Record:
    """Return a finished run of one state that shows the weights."""
    filters = upright_filters(weights, origin)
    is_file = isinstance(weights, str | os.PathLike)
    run = empty_record(Path(weights).name if is_file else "Your filters", filters.shape[1:])
    run.history.record(state_of(run, filters, stop=Stop.BUDGET, finished=True))
    return run
