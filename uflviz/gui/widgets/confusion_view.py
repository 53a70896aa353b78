"""A confusion matrix whose cells can be chosen."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from uflviz.analysis.pages import COLOURS
from uflviz.arrays import Array
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import arrow_move, described

_TITLE, _NAME = 16, 24  # the room for an axis's title, and for the names of the classes
_MARGIN = _TITLE + _NAME
_RIGHT_AND_WRONG = [QColor(colour).getRgb()[:3] for colour in COLOURS[:2]]  # type: ignore[index]
_CENTRE = Qt.AlignmentFlag.AlignCenter


class ConfusionView(QWidget):
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        help = "A row for each true class and a column for each answer. Click a cell to open it."
        described(self, "Confusion matrix", help)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.counts: Array = np.zeros((0, 0), int)
        self.names: list[str] = []
        self.cell: tuple[int, int] | None = None  # true class, predicted class

    def show_counts(self, counts: Array, names: list[str]) -> None:
        self.counts, self.names = counts, names
        self.update()

    def _side(self) -> float:
        return min(60, (min(self.width(), self.height()) - _MARGIN - 2) / max(1, len(self.counts)))

    def area(self, true: int, predicted: int) -> QRectF:
        side = self._side()
        return QRectF(_MARGIN + predicted * side, _MARGIN + true * side, side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        count, colours = len(self.counts), theme.colours()
        if not count:
            return
        right = np.eye(count, dtype=bool)
        shades = np.empty((count, count, 4), np.uint8)
        shades[:, :, :3] = np.where(right[:, :, None], *_RIGHT_AND_WRONG)
        # Mistakes have a scale of their own, or the diagonal would hide them all.
        most = np.where(right, self.counts.max(), self.counts[~right].max())
        shades[:, :, 3] = 150 * self.counts / np.maximum(most, 1)
        with QPainter(self) as painter:
            whole = self.area(0, 0).united(self.area(count - 1, count - 1))
            painter.drawImage(
                whole, QImage(shades.data, count, count, QImage.Format.Format_RGBA8888)
            )
            painter.setPen(QColor(colours.line))
            painter.drawRect(whole)
            self._paint_text(painter)
            if self.cell:
                painter.setPen(QPen(QColor(colours.text), 2))
                painter.drawRect(self.area(*self.cell))

    def _paint_text(self, painter: QPainter) -> None:
        side, font = self._side(), painter.font()
        font.setPixelSize(11 if side < 36 else 12)
        painter.setFont(font)
        painter.setPen(QColor(theme.colours().muted))
        length = side * len(self.counts)
        painter.drawText(QRectF(_MARGIN, 0, length, _TITLE), _CENTRE, "classified as")
        painter.rotate(-90)
        painter.drawText(QRectF(-_MARGIN - length, 0, length, _TITLE), _CENTRE, "true class")
        painter.rotate(90)
        for index in range(0, len(self.counts), int(np.ceil(16 / max(side, 0.1)))):
            middle, room = _MARGIN + (index + 0.5) * side, max(side, _NAME)
            above = QRectF(middle - room / 2, _TITLE, room, _NAME)
            for box in (above, QRectF(_TITLE, middle - 8, _NAME, 16)):
                fitted = painter.fontMetrics().elidedText(
                    self.names[index], Qt.TextElideMode.ElideRight, int(box.width())
                )
                painter.drawText(box, _CENTRE, fitted)
        painter.setPen(QColor(theme.colours().text))
        for true, predicted in np.argwhere(self.counts) if side >= 22 else ():
            painter.drawText(self.area(true, predicted), _CENTRE, str(self.counts[true, predicted]))

    def _choose(self, true: int, predicted: int) -> None:
        inside = 0 <= true < len(self.counts) and 0 <= predicted < len(self.counts)
        self.cell = (true, predicted) if inside else None
        self.chosen.emit()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = (event.position() - QPointF(_MARGIN, _MARGIN)) / self._side()
        self._choose(int(place.y() // 1), int(place.x() // 1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := arrow_move(event):
            true, predicted = self.cell or (-move[1], -move[0])
            self._choose(true + move[1], predicted + move[0])
        else:
            super().keyPressEvent(event)
