"""Folders of pictures, with or without a subfolder for each class."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from uflviz import progress
from uflviz.data.readers.contents import Contents, Part, Picture
from uflviz.data.readers.pictures import SUFFIXES, pages
from uflviz.data.readers.variables import SPLIT_WORDS
from uflviz.errors import InputError

MOST_FILES = 1_000_000
THUMBNAIL = re.compile(r"(^|[\W_])thumb(nail)?s?($|[\W_\d])|^@eaDir$|^__MACOSX$", re.IGNORECASE)


def _files(folder: Path, skipped: list[str]) -> Iterator[Path]:
    """The pictures below the folder, relative to it, in the same order on every system."""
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
            elif relative.suffix.lower() in SUFFIXES:
                yield relative
            else:
                skipped.append(f"{relative} is not a picture.")
        folders[:] = wanted


def _is_thumbnail(relative: Path) -> bool:
    """By its name, unless that names its class, as in `thumbs up/thumbs up 1.png`."""
    return bool(THUMBNAIL.search(relative.stem) and not THUMBNAIL.search(relative.parent.name))


def read_folder(folder: Path) -> Contents:
    """A subfolder for each class makes a labelled set, also inside `train` and `test`."""
    name, skipped, faults = folder.resolve().name, list[str](), list[str]()
    files = list(_files(folder, skipped))
    found: list[tuple[tuple[str, ...], Picture]] = []
    for done, relative in enumerate(files):
        progress.report("Looking at the pictures", done / len(files))
        try:
            found += [(relative.parts[:-1], p) for p in pages(folder / relative, str(relative))]
        except InputError as error:
            faults.append(str(error))
    if not found:
        why = (faults + skipped + ["It is empty."])[0]
        advice = " To use a data file, give the file itself." * bool(skipped and not faults)
        raise InputError(f"The folder {name} holds no picture that can be read. {why}{advice}")
    return Contents(name, _parts(found, skipped), forgiving=True, skipped=faults + skipped)


def _parts(found: list[tuple[tuple[str, ...], Picture]], skipped: list[str]) -> dict[str, Part]:
    tops = {SPLIT_WORDS.get(folders[0].lower()) for folders, _ in found if folders}
    has_splits = "train" in tops and None not in tops
    groups: dict[str, list[tuple[str, Picture]]] = {}
    for folders, picture in found:
        split = SPLIT_WORDS[folders[0].lower()] if has_splits and folders else "train"
        groups.setdefault(split, []).append((next(iter(folders[has_splits:]), ""), picture))
    names = [label for label, _ in groups["train"]]
    if len(set(names) - {""}) < 2 or names.count("") > len(names) / 2:
        return {"train": Part([picture for _, picture in found])}
    parts = {}
    for split, own in groups.items():
        skipped += [
            f"{picture.name} is in no class's folder." for label, picture in own if not label
        ]
        if labels := [label for label, _ in own if label]:
            parts[split] = Part([picture for label, picture in own if label], np.array(labels))
    return parts
