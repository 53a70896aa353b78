"""TIFF, by the axes that the file declares: C and S are channels, and the others count pictures."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.checks import reading, real_array, require_room
from uflviz.data.origin import Origin
from uflviz.data.pixels import MOST_MEGAPIXELS, TOO_LARGE, opaque, shrunk
from uflviz.data.readers.contents import SMALL, Picture
from uflviz.errors import InputError

KIND = "a TIFF picture"
MIN_IS_WHITE, RGB, PALETTE, MASK, CMYK, YCBCR = 0, 2, 3, 4, 5, 6  # photometric interpretations
UNCONVERTED = {6: "YCbCr", 8: "CIELAB", 9: "ICCLAB", 10: "ITULAB", 32845: "LogLuv"}
JPEG = (6, 7, 33007, 34892)  # compressions whose decoder turns YCbCr into RGB
PLAIN = ("generic", "uniform")  # kinds of series for which the file declares no axes
PREVIEW_OR_MASK = 0b101  # bits of the subfile type
PREMULTIPLIED, ALPHA = 1, 2  # kinds of extra sample


def tiff_pictures(path: Path, name: str, origin: Origin) -> list[Picture]:
    """Return each picture in the file, less its previews and masks."""
    import tifffile

    tiff: Any
    with reading(name, KIND), tifffile.TiffFile(path) as tiff:
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise EOFError("the last page points to another")
        # Finding the series is slow where tifffile wrote each page as one, with only its shape.
        tiff.pages.cache = True
        is_bare = all(own.description == json.dumps({"shape": own.shape}) for own in tiff.pages)
        stacks = [] if is_bare else tiff.series
        is_plain = is_bare or (stacks[0].kind in PLAIN and origin.channels != "first")
        # An OME-TIFF may refer to pages in other files, which are read when their turn comes.
        if is_plain or any(own.is_multifile for own in stacks):
            stacks = [tifffile.TiffPageSeries([page.aspage()]) for page in tiff.pages]
        stacks = [own for own in stacks if own.keyframe.photometric != MASK]
        stacks = [s for s in stacks if not s.keyframe.subfiletype & PREVIEW_OR_MASK] or stacks[:1]
        planes = sum(own.size // own.keyframe.size for own in stacks)
        if planes < (tiff.imagej_metadata or {}).get("images", 1):
            raise EOFError("there are fewer planes than ImageJ wrote")
        return [picture for own in stacks for picture in _pictures(own, path, name, origin)]


def _pictures(series: Any, path: Path, name: str, origin: Origin) -> Iterator[Picture]:
    """Yield the pictures of one of the file's arrays."""
    progress.report(f"Looking at {name}", series.keyframe.index / len(series.parent.pages))
    page, axes, sides = series.keyframe, series.axes, series.shape
    down, across = axes.index("Y"), axes.index("X")
    channel_axes = [i for i, axis in enumerate(axes) if axis in "CS" and sides[i] > 1]
    if origin.channels == "first" and not channel_axes and down:
        channel_axes = [down - 1]
    elif len(origin.shape or ()) == 2:  # the user asks for each channel as a picture
        channel_axes = [i for i in channel_axes if axes[i] == "S"]
    kept, stored = [down, across, *channel_axes], prod(sides[i] for i in channel_axes)
    is_plain = all(axes[i] == "S" for i in channel_axes)
    convert, note = _conversion(page, stored, name, origin) if is_plain else (np.asarray, "")
    channels = convert(np.zeros((1, 1, stored), page.dtype)).size
    orientation = int(page.tags.valueof("Orientation", 1))
    shape = (sides[down], sides[across]) + (channels,) * (channels > 1)
    if shape[0] * shape[1] > MOST_MEGAPIXELS * 1e6:
        raise InputError(f"{name} {TOO_LARGE}")
    load, order = _loader(series, path, name, kept), [sorted(kept).index(i) for i in kept]

    def read(where: Any, factor: int) -> Array:
        with reading(name, KIND):
            samples = real_array(load(where), name).transpose(order)
            pixels = convert(samples.reshape(*samples.shape[:2], stored))
            pixels = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
            return shrunk(pixels.reshape(shape), factor)

    rgb, depth = is_plain and page.photometric in (RGB, PALETTE, CMYK, YCBCR), page.dtype.str[1:]
    labels = (series.parent.imagej_metadata or {}).get("Labels", []) if not is_plain else []
    names = tuple(labels[:stored]) * (len({*labels}) == len({*labels[:stored]}) == stored > 1)
    for where in product(*([slice(None)] if i in kept else range(n) for i, n in enumerate(sides))):
        picture = Picture(name, shape, partial(read, where), depth, False, rgb, note, names)
        yield picture.upright(orientation)


def _loader(series: Any, path: Path, name: str, kept: list[int]) -> Any:
    """Return a function that reads the picture at an index of the array. Its axes are `kept`.

    It holds no reference to the series, because a folder may have a great many files.
    """
    import tifffile

    tiff, sides, dtype, start = series.parent, series.shape, series.dtype, series.dataoffset
    ends = () if start else np.add(series[-1].dataoffsets, series[-1].databytecounts)
    if max(ends, default=(start or 0) + series.nbytes) > tiff.filehandle.size:
        raise EOFError("the pixels end after the file")
    is_small = prod(sides[i] for i in kept) <= SMALL
    if start and not is_small:  # uncompressed, and in one piece
        stored = dtype.newbyteorder(tiff.byteorder)
        return lambda where: np.array(np.memmap(path, stored, "r", start, sides)[where], dtype)
    outer = next(i for i in range(len(sides)) if prod(sides[i:]) == series.keyframe.size)
    # A page that holds several pictures would be decoded again for each of them.
    at_once = is_small or any(sides[i] > 1 and i not in kept for i in range(outer, len(sides)))
    if series.size > SMALL:
        require_room(name, (series if at_once else series.keyframe).nbytes)
    if at_once:
        with suppress(Exception):  # damage is reported when the picture is read
            return series.asarray(maxworkers=1).__getitem__
    offsets = np.reshape([page.offset for page in series], sides[:outer])

    def load(where: Any) -> Array:
        chosen, planes = np.asarray(offsets[where[:outer]]), []
        with tifffile.TiffFile(path) as file:
            for offset in chosen.flat:
                file.filehandle.seek(offset)  # walking to each page would take quadratic time
                planes.append(tifffile.TiffPage(file, 0).asarray(maxworkers=1))
        return np.reshape(planes, chosen.shape + sides[outer:])[(..., *where[outer:])]

    return load


def _conversion(page: Any, stored: int, name: str, origin: Origin) -> tuple[Any, str]:
    """Return a function from (height, width, samples) to pixels, and any note for the user."""
    space = page.photometric
    white = 1 if page.dtype.kind == "f" else 2**page.bitspersample - 1
    if space in UNCONVERTED and not (space == YCBCR and page.compression in JPEG):
        raise InputError(f"{name} is in the {UNCONVERTED[space]} colour space. Save it as RGB.")
    if space == PALETTE:
        colours = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
        colours = colours if np.ptp(colours, 1).any() else colours[:, 0]
        return lambda x: colours[x[..., 0].astype(np.uint16)], ""
    if space == CMYK:
        return lambda x: (white - x[..., :3]) * ((white - x[..., 3:4]) / np.float32(white)), ""
    extra = page.extrasamples[0] if stored in (2, 4) and len(page.extrasamples) == 1 else 0
    # Scientific programs, tifffile among them, mark any fourth channel as alpha.
    is_channel = extra == ALPHA and (page.parent.is_shaped or page.planarconfig == 2)
    is_channel = origin.shape[2:] == (stored,) if origin.shape else is_channel

    def convert(x: Array) -> Array:
        if space == MIN_IS_WHITE:
            x = ~x if x.dtype == bool else white - x
        if extra == PREMULTIPLIED and not is_channel:
            alpha = x[..., -1:]
            x = np.dstack([x[..., :-1] * (np.float32(white) / np.where(alpha, alpha, 1)), alpha])
        return opaque(x, white) if extra and not is_channel else x

    note = f"The file calls channel {stored} alpha. It is kept as a channel like the others."
    return convert, note if extra and is_channel else ""
