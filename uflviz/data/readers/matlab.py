"""MATLAB's .mat files: SciPy reads versions 4 to 7, and pymatreader reads 7.3, which is HDF5."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np

from uflviz import process, progress
from uflviz.checks import reading, require_room

ITEM_SIZES = {"logical": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "single": 4}


def mat_sizes(path: Path) -> dict[str, int]:
    """Return the size in bytes of each variable, without unpacking it."""
    import h5py

    with reading(path.name, "a .mat file"):
        if not h5py.is_hdf5(path):
            return {name: prod(s) * ITEM_SIZES.get(kind, 8) for name, s, kind in _listing(path)}
        with h5py.File(path) as file:
            sizes, items = dict.fromkeys(file, 0), list[str]()
            file.visit(items.append)
            for item in items:
                sizes[item.partition("/")[0]] += getattr(file[item], "nbytes", 0)
        return sizes


def _listing(path: Path) -> list[tuple[str, tuple[int, ...], str]]:
    """Return the name, shape and class of each variable that is not a MATLAB object."""
    from scipy.io.matlab import varmats_from_mat, whosmat

    with suppress(TypeError):  # which SciPy raises at a string, a table or another object
        return list(whosmat(path))
    found = []
    with path.open("rb") as file:
        for _, variable in varmats_from_mat(file):
            with suppress(TypeError):
                found += whosmat(variable)
    return found


def read_mat(path: Path) -> dict[str, Any]:
    """Return every variable in MATLAB's axes, with None for an object.

    A struct's fields have names like `data.test`, and a cell array is a list.
    """
    progress.report(doing := f"Reading {path.name}", 0)
    require_room(path.name, sum(mat_sizes(path).values()))
    with reading(path.name, "a .mat file"), process.quiet_readers():
        warnings.filterwarnings("error", category=np.exceptions.ComplexWarning, module="scipy.io")
        found = progress.awaited(doing, lambda: _load(path))
        return dict(_flattened({k: v for k, v in found.items() if k[0] not in "_#"}))


def _load(path: Path) -> dict[str, Any]:
    import h5py

    if h5py.is_hdf5(path):
        import pymatreader

        # They come in another order each time, and the order breaks ties.
        return dict(sorted(pymatreader.read_mat(path).items()))
    with path.open("rb") as file:
        return _with_classes(file)


def _with_classes(file: IO[bytes]) -> dict[str, Any]:
    """Return the variables in their own classes. MATLAB stores whole-valued doubles as bytes."""
    from scipy.io.matlab import loadmat, varmats_from_mat

    with suppress(np.exceptions.ComplexWarning):  # at which SciPy would drop imaginary parts
        return dict(loadmat(file, squeeze_me=True, mat_dtype=True))
    if len(each := varmats_from_mat(file)) == 1:
        return dict(loadmat(file, squeeze_me=True))
    return {name: value for _, own in each for name, value in _with_classes(own).items()}


def _flattened(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value := _plain(value), dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and all(isinstance(row, list) for row in value):
            yield prefix + name, [cell for row in value for cell in row]  # a table of cells
        else:
            yield prefix + name, value


def _plain(value: Any) -> Any:
    """Return one of SciPy's values as a dict, a list, a dense array or None."""
    if not isinstance(value, np.ndarray):
        return value.toarray() if hasattr(value, "toarray") else value
    if type(value) is not np.ndarray:  # an object or a function
        return None
    if value.dtype.names:
        return {field: value[field] for field in value.dtype.names}
    if value.dtype == object:
        return [_plain(cell) for cell in value] if value.ndim else _plain(value.item())
    return value
