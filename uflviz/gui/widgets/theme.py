"""The light and dark looks, and the large type of a presentation."""

from dataclasses import dataclass
from functools import partial
from string import Template

import shiboken6
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from uflviz.bundled import resource

_TYPE_SCALE = {"small": 12, "body": 13, "headline": 16, "title": 17, "display": 26}  # pixels
_LARGE = 1.45  # times, in a presentation
_BATCH = 80  # hidden widgets that are restyled between two frames

# The style sheet takes its colours from the palette, since a new sheet would stall the window.
_ROLES = {
    "ground": "window",
    "surface": "base",
    "line": "mid",
    "text": "text",
    "muted": "link-visited",
    "faint": "placeholder-text",
    "accent": "link",
    "tint": "alternate-base",
    "alarm": "bright-text",
    "fill": "highlight",
    "pressed": "accent",
}


@dataclass(frozen=True)
class Colours:
    ground: str
    surface: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    tint: str
    alarm: str
    fill: str = "#0b6fc2"  # behind white text
    pressed: str = "#095a9e"


LIGHT = Colours(
    "#f3f5f8",
    "#ffffff",
    "#dde1e8",
    "#1b2230",
    "#596374",
    "#a3abb8",
    "#0b6fc2",
    "#e6f1fb",
    "#fde8e2",
)
DARK = Colours(
    "#121519",
    "#1c2027",
    "#323945",
    "#e6e9ee",
    "#9ca6b5",
    "#626c7b",
    "#55aaf2",
    "#1f3347",
    "#4a2620",
)


INK = QColor(LIGHT.text)  # icons hold this very object, so they follow a change of look


def system_is_dark() -> bool:
    return QGuiApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark


def colours() -> Colours:
    """Return the present colours, for widgets that paint themselves."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def enlargement(widget: QWidget) -> float:
    """Return how much larger than usual a widget that paints itself should draw its text."""
    return _LARGE if widget.window().property("large") else 1


def style_sheet() -> str:
    values = {name: f"palette({role})" for name, role in _ROLES.items()}
    for name, size in _TYPE_SCALE.items():
        values |= {name: f"{size}px", f"large_{name}": f"{round(size * _LARGE)}px"}
    sheet = Template(resource("theme.qss").read_text(encoding="utf-8"))
    return sheet.substitute(values, icons=resource("icons").as_posix())


def apply(window: QWidget, dark: bool, large: bool) -> None:
    chosen = DARK if dark else LIGHT
    palette, roles = QPalette(QColor(chosen.surface), QColor(chosen.ground)), QPalette.ColorRole
    for name, role in _ROLES.items():
        palette.setColor(roles[role.title().replace("-", "")], QColor(getattr(chosen, name)))
    for other in (roles.WindowText, roles.ButtonText):
        palette.setColor(other, QColor(chosen.text))
    palette.setColor(roles.HighlightedText, QColor("white"))
    QApplication.setPalette(palette)
    INK.setRgb(QColor(chosen.text).rgb())
    window.setProperty("large", large)
    widgets = [window, *window.findChildren(QWidget)]
    _restyle([each for each in widgets if each.isVisible()])
    hidden = [each for each in widgets if not each.isVisible()]
    for turn, first in enumerate(range(0, len(hidden), _BATCH), 1):
        QTimer.singleShot(30 * turn, window, partial(_restyle, hidden[first : first + _BATCH]))


def _restyle(widgets: list[QWidget]) -> None:
    for widget in filter(shiboken6.isValid, widgets):
        widget.style().polish(widget)
        QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))
