"""The mosaic as a control: hover over a unit, choose one, zoom and pan, and see units lit."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent

from uflviz.analysis.pages import COLOURS, Tiles
from uflviz.analysis.render import LINE
from uflviz.arrays import Array
from uflviz.gui.widgets.controls import arrow_move, described
from uflviz.gui.widgets.picture import Picture, image_of

_AMBER, _SHADE = (255, 176, 0, 110), (0, 0, 0, 150)
_NOTCH = 1.25  # the magnification of one notch of the wheel
_DRAG = 5  # pixels that the mouse moves before a click becomes a drag


class MosaicView(Picture):
    hovered = Signal(int)  # a unit, or -1
    chosen = Signal(int)

    def __init__(self, name: str, help: str) -> None:
        super().__init__()
        help += " The wheel, + and - zoom, 0 shows all, and dragging pans."
        described(self, name, help).setToolTip("")  # a tooltip would hide the tiles
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.order = np.arange(0)  # the unit at each place
        self.groups: Array | None = None  # (groups, units) memberships
        self.lit: Array | None = None
        self.selected: int | None = None
        self.place: int | None = None  # under the mouse, or reached by the arrow keys
        self._pressed: QPointF | None = None  # where the mouse was while its button is held
        self._dragging = False

    def show_units(self, tiles: Tiles, order: Array | None = None) -> None:
        """Show the tiles. The zoom stays as long as their number and shape do."""
        if self.tiles is None or self.tiles.pictures.shape != tiles.pictures.shape:
            self.magnification, self.place = 1.0, None
        self.order = np.arange(len(tiles.pictures)) if order is None else order
        self.show_tiles(tiles)

    def tile_area(self, place: int) -> QRectF:
        grid = self.mosaic.grid
        (y, x), (height, width) = grid.corner(place), grid.pitch
        return self.area(x - grid.gap / 2, y - grid.above - grid.gap / 2, width, height)

    def magnify(self, times: float, about: QPointF) -> None:
        """Zoom about a point, at most until one tile fills the widget or every bar is named."""
        grid, before = self.mosaic.grid, self._tile_block()
        most = max(min(grid.rows, grid.columns), max(grid.rows, grid.columns) / 2)
        features = len(self.mosaic.tiles.feature_names)
        most = max(most, min(10, grid.rows * features * LINE / self.height()))
        self.magnification = float(np.clip(self.magnification * times, 1, most))
        after, within = self._tile_block().translated(-self.origin()), about - before.topLeft()
        x, y = within.x() / before.width(), within.y() / before.height()
        self.pan = after.topLeft() + QPointF(x * after.width(), y * after.height()) - about
        self.update()

    def _tile_block(self) -> QRectF:
        """Return where all the cells of the grid lie in the widget."""
        grid = self.mosaic.grid
        return self.tile_area(0).united(self.tile_area(grid.rows * grid.columns - 1))

    def _move_by(self, shift: QPointF) -> None:
        self.pan = -self.origin() - shift
        self.update()

    def _bring_into_view(self, place: int) -> None:
        tile, left = self.tile_area(place), self.mosaic.grid.left * self.zoom
        x = max(0, left - tile.left()) + min(0, self.width() - tile.right())
        self._move_by(QPointF(x, max(0, -tile.top()) + min(0, self.height() - tile.bottom())))

    def paint_over(self, painter: QPainter) -> None:
        if self.lit is not None and len(self.lit) == len(self.order):
            lit = np.clip(self.lit[self.order], 0, 1)[:, None]
            self._veil(painter, lit * _AMBER + (1 - lit) * self._shade())
        if self.place is not None and self.groups is not None:
            shared = (self.groups[:, self.order[self.place]] @ self.groups)[self.order]
            self._veil(painter, (shared == 0)[:, None] * self._shade())
            for place in np.flatnonzero(shared):
                self._outline(painter, int(place), COLOURS[1], shared[place] / shared.max())
        if self.selected is not None:
            for place in np.flatnonzero(self.order == self.selected):
                self._outline(painter, int(place), COLOURS[1])
        if self.place is not None:
            self._outline(painter, self.place, COLOURS[5])

    def _shade(self) -> Array:
        """Return the RGBA colour that fades a tile into its background."""
        ground = self.palette().base().color()
        fading = (ground.red(), ground.green(), ground.blue(), _SHADE[3])
        return np.array(_SHADE if self.mosaic.tiles.kind == "picture" else fading)

    def _veil(self, painter: QPainter, colours: Array) -> None:
        """Lay a colour over each tile, as one stretched pixel."""
        grid = self.mosaic.grid
        veil = np.zeros((grid.rows * grid.columns, 4), np.uint8)
        veil[: grid.count] = colours
        painter.drawImage(self._tile_block(), image_of(veil.reshape(grid.rows, -1, 4)))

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
        if self.tiles is None:
            return
        if self._pressed is not None and self.magnification > 1:
            shift = event.position() - self._pressed
            if self._dragging or shift.manhattanLength() > _DRAG:
                self._dragging, self._pressed = True, event.position()
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self._move_by(shift)
        self._point_at(self.tile_at(event.position())[0])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if event.button() is Qt.MouseButton.LeftButton:
            self._pressed, self._dragging = event.position(), False

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked, self._pressed = self._pressed is not None and not self._dragging, None
        self.unsetCursor()
        if clicked:
            self._choose()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.tiles is not None:
            self.magnify(_NOTCH ** (event.angleDelta().y() / 120), event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        zooms = {"+": _NOTCH**2, "=": _NOTCH**2, "-": _NOTCH**-2, "0": 0}
        if self.tiles is None:
            super().keyPressEvent(event)
        elif arrow := arrow_move(event):
            move = arrow[0] + arrow[1] * self.mosaic.grid.columns
            place = 0 if self.place is None else (self.place + move) % len(self.order)
            self._point_at(place)
            self._bring_into_view(place)
        elif event.text() in zooms:
            target = QRectF(self.rect()) if self.place is None else self.tile_area(self.place)
            self.magnify(zooms[event.text()], target.center())
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        else:
            super().keyPressEvent(event)
