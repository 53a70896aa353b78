"""Lists and folders of picture files, with or without a subfolder for each class."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from uflviz import progress
from uflviz.data.origin import Origin
from uflviz.data.readers.contents import Contents, Part, Picture, size_text
from uflviz.data.readers.pictures import pages
from uflviz.data.readers.signatures import PICTURE_NAME, signature
from uflviz.data.readers.variables import SPLIT_WORDS
from uflviz.errors import InputError

File = tuple[tuple[str, ...], list[Picture]]  # the subfolders that it is in, and its pictures

MOST_FILES = 1_000_000
THUMBNAIL = re.compile(r"(^|[\W_])thumb(nail)?s?($|[\W_\d])|^@eaDir$|^__MACOSX$", re.IGNORECASE)


def _files(folder: Path, skipped: list[str]) -> Iterator[Path]:
    """Yield the pictures below the folder, relative to it, in the same order on every system."""
    visited, count = set(), 0

    def unlisted(error: OSError) -> None:
        skipped.append(f"{Path(error.filename).name} cannot be read: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=unlisted, followlinks=True):
        progress.report("Looking for pictures", 0)
        here = Path(parent)
        if here.resolve() in visited:
            folders.clear()
            continue
        visited.add(here.resolve())
        count += len(files)
        if count > MOST_FILES:
            raise InputError(f"{folder} holds over {MOST_FILES:,} files. Choose a folder in it.")
        subfolders, wanted = set(folders), []
        for entry in sorted(folders + files):
            relative = here.relative_to(folder) / entry
            if entry.startswith("."):
                skipped.append(f"{relative} is hidden.")
            elif THUMBNAIL.fullmatch(entry) if entry in subfolders else _is_thumbnail(relative):
                skipped.append(f"{relative} is a thumbnail.")
            elif entry in subfolders:
                wanted.append(entry)
            elif _is_picture(here / entry):
                yield relative
            else:
                skipped.append(f"{relative} is not a picture.")
        folders[:] = wanted


def _is_thumbnail(relative: Path) -> bool:
    """Return whether it is named as a thumbnail. A class may be, as in `thumbs up/1.png`."""
    return bool(THUMBNAIL.search(relative.stem) and not THUMBNAIL.search(relative.parent.name))


def _is_picture(path: Path) -> bool:
    """Return whether the file is a picture, or is named as one and may be a damaged one."""
    with suppress(InputError):
        return bool(PICTURE_NAME.search(path.name)) or signature(path, "") in ("picture", "tiff")
    return False


def read_files(files: list[Path], name: str, origin: Origin) -> Contents:
    """Return the pictures of all these files, without labels."""
    return _contents(name, [((), pages(file, file.name, origin)) for file in files], origin, [])


def read_folder(folder: Path, origin: Origin) -> Contents:
    """Return the pictures below the folder. A subfolder for each class gives them labels."""
    name, skipped, faults = folder.resolve().name, list[str](), list[str]()
    files = list(_files(folder, skipped))
    found: list[File] = []
    for done, relative in enumerate(files):
        progress.report("Looking at the pictures", done / len(files))
        try:
            found.append((relative.parts[:-1], pages(folder / relative, str(relative), origin)))
        except InputError as error:
            faults.append(str(error))
    if not found:
        why = (faults + skipped + ["It is empty."])[0]
        advice = " To use a data file, give the file itself." * bool(skipped and not faults)
        raise InputError(f"The folder {name} holds no picture that can be read. {why}{advice}")
    return replace(_contents(name, found, origin, faults + skipped), forgiving=True)


def _contents(name: str, files: list[File], origin: Origin, skipped: list[str]) -> Contents:
    origin.refuse(f"the pictures of {name}", "examples_in", "header")
    tops = {SPLIT_WORDS.get(folders[0].lower()) for folders, _ in files if folders}
    has_splits = "train" in tops and None not in tops
    splits: dict[str, list[tuple[str, int, Picture]]] = {}
    for number, (folders, pictures) in enumerate(files):
        split = SPLIT_WORDS[folders[0].lower()] if has_splits and folders else "train"
        label = next(iter(folders[has_splits:]), "")
        splits.setdefault(split, []).extend((label, number, _shaped(p, origin)) for p in pictures)
    names = [label for label, _, _ in splits["train"]]
    has_classes = len(set(names) - {""}) > 1 and names.count("") <= len(names) / 2
    if not has_classes:
        splits = {"train": sorted(chain(*splits.values()), key=lambda entry: entry[1])}
    parts = {}
    for split, entries in splits.items():
        if has_classes:
            skipped += [f"{p.name} is in no class's folder." for own, _, p in entries if not own]
            entries = [entry for entry in entries if entry[0]]
        if entries:
            labels, numbers, kept = zip(*entries, strict=True)
            groups = np.array(numbers) if len(set(numbers)) < len(numbers) else None
            parts[split] = Part(list(kept), np.array(labels) if has_classes else None, groups)
    return Contents(name, parts, skipped=skipped)


def _shaped(picture: Picture, origin: Origin) -> Picture:
    """Return the picture as the options ask for it. Its file declares its shape."""
    shape = picture.shape
    if len(shape) == 2:
        origin.refuse(f"{picture.name}, which has no channels", "channels")
    if origin.stored_shape not in (None, shape, (*shape, 1)):
        origin.refuse(f"{picture.name}, which is {size_text(shape)}", "shape")
    return picture.transposed() if origin.transpose else picture
