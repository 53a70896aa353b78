"""Mosaics as Pillow images, for exports and thumbnails."""

from typing import TYPE_CHECKING

from uflviz.analysis.mosaic import filter_mosaic, to_bytes
from uflviz.arrays import Array

if TYPE_CHECKING:
    from PIL.Image import Image


def picture(filters: Array, side: int) -> "Image":
    """The mosaic as on screen, enlarged by whole pixels to at least this side."""
    return enlarged(filter_mosaic(filters), side)


def enlarged(canvas: Array, side: int) -> "Image":
    from PIL import Image

    pixels = to_bytes(canvas)
    zoom = -(-side // max(pixels.shape[:2]))
    return Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1))


def thumbnail(filters: Array, side: int) -> "Image":
    """The mosaic within a square of this side."""
    small = picture(filters, side)
    small.thumbnail((side, side))
    return small
