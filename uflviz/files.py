"""Writing files: whole or not at all, and safe to open."""

import csv
import io
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from uflviz.errors import InputError

T = TypeVar("T")

_PAUSES = (0.02, 0.1, 0.3, 0.6, 0)  # seconds after each attempt to replace a file
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?([\d,]*\.?\d+(e[+-]?\d+)?%?|inf)", re.IGNORECASE)


def as_path(path: str | os.PathLike[str]) -> Path:
    """Return the path with ~ expanded. Refuse an empty one, which an unset variable would give."""
    if path == "":
        raise InputError("The path is empty.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's fails on a name like ~draft)


def _scratch(folder: Path) -> Path:
    return folder / f".uflviz-{secrets.token_hex(6)}.part"


def require_absent(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise InputError(f"{path} exists. Add --force to replace it.")


def require_writable(folder: Path) -> None:
    """Raise InputError if no file can be written in the folder, as on a full disk. Leave nothing.

    It tries the missing folders' own names, of which Windows forbids many. `tempfile` is not used,
    because on Windows it never stops trying in a folder that is not ours.
    """
    try:
        whole = folder.resolve()
        nearest = next((path for path in (whole, *whole.parents) if path.exists()), whole)
        trial = _scratch(nearest)
        trial.mkdir()
        try:
            (trial / whole.relative_to(nearest)).mkdir(parents=True, exist_ok=True)
            _scratch(trial).write_bytes(bytes(4096))
        finally:
            shutil.rmtree(trial, ignore_errors=True)
    except (OSError, RuntimeError) as error:  # the second is for a loop of links
        reason = getattr(error, "strerror", error)
        raise InputError(f"Cannot write to the folder {folder}: {reason}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file beside `path`, which takes its place only once all of it is on disk."""
    partial = _scratch(path.parent)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace(partial: Path, path: Path) -> None:
    """Move the finished file into place, trying again for a moment if that is refused.

    Windows replaces no file that is open, as each new one briefly is in a virus scanner.
    """
    for pause in _PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    raise InputError(f"Cannot replace {path}. If another program has it open, close it there.")


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def make_folder(folder: Path) -> None:
    try:
        folder.resolve().mkdir(parents=True, exist_ok=True)  # it may be a link to nowhere
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Return CSV in which a spreadsheet shows text as text, and never runs it as a formula."""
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
    """Return the choice for the path's suffix, or raise InputError."""
    if path.suffix.lower() not in choices:
        raise InputError(f"Cannot write {path.name}: its suffix must be one of {' '.join(choices)}")
    return choices[path.suffix.lower()]
