"""The one way in for the user's data, whatever its form."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import process
from uflviz.checks import reading
from uflviz.data.origin import Origin
from uflviz.data.readers.columns import from_frame
from uflviz.data.readers.contents import Contents
from uflviz.data.readers.folders import read_files, read_folder
from uflviz.data.readers.idx import read_idx
from uflviz.data.readers.labels import with_classes
from uflviz.data.readers.matlab import read_mat
from uflviz.data.readers.numpy_files import read_npy, read_npz
from uflviz.data.readers.objects import read_object
from uflviz.data.readers.signatures import PICTURE_NAME, signature
from uflviz.data.readers.tables import read_table
from uflviz.data.readers.variables import from_variables
from uflviz.data.shapes import from_array
from uflviz.errors import InputError
from uflviz.words import size_text

TABLES = (".csv", ".tsv", ".txt")


def read(origin: Origin) -> Contents:
    """Return the examples and the labels in the origin's source, read as its options say."""
    reader = _read_path if isinstance(origin.source, Path) else read_object
    with process.quiet_readers():
        return with_classes(_with_channels(reader(origin.source, origin)))


def _read_path(path: Any, origin: Origin) -> Contents:
    with reading(str(path), "a path"):
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    if path.is_dir():
        return read_folder(path, origin)
    name, suffix = path.name, path.suffix.lower()
    kind = signature(path, name) or ("picture" if PICTURE_NAME.search(name) else suffix[1:])
    if f".{kind}" in TABLES or (kind == "gz" and Path(path.stem).suffix.lower() in TABLES):
        with reading(name, "a CSV file"):
            frame = read_table(path, origin.header, origin.variable)
        return from_frame(frame, name, origin, row="Line")
    origin.refuse(f"{name}, which is not a table", "header")
    if kind in ("picture", "tiff"):
        return read_files([path], name, origin)
    if kind == "npy":
        return from_array(read_npy(path), name, origin)
    if kind == "npz":
        return from_variables(read_npz(path, origin.variable), name, "C", origin)
    if kind == "mat":
        return from_variables(read_mat(path), name, "F", origin)
    if kind == "gz" and {".mat", ".npy", ".tar", ".pkl"} & set(path.suffixes):
        raise InputError(f"{name} is gzipped. Unpack it, or save it as .npz or with save -v7.")
    if kind in ("idx", "gz") or "ubyte" in name:
        return read_idx(path, origin)
    raise InputError(
        f"{name} is of no kind that uflviz reads: pictures and folders of them, "
        ".mat, .npy, .npz, IDX and CSV."
    )


def _with_channels(contents: Contents) -> Contents:
    """Return the contents with what its pictures say of their channels, which must agree."""
    lists = [part.images for part in contents.parts.values() if isinstance(part.images, list)]
    pictures = [picture for own in lists for picture in own]
    rgb = all(picture.rgb for picture in pictures if len(picture.shape) == 3)
    kinds = {p.shape[2:] or (3,) * rgb: p for p in pictures}  # grey goes together with RGB
    if len(kinds) > 1:
        first, second, *_ = (f"{p.name} is {size_text(p.shape)}" for p in kinds.values())
        raise InputError(f"The pictures must have the same channels, but {first} and {second}.")
    contents.notes.extend(picture.note for picture in pictures if picture.note)
    names, *others = {picture.channel_names for picture in pictures} or {()}
    declared = np.array(names) if names and not others else None
    return replace(contents, rgb=rgb, channel_names=declared)
