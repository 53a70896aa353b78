"""A page of findings as a file: drawn by matplotlib, without Qt, or its numbers as CSV."""

import itertools
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from uflviz.analysis.diagram.figure import draw_network
from uflviz.analysis.diagram.parts import Network
from uflviz.analysis.fonts import drawing_with
from uflviz.analysis.images import drawn, picture
from uflviz.analysis.pages import COLOURS, Chart, Item, Page, Table, Tiles
from uflviz.analysis.render import Mosaic
from uflviz.errors import InputError
from uflviz.files import as_path, by_suffix, csv_bytes, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from PIL.Image import Image

_WIDTH, _HEIGHT, _LINE, _LETTER = 4.6, 3.4, 0.21, 0.085  # inches: an item, and a table's text
_MOST_TABLE_ROWS = 40
_DPI = 150


def export_page(page: Page, path: str | Path) -> None:
    """Draw a page to .svg, .pdf or .png, or write its tables to .csv."""
    path = as_path(path)
    write = by_suffix(PAGE_WRITERS, path)
    with replacing(path) as file:
        write(page, file)


def draw_page(page: Page, file: BinaryIO, format: str) -> None:
    """Draw a page into an open file, in the format "svg", "pdf" or "png"."""
    from matplotlib.figure import Figure

    if isinstance(page, Network):
        draw_network(page, file, format)
        return
    rows = [row for row in page.rows if row]
    width = max([1.4 * _WIDTH, *(sum(map(_width, row)) for row in rows)])
    keys = dict.fromkeys(item.channel_key for item in page.items if isinstance(item, Tiles))
    lines = [*page.caption.splitlines(), *keys]
    caption = [cut for line in lines for cut in textwrap.wrap(line, int(12 * width))]
    heights = [max(map(_height, row)) for row in rows] + [_LINE * (len(caption) + 1)]
    images = {
        id(item): _image(item, width * _width(item) / sum(map(_width, row)), height)
        for row, height in zip(rows, heights, strict=False)
        for item in row
        if isinstance(item, Tiles)
    }
    with drawing_with("".join([*caption, *_texts(page)])):
        figure = Figure((width, sum(heights)), dpi=_DPI)
        figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.1)
        *bands, foot = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        foot.text(0.5, 0.5, _plain("\n".join(caption)), ha="center", va="center")
        for band, row in zip(bands, rows, strict=True):
            cells = band.subplots(1, len(row), squeeze=False, width_ratios=list(map(_width, row)))
            for axes, item in zip(cells[0], row, strict=True):
                title = textwrap.fill(item.title, int(10 * _width(item)))
                axes.set_title(_plain(title), fontsize=11)
                if isinstance(item, Chart):
                    _draw_chart(axes, item)
                elif isinstance(item, Tiles):
                    _draw_tiles(axes, item, images[id(item)])
                else:
                    _draw_table(axes, item)
        figure.savefig(file, format=format)


def _texts(page: Page) -> Iterator[str]:
    """Yield all the text that matplotlib draws for the page's items."""
    for item in page.items:
        yield item.title
        if isinstance(item, Table):
            yield from itertools.chain(*_lines(item))
        elif isinstance(item, Chart):
            yield from (item.x_label, item.y_label, *(series.label for series in item.series))


def _plain(text: str) -> str:
    """Return the text escaped, since matplotlib reads a formula between two dollar signs."""
    return text.replace("$", r"\$")


def _width(item: Item) -> float:
    return max(_WIDTH, _LETTER * sum(_letters(item))) if isinstance(item, Table) else _WIDTH


def _height(item: Item) -> float:
    if isinstance(item, Table):
        return _LINE * (len(_lines(item)) + 3)
    if isinstance(item, Tiles):
        height, width = Mosaic.of(item).grid.size
        if item.kind == "record":
            return min(1.5 * _WIDTH, height / 120 + 0.6)
        return min(_WIDTH, _WIDTH * height / width + 0.6)
    return _HEIGHT


def _label_log_axis(axis: "Axis") -> None:
    """Write plain numbers. The usual formulas end up in an SVG as scattered letters."""
    from matplotlib.ticker import LogFormatter

    class Plain(LogFormatter):  # which knows how many minor ticks have room for a label
        def __call__(self, x: float, pos: int | None = None) -> str:
            return super().__call__(x, pos) and f"{x:g}"

    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(Plain())


def _draw_chart(axes: "Axes", chart: Chart) -> None:
    legend, widths = [], chart.line_widths()
    for index, series in enumerate(chart.series):
        colour = COLOURS[(index if series.colour is None else series.colour) % len(COLOURS)]
        if series.style == "bars":
            gap = np.diff(np.unique(series.x)).min() if np.ptp(series.x) else 1
            artist: object = axes.bar(series.x, series.y, 0.9 * gap, color=colour, alpha=0.8)
        else:
            style = {"dashed": "--", "points": "o"}.get(
                series.style, "-" if len(series.x) > 1 else "o"
            )
            alpha = 0.3 if series.style == "faint" else 1
            width = 0.75 * widths[index]
            (artist,) = axes.plot(series.x, series.y, style, c=colour, alpha=alpha, ms=3, lw=width)
        if series.label:
            legend.append((artist, _plain(series.label)))
    if chart.marker is not None:
        axes.axvline(chart.marker, color="grey", linestyle=":")
    _mark_events(axes, chart)
    for name, log in (("x", chart.log_x), ("y", chart.log_y)):
        if log and any((np.asarray(getattr(series, name)) > 0).any() for series in chart.series):
            axes.set(**{f"{name}scale": "log"})
            _label_log_axis(getattr(axes, f"{name}axis"))
    axes.set(xlabel=_plain(chart.x_label), ylabel=_plain(chart.y_label))
    axes.spines[["top", "right"]].set_visible(False)
    if legend and [label for _, label in legend] != [chart.y_label]:
        axes.legend(*zip(*legend, strict=True), frameon=False, fontsize=9)


def _mark_events(axes: "Axes", chart: Chart) -> None:
    """Mark each change of a setting. Where the marks crowd, only the last one is labelled."""
    room = np.ptp(axes.get_xlim()) / 25
    for (x, label), (following, _) in itertools.pairwise([*chart.events, (np.inf, "")]):
        axes.axvline(x, color="grey", linewidth=0.5, alpha=0.6)
        if following - x > room:
            place = axes.get_xaxis_transform()
            style: dict[str, Any] = {"rotation": 90, "ha": "right", "va": "top", "fontsize": 7}
            axes.text(x, 0.98, _plain(label), transform=place, color="dimgrey", **style)


def _image(tiles: Tiles, width: float, height: float) -> "Image":
    """Return the tiles as an image for a place of this size, in inches."""
    if tiles.kind == "picture":
        return picture(tiles, 600 if tiles.names else 1)
    room = 2 * _DPI * (height - 0.5), 2 * _DPI * (width - 0.2)
    return drawn(Mosaic.of(tiles, room, line=_DPI // 4))


def _draw_tiles(axes: "Axes", tiles: Tiles, image: "Image") -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    crisp = tiles.kind == "picture" and not tiles.names
    axes.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation="nearest" if crisp else "auto")
    if tiles.colour_bar and tiles.limits and tiles.kind == "picture":
        axes.figure.colorbar(ScalarMappable(Normalize(*tiles.limits), "gray"), ax=axes, shrink=0.8)
    axes.set_axis_off()


def _lines(table: Table) -> list[Sequence[str]]:
    lines = [table.header, *table.rows[:_MOST_TABLE_ROWS]]
    if (more := len(table.rows) - _MOST_TABLE_ROWS) > 0:
        lines.append([f"{more} more", *["…"] * (len(table.header) - 1)])
    return lines


def _letters(table: Table) -> list[int]:
    return [2 + max(map(len, column)) for column in zip(*_lines(table), strict=True)]


def _draw_table(axes: "Axes", table: Table) -> None:
    lines, ends = _lines(table), np.cumsum(_letters(table))
    axes.set(xlim=(0, ends[-1] + 2), ylim=(len(lines) - 0.5, -0.5))
    axes.set_axis_off()
    axes.axhline(0.5, color="grey", linewidth=0.6)
    for y, line in enumerate(lines):
        for x, cell in zip(ends, line, strict=True):
            axes.text(x, y, _plain(cell), ha="right", va="center", fontsize=9, in_layout=False)


def _write_csv(page: Page, file: BinaryIO) -> None:
    """Write the tables, or the charts' points if there are none. Several get their titles."""
    items = page.items
    tables = [item for item in items if isinstance(item, Table)] or [
        Table(item.title, ("series", item.x_label, item.y_label), list(_points(item)))
        for item in items
        if isinstance(item, Chart)
    ]
    if not tables:
        raise InputError("This page has only pictures. Write it as .png, .svg or .pdf.")
    lines: list[Sequence[str]] = []
    for table in tables:
        body = [table.header, *table.rows]
        lines += [[table.title], *body, []] if len(tables) > 1 else body
    file.write(csv_bytes(lines))


def _points(chart: Chart) -> Iterator[Sequence[str]]:
    for series in chart.series:
        for x, y in zip(series.x, series.y, strict=True):
            yield series.label, str(x), str(y)


PAGE_WRITERS: dict[str, Callable[[Page, BinaryIO], None]] = {
    ".svg": lambda page, file: draw_page(page, file, "svg"),
    ".png": lambda page, file: draw_page(page, file, "png"),
    ".pdf": lambda page, file: draw_page(page, file, "pdf"),
    ".csv": _write_csv,
}
