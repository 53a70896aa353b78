"""Picture files. Only a file's header is read until its pixels are asked for."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.origin import Origin
from uflviz.data.pixels import opaque, oriented, shape_of, shrunk
from uflviz.data.readers.contents import Picture, kept_if_small, reading, too_large
from uflviz.data.readers.signatures import signature
from uflviz.data.readers.tiff import tiff_pictures

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

SUFFIXES = {".png", ".jpg", ".jpeg", ".jpe", ".bmp", ".pgm", ".ppm", ".pbm", ".pnm", ".webp"}
SUFFIXES |= {".tif", ".tiff", ".gif"}
FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "WEBP")
ORIENTATION = 0x0112  # the EXIF tag
_KIND = "a PNG, JPEG, BMP, PGM, WebP or TIFF picture"

Convert = Callable[["ImageFile", int], Array]


def pages(path: Path, name: str, origin: Origin | None = None) -> list[Picture]:
    """Return the file's picture, or each picture of a stack or an animation."""
    if signature(path, name) == "tiff":
        return tiff_pictures(path, name, origin or Origin())
    with _opened(path, name) as image:
        # A camera's JPEG may hold a preview as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        colour = _has_colour(image) or (image.format == "GIF" and _gains_colour(image, count))
        orientation = _orientation(image)
        shape = shape_of(image.height, image.width, colour, orientation)
        depth = "u2" if _is_deep_png(image) or image.mode[0] in "IF" else "u1"
        convert = partial(_pixels, colour, orientation)
        if count > 1:
            animation = partial(_animation, path, object())
            names = (f"frame {frame + 1} of {name}" for frame in range(count))
            return [
                Picture(
                    own, shape, partial(_frame, animation, i, own, convert), depth, in_turn=True
                )
                for i, own in enumerate(names)
            ]
        if _is_deep_png(image):
            return [Picture(name, shape, partial(_deep_png, path, name, orientation), depth)]
        if _is_deep_ppm(image):
            decode = partial(_deep_ppm, path, name, image.tile[0].offset, shape)
            return [Picture(name, shape, decode, "u2")]
        picture = Picture(name, shape, partial(_still, path, name, convert), depth)
        return [kept_if_small(picture, lambda: convert(image, 1))]


@contextmanager
def _opened(path: Path, name: str) -> Iterator["ImageFile"]:
    from PIL import Image

    with reading(name, _KIND), path.open("rb") as file:
        try:
            with Image.open(file, formats=FORMATS) as image:
                yield image
        except Image.DecompressionBombError:
            raise too_large(name) from None


def _orientation(image: "ImageFile") -> int:
    from PIL import Image

    # The base class's method, because PNG's own decodes the whole picture in its search.
    return int(Image.Image.getexif(image).get(ORIENTATION, 1))


def _has_colour(image: "ImageFile") -> bool:
    if image.mode == "P" and image.palette:
        channels = len(image.palette.rawmode or image.palette.mode)
        entries = np.frombuffer(bytes(image.palette.palette), np.uint8).reshape(-1, channels)
        return bool(np.ptp(entries[:, :3], 1).any())
    return image.mode[0] not in "1LIF"


def _gains_colour(gif: "ImageFile", count: int) -> bool:
    """Return whether a later frame has colour. Each frame may bring a palette of its own."""
    for frame in range(1, count):
        progress.check()
        gif.seek(frame)
        if np.ptp(np.asarray(gif.convert("RGB")), 2).any():
            return True
    return False


def _is_deep_png(image: "ImageFile") -> bool:
    """Return whether it has several channels of 16 bits, of which Pillow keeps the upper 8."""
    return image.format == "PNG" and image.mode[0] != "I" and "16" in str(image.tile[0].args)


def _deep_png(path: Path, name: str, orientation: int, factor: int) -> Array:
    from imagecodecs import png_decode

    with reading(name, _KIND):
        pixels = shrunk(png_decode(path.read_bytes()), factor)
        pixels = pixels if pixels.shape[2] == 3 else opaque(pixels, 65535)
        return oriented(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3), orientation)


def _is_deep_ppm(image: "ImageFile") -> bool:
    """Return whether it is a colour PPM of over 8 bits, which Pillow would round to 8."""
    tile: Any = image.tile[0] if image.format == "PPM" and image.mode == "RGB" else None
    return bool(tile and tile.codec_name == "ppm" and tile.args[-1] > 255)


def _deep_ppm(path: Path, name: str, offset: int, shape: tuple[int, ...], factor: int) -> Array:
    with reading(name, _KIND):
        samples = np.fromfile(path, ">u2", math.prod(shape), offset=offset)
        return shrunk(samples.reshape(shape).astype(np.uint16), factor)


def _still(path: Path, name: str, convert: Convert, factor: int) -> Array:
    with _opened(path, name) as file:
        return convert(file, factor)


@lru_cache(maxsize=1)
def _animation(path: Path, this_reading: object) -> "ImageFile":
    """Return the animation, in memory. It is cached, as each frame is drawn over the last one."""
    from PIL import Image

    return Image.open(io.BytesIO(path.read_bytes()), formats=FORMATS)


def _frame(
    animation: Callable[[], "ImageFile"], index: int, name: str, convert: Convert, factor: int
) -> Array:
    with reading(name, _KIND):
        (file := animation()).seek(index)
        return convert(file, factor)


def _pixels(colour: bool, orientation: int, file: "ImageFile", factor: int) -> Array:
    if file.mode[0] in "IF":  # more than 8 bits, which any conversion would clip
        return oriented(shrunk(np.asarray(file), factor), orientation)
    if factor > 1:  # JPEG can skip the detail while it decodes
        width = file.width
        file.draft(None, (max(1, width // factor), max(1, file.height // factor)))
        factor = max(1, factor // round(width / file.width))
    mode = ("RGB" if colour else "L") + "A" * file.has_transparency_data
    image = file if file.mode == mode else file.convert(mode)
    pixels = np.asarray(image.reduce(factor) if factor > 1 else image)
    return oriented(opaque(pixels, 255) if mode[-1] == "A" else pixels, orientation)
