"""A diagram's shapes, painted by Qt in the colours of the present look."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPainterPath, QPen, QTransform

from uflviz.analysis.diagram.canvas import NEGATIVE, Bitmap, Curve, Rectangle, Shape, Text
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.picture import ALIGN, image_of


def paint_shapes(painter: QPainter, shapes: Iterable[Shape], zoom: float, font: QFont) -> None:
    """Paint the shapes in their order, enlarged `zoom` times."""
    named = {**vars(theme.colours()), "negative": NEGATIVE}
    colours = {name: QColor(colour) for name, colour in named.items()}
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.scale(zoom, zoom)
    for shape in shapes:
        if isinstance(shape, Text):
            _text(painter, shape, colours[shape.colour], font)
        elif shape.opacity > 0.004:
            painter.setOpacity(shape.opacity)
            if isinstance(shape, Bitmap):
                _bitmap(painter, shape, zoom * painter.device().devicePixelRatioF())
            elif isinstance(shape, Curve):
                _curve(painter, shape, colours[shape.colour])
            else:
                _rectangle(painter, shape, colours[shape.colour])


def _rectangle(painter: QPainter, shape: Rectangle, colour: QColor) -> None:
    painter.setPen(QPen(colour, shape.pen) if shape.pen else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if shape.pen else colour)
    box = shape.box.grown(-0.5 * (shape.pen == 1))  # a thin line is sharp in the middle of a pixel
    painter.drawRoundedRect(QRectF(*box), shape.radius, shape.radius)


def _curve(painter: QPainter, shape: Curve, colour: QColor) -> None:
    start, first, second, end = shape.points
    path = QPainterPath()
    path.moveTo(*start)
    path.cubicTo(*first, *second, *end)
    painter.strokePath(path, QPen(colour, shape.pen, c=Qt.PenCapStyle.FlatCap))


def _bitmap(painter: QPainter, shape: Bitmap, ratio: float) -> None:
    image, box = image_of(shape.pixels), QRectF(*shape.box)
    size = (box.size() * ratio).toSize()
    if size.isEmpty():
        return
    if size != image.size():  # whole pixels first, then a smooth reduction, so that it is sharp
        large = image.scaled(image.size() * math.ceil(size.width() / image.width()))
        image = large.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
    brush = QBrush(image)
    brush.setTransform(QTransform(1 / ratio, 0, 0, 1 / ratio, box.x(), box.y()))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(brush)
    painter.drawRoundedRect(box, shape.radius, shape.radius)


def _text(painter: QPainter, shape: Text, colour: QColor, font: QFont) -> None:
    if not shape.text:
        return
    font.setPixelSize(max(1, round(shape.size)))
    font.setWeight(QFont.Weight.DemiBold if shape.bold else QFont.Weight.Normal)
    painter.setOpacity(1)
    painter.setFont(font)
    painter.setPen(colour)
    text, cut = " ".join(shape.text.split()), Qt.TextElideMode.ElideRight
    text = painter.fontMetrics().elidedText(text, cut, int(shape.box.width) + 1)
    flags = ALIGN[shape.align] | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
    painter.drawText(QRectF(*shape.box), flags, text)
