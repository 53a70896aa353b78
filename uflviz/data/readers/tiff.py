"""TIFF, by the axes that the file declares: C and S are channels, and the others count pictures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.origin import Origin
from uflviz.data.pixels import opaque, oriented, shape_of, shrunk
from uflviz.data.readers.contents import (
    MOST_MEGAPIXELS,
    Picture,
    kept_if_small,
    reading,
    real_array,
    require_room,
    too_large,
)
from uflviz.errors import InputError

MIN_IS_WHITE, RGB, PALETTE, MASK, CMYK, YCBCR = 0, 2, 3, 4, 5, 6  # photometric interpretations
UNCONVERTED = {6: "YCbCr", 8: "CIELAB", 9: "ICCLAB", 10: "ITULAB", 32845: "LogLuv"}
JPEG = (6, 7, 33007, 34892)  # compressions whose decoder turns YCbCr into RGB
PREVIEW_OR_MASK = 0b101  # bits of the subfile type
PREMULTIPLIED, ALPHA = 1, 2  # kinds of extra sample

Convert = Callable[[Array], Array]
Where = tuple[int | slice, ...]


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    import tifffile

    with reading(name, "a TIFF picture"), tifffile.TiffFile(path) as tiff:
        yield tiff


def tiff_pictures(path: Path, name: str, origin: Origin) -> list[Picture]:
    """Return each picture in the file, less its previews and masks."""
    with _opened(path, name) as tiff:
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise EOFError("the last page points to another")
        stacks = [own for own in _series(tiff, origin) if own.keyframe.photometric != MASK]
        full = [own for own in stacks if not own.keyframe.subfiletype & PREVIEW_OR_MASK]
        stacks, found = full or stacks[:1], list[Picture]()
        for done, series in enumerate(stacks):
            progress.report(f"Looking at {name}", done / len(stacks))
            before = len(found) if len(stacks) > 1 else None
            found += _pictures(series, path, name, origin, before)
        planes = sum(own.size // own.keyframe.size for own in stacks)
        if planes < (tiff.imagej_metadata or {}).get("images", 1):
            raise EOFError("there are fewer planes than ImageJ wrote")
        return found


def _series(tiff: Any, origin: Origin) -> list[Any]:
    """Return the file's arrays with their axes. Where it declares none, each page is one."""
    from tifffile import TiffPageSeries

    declared: list[Any] = tiff.series
    is_plain = declared[0].kind in ("generic", "uniform") and origin.channels != "first"
    # An OME-TIFF may refer to pages in other files, which are read when their turn comes.
    if is_plain or any(own.is_multifile for own in declared):
        return [TiffPageSeries([page.aspage()]) for page in tiff.pages]
    return declared


def _pictures(
    series: Any, path: Path, name: str, origin: Origin, before: int | None
) -> list[Picture]:
    """Return the pictures of one array. `before` counts earlier ones, if the file has others."""
    page, axes, sides = series.keyframe, series.axes, series.shape
    size = dict(zip(axes, sides, strict=True))
    if size["Y"] * size["X"] > MOST_MEGAPIXELS * 1e6:
        raise too_large(name)
    channel_axes = [i for i, axis in enumerate(axes) if axis in "CS" and sides[i] > 1]
    if origin.channels == "first" and not channel_axes and axes.index("Y"):
        channel_axes = [axes.index("Y") - 1]
    elif len(origin.shape or ()) == 2:  # the user asks for each channel as a picture
        channel_axes = [i for i in channel_axes if axes[i] == "S"]
    kept = [axes.index("Y"), axes.index("X"), *channel_axes]
    stored = prod(sides[i] for i in channel_axes)
    is_plain = all(axes[i] == "S" for i in channel_axes)
    convert, note = _conversion(page, stored, name, origin) if is_plain else (np.asarray, "")
    channels = convert(np.zeros((1, 1, stored), page.dtype)).shape[2:]
    orientation = int(page.tags.valueof("Orientation", 1))
    shape = shape_of(size["Y"], size["X"], False, orientation) + channels * (channels != (1,))
    load, order = _loader(series, path, name, kept), [sorted(kept).index(i) for i in kept]

    def read(where: Where, factor: int, open_series: Any = None) -> Array:
        with reading(name, "a TIFF picture"):
            samples = real_array(load(where, open_series), name).transpose(order)
            pixels = convert(samples.reshape(size["Y"], size["X"], stored))
            pixels = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
            pixels = pixels.reshape(*pixels.shape[:2], *shape[2:])
            return oriented(shrunk(pixels, factor), orientation)

    places = list(np.ndindex(*(1 if i in kept else side for i, side in enumerate(sides))))
    rgb, found = is_plain and page.photometric in (RGB, PALETTE, CMYK, YCBCR), []
    for number, place in enumerate(places, (before or 0) + 1):
        where = tuple(slice(None) if i in kept else at for i, at in enumerate(place))
        own = f"picture {number} of {name}" if len(places) > 1 or before is not None else name
        picture = Picture(own, shape, partial(read, where), page.dtype.str[1:], rgb=rgb, note=note)
        found.append(kept_if_small(picture, partial(read, where, 1, series)))
    return found


def _loader(series: Any, path: Path, name: str, kept: list[int]) -> Callable[[Where, Any], Array]:
    """Return a function that reads a part of the array, given the series if its file is open.

    It keeps no reference to the series, because a folder may hold a great many files.
    """
    import tifffile

    tiff, sides, dtype, start = series.parent, series.shape, series.dtype, series.dataoffset
    ends = np.add(series[-1].dataoffsets, series[-1].databytecounts) if start is None else ()
    if max(ends, default=(start or 0) + series.nbytes) > tiff.filehandle.size:
        raise EOFError("the pixels end after the file")
    if start is not None:  # uncompressed, and in one piece
        stored = dtype.newbyteorder(tiff.byteorder)
        return lambda where, _: np.array(np.memmap(path, stored, "r", start, sides)[where], dtype)
    require_room(name, series.keyframe.nbytes)
    outer = next(i for i in range(len(sides)) if prod(sides[i:]) == series.keyframe.size)
    offsets = [page.offset for page in series]
    pages = np.arange(len(offsets)).reshape(sides[:outer])

    def decode(page: int, open_series: Any) -> Any:
        if open_series is not None:
            return open_series[page].asarray(maxworkers=1)
        with _opened(path, name) as file:
            file.filehandle.seek(offsets[page])  # walking to each page would take quadratic time
            return tifffile.TiffPage(file, 0).asarray(maxworkers=1)

    is_volume = any(sides[i] > 1 and i not in kept for i in range(outer, len(sides)))
    decoded = lru_cache(maxsize=1)(decode) if is_volume else decode

    def load(where: Where, open_series: Any) -> Array:
        chosen = np.asarray(pages[where[:outer]])
        whole = (decoded(int(page), open_series).reshape(sides[outer:]) for page in chosen.flat)
        planes = np.stack([page[where[outer:]] for page in whole])
        return planes.reshape(*chosen.shape, *planes.shape[1:])

    return load


def _conversion(page: Any, stored: int, name: str, origin: Origin) -> tuple[Convert, str]:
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
    if origin.shape:
        is_channel = origin.shape[2:] == (stored,)

    def convert(x: Array) -> Array:
        if space == MIN_IS_WHITE:
            x = ~x if x.dtype == bool else white - x
        if extra == PREMULTIPLIED and not is_channel:
            alpha = x[..., -1:]
            x = np.dstack([x[..., :-1] * (np.float32(white) / np.where(alpha, alpha, 1)), alpha])
        return opaque(x, white) if extra and not is_channel else x

    note = f"The file calls channel {stored} alpha. It is kept as a channel like the others."
    return convert, note if extra and is_channel else ""
