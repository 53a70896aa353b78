"""The picture that the network's input was cut from, with that patch outlined."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QTransform

from uflviz.analysis.pages import COLOURS
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import described
from uflviz.gui.widgets.picture import image_of
from uflviz.methods.shared.diagram import photo_of

_HEIGHT = 110  # pixels
_MARGIN = 2  # around the patch, so that the outline does not hide it


class SourcePanel(Panel):
    """It takes no room unless the examples are patches."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        help = "The outlined patch is the network's input. You can move it in the Network tab."
        described(self, "Source picture", help)
        self.image, self.patch = QImage(), QRectF()  # the patch's place is in the image's pixels
        self._shown: object = None

    def rebuild(self) -> None:
        self._shown = None

    def refresh(self) -> None:
        scene, probe = self.session.scene, self.session.selection.probe
        if self._shown == (wanted := (scene.dataset is None, probe.example, probe.patch)):
            return
        self._shown, self.image, self.patch = wanted, QImage(), QRectF()
        if scene.dataset is not None and scene.photos:
            photo = photo_of(scene, probe)
            self.image = image_of(photo.tiles.cells[0])
            if photo.patch:
                scale = QTransform.fromScale(self.image.width(), self.image.height())
                self.patch = scale.mapRect(QRectF(*photo.patch))
        self.setFixedHeight(0 if self.image.isNull() else _HEIGHT)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Fill the panel with the part of the picture around the patch."""
        if self.image.isNull():
            return
        zoom = max(self.width() / self.image.width(), self.height() / self.image.height())
        centre = self.image.rect().center() if self.patch.isNull() else self.patch.center()
        spare = self.size().toSizeF() - self.image.size().toSizeF() * zoom
        x = min(0, max(self.width() / 2 - zoom * centre.x(), spare.width()))
        y = min(0, max(self.height() / 2 - zoom * centre.y(), spare.height()))
        placed = QTransform(zoom, 0, 0, zoom, x, y)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(placed.mapRect(QRectF(self.image.rect())), self.image)
            if not self.patch.isNull():
                painter.setPen(QPen(QColor(COLOURS[1]), 2))
                painter.drawRect(
                    placed.mapRect(self.patch).adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)
                )
