"""The first screen: a card for each experiment, and the recent runs and sweeps."""

import math
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QSizePolicy, QWidget

from uflviz import api, methods
from uflviz.bundled import resource
from uflviz.gui.playback.session import Session
from uflviz.gui.shell.recent_list import RecentList
from uflviz.gui.widgets.controls import (
    STRETCH,
    action,
    button,
    column,
    label,
    row,
    scrolling,
)
from uflviz.gui.widgets.picture import image_of
from uflviz.reports.cards import card_canvas
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

_CARD_WIDTH = 228  # the least


class _Cover(QWidget):
    """A picture that fills its room, cropped, with whole pixels and rounded corners."""

    def __init__(self, image: QImage) -> None:
        super().__init__()
        self.image = image
        self.setFixedHeight(164)

    def set_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        ratio = self.devicePixelRatioF()
        fill = max(self.width() / self.image.width(), self.height() / self.image.height())
        zoom = math.ceil(fill * ratio) / ratio
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()), 6, 6)
        with QPainter(self) as painter:
            painter.setClipPath(outline)
            painter.drawImage(
                QRectF(0, 0, zoom * self.image.width(), zoom * self.image.height()), self.image
            )


class Gallery(QFrame):
    opened = Signal(Path)
    starting = Signal(Settings)

    def __init__(self, session: Session, open_button: QWidget, menu_button: QWidget) -> None:
        super().__init__()
        self._session = session
        self.cards = {each.name: self._card(each) for each in methods.every()}
        self._grid, self._columns = QGridLayout(), 0
        self._grid.setSpacing(12)
        self.recent = RecentList(session, self.opened.emit)
        for keys, rows in (("Up", -1), ("Down", 1)):
            action(self, keys, "", partial(self._move_focus, rows), keys)
        invitation = label("Watch features being learned, and steer the learning by hand.", "muted")
        heading = row(
            label("uflviz", "display"), invitation, STRETCH, open_button, menu_button, gap=14
        )
        content = column(heading, self.recent, self._grid, STRETCH, gap=14, margin=8)
        self.setLayout(column(scrolling(content)))

    def _card(self, experiment: Experiment) -> QPushButton:
        def start() -> None:
            self.starting.emit(experiment.defaults())
            self._session.load(partial(api.start, experiment.name))

        card = button("", experiment.summary, start, "card")
        card.setAccessibleName(experiment.title)
        card.setCursor(Qt.CursorShape.PointingHandCursor)
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        cover = _Cover(QImage(str(resource("cards") / f"{experiment.name}.png")))
        if cover.image.isNull():  # a new experiment: its picture is made on the spot
            self._session.job(card, "Drawing a card").ask(
                lambda: image_of(card_canvas(experiment)), cover.set_image
            )
        title = label(experiment.title, "strong", wrap=True)
        summary = label(experiment.summary, "small", wrap=True)
        card.setLayout(column(cover, title, summary, STRETCH, gap=7, margin=10))
        return card

    def resizeEvent(self, event: QResizeEvent) -> None:
        columns = min(5, max(1, (self.width() - 24) // (_CARD_WIDTH + 12)))
        if columns != self._columns:
            self._columns = columns
            for index, card in enumerate(self.cards.values()):
                self._grid.addWidget(card, *divmod(index, columns))
            for index in range(5):
                self._grid.setColumnStretch(index, int(index < columns))

    def _move_focus(self, rows: int) -> None:
        cards = list(self.cards.values())
        place = next((index for index, card in enumerate(cards) if card.hasFocus()), None)
        cards[0 if place is None else (place + rows * self._columns) % len(cards)].setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.refresh()
        next(iter(self.cards.values())).setFocus()
