"""NumPy's .npy and .npz. Sizes are checked from the headers, and nothing is unpickled."""

import zipfile
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.readers.contents import reading, require_room
from uflviz.errors import InputError


def array_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Return the shape and the type of a .npy stream, and leave it at its first value."""
    formats = np.lib.format
    old = formats.read_magic(file) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
        file
    )
    return shape, dtype


def _pickled(name: str) -> InputError:
    return InputError(
        f"{name} holds pickled Python objects, which are never loaded because they can run code. "
        "Save plain arrays of numbers, and labels with .astype(str)."
    )


def read_npy(path: Path) -> Array:
    """Return the array mapped into memory, so that only the parts in use are read."""
    with reading(path.name, "a .npy file"):
        with path.open("rb") as file:
            if array_header(file)[1].hasobject:
                raise _pickled(path.name)
        return np.asarray(np.load(path, mmap_mode="r"))


def read_npz(path: Path, chosen: str | None = None) -> dict[str, Array]:
    """Return every array by name. Pickled ones are refused, unless another one has been chosen."""
    from tqdm.utils import CallbackIOWrapper

    with reading(path.name, "a .npz file"), zipfile.ZipFile(path) as archive:
        members, size = [], 0
        for member in archive.namelist():
            if member.endswith(".npy") and not member.startswith("__MACOSX"):
                with archive.open(member) as file:
                    shape, dtype = array_header(file)
                if not dtype.hasobject:
                    members.append(member)
                    size += prod(shape) * dtype.itemsize
                elif chosen in (None, member.removesuffix(".npy")):
                    raise _pickled(f"{member.removesuffix('.npy')} in {path.name}")
        if not members:
            raise InputError(
                f"{path.name} holds no arrays. Unpack an archive, and save a spreadsheet as CSV."
            )
        require_room(path.name, size)
        arrays, done = dict[str, Array](), 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            progress.report(f"Reading {path.name}", min(1, done / (size or 1)))

        for member in members:
            with archive.open(member) as file:
                watched: Any = CallbackIOWrapper(advance, file)
                arrays[member.removesuffix(".npy")] = np.lib.format.read_array(watched)
        return arrays
