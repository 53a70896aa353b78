"""The light and dark themes, and the large type of a presentation."""

from collections.abc import Iterator
from functools import partial
from string import Template

import shiboken6
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from uflviz.analysis.palette import DARK, LIGHT, Colours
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

INK = QColor(LIGHT.text)  # icons hold this very object, so they follow a change of theme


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
    widgets = list(_with_descendants(window))
    _restyle([each for each in widgets if each.isVisible()])
    hidden = [each for each in widgets if not each.isVisible()]
    for turn, first in enumerate(range(0, len(hidden), _BATCH), 1):
        QTimer.singleShot(30 * turn, window, partial(_restyle, hidden[first : first + _BATCH]))


def _with_descendants(widget: QWidget) -> Iterator[QWidget]:
    """Yield a widget and all those inside it, parents first.

    PySide keeps what `findChildren` finds for as long as the widget that was asked. One call on the
    window would keep the wrappers of every deleted drop-down list's parts.
    """
    yield widget
    for child in widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        yield from _with_descendants(child)


def _restyle(widgets: list[QWidget]) -> None:
    for widget in filter(shiboken6.isValid, widgets):
        widget.style().polish(widget)
        QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))
