"""The mosaic as a figure for a paper: chosen units, their numbers, and a colour bar."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from uflviz.analysis.fonts import drawing_with
from uflviz.analysis.pages import Tiles
from uflviz.analysis.render import ALONG, Mosaic
from uflviz.errors import InputError
from uflviz.training.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = {".pdf": "pdf", ".svg": "svg", ".png": "png"}
COLUMN_CM = 8.5  # the usual width of a column
_CM = 2.54  # in an inch
_POINTS = 7  # the size of the text
_DPI = 400


def plot(
    scene: Scene, axes: "Axes", units: Sequence[int] | None, numbers: bool, colour_bar: bool
) -> None:
    """Draw the units' filters on the axes, with real text. With a colour bar they share a scale."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    mosaic = _mosaic(_chosen(scene, units, numbers, colour_bar), axes.bbox.width / axes.figure.dpi)
    tiles, (height, width) = mosaic.tiles, mosaic.grid.size
    pixels, is_picture = mosaic.pixels(), tiles.kind == "picture"
    if is_picture:  # on paper the gaps are white, and the captions stand on them
        inside = mosaic.grid.assemble(np.full(tiles.cells.shape[:3], 255, np.uint8))
        pixels = np.dstack([*[pixels] * (1 if pixels.ndim == 3 else 3), inside])
    extent = (width - pixels.shape[1], width, height, 0)
    axes.imshow(pixels, extent=extent, interpolation="nearest" if is_picture else "auto")
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    points = 72 * axes.bbox.width / axes.figure.dpi / width  # in one of the mosaic's pixels
    for label in (*mosaic.tile_labels(), *mosaic.row_labels()):
        x = label.x + label.width * ALONG[label.align]
        size = min(_POINTS, 0.8 * label.height * points)
        y, text = label.y + label.height / 2, label.text
        axes.text(x, y, text, ha=label.align, va="center_baseline", size=size, parse_math=False)
    if key := "\n".join(_key_lines(tiles, axes.bbox.width / axes.figure.dpi)):
        axes.text(0, height + 3 / points, key, va="top", size=_POINTS, parse_math=False)
    if tiles.limits and is_picture:
        scale = ScalarMappable(Normalize(*tiles.limits), "gray")
        bar = axes.figure.colorbar(scale, cax=axes.inset_axes((1.03, 0.1, 0.03, 0.8)))
        bar.set_label("weight", size=_POINTS)
        bar.ax.tick_params(labelsize=_POINTS)


def _chosen(scene: Scene, units: Sequence[int] | None, numbers: bool, one_scale: bool) -> Tiles:
    tiles, count = scene.filter_tiles(), len(scene.filters)
    chosen = list(range(count) if units is None else units)
    if not chosen or not all(isinstance(i, int | np.integer) and 0 <= i < count for i in chosen):
        raise InputError(f"There is no such unit. This run has {count:,}.")
    names = [tiles.names[i] if tiles.names else f"{i + 1}" for i in chosen] if numbers else ()
    reach = float(np.abs(scene.filters[chosen]).max())
    return replace(
        tiles,
        pictures=scene.filters[chosen],
        dead=None if one_scale else scene.dead[chosen],
        names=names,
        colour_bar=one_scale,
        limits=(-reach, reach) if one_scale else None,
        columns=tiles.columns if units is None else None,
    )


def _key_lines(tiles: Tiles, inches: float) -> list[str]:
    """Return the sentence that names the channels, in lines of this width."""
    return textwrap.wrap(tiles.channel_key, max(8, int(72 * inches / (0.6 * _POINTS))))


def _mosaic(tiles: Tiles, inches: float) -> Mosaic:
    if tiles.kind == "picture":
        return Mosaic.of(tiles)
    height, width = Mosaic.of(tiles).grid.size
    room = inches * _DPI * min(1.5, height / width), inches * _DPI
    return Mosaic.of(tiles, room, line=round(1.3 * _POINTS * _DPI / 72))


def write_figure(
    scene: Scene,
    file: BinaryIO,
    format: str,
    width: float = COLUMN_CM,
    units: Sequence[int] | None = None,
    numbers: bool = True,
    colour_bar: bool = True,
) -> None:
    """Write a figure that is exactly `width` centimetres wide."""
    from matplotlib.figure import Figure

    if not 2 <= width <= 100:
        raise InputError(f"A figure's width must be from 2 to 100 centimetres, not {width:g}.")
    tiles, inches = _chosen(scene, units, numbers, colour_bar), width / _CM
    # The bar takes 6% of the mosaic's width, and its labels 0.6 inches.
    inner = (inches - 0.6) / 1.06 if colour_bar and tiles.kind == "picture" else inches
    rows, columns = _mosaic(tiles, inner).grid.size
    key = len(_key_lines(tiles, inner)) * 1.7 * _POINTS / 72  # inches under the mosaic
    height = max(inner * rows / columns, 0.5) + key
    with drawing_with("".join([*tiles.names, *tiles.feature_names, tiles.channel_key])):
        figure = Figure((inches, height), dpi=_DPI)
        axes = figure.add_axes((0, key / height, inner / inches, 1 - key / height))
        plot(scene, axes, units, numbers, colour_bar)
        figure.savefig(file, format=format)
