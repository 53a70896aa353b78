"""Functions that make controls, each with a tooltip, an accessible name and a keyboard route."""

import html
from collections.abc import Callable
from typing import TypeVar

import qtawesome
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QIcon,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QStyle,
    QStyleOptionComboBox,
    QToolButton,
    QWidget,
)

from uflviz.analysis.palette import DARK
from uflviz.gui.widgets.theme import INK

W = TypeVar("W", bound=QWidget)

_ARROW = 28  # pixels of a drop-down list that its text cannot use


def arrow_move(event: QKeyEvent) -> tuple[int, int] | None:
    """Return the (x, y) that an arrow key points along."""
    key = Qt.Key
    arrows = key.Key_Left, key.Key_Right, key.Key_Up, key.Key_Down
    moves = dict(zip(arrows, ((-1, 0), (1, 0), (0, -1), (0, 1)), strict=True))
    return moves.get(key(event.key()))


def tooltip(text: str, keys: str = "") -> str:
    """Return the text and any keys as HTML, so that it wraps and is never read as markup."""
    text = f"{text} ({native(keys)})" if keys else text
    return f"<p>{html.escape(text)}</p>".replace("\n", "<br>")


def native(keys: str) -> str:
    """Return the keys as this system names them."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


def described(widget: W, name: str, help: str) -> W:
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(help)
    widget.setToolTip(tooltip(help))
    return widget


def with_role(widget: W, role: str) -> W:
    """Choose one of the looks in theme.qss."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)
    return widget


def icon(name: str, on_fill: bool = False) -> QIcon:
    found: QIcon = qtawesome.icon(
        f"mdi6.{name}", color="white" if on_fill else INK, color_disabled=DARK.faint
    )
    return found


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


class _Elided(QLabel):
    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect()
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, room.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), text)


def short_label(text: str = "", role: str = "") -> QLabel:
    """Return a label of one line, which ends in an ellipsis where it does not fit."""
    made = _Elided(text, textFormat=Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    return made


class Caption(QLabel):
    """It is always two lines high. Otherwise a new text would move the diagram above it."""

    def __init__(self) -> None:
        top = Qt.AlignmentFlag.AlignTop
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, alignment=top)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.FontChange):
            self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        return super().event(event)


class _TextBox(QLineEdit):
    def event(self, event: QEvent) -> bool:
        """Leave the window its shortcuts, which X11 would use for Emacs-style editing."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() is QEvent.Type.ShortcutOverride
            and event.key() in (Qt.Key.Key_D, Qt.Key.Key_E, Qt.Key.Key_K)
        ):
            return False
        return super().event(event)


def text_box(name: str, help: str) -> QLineEdit:
    made = described(_TextBox(), name, help)
    made.setAcceptDrops(False)  # or it would take a dropped file for the text of its address
    return made


def button(text: str, help: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    made = described(QPushButton(text.replace("&", "&&")), text, help)
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # after a click, Space must still play and pause
    made.setAutoDefault(True)  # lets Enter press it
    made.clicked.connect(lambda: clicked())
    return made


def action(
    owner: QWidget, text: str, help: str, triggered: Callable[[], object], *keys: str
) -> QAction:
    """Return an action whose keys work wherever the focus is, while `owner` is on screen."""
    made = QAction(text, owner)
    made.setShortcuts([QKeySequence(each) for each in keys])
    made.setToolTip(tooltip(help, *keys[:1]))
    made.setIconVisibleInMenu(False)  # an icon would hide the tick of a switch
    made.triggered.connect(lambda: triggered())
    owner.addAction(made)
    return made


def tool(does: QAction, icon_name: str, role: str = "", text: bool = False) -> QToolButton:
    made = QToolButton()
    made.setIconSize(QSize(18, 18))
    does.setIcon(icon(icon_name, role == "primary"))
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)  # if the action has a menu
    made.setDefaultAction(does)
    made.setAccessibleName(does.text())
    made.setProperty("role", role)
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def switch(text: str, help: str, toggled: Callable[[], object]) -> QCheckBox:
    made = described(QCheckBox(text), text, help)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: toggled())
    return made


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not change what passes under the pointer

    def paintEvent(self, event: QPaintEvent) -> None:
        """End the chosen text in an ellipsis where it does not fit."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        room, cut = self.width() - _ARROW, Qt.TextElideMode.ElideRight
        option.currentText = self.fontMetrics().elidedText(option.currentText, cut, room)
        with QPainter(self) as painter:
            self.style().drawComplexControl(
                QStyle.ComplexControl.CC_ComboBox, option, painter, self
            )
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + _ARROW)
        super().showPopup()


def choice(name: str, help: str, chosen: Callable[[], object], *options: str) -> QComboBox:
    """Return a drop-down list. `chosen` is called only when the user chooses."""
    made = described(_Choice(), name, help)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setMaxVisibleItems(16)
    made.addItems(options)
    made.activated.connect(lambda: chosen())
    return made


def offer(box: QComboBox, options: list[str]) -> None:
    """Give a choice new options, and keep what was chosen if it is among them."""
    if options != [box.itemText(index) for index in range(box.count())]:
        chosen = box.currentText()
        box.clear()
        box.addItems(options)
        box.setCurrentText(chosen)
