"""Writing files: whole or not at all, and safe to open."""

import csv
import io
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from uflviz.errors import InputError

T = TypeVar("T")

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?([\d,]*\.?\d+(e[+-]?\d+)?%?|inf)", re.IGNORECASE)


def as_path(path: str | os.PathLike[str]) -> Path:
    """An unset variable must not stand for the working folder."""
    if path == "":
        raise InputError("The path is empty.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's fails on a name like ~draft)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once all is on disk."""
    partial = path.parent / f".uflviz-{secrets.token_hex(6)}.part"
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """In which a spreadsheet shows text as text, and never runs it as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    content = text.getvalue()
    # Excel needs the mark to see UTF-8, and plain readers are better off without it.
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def _inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def by_suffix(choices: Mapping[str, T], path: Path) -> T:
    if path.suffix.lower() not in choices:
        raise InputError(f"Cannot write {path.name}: its suffix must be one of {' '.join(choices)}")
    return choices[path.suffix.lower()]
