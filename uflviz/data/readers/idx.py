"""IDX, the format of the original MNIST files, gzipped or not."""

import re
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import reading, require_room
from uflviz.data.origin import Origin
from uflviz.data.readers.contents import Contents, Part
from uflviz.data.readers.labels import label_vector
from uflviz.data.readers.signatures import unpacked
from uflviz.data.shapes import from_array
from uflviz.errors import InputError

TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
MOST_COMPRESSION = 1032  # that gzip can reach


def read_idx(path: Path, origin: Origin) -> Contents:
    """Return the file's examples, with the labels and the test files that lie beside it."""
    parts, names, axis = dict[str, Part](), list[str](), origin.examples_in or "rows"
    for split, file in (("train", path), ("test", _beside(path, "train", "(t10k|test)"))):
        beside = file and _beside(file, "images?", "labels?")
        if file is None or (parts and (beside is None) != (parts["train"].labels is None)):
            continue
        if (array := _array(file)).ndim == 1:
            raise InputError(f"{file.name} holds labels only. Give the file of images beside it.")
        y = label_vector(_array(beside), beside.name) if beside else None
        found = from_array(array, file.name, replace(origin, examples_in=axis), y)
        parts[split] = found.train
        names += [own.name for own in (file, beside) if own]
    return replace(found, name=path.name, parts=parts, notes=[f"Read {', '.join(names)}."])


def _beside(path: Path, word: str, other: str) -> Path | None:
    """Return the file whose name has `other` where this one has `word`."""
    ending = re.compile(r"[-.]?idx\d?|\.gz$")
    pieces = re.split(word, ending.sub("", path.name.lower()), maxsplit=1)
    wanted = re.compile(other.join(map(re.escape, pieces)))
    with reading(str(path.parent), "a folder"):
        near = sorted(filter(Path.is_file, path.parent.iterdir())) if pieces[1:] else []
    return next((own for own in near if wanted.fullmatch(ending.sub("", own.name.lower()))), None)


def _array(path: Path) -> Array:
    with reading(path.name, "an IDX file"), unpacked(path) as file:
        dtype = np.dtype(TYPES[int.from_bytes(file.read(3))])
        shape = np.frombuffer(file.read(4 * ord(file.read(1))), ">u4").tolist()
        size = min(prod(shape) * dtype.itemsize, MOST_COMPRESSION * path.stat().st_size)
        require_room(path.name, size)
        # Asking for more finds any surplus, and makes gzip check its sum.
        return np.frombuffer(file.read(size + 1), dtype).reshape(shape)
