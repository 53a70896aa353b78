"""A photo before and after under a divider, and a small copy in which a part is chosen."""

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTransform,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import arrow_move, described
from uflviz.reports.restoration import PAINT, Stroke

_HANDLE = 15  # the radius of the divider's handle, in pixels
_KEY_STEPS = 50  # presses of an arrow key that cross the photo


class _PhotoView(QWidget):
    """Shows an area of a photo as large as fits."""

    def __init__(self, name: str, help: str) -> None:
        super().__init__()
        described(self, name, help)
        self.area = QRectF(0, 0, 1, 1)  # in the photo's pixels
        self.setMinimumSize(24, 24)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def sizeHint(self) -> QSize:
        return QSize(60, 60)

    @property
    def zoom(self) -> float:
        return min(self.width() / self.area.width(), self.height() / self.area.height())

    def to_widget(self) -> QTransform:
        shift = QRectF(self.rect()).center() - self.area.center() * self.zoom
        return QTransform(self.zoom, 0, 0, self.zoom, shift.x(), shift.y())

    def in_photo(self, event: QMouseEvent) -> QPointF:
        return self.to_widget().inverted()[0].map(event.position())

    def stepped(self, point: QPointF, move: tuple[int, int]) -> QPointF:
        """Return where an arrow key takes a point. It stays in the area."""
        area = self.area
        to = point + QPointF(*move) * max(area.width(), area.height()) / _KEY_STEPS
        x, y = min(to.x(), area.right()), min(to.y(), area.bottom())
        return QPointF(max(x, area.left()), max(y, area.top()))


class BeforeAndAfter(_PhotoView):
    """Dragging moves the divider. With a brush it paints, except on the divider's handle."""

    stroke_begun = Signal()
    painted = Signal(Stroke)

    def __init__(self) -> None:
        help = (
            "Drag the divider, or press Page Up and Page Down, to compare before and after. "
            "The arrow keys move it too. If there is a brush they move that, and paint with Shift."
        )
        super().__init__("The photo before and after", help)
        self.setMouseTracking(True)
        self.before = self.after = QImage()
        self.divider = 0.5  # as a share of the width
        self.brush = 0  # its width in the photo's pixels, or 0 if there is none
        self._pen = QPointF()  # where the brush is
        self._stroke: list[QPointF] = []  # the one that is being painted
        self._drawn: list[QPointF] = []  # the same, until `before` shows it

    def show_before(self, image: QImage, top: int, left: int) -> None:
        """Show a new photo on both sides, until there is an `after`."""
        self.before = self.after = image
        self.area, self._drawn = QRectF(image.rect().translated(left, top)), self._stroke
        if not self.area.contains(self._pen) or self._pen.isNull():
            self._pen = self.area.center() - QPointF(self.area.width() / 4, 0)
        self.update()

    def show_after(self, image: QImage) -> None:
        self.after = image
        self.update()

    def handle(self) -> QPointF:
        """Return the middle of the divider, in the widget."""
        box = self.to_widget().mapRect(self.area)
        return QPointF(box.left() + self.divider * box.width(), box.center().y())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.before.isNull():
            return
        box, handle, hints = self.to_widget().mapRect(self.area), self.handle(), QPainter.RenderHint
        with QPainter(self) as painter:
            painter.setRenderHint(hints.SmoothPixmapTransform, self.zoom < 3)
            sides = (self.before, "Before", box.left()), (self.after, "After", box.right())
            for image, name, edge in sides:
                painter.setClipRect(
                    QRectF(edge, box.top(), handle.x() - edge, box.height()).normalized()
                )
                painter.drawImage(box, image)
                self._write(painter, name, edge, box.top())
            painter.setClipping(False)
            painter.setRenderHint(hints.Antialiasing)
            self._draw_divider(painter, box, handle)
            if self.brush:
                painter.setClipRect(box)
                self._draw_brush(painter)

    def _write(self, painter: QPainter, text: str, edge: float, top: float) -> None:
        """Write a side's name in its upper corner."""
        tag = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-6, -2, 6, 2)
        tag.moveTo(edge - tag.width() * (edge > self.width() / 2), top)
        painter.fillRect(tag, QColor(0, 0, 0, 170))
        painter.setPen(QColor("white"))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

    def _draw_divider(self, painter: QPainter, box: QRectF, handle: QPointF) -> None:
        for colour, width in ((QColor(0, 0, 0, 120), 4), (QColor("white"), 2)):
            painter.setPen(QPen(colour, width))
            painter.drawLine(QLineF(handle.x(), box.top(), handle.x(), box.bottom()))
        painter.setPen(QPen(QColor("white"), 4 if self.hasFocus() else 2))
        painter.setBrush(QColor(theme.colours().fill))
        painter.drawEllipse(handle, _HANDLE, _HANDLE)
        painter.setPen(QPen(QColor("white"), 2))
        for way in (-1, 1):
            arrow = ((4 * way, -4), (8 * way, 0), (4 * way, 4))
            painter.drawPolyline(QPolygonF([handle + QPointF(*point) for point in arrow]))

    def _draw_brush(self, painter: QPainter) -> None:
        painter.setTransform(self.to_widget())
        painter.setBrush(Qt.BrushStyle.NoBrush)
        cap, join = Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
        painter.setPen(QPen(QColor(*PAINT), self.brush, c=cap, j=join))
        painter.drawPolyline(QPolygonF(self._drawn))
        if self.hasFocus() or self.underMouse():
            painter.setPen(QPen(QColor(*PAINT), 2 / self.zoom))
            painter.drawEllipse(self._pen, self.brush / 2, self.brush / 2)

    def _move_divider(self, share: float) -> None:
        self.divider = min(max(share, 0), 1)
        self.update()

    def _begin_stroke(self) -> None:
        self._stroke = self._drawn = [self._pen, self._pen + QPointF(0.01, 0)]
        self.stroke_begun.emit()

    def _move_pen(self, to: QPointF) -> None:
        self._pen = to
        if self._stroke:
            self._stroke.append(to)
        self.update()

    def _end_stroke(self) -> None:
        points, self._stroke = self._stroke, []
        if points:
            self.painted.emit(Stroke([(point.x(), point.y()) for point in points], self.brush))

    def _would_paint(self, event: QMouseEvent) -> bool:
        return bool(self.brush) and QLineF(event.position(), self.handle()).length() > _HANDLE + 3

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and self._would_paint(event):
            self._pen = self.in_photo(event)
            self._begin_stroke()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move_pen(self.in_photo(event))
        if not event.buttons() & Qt.MouseButton.LeftButton:
            shape = Qt.CursorShape
            self.setCursor(shape.CrossCursor if self._would_paint(event) else shape.SplitHCursor)
        elif not self._stroke:
            self._move_divider((self._pen.x() - self.area.left()) / self.area.width())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._end_stroke()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        pages = {Qt.Key.Key_PageUp: -0.1, Qt.Key.Key_PageDown: 0.1}
        if event.key() in pages:
            self._move_divider(self.divider + pages[Qt.Key(event.key())])
        elif not (move := arrow_move(event)):
            super().keyPressEvent(event)
        elif not self.brush:
            self._move_divider(self.divider + move[0] / _KEY_STEPS)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._begin_stroke()
            self._move_pen(self.stepped(self._pen, move))
            self._end_stroke()
        else:
            self._move_pen(self.stepped(self._pen, move))


class Overview(_PhotoView):
    """The whole of a large photo, with an outline that chooses the part to look at."""

    moved = Signal(float, float)  # the (y, x) of the middle of the part that is wanted

    def __init__(self) -> None:
        help = "Click, drag or press the arrow keys to choose the part that is shown."
        super().__init__("The whole photo", help)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.image, self.part = QImage(), QRectF()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.to_widget().mapRect(self.area), self.image)
            painter.setPen(QPen(QColor(*PAINT), 3 if self.hasFocus() else 2))
            painter.drawRect(self.to_widget().mapRect(self.part))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.in_photo(event)
        self.moved.emit(point.y(), point.x())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := arrow_move(event):
            point = self.stepped(self.part.center(), move)
            self.moved.emit(point.y(), point.x())
        else:
            super().keyPressEvent(event)
