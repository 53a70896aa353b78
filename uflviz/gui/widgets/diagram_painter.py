"""A diagram's shapes, painted by Qt in the colours of the present theme."""

from collections.abc import Iterable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPainterPath, QPen, QTransform

from uflviz.analysis.diagram.canvas import Bitmap, Curve, Rectangle, Shape, Text
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.picture import image_of, sharply_scaled, write_line


def paint_shapes(painter: QPainter, shapes: Iterable[Shape], zoom: float, font: QFont) -> None:
    """Paint the shapes in their order, enlarged `zoom` times."""
    colours = {name: QColor(colour) for name, colour in vars(theme.colours()).items()}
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
    brush = QBrush(image if size == image.size() else sharply_scaled(image, size))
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
    write_line(painter, QRectF(*shape.box), shape.text, shape.align)
