"""Tiles on screen, as large as fits: pictures with crisp pixels, curves, or bars."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from uflviz.analysis.pages import Tiles
from uflviz.analysis.render import LINE, Align, Label, Mosaic
from uflviz.arrays import Array
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import tooltip

_FORMATS = {
    (): QImage.Format.Format_Grayscale8,
    (3,): QImage.Format.Format_RGB888,
    (4,): QImage.Format.Format_RGBA8888,
}
_ALIGN = {
    "left": Qt.AlignmentFlag.AlignLeft,
    "center": Qt.AlignmentFlag.AlignHCenter,
    "right": Qt.AlignmentFlag.AlignRight,
}


def image_of(pixels: Array) -> QImage:
    """Return a copy of grey, RGB or RGBA bytes as a QImage. Any thread may call this."""
    pixels = np.ascontiguousarray(pixels)
    form = _FORMATS[pixels.shape[2:]]
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], form)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def sharply_scaled(image: QImage, size: QSize) -> QImage:
    """Return the image enlarged by whole pixels, and then reduced smoothly to this size."""
    large = image.scaled(image.size() * max(1, math.ceil(size.width() / image.width())))
    return large.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)


def write_line(painter: QPainter, box: QRectF, text: str, align: Align = "center") -> None:
    """Write the text on one line. If it is wider than the box, it ends in an ellipsis."""
    text, cut = " ".join(text.split()), Qt.TextElideMode.ElideRight
    flags = _ALIGN[align] | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
    painter.drawText(box, flags, painter.fontMetrics().elidedText(text, cut, int(box.width()) + 1))


class Picture(QWidget):
    """Draws only the tiles that are in view, so that a magnified mosaic costs no more."""

    def __init__(self, titled: bool = False) -> None:
        """A `titled` one lies at the top left, under its title. Others are centred."""
        super().__init__()
        self.tiles: Tiles | None = None
        self.image = QImage()  # of the tiles in view
        self.fills = False  # whether pictures take as many columns as suit the widget's shape
        self.magnification = 1.0
        self.pan = QPointF()  # how far the mosaic is moved left and up
        self._titled = titled
        self._layout: tuple[float, Mosaic, float] | None = None  # magnification, mosaic, zoom
        self._columns: dict[object, int] = {}  # for the latest width, window, type and tiles
        self._drawn: object = None  # what `image` was made from
        self.setMinimumSize(24, 24)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(60, 60)

    def show_tiles(self, tiles: Tiles | None) -> None:
        self.tiles, self._layout = tiles, None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._layout = None

    @property
    def mosaic(self) -> Mosaic:
        return self._laid_out()[0]

    @property
    def zoom(self) -> float:
        """The widget's pixels to one of the mosaic's."""
        return self._laid_out()[1]

    def _laid_out(self) -> tuple[Mosaic, float]:
        if self._layout is None or self._layout[0] != self.magnification:
            assert self.tiles is not None
            self._layout, self._drawn = (self.magnification, *self._lay_out(self.tiles)), None
        return self._layout[1:]

    def _lay_out(self, tiles: Tiles) -> tuple[Mosaic, float]:
        ratio, times = self.devicePixelRatioF(), self.magnification
        height, width = ratio * self.height(), ratio * self.width()
        if tiles.kind != "picture":
            mosaic = Mosaic.of(tiles, (height, width), round(ratio * LINE))
            if times > 1:
                fixed = replace(tiles, columns=mosaic.grid.columns)
                grid = Mosaic.of(fixed, (times * height, times * width), mosaic.line).grid
                mosaic = replace(mosaic, grid=grid)
            return mosaic, min(1, times * min(np.divide((height, width), mosaic.grid.size))) / ratio
        mosaic = Mosaic.of(tiles, (height, width) if self.fills else None)
        if self.fills and not tiles.columns:
            # The tiles keep their places when a line of text above them comes or goes.
            key = (width, self.window().height(), self.font().pixelSize(), tiles.pictures.shape)
            self._columns = {key: self._columns.get(key, mosaic.grid.columns)}
            mosaic = replace(mosaic, grid=replace(mosaic.grid, columns=self._columns[key]))
        fit = times * min(np.divide((height, width), mosaic.grid.size))
        # A whole number of device pixels to a pixel is sharpest, unless it wastes much room.
        return mosaic, float(math.floor(fit) if math.floor(fit) > 0.93 * fit else fit) / ratio

    def origin(self) -> QPointF:
        """Return where the mosaic's corner lies. A pan never moves its edges into the widget."""
        height, width = self.mosaic.grid.size

        def along(spare: float, pan: float) -> float:
            return round(max(spare, min(0, -pan))) if spare < 0 else spare // 2 * (not self._titled)

        return QPointF(
            along(self.width() - self.zoom * width, self.pan.x()),
            along(self.height() - self.zoom * height, self.pan.y()),
        )

    def area(self, x: float, y: float, width: float, height: float) -> QRectF:
        """Return where a rectangle of the mosaic lies in the widget."""
        return QRectF(self.origin() + QPointF(x, y) * self.zoom, QSizeF(width, height) * self.zoom)

    def pixel_at(self, point: QPointF) -> QPointF:
        """Return where a point of the widget lies in the mosaic."""
        return (point - self.origin()) / self.zoom

    def tile_at(self, point: QPointF) -> tuple[int | None, int | None]:
        """Return the tile at a point of the widget and, in a record, the feature there."""
        pixel, grid, tiles = self.pixel_at(point), self.mosaic.grid, self.mosaic.tiles
        place = grid.index_at(pixel.y(), pixel.x())
        if place is None or tiles.kind != "record":
            return place, None
        down = (pixel.y() - grid.corner(place)[0]) / grid.tile[0]
        return place, int(down * tiles.pictures.shape[1]) if 0 <= down < 1 else None

    def event(self, event: QEvent) -> bool:
        """Give a bar's name and value as a tooltip, since small tiles have no room for names."""
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip and self.tiles:
            place, feature = self.tile_at(QPointF(event.pos()))
            if place is not None and feature is not None:
                name, value = self.tiles.feature_names[feature], self.tiles.pictures[place, feature]
                QToolTip.showText(event.globalPos(), tooltip(f"{name}: {value:.3g}"), self)
                return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.tiles is None:
            return
        mosaic, grid, (rows, columns) = self.mosaic, self.mosaic.grid, self._in_view()
        (y, x), gap = grid.pitch, grid.gap
        block = self.area(
            grid.left + columns.start * x,
            rows.start * y,
            gap + len(columns) * x,
            gap + self._rows_with_tiles(rows, columns) * y,
        )
        if self._drawn != (rows, columns):
            self._drawn, self.image = (rows, columns), self._render(rows, columns, block)
        with QPainter(self) as painter:
            # The feature names stay in view while the tiles pan under them.
            hidden = max(0, -self.origin().x())
            self._write(painter, mosaic.row_labels(rows), hidden)
            painter.setClipRect(self.rect().adjusted(int(grid.left * self.zoom), 0, 0, 0))
            painter.drawImage(block, self.image)
            self.paint_over(painter)
            self._write(painter, mosaic.tile_labels(rows, columns))

    def _in_view(self) -> tuple[range, range]:
        """Return the rows and the columns that can be seen."""
        grid, corners = self.mosaic.grid, (QPointF(), QPointF(self.width(), self.height()))
        first, last = (grid.cell_at(at.y(), at.x()) for at in map(self.pixel_at, corners))
        rows, columns = (
            range(max(0, min(low, count - 1)), min(high + 1, count))
            for low, high, count in zip(first, last, (grid.rows, grid.columns), strict=True)
        )
        return rows, columns

    def _rows_with_tiles(self, rows: range, columns: range) -> int:
        grid = self.mosaic.grid
        return len(rows) - (rows[-1] * grid.columns + columns.start >= grid.count)

    def _render(self, rows: range, columns: range, block: QRectF) -> QImage:
        if not self._rows_with_tiles(rows, columns):
            return QImage()
        image, ratio = image_of(self.mosaic.pixels(rows, columns)), self.devicePixelRatioF()
        zoom = self.zoom * ratio
        if abs(zoom - round(zoom)) < 1e-6 or zoom > 12:
            return image
        return sharply_scaled(image, (block.size() * ratio).toSize())

    def _write(self, painter: QPainter, labels: Iterable[Label], shift: float = 0) -> None:
        on_black, font = self.mosaic.tiles.kind == "picture", self.font()
        painter.setPen(QColor("white" if on_black else theme.colours().muted))
        for text, *box, align in labels:
            place = self.area(*box).translated(shift, 0)
            if place.height() < 8:
                return
            font.setPixelSize(min(17 if on_black else 12, max(9, round(0.8 * place.height()))))
            painter.setFont(font)
            write_line(painter, place, text, align)

    def paint_over(self, painter: QPainter) -> None:
        """Draw marks on top of the tiles."""
