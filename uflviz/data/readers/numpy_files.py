"""NumPy's .npy and .npz. Sizes are checked from the headers, and nothing is unpickled."""

import re
from math import prod
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.format import read_array, read_array_header_1_0, read_array_header_2_0, read_magic

from uflviz.arrays import Array
from uflviz.checks import reading, require_room
from uflviz.data.readers.signatures import unpacked
from uflviz.errors import InputError

PICKLED = (
    "holds pickled Python objects, which are never loaded because they can run code. "
    "Save plain arrays of numbers, and labels with .astype(str)."
)


def array_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Return the shape and the type of a .npy stream, and leave it at its first value."""
    read_header = read_array_header_1_0 if read_magic(file) == (1, 0) else read_array_header_2_0
    return read_header(file)[::2]


def read_npy(path: Path) -> Array:
    """Return the array mapped into memory, so that only the parts in use are read."""
    with reading(path.name, "a .npy file"), path.open("rb") as file:
        if array_header(file)[1].hasobject:
            raise InputError(f"{path.name} {PICKLED}")
        return np.asarray(np.load(path, mmap_mode="r"))


def read_npz(path: Path, chosen: str | None = None) -> dict[str, Array]:
    """Return every array by name. Pickled ones are refused, unless another one has been chosen."""
    with reading(path.name, "a .npz file"), unpacked(path) as file, ZipFile(file) as archive:
        sizes = {}
        for member in filter(re.compile(r"(?!__MACOSX).*\.npy$").match, archive.namelist()):
            shape, dtype = array_header(archive.open(member))
            if not dtype.hasobject:
                sizes[member] = prod(shape) * dtype.itemsize
            elif chosen in (None, member[:-4]):
                raise InputError(f"{member[:-4]} in {path.name} {PICKLED}")
        if not sizes:
            raise InputError(f"{path.name} holds no arrays. Unzip it, or save a sheet as CSV.")
        require_room(path.name, sum(sizes.values()))
        return {member[:-4]: read_array(archive.open(member)) for member in sizes}
