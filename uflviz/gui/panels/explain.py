"""What an experiment is about, its formula typeset, and its lessons."""

import re
import unicodedata
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QGridLayout, QLabel, QLayout

from uflviz.analysis.pages import COLOURS
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import button, label
from uflviz.gui.widgets.layouts import STRETCH, Part, column, refill, row, scrolling
from uflviz.reports.curves import curve_groups
from uflviz.reports.typeset import typeset
from uflviz.training.experiment import Explanation, Lesson
from uflviz.training.stage import Term

_CENTRE = Qt.AlignmentFlag.AlignCenter


class ExplainPanel(Panel):
    _look: tuple[str, float] | None = None  # the colour and the size of the formulas on screen

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._content = column()
        self._content.setContentsMargins(0, 0, 6, 0)  # clear of the scroll bar
        self.setLayout(column(scrolling(self._content)))
        self.job = session.job(self, "Typesetting")
        self._formulas: list[tuple[QLabel, str, str | None]] = []  # a place, LaTeX, and a colour

    def rebuild(self) -> None:
        experiment, self._formulas = self.session.run.experiment, []
        about = experiment.explanation or Explanation("", "", "")
        parts: tuple[Part, ...] = (
            *map(self._paragraph, about.idea.splitlines()),
            *self._costs(),
            label("What to look for", "heading"),
            label(about.look_for, wrap=True),
            label("Lessons", "heading"),
            *map(self._lesson, experiment.lessons),
            label(f"Source: {about.source}", "small", wrap=True),
        )
        refill(self._content, column(*parts, STRETCH, gap=10))
        self._typeset()

    def changeEvent(self, event: QEvent) -> None:
        restyled = event.type() is QEvent.Type.StyleChange
        if restyled and self._look not in (None, self._wanted_look()):
            self._typeset()

    def _wanted_look(self) -> tuple[str, float]:
        return theme.colours().text, theme.enlargement(self)

    def _paragraph(self, text: str) -> QLabel:
        """Return a paragraph's label. An indented paragraph is a formula, written in Unicode."""
        if not text.startswith(" "):
            return label(text, wrap=True)
        return self._formula(re.sub("[₀-ₜ]", _subscript, text), text)

    def _formula(self, latex: str, spoken: str, colour: str | None = None) -> QLabel:
        place = QLabel(alignment=_CENTRE)
        place.setAccessibleName(spoken)
        self._formulas.append((place, latex, colour))
        return place

    def _costs(self) -> list[QLayout]:
        """Return a line for each different cost, with the stages that it is for."""
        stages = self.session.run.stages
        users: dict[tuple[Term, ...], list[str]] = {}
        for stage in stages:
            for group in curve_groups(stage.terms):
                if any(term.latex for term in group):
                    users.setdefault(tuple(group), []).append(stage.name)
        return [
            self._cost(group, ", ".join(names) if len(stages) > 1 else "")
            for group, names in users.items()
        ]

    def _cost(self, group: tuple[Term, ...], stages: str) -> QLayout:
        """Return the formula, with each term in its curve's colour and its name below it."""
        cells: list[tuple[QLabel, str]] = []
        for index, term in enumerate(group):
            if term.latex:
                sign, colour = "+" if cells else "J =", COLOURS[index % len(COLOURS)]
                cells.append((self._formula(sign, sign), "" if cells else stages))
                cells.append((self._formula(term.latex, term.formula, colour), term.label))
        line = QGridLayout()
        line.setVerticalSpacing(0)
        for place, (formula, name) in enumerate(cells):
            line.addWidget(formula, 0, place)
            line.addWidget(label(name, "small"), 1, place, _CENTRE)
        return row(STRETCH, line, STRETCH)

    def _typeset(self) -> None:
        ratio, formulas = self.devicePixelRatioF(), self._formulas
        self._look = ink, size = self._wanted_look()
        self.job.cancel()
        self.job.stream(
            lambda: (
                (at, typeset(latex, colour or ink, size * ratio)) for at, latex, colour in formulas
            ),
            lambda made: _show_picture(*made, ratio),
        )

    def _lesson(self, lesson: Lesson) -> QLayout:
        help = "Predict the answer, and then run the experiment."
        start = button("Start the lesson", help, partial(self.session.wants_lesson.emit, lesson))
        start.setAccessibleName(f"Start the lesson: {lesson.question}")
        return row((label(lesson.question, "strong", wrap=True), 1), start, gap=14)


def _subscript(letter: re.Match[str]) -> str:
    return "_" + unicodedata.normalize("NFKC", letter[0])


def _show_picture(place: QLabel, png: bytes, ratio: float) -> None:
    image = QImage.fromData(png)
    image.setDevicePixelRatio(ratio)
    place.setPixmap(QPixmap.fromImage(image))
