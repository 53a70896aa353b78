"""The first screen: a card for each experiment, in groups, and the recent runs and sweeps."""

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
from uflviz.gui.widgets.controls import action, button, label
from uflviz.gui.widgets.layouts import STRETCH, column, row, scrolling
from uflviz.reports.cards import CAPTION, SIDE, card_png
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

_CARD_WIDTH = 290  # pixels, at least
_MOST_COLUMNS = 4


class _Cover(QWidget):
    """A square picture with rounded corners, and under it any caption that its file holds."""

    def __init__(self, badge: str) -> None:
        super().__init__()
        self.image, self._caption = QImage(), label(role="overlay")
        self.setFixedSize(SIDE, SIDE)
        marks = [row(label(badge, "badge"), STRETCH, margin=4)] if badge else []
        self.setLayout(column(*marks, STRETCH, self._caption))

    def show_card(self, png: bytes) -> None:
        self.image = QImage.fromData(png)
        self._caption.setText(self.image.text(CAPTION))
        self._caption.setVisible(bool(self._caption.text()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()), 6, 6)
        with QPainter(self) as painter:
            painter.setClipPath(outline)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.rect(), self.image)


class Gallery(QFrame):
    opened = Signal(Path)
    starting = Signal(Settings)

    def __init__(self, session: Session, open_button: QWidget, theme_button: QWidget) -> None:
        super().__init__()
        self._session, self._columns = session, 0
        experiments = methods.every()
        self._groups: dict[str, tuple[QGridLayout, list[QPushButton]]] = {}
        self.cards = {each.name: self._card(each, each is experiments[0]) for each in experiments}
        for each in experiments:
            self._groups.setdefault(each.group, (QGridLayout(), []))[1].append(
                self.cards[each.name]
            )
        self.recent = RecentList(session, self.opened.emit)
        for keys, rows in (("Up", -1), ("Down", 1)):
            action(self, keys, "", partial(self._move_focus, rows), keys)
        invitation = label(
            "Watch features being learned. Click a card to start training, or open your own data.",
            "muted",
        )
        heading = row(
            label("uflviz", "display"), invitation, STRETCH, open_button, theme_button, gap=14
        )
        groups = [
            column(label(name, "heading"), grid, gap=4) for name, (grid, _) in self._groups.items()
        ]
        self.setLayout(column(scrolling(column(heading, *groups, self.recent, STRETCH, gap=8))))

    def _card(self, experiment: Experiment, first: bool) -> QPushButton:
        def start() -> None:
            self.starting.emit(experiment.defaults())
            self._session.load(partial(api.start, experiment.name))

        card = button("", f"{experiment.summary}\n{experiment.exercise}", start, "card")
        card.setAccessibleName(experiment.title)
        card.setCursor(Qt.CursorShape.PointingHandCursor)
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        cover, file = _Cover("Start here" * first), resource("cards") / f"{experiment.name}.png"
        if file.exists():
            cover.show_card(file.read_bytes())
        else:  # a new experiment
            self._session.job(card, "Drawing a card").ask(
                partial(card_png, experiment), cover.show_card
            )
        words = column(
            label(experiment.title, "strong", wrap=True),
            label(experiment.summary, "small", wrap=True),
            STRETCH,
            label(experiment.exercise, "exercise", wrap=True),
            gap=1,
        )
        card.setLayout(row(cover, (words, 1), gap=9, margin=7))
        return card

    def resizeEvent(self, event: QResizeEvent) -> None:
        columns = min(_MOST_COLUMNS, max(1, self.width() // _CARD_WIDTH))
        if columns != self._columns:
            self._columns = columns
            for grid, cards in self._groups.values():
                grid.setSpacing(8)
                for index, card in enumerate(cards):
                    grid.addWidget(card, *divmod(index, columns))
                for index in range(_MOST_COLUMNS):
                    grid.setColumnStretch(index, int(index < columns))

    def _move_focus(self, rows: int) -> None:
        """Go to the card in the same column of the next or the previous row."""
        lines = [
            cards[first : first + self._columns]
            for _, cards in self._groups.values()
            for first in range(0, len(cards), self._columns)
        ]
        places = (
            (y, x) for y, line in enumerate(lines) for x, card in enumerate(line) if card.hasFocus()
        )
        y, x = next(places, (-rows, 0))
        line = lines[(y + rows) % len(lines)]
        line[min(x, len(line) - 1)].setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.refresh()
        next(iter(self.cards.values())).setFocus()
