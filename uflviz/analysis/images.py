"""Mosaics as Pillow images, for exports and thumbnails."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from uflviz.analysis.fonts import drawing_with
from uflviz.analysis.pages import Tiles
from uflviz.analysis.render import LINE, Label, Mosaic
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
    """Write the labels on the image. matplotlib shapes them, as Pillow has no font fallback."""
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.font_manager import FontProperties
    from PIL.Image import fromarray

    @cache
    def mask(text: str, width: int, height: int, align: str) -> "Image":
        renderer: Any = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
        font = FontProperties(size=0.76 * height)
        text = " ".join(text.split())[:width]
        while (length := renderer.get_text_width_height_descent(text, font, False)[0]) > width:
            if len(text) <= 1:
                break
            text = text[: min(len(text) - 2, int(len(text) * width / length))] + "…"
        x = (width - length) * {"left": 0, "center": 0.5, "right": 1}[align]
        renderer.draw_text(renderer.new_gc(), x, round(0.77 * height), text, font, 0)
        return fromarray(np.array(renderer.buffer_rgba())[..., 3])

    with drawing_with({}, "".join({label.text for label in labels})):
        for text, x, y, width, height, align in labels:
            tall = min(line, int(zoom * height))
            if tall >= 8 and zoom * width >= tall:
                corner = round(zoom * x), round(zoom * (y + height / 2) - tall / 2)
                image.paste(colour, corner, mask(text, int(zoom * width), tall, align))
