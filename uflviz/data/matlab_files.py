"""MATLAB's .mat, versions 5 to 7.3."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

from uflviz import progress
from uflviz.data.contents import reading, require_room

ITEM_SIZES = {"logical": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "single": 4}


def read_mat(path: Path) -> dict[str, Any]:
    """Every variable in MATLAB's axes; a struct's fields come under names like `data.test`."""
    import h5py
    import pymatreader
    from scipy.io import whosmat

    progress.report(f"Reading {path.name}", 0)
    with reading(path.name, "a .mat file"):
        if h5py.is_hdf5(path):
            sizes: list[int] = []
            with h5py.File(path) as file:
                file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        else:
            sizes = [prod(shape) * ITEM_SIZES.get(kind, 8) for _, shape, kind in whosmat(path)]
        require_room(path.name, sum(sizes))
        variables = pymatreader.read_mat(path)
        return dict(_flattened({k: v for k, v in variables.items() if k[0] not in "_#"}))


def _flattened(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and all(isinstance(row, list) for row in value):
            yield prefix + name, [cell for row in value for cell in row]  # a table of cells
        else:
            yield prefix + name, value.toarray() if hasattr(value, "toarray") else value
