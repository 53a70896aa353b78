"""A diagram as a file, drawn by matplotlib without Qt. An SVG keeps its curves and its text."""

import textwrap
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, BinaryIO

from uflviz.analysis.diagram.canvas import Bitmap, Box, Canvas, Curve, Rectangle, Text
from uflviz.analysis.diagram.layout import lay_out
from uflviz.analysis.diagram.parts import Network, Unit
from uflviz.analysis.fonts import drawing_with
from uflviz.analysis.palette import LIGHT
from uflviz.analysis.render import ALONG

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARGIN = 16  # pixels, as are all lengths here
_SIZE = 760, 460  # of the diagram, above its caption
_CAPTION = 44
_PIXELS_AN_INCH = 96
COLOURS = vars(LIGHT)
_POINTS = 72 / _PIXELS_AN_INCH  # to a pixel


def draw_network(
    network: Network, file: BinaryIO, format: str, ratio: float = 2, before: Collection[Unit] = ()
) -> Canvas:
    """Draw the diagram and its caption into a file, at `ratio` dots to a pixel.

    Return the canvas, whose units can be the next frame's `before`.
    """
    from matplotlib.figure import Figure

    canvas = lay_out(network, Canvas(*_SIZE, ratio), before=before)
    for row, line in enumerate(textwrap.wrap(network.caption, 104, max_lines=2)):
        canvas.add(Text(Box(0, canvas.height + 10 + 18 * row, canvas.width, 16), line, size=13))
    letters = "".join(shape.text for shape in canvas.shapes if isinstance(shape, Text))
    width, height = canvas.width + 2 * MARGIN, canvas.height + _CAPTION + 2 * MARGIN
    with drawing_with(letters):
        figure = Figure(
            (width / _PIXELS_AN_INCH, height / _PIXELS_AN_INCH), ratio * _PIXELS_AN_INCH
        )
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set(xlim=(-MARGIN, width - MARGIN), ylim=(height - MARGIN, -MARGIN))
        axes.set_axis_off()
        _draw_shapes(axes, canvas)
        figure.savefig(file, format=format)
    return canvas


def _draw_shapes(axes: "Axes", canvas: Canvas) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    for order, shape in enumerate(canvas.shapes):
        common: dict[str, Any] = {"zorder": order, "clip_on": False, "in_layout": False}
        match shape:
            case Rectangle(box, colour, opacity, radius, pen):
                look = {"fill": not pen, "lw": _POINTS * pen, "color": COLOURS[colour]}
                axes.add_artist(_rounded(box, radius, alpha=opacity, **look, **common))
            case Curve(points, colour, opacity, pen):
                path = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])
                look = {"fill": False, "lw": _POINTS * pen, "color": COLOURS[colour]}
                axes.add_artist(PathPatch(path, alpha=opacity, **look, **common))
            case Bitmap(box, pixels, opacity, radius):
                enlarged = pixels.shape[1] <= canvas.ratio * box.width
                image = axes.imshow(
                    pixels,
                    "gray",
                    vmin=0,
                    vmax=255,
                    alpha=opacity,
                    extent=(box.x, box.right, box.bottom, box.y),
                    interpolation="nearest" if enlarged else "auto",
                    aspect="auto",
                    zorder=order,
                )
                image.set_clip_path(_rounded(box, radius, transform=axes.transData))
            case Text(box, text, colour, size, align, bold) if text:
                axes.text(
                    box.x + ALONG[align] * box.width,
                    box.centre[1] + 0.36 * size,
                    _cut(text, int(box.width / (0.5 * size))),
                    size=_POINTS * size,
                    color=COLOURS[colour],
                    weight="bold" if bold and text.isascii() else "normal",
                    ha=align,
                    parse_math=False,
                    **common,
                )


def _rounded(box: Box, radius: float, **look: Any) -> Any:
    from matplotlib.patches import FancyBboxPatch

    radius = max(0, min(radius, box.width / 2, box.height / 2))
    return FancyBboxPatch(box[:2], *box[2:], f"round,pad=0,rounding_size={radius:f}", **look)


def _cut(text: str, letters: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= letters else text[: max(1, letters - 1)] + "…"
