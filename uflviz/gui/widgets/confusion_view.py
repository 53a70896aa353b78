"""A confusion matrix whose cells can be chosen."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from uflviz.analysis.pages import COLOURS
from uflviz.arrays import Array
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import arrow_move, described
from uflviz.gui.widgets.picture import image_of, write_line

_RIGHT_AND_WRONG = [QColor(colour).getRgb()[:3] for colour in COLOURS[:2]]  # type: ignore[index]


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

    def _line(self) -> float:
        """Return the height of a line of text."""
        return 17 * theme.enlargement(self)

    def area(self, true: int, predicted: int) -> QRectF:
        """Return a cell's place. Above and to the left lie a title and the classes' names."""
        names = max(map(self.fontMetrics().horizontalAdvance, self.names), default=0)
        left, top = self._line() + min(names + 8, self.width() / 4), 2 * self._line() + 2
        room = min(self.width() - left, self.height() - top) - 2
        side = max(0.1, min(4 * self._line(), room / max(1, len(self.counts))))
        return QRectF(left + predicted * side, top + true * side, side, side)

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
            painter.drawImage(whole, image_of(shades))
            painter.setPen(QColor(colours.line))
            painter.drawRect(whole)
            self._paint_text(painter, whole)
            if self.cell:
                painter.setPen(QPen(QColor(colours.text), 2))
                painter.drawRect(self.area(*self.cell))

    def _paint_text(self, painter: QPainter, whole: QRectF) -> None:
        side, line, font = whole.width() / len(self.counts), self._line(), painter.font()
        font.setPixelSize(round(0.7 * line))
        painter.setFont(font)
        painter.setPen(QColor(theme.colours().muted))
        write_line(painter, QRectF(whole.left(), 0, whole.width(), line), "classified as")
        painter.rotate(-90)
        write_line(painter, QRectF(-whole.bottom(), 0, whole.height(), line), "true class")
        painter.rotate(90)
        every = int(np.ceil(0.9 * line / side))
        for index in range(0, len(self.counts), every):
            middle, name = self.area(index, index).center(), self.names[index]
            above = QRectF(middle.x() - every * side / 2, line, every * side, line)
            beside = QRectF(line, middle.y() - line / 2, whole.left() - line - 5, line)
            write_line(painter, above, name)
            write_line(painter, beside, name, "right")
        painter.setPen(QColor(theme.colours().text))
        font.setPixelSize(round(min(0.7 * line, max(10, 0.4 * side))))
        painter.setFont(font)
        for true, predicted in np.argwhere(self.counts) if side >= 22 else ():
            count = str(self.counts[true, predicted])
            painter.drawText(self.area(true, predicted), Qt.AlignmentFlag.AlignCenter, count)

    def _choose(self, true: int, predicted: int) -> None:
        inside = 0 <= true < len(self.counts) and 0 <= predicted < len(self.counts)
        self.cell = (true, predicted) if inside else None
        self.chosen.emit()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        first = self.area(0, 0)
        place = (event.position() - first.topLeft()) / first.width()
        self._choose(int(place.y() // 1), int(place.x() // 1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := arrow_move(event):
            true, predicted = self.cell or (-move[1], -move[0])
            self._choose(true + move[1], predicted + move[0])
        else:
            super().keyPressEvent(event)
