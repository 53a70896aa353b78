"""Mosaics as Pillow images, for exports and thumbnails."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from uflviz.analysis.fonts import text_mask
from uflviz.analysis.pages import Tiles
from uflviz.analysis.render import ALONG, LINE, Label, Mosaic
from uflviz.arrays import Array
from uflviz.data.dataset import Layout

if TYPE_CHECKING:
    from PIL.Image import Image

_LONGEST_SIDE = 65_000  # JPEG allows 65,500 pixels, and GIF 65,535
_LINE = 18  # pixels of a line of text beside curves and bars


def picture(tiles: Tiles, side: int, most: int = _LONGEST_SIDE) -> "Image":
    """Return the mosaic with its text, no more than `most` pixels high or wide.

    Pictures are enlarged by whole pixels until the longer side is at least `side`.
    """
    mosaic, zoom = Mosaic.of(tiles, line=_LINE), 1
    if tiles.kind == "picture":
        zoom = -(-side // max(mosaic.grid.size))
    elif max(mosaic.grid.size) > most:
        mosaic = Mosaic.of(tiles, (most, most))
    image = drawn(mosaic, zoom)
    image.thumbnail((most, most))
    return image


def thumbnail(filters: Array, side: int, layout: Layout | None = None) -> "Image":
    """Return the filters' mosaic within a square of this side. Records need their layout."""
    return picture(Tiles.of_filters(filters, layout), side, side)


def drawn(mosaic: Mosaic, zoom: int = 1) -> "Image":
    """Return the mosaic with its text, enlarged `zoom` times. Curves and bars lie on white."""
    from PIL import Image

    image = Image.fromarray(mosaic.pixels())
    plots = image.mode == "RGBA"
    if plots:
        image, front = Image.new("RGB", image.size, "white"), image
        image.paste(front, mask=front)
    if zoom > 1:
        image = image.resize((zoom * image.width, zoom * image.height), Image.Resampling.NEAREST)
    if labels := [*mosaic.tile_labels(), *mosaic.row_labels()]:
        line = mosaic.line if plots else 2 * LINE
        _write(image, labels, zoom, line, "#3c4554" if plots else "white")
    return image


def _write(image: "Image", labels: Sequence[Label], zoom: int, line: int, colour: str) -> None:
    """Write the labels on the image, at most `line` pixels high. Tiny ones are left out."""
    fitted = cache(_fitted)  # every row repeats the same names
    for text, x, y, width, height, align in labels:
        tall = min(line, int(zoom * height))
        if tall >= 8 and zoom * width >= tall:
            mask = fitted(" ".join(text.split()), int(zoom * width), tall)
            indent = (zoom * width - mask.width) * ALONG[align]
            corner = round(zoom * x + indent), round(zoom * (y + height / 2) - tall / 2)
            image.paste(colour, corner, mask)


def _fitted(text: str, width: int, height: int) -> "Image":
    """Return the text's mask. If it is too wide, it is cut short and ends in three dots."""
    letters = min(len(text), width)
    while (mask := text_mask(text[:letters] + "..." * (letters < len(text)), height)).width > width:
        if not letters:
            break
        letters = min(letters - 1, letters * width // mask.width)
    return mask
