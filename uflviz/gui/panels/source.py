"""A picture that the patches were cut from, with one patch outlined."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen

from uflviz.analysis.mosaic import to_bytes
from uflviz.analysis.pages import COLOURS
from uflviz.arrays import Array
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import described
from uflviz.gui.widgets.picture import image_of

_HEIGHT = 96  # pixels
_PATCHES_HIGH = 12  # how much of the picture shows around the patch


class SourcePanel(Panel):
    """It takes no room unless the examples are patches."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        described(self, "Source picture", "The outlined patch is one training example.")
        self.image, self.patch, self._shown = QImage(), QRectF(), (-1, -1)

    def rebuild(self) -> None:
        self._shown = (-1, -1)

    def refresh(self) -> None:
        data, example = self.session.scene.dataset, self.session.selection.example
        if self._shown == (id(data), example):
            return
        self._shown, self.image = (id(data), example), QImage()
        if data and data.places is not None and data.layout.kind == "picture":
            # Only a few pictures are kept, so take the next example that is from one of them.
            kept = np.flatnonzero(np.roll(data.places[:, 0], -example) >= 0)
            if len(kept):
                index, top, left = data.places[(example + kept[0]) % len(data.places)]
                self._crop(data.pictures[index], top, left, data.layout.shape[0])
        self.setFixedHeight(0 if self.image.isNull() else _HEIGHT)
        self.update()

    def _crop(self, picture: Array, top: int, left: int, side: int) -> None:
        """Keep the part of the picture around the patch, in the panel's proportions."""
        size = np.minimum(
            picture.shape, _PATCHES_HIGH * side * np.array([1, self.width() / _HEIGHT])
        )
        size = np.maximum(size.astype(int), side)
        y, x = np.clip(np.array([top, left]) + (side - size) // 2, 0, picture.shape - size)
        part = picture[y : y + size[0], x : x + size[1]]
        part = part - part.mean()
        self.image = image_of(to_bytes(np.clip(part / (3 * part.std() or 1), -1, 1)))
        self.patch = QRectF(left - x, top - y, side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        zoom = min(self.width() / self.image.width(), self.height() / self.image.height())
        with QPainter(self) as painter:
            painter.scale(zoom, zoom)
            painter.drawImage(0, 0, self.image)
            painter.setPen(QPen(QColor(COLOURS[1]), 2 / zoom, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(self.patch.adjusted(-1 / zoom, -1 / zoom, 1 / zoom, 1 / zoom))
