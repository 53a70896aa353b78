"""MATLAB's .mat, versions 5 to 7.3."""

import warnings
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

from uflviz import progress
from uflviz.data.readers.contents import reading, require_room

ITEM_SIZES = {"logical": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "single": 4}


def mat_sizes(path: Path) -> dict[str, int]:
    """The bytes of each variable, without reading it."""
    import h5py
    from scipy.io import whosmat

    with reading(path.name, "a .mat file"):
        if not h5py.is_hdf5(path):
            return {name: prod(s) * ITEM_SIZES.get(kind, 8) for name, s, kind in whosmat(path)}
        with h5py.File(path) as file:
            sizes = dict.fromkeys(file, 0)

            def count(name: str, item: object) -> None:
                sizes[name.partition("/")[0]] += getattr(item, "nbytes", 0)

            file.visititems(count)
        return sizes


def read_mat(path: Path) -> dict[str, Any]:
    """Every variable in MATLAB's axes; a struct's fields come under names like `data.test`."""
    import h5py
    import pymatreader

    progress.report(doing := f"Reading {path.name}", 0)
    require_room(path.name, sum(mat_sizes(path).values()))
    with reading(path.name, "a .mat file"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pymatreader|scipy.io")  # of MATLAB's objects
        found = progress.awaited(doing, lambda: pymatreader.read_mat(path))
        variables = dict(_flattened({k: v for k, v in found.items() if k[0] not in "_#"}))
        # From version 7.3 they come in another order each time, and the order breaks ties.
        return dict(sorted(variables.items())) if h5py.is_hdf5(path) else variables


def _flattened(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and all(isinstance(row, list) for row in value):
            yield prefix + name, [cell for row in value for cell in row]  # a table of cells
        else:
            yield prefix + name, value.toarray() if hasattr(value, "toarray") else value
