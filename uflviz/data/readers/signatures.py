"""What a file's first bytes say that it is."""

import gzip
import re
from pathlib import Path
from typing import IO, cast

from uflviz.data.readers.contents import reading
from uflviz.errors import InputError

KINDS = {
    "npy": rb"\x93NUMPY",
    "npz": rb"PK\x03\x04",
    "mat": rb"MATLAB",
    "gz": rb"\x1f\x8b",
    "idx": rb"\0\0[\x08\x09\x0b-\x0e]",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0|P[1-6]\s+[#\d]",
}
OCTAVE = "Save it from Octave with save -v7."
REFUSED = {
    (
        b"version https://git-lfs",
    ): "is a Git LFS pointer, not the data. Fetch it with git lfs pull.",
    (b"# Created by Octave", b"# name:"): f"is in Octave's text format. {OCTAVE}",
    (b"Octave-1-",): f"is in Octave's own binary format. {OCTAVE}",
    (b"\0\5\x16\7",): "holds macOS's notes on a file. Give the one whose name lacks the ._.",
    (b"\x89HDF",): "is plain HDF5. Save it as .npz, or as .mat with save -v7.",
    (b"<!DOCTYPE html", b"<!doctype html", b"<html"): "is a web page. Download the data again.",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "is a Python pickle, which is never loaded because it can run code. Save it as .npz."
    ),
}


def unpacked(path: Path) -> IO[bytes]:
    """Open the file for reading bytes, and unpack it if it is gzipped."""
    is_packed = signature(path, path.name) == "gz"
    return cast(IO[bytes], gzip.open(path)) if is_packed else path.open("rb")


def signature(path: Path, name: str) -> str | None:
    """Return the one of KINDS that fits, if any. Refuse what is often mistaken for data."""
    with reading(name, "a file"):
        path.stat()
        if not path.is_file():  # opening a pipe would wait for ever
            raise InputError(f"{name} is not an ordinary file.")
        with path.open("rb") as file:
            head = file.read(64)
    if not head:
        raise InputError(f"{name} is empty. Copy or save it again.")
    for starts, problem in REFUSED.items():
        if head.lstrip().startswith(starts):
            raise InputError(f"{name} {problem}")
    return next((kind for kind, start in KINDS.items() if re.match(start, head, re.DOTALL)), None)
