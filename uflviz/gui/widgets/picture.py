"""A small picture, drawn as large as fits with crisp pixels."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from uflviz.analysis.mosaic import to_bytes
from uflviz.arrays import Array


def image_of(canvas: Array) -> QImage:
    """From grey or colour values in [-1, 1]. Safe off the GUI thread."""
    return image_of_bytes(to_bytes(canvas))


def image_of_bytes(pixels: Array) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    form = QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], form)
    return image.convertToFormat(QImage.Format.Format_RGB32)


class Picture(QWidget):
    def __init__(self, name: str = "", titled: bool = False) -> None:
        """A `titled` one starts under its title, and fills its room, as its neighbours do."""
        super().__init__()
        self.image = QImage()
        self._titled = titled
        self._scaled: tuple[object, QImage] = (None, QImage())  # and what it was made from
        self.setAccessibleName(name)
        self.setMinimumSize(24, 24)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(60, 60)

    def set_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def zoom(self) -> float:
        """A whole number of device pixels to a picture's pixel, unless that wastes much room."""
        ratio = self.devicePixelRatioF()
        fit = ratio * min(self.width() / self.image.width(), self.height() / self.image.height())
        return (
            math.floor(fit) if math.floor(fit) > (0.95 if self._titled else 0.8) * fit else fit
        ) / ratio

    def area(self, x: float, y: float, width: float, height: float) -> QRectF:
        """Where a rectangle of the picture lies in the widget."""
        zoom = self.zoom()
        left = 0 if self._titled else (self.width() - zoom * self.image.width()) // 2
        top = 0 if self._titled else (self.height() - zoom * self.image.height()) // 2
        return QRectF(left + x * zoom, top + y * zoom, width * zoom, height * zoom)

    def pixel_at(self, point: QPointF) -> QPointF:
        return (point - self.area(0, 0, 1, 1).topLeft()) / self.zoom()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        image, whole = self.image, self.area(0, 0, self.image.width(), self.image.height())
        zoom = self.zoom() * self.devicePixelRatioF()
        with QPainter(self) as painter:
            if abs(zoom - round(zoom)) > 1e-6:
                image = self._fitted((whole.size() * self.devicePixelRatioF()).toSize(), zoom)
            painter.drawImage(whole, image)
            self.paint_over(painter)

    def _fitted(self, size: QSize, zoom: float) -> QImage:
        """Whole pixels first, then a smooth reduction: sharp, with no uneven lines."""
        if self._scaled[0] != (source := (self.image.cacheKey(), size)):
            large = self.image.scaled(self.image.size() * math.ceil(zoom))
            self._scaled = (
                source,
                large.scaled(size, mode=Qt.TransformationMode.SmoothTransformation),
            )
        return self._scaled[1]

    def paint_over(self, painter: QPainter) -> None:
        """Marks on top of the picture."""
