"""The one way in for the user's data, whatever its form."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from uflviz.arrays import Array
from uflviz.data import picture_files
from uflviz.data.axes import arranged
from uflviz.data.contents import Contents, Part
from uflviz.data.matlab_files import read_mat
from uflviz.data.numpy_files import read_npy, read_npz
from uflviz.data.signatures import signature
from uflviz.data.variables import from_variables
from uflviz.errors import InputError

Source = Path | Array | Sequence[Any] | Mapping[str, Any]


def read(source: Source, variable: str | None = None) -> Contents:
    if isinstance(source, Path):
        return _read_path(source, variable)
    if isinstance(source, Mapping):
        return from_variables(source, "the data", "C", variable)
    return _from_array(source, "the data")


def _from_array(array: Any, name: str) -> Contents:
    images, ready = arranged(array, name, "C")
    return Contents(name, {"train": Part(images)}, ready)


def _read_path(path: Path, variable: str | None) -> Contents:
    if path.is_dir():
        return picture_files.read_folder(path)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    name, suffix = path.name, path.suffix.lower()
    kind = signature(path, name) or suffix[1:]
    if suffix in picture_files.SUFFIXES:
        return Contents(name, {"train": Part(picture_files.pages(path, name))})
    if kind == "npy":
        return _from_array(read_npy(path), name)
    if kind == "npz":
        return from_variables(read_npz(path, variable), name, "C", variable)
    if kind == "mat":
        return from_variables(read_mat(path), name, "F", variable)
    raise InputError(
        f"{name} is of no kind that uflviz reads: pictures and folders of them, "
        ".mat, .npy, .npz, IDX and CSV."
    )
