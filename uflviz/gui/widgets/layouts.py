"""Functions that arrange widgets in rows and columns, and that empty and refill those."""

from collections.abc import Iterator
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

B = TypeVar("B", bound=QBoxLayout)

_GAP = 8
STRETCH = None  # among the parts of a row or column: empty room that grows
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None  # a pair gives a stretch factor


def _filled(layout: B, parts: tuple[Part, ...], gap: int, margin: int) -> B:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def row(*parts: Part, gap: int = _GAP, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, margin)


def column(*parts: Part, gap: int = _GAP, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margin)


def frame(layout: QLayout | None = None, role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    if layout is not None:
        made.setLayout(layout)
    return made


def stacked(*widgets: QWidget) -> QStackedWidget:
    """Return a widget that shows one of these at a time.

    A QStackedLayout without a parent would show its first widget as a window of its own.
    """
    made = QStackedWidget()
    for widget in widgets:
        made.addWidget(widget)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame(layout))
    return area


def laid_out(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    """Yield the widgets that can be seen and used, in the order of their layouts."""
    if isinstance(part, QLayout):
        # Not `itemAt`: PySide keeps the wrappers of items that Qt has deleted, and then crashes.
        owner = part.parentWidget()
        near = [*(owner.children() if owner else ()), *part.children()]
        held = [c for c in near if isinstance(c, QWidget | QLayout) and part.indexOf(c) >= 0]
        for each in sorted(held, key=part.indexOf):
            yield from laid_out(each)
    elif part is not None and part.isVisible() and part.isEnabled():
        yield part
        yield from laid_out(part.widget() if isinstance(part, QScrollArea) else part.layout())


def refill(layout: QBoxLayout, contents: QLayout) -> None:
    """Replace all that a layout holds, at once: added singly, each widget lays out the window."""
    empty(layout)
    layout.addWidget(holder := frame(contents))
    holder.show()


def empty(layout: QLayout) -> None:
    """Delete all that a layout holds."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            empty(inner)
            inner.deleteLater()
