"""Picture files. Unless a picture is small, only its header is read until its pixels are needed."""

import io
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.checks import reading
from uflviz.data.origin import Origin
from uflviz.data.pixels import TOO_LARGE, opaque, shrunk
from uflviz.data.readers.contents import SMALL, Picture
from uflviz.data.readers.signatures import signature
from uflviz.data.readers.tiff import tiff_pictures
from uflviz.errors import InputError

FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "WEBP")
ORIENTATION = 0x0112  # the EXIF tag
KIND = "a PNG, JPEG, BMP, PGM, WebP or TIFF picture"


def pages(path: Path, name: str, origin: Origin | None = None) -> list[Picture]:
    """Return the file's picture, or each picture of a stack or an animation."""
    is_tiff = signature(path, name) == "tiff"
    found = tiff_pictures(path, name, origin or Origin()) if is_tiff else _frames(path, name)
    numbered = (replace(own, name=f"picture {i} of {name}") for i, own in enumerate(found, 1))
    return list(numbered) if len(found) > 1 else found


def is_image(value: Any) -> bool:
    """Return whether it is one of Pillow's images, without importing Pillow."""
    return hasattr(value, "getbands")


def from_image(image: Any, name: str) -> Picture:
    """Return the present frame of one of Pillow's images, read as its file would be."""
    with reading(name, "an open image in grey, RGB or CMYK"):
        pixels, orientation = _pixels(_has_colour(image, 1), image, 1), image.getexif()
    picture = Picture.of(pixels, name, "u2" if image.mode[0] in "IF" else "u1")
    return picture.upright(int(orientation.get(ORIENTATION, 1)))


def _frames(path: Path, name: str) -> list[Picture]:
    """Return each frame of a file that Pillow reads."""
    from PIL import Image

    with reading(name, KIND), path.open("rb") as file:
        try:
            image = Image.open(file, formats=FORMATS)
        except Image.DecompressionBombError:
            raise InputError(f"{name} {TOO_LARGE}") from None
        # A camera's JPEG may hold a preview as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        # The base class's method, because PNG's own decodes the whole picture in its search.
        orientation = int(Image.Image.getexif(image).get(ORIENTATION, 1))
        is_deep, colour = count == 1 and _is_deep(image), _has_colour(image, count)
        shape = (image.height, image.width) + (3,) * colour
        depth = "u2" if is_deep or image.mode[0] in "IF" else "u1"
        decode, kept = partial(_deep_pixels, path) if is_deep else partial(_pixels, colour), {}
        if count == 1 and prod(shape) <= SMALL:
            with suppress(Exception):  # damage is reported when the picture is read
                kept[1] = decode(image, 1)

    def read(frame: int, factor: int) -> Array:
        if factor in kept:
            return kept[factor]
        with reading(name, KIND):
            image = (_animation if count > 1 else _animation.__wrapped__)(path, read)
            image.seek(frame)
            return decode(image, factor)

    frames = (Picture(name, shape, partial(read, i), depth, count > 1) for i in range(count))
    return [frame.upright(orientation) for frame in frames]


@lru_cache(maxsize=1)
def _animation(path: Path, reader: object) -> Any:
    """Return the file, open in memory. It is cached, as each frame is drawn over the last one."""
    from PIL import Image

    return Image.open(io.BytesIO(path.read_bytes()), formats=FORMATS)


def _has_colour(image: Any, frames: int) -> bool:
    """Return whether any frame has colour. Each frame of a GIF may bring a palette of its own."""
    colour = image.mode[0] not in "1LIF"
    if image.mode == "P" and image.palette:
        channels = len(image.palette.rawmode or image.palette.mode)
        entries = np.frombuffer(bytes(image.palette.palette), np.uint8).reshape(-1, channels)
        colour = np.ptp(entries[:, :3], 1).any()
    while image.format == "GIF" and not colour and image.tell() + 1 < frames:
        progress.check()
        image.seek(image.tell() + 1)
        colour = np.ptp(np.asarray(image.convert("RGB")), 2).any()
    return bool(colour)


def _is_deep(image: Any) -> bool:
    """Return whether it has several channels of over 8 bits, of which Pillow would keep 8."""
    if image.format == "PPM" and image.mode == "RGB":
        return bool(image.tile[0].codec_name == "ppm" and image.tile[0].args[-1] > 255)
    return image.format == "PNG" and image.mode[0] != "I" and "16" in str(image.tile[0].args)


def _deep_pixels(path: Path, image: Any, factor: int) -> Array:
    """Return (height, width, 3) with all the bits of a PNG or PPM, shrunk by the factor."""
    from imagecodecs import png_decode

    if image.format == "PPM":
        samples = np.fromfile(path, ">u2", 3 * prod(image.size), offset=image.tile[0].offset)
        return shrunk(samples.reshape(*image.size[::-1], 3).astype(np.uint16), factor)
    pixels = shrunk(png_decode(path.read_bytes()), factor)
    pixels = pixels if pixels.shape[2] == 3 else opaque(pixels, 65535)
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def _pixels(colour: bool, image: Any, factor: int) -> Array:
    """Return the present frame in grey or RGB, shrunk by the factor."""
    if image.mode[0] in "IF":  # more than 8 bits, which any conversion would clip
        return shrunk(np.asarray(image), factor)
    if factor > 1:  # JPEG can skip the detail while it decodes
        width = image.width
        image.draft(None, (max(1, width // factor), max(1, image.height // factor)))
        factor = max(1, factor // round(width / image.width))
    mode = ("RGB" if colour else "L") + "A" * image.has_transparency_data
    image = image if image.mode == mode else image.convert(mode)
    pixels = np.asarray(image.reduce(factor) if factor > 1 else image)
    return opaque(pixels, 255) if mode[-1] == "A" else pixels
