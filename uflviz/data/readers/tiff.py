"""TIFF, through tifffile: Pillow reads neither deep colour nor float64, and seeks pages slowly."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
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

# TIFF's photometric interpretations.
MIN_IS_WHITE, MIN_IS_BLACK, PALETTE, CMYK = 0, 1, 3, 5

# tifffile also logs the damage that is reported here; keep that off the terminal.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    import tifffile

    with reading(name, "a TIFF picture"), tifffile.TiffFile(path) as tiff:
        yield tiff


def tiff_pages(path: Path, name: str) -> list[Picture]:
    """Each page but the previews."""
    with _opened(path, name) as tiff:
        count, found = len(tiff.pages), list[Picture]()
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise EOFError("the last page points to another")
        if count == 1 and (tiff.imagej_metadata or {}).get("images", 1) > 1:
            return _imagej_stack(tiff, path, name)
        for index in range(count):
            if count > 1:
                progress.report(f"Looking at {name}", index / count)
            page = tiff.pages[index].aspage()
            own = f"page {index + 1} of {name}" if count > 1 else name
            if page.imagelength * page.imagewidth > MOST_MEGAPIXELS * 1e6:
                raise too_large(own)
            if max(np.add(page.dataoffsets, page.databytecounts)) > tiff.filehandle.size:
                raise EOFError("the pixels end after the file")
            if not (found and page.is_reduced):
                colour = _has_colour(page)
                shape = shape_of(page.imagelength, page.imagewidth, colour, _orientation(page))
                if page.imagedepth > 1:
                    found += _slices(page, own, shape)
                    continue
                decode = partial(_decode, path, own, page.offset)
                picture = Picture(own, shape, decode, page.dtype.str[1:])
                found.append(kept_if_small(picture, partial(_pixels, page, own, 1)))
        return found


def _slices(page: Any, name: str, shape: tuple[int, ...]) -> list[Picture]:
    """A volume in one page. Its tiles span slices, so it is decoded whole."""
    return [
        Picture(f"slice {i + 1} of {name}", shape, partial(_upright, page, own), page.dtype.str[1:])
        for i, own in enumerate(_samples(page, name))
    ]


def _imagej_stack(tiff: Any, path: Path, name: str) -> list[Picture]:
    """ImageJ describes only the first page of a very large stack. The others follow it."""
    page = tiff.pages.first
    shape, dtype = (tiff.imagej_metadata["images"], *page.shape), page.dtype
    stack = np.memmap(path, dtype.newbyteorder(tiff.byteorder), "r", page.dataoffsets[0], shape)
    return [
        Picture(f"page {i + 1} of {name}", page.shape, partial(shrunk, own), dtype.str[1:])
        for i, own in enumerate(np.asarray(stack))
    ]


def _orientation(page: Any) -> int:
    return int(page.tags.valueof("Orientation", 1))


def _has_colour(page: Any) -> bool:
    if page.photometric == PALETTE:
        return bool(np.ptp(page.colormap, 0).any())
    return page.photometric not in (MIN_IS_WHITE, MIN_IS_BLACK) and page.samplesperpixel >= 3


def _decode(path: Path, name: str, offset: int, factor: int) -> Array:
    import tifffile

    with _opened(path, name) as tiff:
        tiff.filehandle.seek(offset)  # walking to each page anew would take quadratic time
        return _pixels(tifffile.TiffPage(tiff, 0), name, factor)


def _pixels(page: Any, name: str, factor: int) -> Array:
    return _upright(page, _samples(page, name)[0], factor)


def _upright(page: Any, samples: Array, factor: int) -> Array:
    return oriented(_light(page, samples, factor), _orientation(page))


def _samples(page: Any, name: str) -> Array:
    """(depth, height, width, samples)."""
    require_room(name, page.nbytes)
    # Its axes: planes of samples, depth, height, width, interleaved samples.
    stored = real_array(page.asarray(squeeze=False, maxworkers=1), name)
    volume: Array = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, 3)
    return volume


def _light(page: Any, samples: Array, factor: int) -> Array:
    """Grey, or red, green and blue, from (height, width, samples)."""
    white = 1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1
    if page.photometric == PALETTE:
        colours = (page.colormap.T >> 8 if page.colormap.max() > 255 else page.colormap.T).astype(
            "u1"
        )
        return shrunk((colours if _has_colour(page) else colours[:, 0])[samples[..., 0]], factor)
    samples = shrunk(samples.astype(np.uint8) if samples.dtype == bool else samples, factor)
    if page.photometric in (MIN_IS_WHITE, CMYK):
        samples = white - samples
    if page.photometric == CMYK:
        return samples[..., :3] * (samples[..., 3:4] / np.float32(white))
    channels = 3 if _has_colour(page) else 1
    if any(page.extrasamples[:1]):  # alpha; an extra sample of type 0 is one more channel
        return opaque(samples[..., : channels + 1], white)
    if channels == 3:
        return samples[..., :3]
    return samples[..., 0] if samples.shape[2] == 1 else np.asarray(samples.mean(2))
