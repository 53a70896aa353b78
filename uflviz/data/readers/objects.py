"""Data that Python holds: arrays, DataFrames, pairs, dicts, and lists of files or of images."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.checks import any_array
from uflviz.data.origin import Origin
from uflviz.data.readers.columns import from_frame
from uflviz.data.readers.contents import Contents
from uflviz.data.readers.folders import read_files
from uflviz.data.readers.pictures import is_image
from uflviz.data.readers.variables import from_variables
from uflviz.data.shapes import from_array


def read_object(source: Any, origin: Origin) -> Contents:
    """Return the examples, and any labels, that the object holds."""
    origin.refuse("data that is not a table's file", "header")
    is_pair = isinstance(source, tuple) and len(source) == 2
    if is_pair and _are_labels(x := plain(source[0]), source[1]):
        source = {"x": x, "y": source[1]}
    if isinstance(source, Mapping):
        variables = {str(key): value for key, value in source.items()}
        for key in filter(re.compile(r"[xX](_\w+)?").fullmatch, variables):
            variables[key] = plain(variables[key])
            if files := _files(variables[key]):
                variables[key] = read_files(files, key, origin).train.images
        return from_variables(variables, "the data", "C", origin)
    if hasattr(source := plain(source), "columns"):  # a DataFrame, known without importing pandas
        return from_frame(source, "the data", origin)
    if files := _files(source):
        return read_files(files, "the data" if is_image(files[0]) else "the chosen files", origin)
    return from_array(source, "the data", origin)


def _are_labels(x: Any, y: Any) -> bool:
    """Return whether a pair is examples and their labels, and not two pictures or two signals."""
    are_many = isinstance(x, list | tuple) and x and (_files(x) or hasattr(x[0], "__len__"))
    if not (are_many or getattr(x, "ndim", 0) >= 2) or np.ndim(y := any_array(y)) == 0:
        return False
    count = len(x) if are_many else x.shape[0]
    is_one_hot = y.ndim == 2 and np.array_equal(np.count_nonzero(y, 1), np.ones(count))
    return y.ndim == 1 or y.shape == (count, 1) or is_one_hot


def plain(value: Any) -> Any:
    """Return a structured array as a DataFrame, and other containers of pictures as a list."""
    if is_image(value):
        from PIL import ImageSequence

        if value.format == "MPO" or getattr(value, "n_frames", 1) == 1:
            return [value]
        present, frames = value.tell(), ImageSequence.all_frames(value)
        value.seek(present)
        return frames
    if isinstance(value, np.ndarray) and value.dtype.names:
        import pandas as pd

        return pd.DataFrame(value.ravel())
    kind = getattr(value.dtype, "kind", "") if getattr(value, "ndim", 0) == 1 else ""
    return list(value) if kind in ("O", "U") else value


def _files(value: Any) -> list[Any]:
    """Return the paths and the images of Pillow's in a list that holds nothing else."""
    items = value if isinstance(value, Sequence) and not isinstance(value, str) else ()
    if not all(isinstance(item, Path | str) or is_image(item) for item in items):
        return []
    files = [item if is_image(item) else Path(item) for item in items]
    # pathlib's glob("*.png") also finds the ._ file that macOS leaves beside each picture.
    return [own for own in files if is_image(own) or not own.name.startswith("._")] or files
