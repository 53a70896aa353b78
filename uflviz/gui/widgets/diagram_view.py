"""A network's diagram on screen, where its units can be pointed at, inspected and switched off."""

import time

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QHelpEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from uflviz.analysis.diagram.canvas import Canvas
from uflviz.analysis.diagram.layout import lay_out
from uflviz.analysis.diagram.parts import Network, Unit
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import arrow_move, described, tooltip
from uflviz.gui.widgets.diagram_painter import paint_shapes

_ROOMY = 660, 470  # width and height beyond which the whole diagram is enlarged
_TIGHT = 600, 300  # the least that it is laid out in when large type enlarges it
_BODY = 13  # pixels of the usual type
_NAME = "Network diagram"
_FRAME_MS = 30
_FADE, _CROSSING = 0.22, 0.6  # seconds for one frame to replace another, and between two dots


class DiagramView(QWidget):
    pointed_changed = Signal()
    inspected = Signal(int, object)  # a unit, and the `stage` of its layer
    switched = Signal(tuple)  # a Unit
    patch_dragged = Signal(float, float)  # to this place, in shares of the photo's sides
    patch_moved = Signal(int, int)  # by so many pixels
    opened = Signal()  # by a click on no unit

    def __init__(self, help: str) -> None:
        super().__init__()
        described(self, _NAME, help)
        self.network: Network | None = None
        self.pointed: Unit | None = None
        self._canvas, self._key = Canvas(0, 0), tuple[object, ...]()
        self._picture, self._faded = QPixmap(), QPixmap()  # this frame, and the one it replaces
        self._message, self._changed = "", 0.0
        self._flows_until, self._dragging = 0.0, False
        self._clock = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 90)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(240, 160)

    def show_network(self, network: Network, fade: bool = False) -> None:
        self.network, self._key = network, ()
        if fade and self.isVisible():
            self._faded, self._changed = self._picture, time.perf_counter()
            self._clock.start()
        self.update()

    def show_message(self, message: str) -> None:
        """Show a sentence in place of the diagram."""
        self.network, self._message, self.pointed = None, message, None
        self.forget_places()
        self.update()

    def forget_places(self) -> None:
        """Let the next diagram choose its units afresh."""
        self._canvas, self._key = Canvas(0, 0), ()

    def flow_for(self, seconds: float) -> None:
        """Move dots along the links that are in use, for so long."""
        self._flows_until = time.perf_counter() + seconds
        if seconds and self.isVisible() and not self._clock.isActive():
            self._clock.start()

    def _tick(self) -> None:
        if time.perf_counter() > max(self._flows_until, self._changed + _FADE):
            self._clock.stop()
        self.update()

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()
        self.point_at(None)

    # Drawing

    @property
    def zoom(self) -> float:
        """How much the diagram is enlarged: to fill a large widget, or to match large type."""
        roomy, tight = (min(self.width() / x, self.height() / y) for x, y in (_ROOMY, _TIGHT))
        return max(1.0, roomy, min(tight, self.fontInfo().pixelSize() / _BODY))

    @property
    def canvas(self) -> Canvas:
        """The present diagram's shapes, at the widget's size."""
        zoom, ratio = self.zoom, self.devicePixelRatioF()
        key = self.size(), ratio, self.pointed, theme.colours()
        if self.network and key != self._key:
            empty = Canvas(self.width() / zoom, self.height() / zoom, ratio * zoom)
            self._canvas = lay_out(self.network, empty, self.pointed, self._canvas.units)
            self._key, self._picture = key, QPixmap()
        return self._canvas

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.network is None:
            with QPainter(self) as painter:
                painter.setPen(theme.colours().muted)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self._message)
            return
        canvas, now = self.canvas, time.perf_counter()
        if self._picture.isNull():
            self._picture = QPixmap(self.size() * self.devicePixelRatioF())
            self._picture.setDevicePixelRatio(self.devicePixelRatioF())
            self._picture.fill(theme.colours().surface)
            with QPainter(self._picture) as painter:
                paint_shapes(painter, canvas.shapes, self.zoom, self.font())
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if (left := 1 - (now - self._changed) / _FADE) > 0:
                painter.setOpacity(left)
                painter.drawPixmap(0, 0, self._faded)
            if now < self._flows_until:
                paint_shapes(painter, canvas.dots(now / _CROSSING % 1), self.zoom, self.font())

    # The pointer and the keys

    def area(self, unit: Unit) -> QRectF:
        """Return where a unit's card lies in the widget."""
        return QRectF(*(self.zoom * length for length in self.canvas.units[unit]))

    def point_at(self, unit: Unit | None) -> None:
        if unit != self.pointed:
            self.pointed = unit
            self.setAccessibleName(self._help("unit", unit) if unit else _NAME)
            self.update()
            self.pointed_changed.emit()

    def _part_at(self, point: QPointF) -> tuple[str, Unit | None]:
        """Return "switch", "unit", "photo" or nothing, and the unit if there is one."""
        canvas, x, y = self.canvas, point.x() / self.zoom, point.y() / self.zoom
        for part, boxes in (("switch", canvas.switches), ("unit", canvas.units)):
            for unit, box in boxes.items():
                if box.grown(3 * (part == "unit")).holds(x, y):
                    return part, unit
        return "photo" * bool(canvas.photo and canvas.photo.holds(x, y)), None

    def _help(self, part: str, unit: Unit | None) -> str:
        if part == "photo":
            return "Drag the square to choose a patch. Shift and the arrow keys move it too."
        if unit is None or self.network is None:
            return self.accessibleDescription()
        layer = self.network.layers[unit[0]]
        if part == "switch":
            return f"Switch this unit {'on' if unit[1] in (layer.off or ()) else 'off'}. (Delete)"
        value = layer.value(unit[1]) or "not reached yet"
        return f"{layer.name(unit[1])}: {value}." + " Click to inspect it." * layer.can_be_inspected

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            part, unit = self._part_at(QPointF(event.pos()))
            # The large diagram has its own words, and a tooltip would cover them.
            needed = self.canvas.is_small or part in ("switch", "photo")
            text = tooltip(self._help(part, unit)) if needed else ""
            QToolTip.showText(event.globalPos(), text, self)
            return True
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging and (photo := self.canvas.photo):
            at = event.position() / self.zoom
            self.patch_dragged.emit(
                (at.x() - photo.x) / photo.width, (at.y() - photo.y) / photo.height
            )
            return
        part, unit = self._part_at(event.position())
        self.point_at(unit)
        shapes = {"": Qt.CursorShape.ArrowCursor, "photo": Qt.CursorShape.CrossCursor}
        self.setCursor(shapes.get(part, Qt.CursorShape.PointingHandCursor))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is not Qt.MouseButton.LeftButton:
            event.ignore()
            return
        part, unit = self._part_at(event.position())
        self._dragging = part == "photo"
        if self._dragging:
            self.mouseMoveEvent(event)
        elif part == "switch":
            self.switched.emit(unit)
        else:
            self._choose(unit)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False

    def leaveEvent(self, event: QEvent) -> None:
        self.point_at(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._step(0, 0)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.point_at(None)

    def _choose(self, unit: Unit | None) -> None:
        if unit and self.network and (layer := self.network.layers[unit[0]]).can_be_inspected:
            self.inspected.emit(unit[1], layer.stage)
        else:
            self.opened.emit()

    def _step(self, across: int, along: int) -> None:
        """Point at the next unit of the layer, or at the nearest in the next layer."""
        units = self.canvas.units
        if self.pointed not in units or self.pointed is None:
            self.point_at(next(iter(units), None))
            return
        layer, y = self.pointed[0], units[self.pointed].centre[1]
        if others := [unit for unit in units if across and unit[0] == layer + across]:
            self.point_at(min(others, key=lambda unit: abs(units[unit].centre[1] - y)))
        else:
            own = [unit for unit in units if unit[0] == layer]
            self.point_at(own[(own.index(self.pointed) + along) % len(own)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, move, network = Qt.Key, arrow_move(event), self.network
        if network and move and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.patch_moved.emit(*move)
        elif network and move and (move[1] or (self.pointed and len(network.layers) > 1)):
            self._step(*move)
        elif event.key() in (key.Key_Return, key.Key_Enter):
            self._choose(self.pointed)
        elif event.key() in (key.Key_Delete, key.Key_Backspace):
            if self.pointed in self.canvas.switches:
                self.switched.emit(self.pointed)
        else:
            super().keyPressEvent(event)
