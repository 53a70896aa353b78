"""A square to draw on with the mouse, or with the arrow keys while Shift is held."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from uflviz.analysis.pages import COLOURS
from uflviz.arrays import Array
from uflviz.gui.widgets.controls import arrow_move, described

_SIDE = 168
_PEN = 15  # about the width of an MNIST stroke, at this size
_KEY_STEP = 10


class DrawingPad(QWidget):
    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setMinimumSize(24, 24)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        help = "Draw with the mouse, or with Shift and the arrow keys. Delete wipes it."
        described(self, name, help)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.image = QImage(_SIDE, _SIDE, QImage.Format.Format_RGB32)
        self.image.fill(Qt.GlobalColor.black)
        self._pen = QPointF(_SIDE / 2, _SIDE / 2)

    def ink(self, shape: tuple[int, ...] = (_SIDE, _SIDE)) -> Array:
        """Return the drawing in [0, 1], scaled to a picture of this shape."""
        smooth = Qt.TransformationMode.SmoothTransformation
        image = self.image.scaled(shape[1], shape[0], mode=smooth)
        grey = np.frombuffer(image.constBits(), np.uint8).reshape(*shape[:2], 4)[:, :, 1] / 255
        return np.stack([grey] * shape[2], 2) if len(shape) == 3 else grey

    def wipe(self) -> None:
        self.image.fill(Qt.GlobalColor.black)
        self.update()
        self.changed.emit()

    def _zoom(self) -> float:
        return min(self.width(), self.height()) / _SIDE

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.scale(self._zoom(), self._zoom())
            painter.drawImage(0, 0, self.image)
            if self.hasFocus():
                painter.setPen(QPen(QColor(COLOURS[5]), 3))
                painter.drawEllipse(self._pen, 3, 3)

    def _move(self, to: QPointF, drawing: bool) -> None:
        if drawing:
            with QPainter(self.image) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor("white"), _PEN, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(self._pen, to + QPointF(0.01, 0))
            self.changed.emit()
        self._pen = to
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pen = event.position() / self._zoom()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move(event.position() / self._zoom(), drawing=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := arrow_move(event):
            x, y = np.clip([self._pen.x(), self._pen.y()] + _KEY_STEP * np.array(move), 0, _SIDE)
            self._move(QPointF(x, y), bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.wipe()
        else:
            super().keyPressEvent(event)
