"""Lists and folders of picture files, with or without a subfolder for each class."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.data.origin import Origin
from uflviz.data.readers.contents import Contents, Part, Picture
from uflviz.data.readers.pictures import from_image, is_image, pages
from uflviz.data.readers.signatures import PICTURE_NAME
from uflviz.data.readers.variables import SPLIT_WORDS
from uflviz.errors import InputError
from uflviz.words import size_text

File = tuple[tuple[str, ...], list[Picture]]  # the subfolders that it is in, and its pictures

MOST_FILES = 1_000_000
THUMBNAIL = re.compile(r"(^|[\W_])thumb(nail)?s?($|[\W_\d])|^@eaDir$|^__MACOSX$", re.IGNORECASE)


def read_files(files: list[Any], name: str, origin: Origin) -> Contents:
    """Return the pictures of all these files, or of these images of Pillow's, without labels."""
    found = [
        [from_image(x, f"picture {i} of {name}")] if is_image(x) else pages(x, x.name, origin)
        for i, x in enumerate(files, 1)
    ]
    return _contents(name, [((), own) for own in found], origin)


def read_folder(folder: Path, origin: Origin) -> Contents:
    """Return the pictures below the folder. A subfolder for each class gives them labels."""
    name, skipped, faults = folder.resolve().name, list[str](), list[str]()
    files, found = list(islice(_files(folder, skipped), MOST_FILES + 1)), list[File]()
    if len(files) > MOST_FILES:
        raise InputError(f"{folder} holds over {MOST_FILES:,} files. Choose a folder in it.")
    for done, file in enumerate(files):
        progress.report("Looking at the pictures", done / len(files))
        try:
            found.append((file.parts[:-1], pages(folder / file, str(file), origin)))
        except InputError as error:
            if PICTURE_NAME.search(file.name):
                faults.append(str(error))
            else:
                skipped.append(f"{file} is not a picture.")
    if not found:
        why = (faults + skipped + ["It is empty."])[0]
        advice = " To use a data file, give the file itself." * bool(skipped and not faults)
        raise InputError(f"The folder {name} holds no picture that can be read. {why}{advice}")
    contents = _contents(name, found, origin)
    return replace(contents, forgiving=True, skipped=faults + skipped + contents.skipped)


def _files(folder: Path, skipped: list[str]) -> Iterator[Path]:
    """Yield the files below the folder, relative to it, in the same order on every system."""
    visited = set()

    def unlisted(error: OSError) -> None:
        skipped.append(f"{Path(error.filename).name} cannot be read: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=unlisted, followlinks=True):
        progress.report("Looking for pictures", 0)
        here, subfolders = Path(parent).relative_to(folder), {*folders}
        folders.clear()  # the walk goes into those that are put back
        if (place := Path(parent).resolve()) in visited:
            continue
        visited.add(place)
        for entry in sorted([*subfolders, *files]):
            # A class may be named like a thumbnail, as in `thumbs up/thumbs up 1.png`.
            is_thumbnail = THUMBNAIL.search((here / entry).stem) and not THUMBNAIL.search(here.name)
            if entry.startswith("."):
                skipped.append(f"{here / entry} is hidden.")
            elif THUMBNAIL.fullmatch(entry) if entry in subfolders else is_thumbnail:
                skipped.append(f"{here / entry} is a thumbnail.")
            elif entry in subfolders:
                folders.append(entry)
            else:
                yield here / entry


def _contents(name: str, files: list[File], origin: Origin) -> Contents:
    """Return the files' pictures, in the splits and the classes that their subfolders name."""
    origin.refuse(f"the pictures of {name}", "examples_in", "header")
    pictures = [_shaped(picture, origin) for _, own in files for picture in own]
    file = np.repeat(range(len(files)), [len(own) for _, own in files])  # of each picture
    tops = [SPLIT_WORDS.get(folders[0].lower()) if folders else "" for folders, _ in files]
    has_splits, has_pages = "train" in tops and None not in tops, len(pictures) > len(files)
    splits = np.array([top if top and has_splits else "train" for top in tops])[file]
    labels = np.array([(*folders[has_splits:], "")[0] for folders, _ in files])[file]
    names, parts, stored = labels[splits == "train"], {}, origin.stored_axes(origin.channels)
    if len({*names} - {""}) < 2 or np.mean(names == "") > 0.5:
        parts["train"] = Part(pictures, None, file if has_pages else None)
        return Contents(name, parts, stored_axes=stored)
    for split in dict.fromkeys(splits[labels != ""].tolist()):
        at = np.flatnonzero((splits == split) & (labels != ""))
        parts[split] = Part([pictures[i] for i in at], labels[at], file[at] if has_pages else None)
    loose = [f"{pictures[i].name} is in no class's folder." for i in np.flatnonzero(labels == "")]
    return Contents(name, parts, skipped=loose, stored_axes=stored)


def _shaped(picture: Picture, origin: Origin) -> Picture:
    """Return the picture as the options ask for it. Its file declares its shape."""
    shape = picture.shape
    if len(shape) == 2:
        origin.refuse(f"{picture.name}, which has no channels", "channels")
    if origin.stored_shape not in (None, shape, (*shape, 1)):
        origin.refuse(f"{picture.name}, which is {size_text(shape)}", "shape")
    return picture.upright(5) if origin.transpose else picture
