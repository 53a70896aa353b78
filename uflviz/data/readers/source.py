"""The one way in for the user's data, whatever its form."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.data.origin import Origin
from uflviz.data.readers.contents import Contents, Part, reading
from uflviz.data.readers.folders import read_folder
from uflviz.data.readers.idx import read_idx
from uflviz.data.readers.matlab import read_mat
from uflviz.data.readers.numpy_files import read_npy, read_npz
from uflviz.data.readers.pictures import SUFFIXES, pages
from uflviz.data.readers.signatures import signature
from uflviz.data.readers.tables import read_csv
from uflviz.data.readers.variables import from_variables
from uflviz.data.shapes import arranged
from uflviz.errors import InputError

TABLES = ("csv", "tsv", "txt")


def read(origin: Origin) -> Contents:
    source: Any = origin.source
    variable = origin.variable
    if isinstance(source, Path):
        return _read_path(source, variable)
    if _is_pair(source):
        source = dict(zip("xy", source, strict=True))
    if isinstance(source, Mapping):
        return from_variables({str(k): v for k, v in source.items()}, "the data", "C", variable)
    if isinstance(source, Sequence) and source and all(isinstance(p, Path | str) for p in source):
        # pathlib's glob("*.png") also finds the ._ twin that macOS leaves beside each file.
        files = [file for file in map(Path, source) if not file.name.startswith("._")] or source
        pictures = [page for file in map(Path, files) for page in pages(file, file.name)]
        return Contents("the chosen files", {"train": Part(pictures)})
    return _from_array(source, "the data")


def _is_pair(source: Any) -> bool:
    """Examples and their labels, as in `data=(x, y)`."""
    if not (isinstance(source, tuple) and len(source) == 2):
        return False
    return getattr(source[0], "ndim", 0) >= 2 and np.ndim(source[1]) == 1


def _from_array(array: Any, name: str) -> Contents:
    images, ready = arranged(array, name, "C")
    return Contents(name, {"train": Part(images)}, ready)


def _read_path(path: Path, variable: str | None) -> Contents:
    with reading(str(path), "a path"):
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    if path.is_dir():
        return read_folder(path)
    name, suffix = path.name, path.suffix.lower()
    kind = signature(path, name) or suffix[1:]
    if suffix in SUFFIXES or kind == "tiff":
        return Contents(name, {"train": Part(pages(path, name))})
    if kind == "npy":
        return _from_array(read_npy(path), name)
    if kind == "npz":
        return from_variables(read_npz(path, variable), name, "C", variable)
    if kind == "mat":
        return from_variables(read_mat(path), name, "F", variable)
    if kind in TABLES or (kind == "gz" and Path(path.stem).suffix.lower()[1:] in TABLES):
        return read_csv(path, variable)
    if kind == "gz" and {".mat", ".npy", ".tar", ".pkl"} & set(path.suffixes):
        raise InputError(f"{name} is gzipped. Unpack it, or save it as .npz or with save -v7.")
    if kind in ("idx", "gz") or "ubyte" in name:
        return read_idx(path)
    raise InputError(
        f"{name} is of no kind that uflviz reads: pictures and folders of them, "
        ".mat, .npy, .npz, IDX and CSV."
    )
