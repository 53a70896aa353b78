"""What an experiment is about, its formula typeset, and its lessons."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QLayout

from uflviz.analysis.pages import COLOURS
from uflviz.gui.panel import Panel
from uflviz.gui.session import Session
from uflviz.gui.widgets import STRETCH, Part, button, column, label, refill, row, scrolling
from uflviz.runs.api import lesson_runs
from uflviz.runs.curves import curve_groups
from uflviz.runs.run import Run
from uflviz.runs.typeset import typeset
from uflviz.training.experiment import Explanation, Lesson


class ExplainPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._content = column()
        self.setLayout(column(scrolling(self._content)))
        self.job, self._loading = session.job(self), session.job(self, awaited=True)

    def rebuild(self) -> None:
        experiment = self.session.run.experiment
        about = experiment.explanation or Explanation("", "", "")
        parts: tuple[Part, ...] = (
            label(about.idea, wrap=True),
            self._formula(),
            label("What to look for", "heading"),
            label(about.look_for, wrap=True),
            label("Lessons", "heading"),
            *map(self._lesson, experiment.lessons),
            label(f"Source: {about.source}", "small", wrap=True),
        )
        refill(self._content, column(*parts, STRETCH))

    def _formula(self) -> QLayout:
        """A line for each different cost, each term in its curve's colour."""
        lines, wanted = column(gap=4, margin=6), []
        groups = (group for stage in self.session.run.stages for group in curve_groups(stage.terms))
        for group in dict.fromkeys(map(tuple, groups)):
            if terms := [(index, term) for index, term in enumerate(group) if term.latex]:
                pictures = [QLabel() for _ in terms]
                line = row(STRETCH, gap=10)
                for place, ((index, term), picture) in enumerate(zip(terms, pictures, strict=True)):
                    picture.setAccessibleName(f"{term.label}: {term.formula}")
                    name = label(term.label, "small")
                    line.addWidget(label("+" if place else "J ="))
                    line.addLayout(column((picture, 1), name, gap=0))
                    for part in (picture, name):
                        part.setAlignment(Qt.AlignmentFlag.AlignCenter)
                    wanted.append((picture, term.latex, COLOURS[index % len(COLOURS)]))
                line.addStretch(1)
                lines.addLayout(line)
        ratio = self.devicePixelRatioF()
        self.job.stream(
            lambda: ((picture, typeset(latex, colour, ratio)) for picture, latex, colour in wanted),
            lambda made: _show_picture(*made, ratio),
        )
        return lines

    def _lesson(self, lesson: Lesson) -> QLayout:
        attempt = button("Try it", lesson.question, partial(self.start, lesson))
        words = column(
            label(lesson.question, "strong", wrap=True),
            label(lesson.expect, "muted", wrap=True),
            gap=1,
        )
        return row((words, 1), attempt, gap=14)

    def start(self, lesson: Lesson) -> None:
        experiment = self.session.run.experiment

        def begin(runs: list[Run]) -> None:
            self.session.open(runs[0])
            self.session.wants_tab.emit("Filters")
            if runs[1:]:
                self.session.wants_contrast.emit(runs[1])
            self.session.said.emit(f"{lesson.question} {lesson.expect}", "note")

        self._loading.ask(lambda: lesson_runs(experiment, lesson), begin)


def _show_picture(place: QLabel, png: bytes, ratio: float) -> None:
    image = QImage.fromData(png)
    image.setDevicePixelRatio(ratio)
    place.setPixmap(QPixmap.fromImage(image))
