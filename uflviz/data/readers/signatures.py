"""What a file's first bytes say that it is."""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISREG
from typing import IO, Any

from uflviz import progress
from uflviz.checks import reading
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
PICTURE_NAME = re.compile(r"\.(png|jpe?g|jpe|jfif|bmp|p[gpbn]m|webp|tiff?|gif)$", re.IGNORECASE)
REFUSED = {
    rb"version https://git-lfs": "is a Git LFS pointer, not the data. Fetch it with git lfs pull.",
    rb"# Created by Octave|# name:|Octave-1-": "is in Octave's own format. Save it with save -v7.",
    rb"\x00\x05\x16\x07": "holds macOS's notes on a file. Give the one whose name lacks the ._.",
    rb"\x89HDF": "is plain HDF5. Save it as .npz, or as .mat with save -v7.",
    rb"(?i)<(!doctype )?html": "is a web page. Download the data again.",
    rb"\x80[\x02-\x05]": "is a pickle, which is never loaded as it can run code. Save it as .npz.",
}


def watched(file: IO[bytes], name: str, size: int) -> Any:
    """Return the file with each read reporting progress, so that its reader can be cancelled."""
    from tqdm.utils import CallbackIOWrapper

    return CallbackIOWrapper(lambda _: progress.report(f"Reading {name}", file.tell() / size), file)


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """Open the file for reading bytes, unpacked if it is gzipped."""
    with path.open("rb") as raw:
        file = watched(raw, path.name, path.stat().st_size)
        yield gzip.GzipFile(fileobj=file, mode="rb") if signature(path, path.name) == "gz" else file


def signature(path: Path, name: str) -> str | None:
    """Return the one of KINDS that fits, if any. Refuse what is often mistaken for data."""
    with reading(name, "a file"):
        if not S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise InputError(f"{name} is not an ordinary file.")
        with path.open("rb") as file:
            head = file.read(64)
    if not head:
        raise InputError(f"{name} is empty. Copy or save it again.")
    for start, problem in REFUSED.items():
        if re.match(start, head.lstrip()):
            raise InputError(f"{name} {problem}")
    return next((kind for kind, start in KINDS.items() if re.match(start, head, re.DOTALL)), None)
