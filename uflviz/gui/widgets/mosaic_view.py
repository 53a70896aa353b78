"""The mosaic as a control: hover over a unit, choose one, see its groups and see units lit."""

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen

from uflviz.analysis.mosaic import Grid
from uflviz.analysis.pages import COLOURS
from uflviz.arrays import Array
from uflviz.gui.widgets.controls import arrow_move, described
from uflviz.gui.widgets.picture import Picture

_AMBER, _SHADE = (255, 176, 0, 110), (0, 0, 0, 150)


class MosaicView(Picture):
    hovered = Signal(int)  # a unit, or -1
    chosen = Signal(int)

    def __init__(self, name: str, help: str) -> None:
        super().__init__()
        described(self, name, help).setToolTip("")  # a tooltip would hide the tiles
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.grid = Grid(1, 1, (1, 1))
        self.order = np.arange(1)  # the unit at each place
        self.groups: Array | None = None  # (groups, units) memberships
        self.lit: Array | None = None
        self.selected: int | None = None
        self.place: int | None = None  # under the mouse, or reached by the arrow keys

    def show_tiles(self, image: QImage, grid: Grid, order: Array | None = None) -> None:
        self.grid, self.order = grid, np.arange(grid.count) if order is None else order
        if self.place is not None and self.place >= grid.count:
            self.place = None
        self.set_image(image)

    def tile_area(self, place: int) -> QRectF:
        (y, x), (height, width) = self.grid.corner(place), self.grid.tile
        return self.area(x - 0.5, y - 0.5, width + 1, height + 1)

    def paint_over(self, painter: QPainter) -> None:
        if self.lit is not None and len(self.lit) == self.grid.count:
            lit = np.clip(self.lit[self.order], 0, 1)[:, None]
            self._veil(painter, lit * _AMBER + (1 - lit) * _SHADE)
        if self.place is not None and self.groups is not None:
            shared = (self.groups[:, self.order[self.place]] @ self.groups)[self.order]
            self._veil(painter, (shared == 0)[:, None] * np.array(_SHADE))
            for place in np.flatnonzero(shared):
                self._outline(painter, int(place), COLOURS[1], shared[place] / shared.max())
        if self.selected is not None:
            for place in np.flatnonzero(self.order == self.selected):
                self._outline(painter, int(place), COLOURS[1])
        if self.place is not None:
            self._outline(painter, self.place, COLOURS[5])

    def _veil(self, painter: QPainter, colours: Array) -> None:
        """Lay a colour over each tile, as one stretched pixel."""
        grid = self.grid
        veil = np.zeros((grid.rows * grid.columns, 4), np.uint8)
        veil[: grid.count] = colours
        image = QImage(veil.data, grid.columns, grid.rows, QImage.Format.Format_RGBA8888)
        painter.drawImage(
            self.area(0.5, 0.5, self.image.width() - 1, self.image.height() - 1), image
        )

    def _outline(self, painter: QPainter, place: int, colour: str, strength: float = 1) -> None:
        ink = QColor(colour)
        ink.setAlphaF(0.35 + 0.65 * strength)
        painter.setPen(QPen(ink, 1.5 + 1.5 * strength, j=Qt.PenJoinStyle.MiterJoin))
        painter.drawRect(self.tile_area(place))

    def _point_at(self, place: int | None) -> None:
        if place != self.place:
            self.place = place
            self.hovered.emit(-1 if place is None else int(self.order[place]))
            self.update()

    def _choose(self) -> None:
        if self.place is not None:
            self.chosen.emit(int(self.order[self.place]))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.image.isNull():
            pixel = self.pixel_at(event.position())
            self._point_at(self.grid.index_at(pixel.y(), pixel.x()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if event.button() is Qt.MouseButton.LeftButton:
            self._choose()

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if arrow := arrow_move(event):
            move = arrow[0] + arrow[1] * self.grid.columns
            self._point_at(0 if self.place is None else (self.place + move) % self.grid.count)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        else:
            super().keyPressEvent(event)
