"""A slider with marks, and the scales that map a setting's values onto it."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QSlider

from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import described, label
from uflviz.gui.widgets.layouts import STRETCH, column, row
from uflviz.training.kinds import Count, Linear, Log, rounded

_HANDLE = 16  # pixels, as in theme.qss
_NOTCHES_A_DECADE = 20


class Slider(QSlider):
    """A click moves the handle to that place. `actionTriggered` is emitted only for the user."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.marks: Sequence[tuple[int, str | None]] = ()  # a position, and a colour or None

    def x_of(self, position: int) -> float:
        share = (position - self.minimum()) / max(1, self.maximum() - self.minimum())
        return _HANDLE / 2 + share * (self.width() - _HANDLE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if abs(event.position().x() - self.x_of(self.value())) > _HANDLE / 2:
            share = (event.position().x() - _HANDLE / 2) / (self.width() - _HANDLE)
            self.setSliderPosition(
                self.minimum() + round(share * (self.maximum() - self.minimum()))
            )
        super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not steer the run

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            top = self.height() / 2 - 7
            for x, colour in {round(self.x_of(at)): own for at, own in self.marks}.items():
                painter.fillRect(QRectF(x - 1, top, 2, 14), QColor(colour or theme.colours().faint))
        super().paintEvent(event)


class NamedSlider(QFrame):
    """A slider under its name and its value. `zero` is what its lowest value means, if not 0."""

    def __init__(
        self, name: str, help: str, unit: str, values: range, start: int, zero: str = ""
    ) -> None:
        super().__init__()
        self.slider, text = described(Slider(), name, help), label(role="muted")
        self.slider.setRange(values[0], values[-1])

        def write(value: int) -> None:
            text.setText(zero if zero and not value else f"{value}{unit}")

        self.slider.valueChanged.connect(write)
        self.slider.setValue(start)
        write(start)
        self.setLayout(column(row(label(name), STRETCH, text), self.slider, gap=2))

    @property
    def value(self) -> int:
        return self.slider.value()


def notches(kind: Linear | Log | Count, default: float) -> list[float]:
    """Return the values that a slider can take: round numbers and the default, in order."""
    values: list[float]
    if isinstance(kind, Log):
        count = round(math.log10(kind.high / kind.low) * _NOTCHES_A_DECADE)
        spaced = (kind.low * (kind.high / kind.low) ** (i / count) for i in range(count + 1))
        values = [0.0] * kind.zero + [rounded(value, 2) for value in spaced]
    elif isinstance(kind, Linear):
        spacing = 10 ** round(math.log10((kind.high - kind.low) / 100))
        count = round((kind.high - kind.low) / spacing)
        values = [round(kind.low + i * spacing, 9) for i in range(count)] + [kind.high]
    else:
        high = kind.slider_high or kind.high
        values = [*range(kind.low, high, max(1, (high - kind.low) // 200)), high]
    return sorted({*values, default})
