"""IDX, the format of the original MNIST files, gzipped or not."""

import re
from math import prod
from pathlib import Path

import numpy as np

from uflviz.arrays import Array
from uflviz.data.origin import Origin
from uflviz.data.readers.contents import Contents, Part, blocks, reading, require_room
from uflviz.data.readers.labels import label_vector, labelled_part
from uflviz.data.readers.signatures import unpacked
from uflviz.data.shapes import to_examples
from uflviz.errors import InputError

TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
MOST_COMPRESSION = 1032  # that gzip can reach


def read_idx(path: Path, origin: Origin) -> Contents:
    """Return the file's examples, with the labels and the test files that lie beside it."""
    test = _beside(path, "train", "(t10k|test)")
    files = {"train": path} | ({"test": test} if test else {})
    parts: dict[str, Part] = {}
    names = []
    for split, file in files.items():
        array, beside = _array(file), _beside(file, "images?", "labels?")
        if array.ndim == 1:
            raise InputError(
                f"{file.name} holds labels only. Give the file of images: its labels are found "
                "beside it."
            )
        labels = label_vector(_array(beside), beside.name) if beside else None
        if parts and (labels is None) != (parts["train"].labels is None):
            continue
        images, ready, _ = to_examples(array, file.name, origin, "C", len(array))
        parts[split] = labelled_part(images, labels, file.name)
        names += [own.name for own in (file, beside) if own]
    return Contents(path.name, parts, ready, (f"Read {', '.join(names)}.",))


def _beside(path: Path, word: str, other: str) -> Path | None:
    """Return the file whose name has `other` where this one has `word`."""

    def plain(name: str) -> str:
        return re.sub(r"[-.]?idx\d?|\.gz$", "", name.lower())

    pieces = re.split(word, plain(path.name), maxsplit=1)
    if len(pieces) < 2:
        return None
    wanted = re.compile(other.join(map(re.escape, pieces)))
    with reading(str(path.parent), "a folder"):
        near = sorted(path.parent.iterdir())
    return next(
        (file for file in near if wanted.fullmatch(plain(file.name)) and file.is_file()), None
    )


def _array(path: Path) -> Array:
    with reading(path.name, "an IDX file"), unpacked(path) as file:
        *zeros, code, dimensions = file.read(4)
        if zeros != [0, 0]:
            raise ValueError("no IDX header")
        shape = np.frombuffer(file.read(4 * dimensions), ">u4", dimensions).tolist()
        dtype = np.dtype(TYPES[code])
        size = prod(shape) * dtype.itemsize
        if size > MOST_COMPRESSION * path.stat().st_size:
            raise EOFError("the header promises more than the file can hold")
        require_room(path.name, size)
        data = np.empty(size, np.uint8)
        for block in blocks(size, 1, f"Reading {path.name}"):
            data[block] = np.frombuffer(file.read(len(data[block])), np.uint8, len(data[block]))
        if file.read(1):  # reading to the end also makes gzip check its sum
            raise ValueError("more data than the header says")
        return data.view(dtype).reshape(shape)
