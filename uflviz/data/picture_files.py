"""Picture files, and folders of them. Only their headers are read here."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.contents import Contents, Part, Picture, reading
from uflviz.data.pixels import shrunk
from uflviz.data.signatures import signature
from uflviz.data.variables import SPLIT_WORDS
from uflviz.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

SUFFIXES = {".png", ".jpg", ".jpeg", ".jpe", ".bmp", ".pgm", ".ppm", ".pbm", ".pnm", ".webp"}
SUFFIXES |= {".tif", ".tiff", ".gif"}
FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "WEBP", "TIFF")
MOST_FILES = 1_000_000
THUMBNAIL = re.compile(r"(^|[\W_])thumb(nail)?s?($|[\W_\d])|^@eaDir$|^__MACOSX$", re.IGNORECASE)
ORIENTATION = 0x0112  # the EXIF tag; from 5 up it swaps height and width


@contextmanager
def _opened(path: Path, name: str) -> Iterator["ImageFile"]:
    from PIL import Image

    with reading(name, "a PNG, JPEG, BMP, PGM, WebP or TIFF picture"), path.open("rb") as file:
        try:
            with Image.open(file, formats=FORMATS) as image:
                yield image
        except Image.DecompressionBombError:
            limit = 2e-6 * (Image.MAX_IMAGE_PIXELS or 0)
            raise InputError(
                f"{name} is too large: the limit is {limit:.0f} megapixels. Crop or shrink it."
            ) from None


def pages(path: Path, name: str) -> list[Picture]:
    """The file's pictures: one, or each page of a stack."""
    found = []
    with _opened(path, name) as image:
        # A camera's JPEG may hold a preview as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        for page in range(count):
            progress.check()
            image.seek(page)
            own = f"page {page + 1} of {name}" if count > 1 else name
            found.append(Picture(own, _shape(image), partial(_decode, path, own, page)))
    return found


def _shape(image: "ImageFile") -> tuple[int, ...]:
    from PIL import Image

    # Pillow has turned a TIFF already, and would decode a whole PNG to look for its EXIF.
    turned = image.format != "TIFF" and Image.Image.getexif(image).get(ORIENTATION, 1) >= 5
    colour = Image.getmodebase(image.mode) != "L"
    return (*(image.size if turned else image.size[::-1]), *[3] * colour)


def _decode(path: Path, name: str, page: int, factor: int) -> Array:
    from PIL import Image, ImageOps

    with _opened(path, name) as file:
        file.seek(page)
        width, colour = file.width, len(_shape(file)) == 3
        if factor > 1:
            file.draft(None, (max(1, width // factor), max(1, file.height // factor)))
            factor = max(1, factor // round(width / file.width))
        ImageOps.exif_transpose(file, in_place=True)
        image: Image.Image = file
        if image.mode[0] in "IF":  # more than 8 bits, which any conversion would clip
            return shrunk(np.asarray(image), factor)
        mode = "RGB" if colour else "L"
        if image.has_transparency_data:
            image = _flattened(image.convert("RGBA"))
        image = image if image.mode == mode else image.convert(mode)
        return np.asarray(image.reduce(factor) if factor > 1 else image)


def _flattened(image: "Image") -> "Image":
    """Over white, or over black if what is drawn is light, so that it can be seen."""
    from PIL import Image, ImageStat

    light = sum(ImageStat.Stat(image.convert("L"), image.getchannel("A")).mean) > 200
    return Image.alpha_composite(
        Image.new("RGBA", image.size, "black" if light else "white"), image
    )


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
            signature(folder / relative, str(relative))
            found += [(relative.parts[:-1], p) for p in pages(folder / relative, str(relative))]
        except InputError as error:
            faults.append(str(error))
    if not found:
        why = (faults + skipped + ["It is empty."])[0]
        raise InputError(f"The folder {name} holds no picture that can be read. {why}")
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
