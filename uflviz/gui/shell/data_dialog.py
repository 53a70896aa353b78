"""The preview of the user's data, with the options that say how to read it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QDialog, QGridLayout, QPushButton, QSizePolicy, QWidget

from uflviz import methods
from uflviz.analysis.pages import Page, Tiles
from uflviz.data.origin import AmbiguousData, Origin, Reading
from uflviz.errors import InputError
from uflviz.exchange.filters import SUFFIXES
from uflviz.gui.playback.session import Session
from uflviz.gui.playback.worker import Job
from uflviz.gui.widgets.controls import button, choice, described, label, switch, text_box
from uflviz.gui.widgets.layouts import STRETCH, column, frame, refill, row, scrolling, stacked
from uflviz.gui.widgets.page_view import PageView
from uflviz.gui.widgets.picture import Picture
from uflviz.reports.data_preview import reading_tiles, sample_page
from uflviz.run import Run
from uflviz.runs.options import SEED, options_of, split_options
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

_TYPING_MS = 350  # after the last key, before a typed shape is tried
_MOST_PICTURED = 12  # readings; each one reads the file again
# For a field of Origin: its label, its help, and the value of each entry.
_CHOICES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "examples_in": (
        "Examples in",
        "Whether each row or each column of a matrix is one example.",
        {"automatic": None, "rows": "rows", "columns": "columns"},
    ),
    "channels": (
        "Channels",
        "Whether a picture's channels are stored before its rows and columns, or after them.",
        {"automatic": None, "first": "first", "last": "last"},
    ),
    "header": (
        "Header",
        "Whether the first row of a table names its columns.",
        {"automatic": None, "yes": True, "no": False},
    ),
}


@dataclass(frozen=True)
class Plan:
    """What to train on the data."""

    experiment: Experiment
    preset: str
    settings: Settings
    seed: int

    @classmethod
    def of(cls, session: Session, chosen: tuple[Experiment, str] | None = None) -> "Plan":
        """Return the chosen preset's plan. That of the run on screen keeps the run's settings."""
        if session.is_open and chosen in (None, (session.run.experiment, session.run.preset)):
            return cls(
                session.run.experiment, session.run.preset, session.run.settings, session.run.seed
            )
        first = methods.every()[0]
        experiment, preset = chosen or (first, first.preset().name)
        return cls(experiment, preset, experiment.defaults(preset), SEED.default)

    def attempt(self, origin: Origin) -> "Outcome":
        """Return a new run on the data with a page of its samples, or the refusal."""
        try:
            run = Run.new(self.experiment, self.preset, self.settings, self.seed, origin)
            run.step()
            return run, sample_page(run.scene())
        except InputError as error:
            return error.with_traceback(None)


Outcome = tuple[Run, Page] | InputError


class DataDialog(QDialog):
    chose_filters = Signal(object)  # with the options for reading them

    def __init__(
        self, parent: QWidget, session: Session, job: Job, origin: Origin, outcome: Outcome
    ) -> None:
        """Show the outcome of reading `origin`. Each change of an option reads again, in `job`."""
        super().__init__(parent)
        self.setWindowTitle("Your data")
        self._session, self._job, self.origin = session, job, origin
        self.run: Run | None = None  # what the controls describe, once it is ready
        self.readings: list[QPushButton] = []
        self.finished.connect(self._stop)
        self.accepted.connect(self._open_run)
        self.title, self.notes = label(role="strong", wrap=True), label(role="muted", wrap=True)
        self.refusal, self.page, self._cards = label(role="error", wrap=True), PageView(), column()
        self.refusal.setMargin(12)
        self.page.caption.hide()
        self._body = stacked(
            self.page, scrolling(self._cards), frame(column(self.refusal, STRETCH))
        )
        self._notes = scrolling(column(self.notes, STRETCH))

        plan = Plan.of(session, methods.preset_for(origin.source))
        self._plans = [(each, preset.name) for each in methods.every() for preset in each.presets]
        if (plan.experiment, plan.preset) not in self._plans:  # one from the user's own file
            self._plans.insert(0, (plan.experiment, plan.preset))
        names = [f"{each.title}: {each.preset(preset).summary}" for each, preset in self._plans]
        help = "Choose what to train on this data. Each experiment prepares it in its own way."
        self.plan = choice("Experiment", help, self._read_controls, *names)
        self.plan.setMaximumWidth(480)
        self.plan.setCurrentIndex(self._plans.index((plan.experiment, plan.preset)))
        help = "Use every example as it is: no patches, whitening or rescaling."
        self.as_is = switch("Use as it is", help, self._read_controls)
        self.train = button(
            "Train on this", "Start a new run on this data.", self.accept, "primary"
        )
        self.train.setDefault(True)
        help = "Show the rows as a model's filters, with the inspector and the Gabor analysis."
        self.as_filters = button("These are filters", help, self._open_filters)
        source = origin.source
        if not (isinstance(source, Path) and source.suffix.lower() in SUFFIXES):
            self.as_filters.hide()
        cancel = button("Cancel", "Keep the present run.", self.reject)
        parts = self.title, self._notes, (self._body, 1), frame(role="rule"), self._options()
        buttons = row(self.plan, self.as_is, STRETCH, cancel, self.as_filters, self.train)
        self.setLayout(column(*parts, buttons, gap=10, margin=18))
        self.resize(860, 620)
        self._fill_controls()
        self._show(outcome)

    def _options(self) -> QWidget:
        help = "One example's length, or its height, width and channels: 40, 28x20 or 8x8x5."
        self.shape = text_box("Shape", help)
        self.shape.setPlaceholderText("automatic")
        self.shape.setFixedWidth(110)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._read_controls)
        self.shape.textEdited.connect(self._outdate)
        self.shape.textEdited.connect(lambda: self._typing.start())
        self.choices = {
            field: choice(name, help, self._read_controls, *entries)
            for field, (name, help, entries) in _CHOICES.items()
        }
        help = "Swap the rows and the columns of each picture."
        self.transpose = switch("Transpose", help, self._read_controls)
        help = "Forget these options, and any reading that was chosen."
        self.reset = button(
            "Reset", help, lambda: self._choose(Origin(self.origin.source)), "quiet"
        )
        boxes = self.shape, *self.choices.values()
        named = [row(label(box.accessibleName(), "muted"), box, gap=5) for box in boxes]
        return frame(row(*named, self.transpose, STRETCH, self.reset, gap=14))

    def _fill_controls(self) -> None:
        self.shape.setText("x".join(map(str, self.origin.shape or ())))
        for field, (_, _, entries) in _CHOICES.items():
            self.choices[field].setCurrentIndex(
                [*entries.values()].index(getattr(self.origin, field))
            )
        self.transpose.setChecked(self.origin.transpose)
        self.as_is.setChecked(self.origin.as_is)

    def _choose(self, origin: Origin) -> None:
        self.origin = origin
        self._fill_controls()
        self._read_controls()

    def _open_run(self) -> None:
        if self.run is not None:
            self._session.open(self.run)

    def _open_filters(self) -> None:
        origin = self.origin
        self.reject()
        self.chose_filters.emit(options_of(origin))

    def _stop(self) -> None:
        self._typing.stop()
        self._job.cancel()

    def _outdate(self) -> None:
        """Drop the run on show and any that is being made, since the controls have changed."""
        self._stop()
        self.run = None
        self.train.setEnabled(False)

    def _read_controls(self) -> None:
        self._outdate()
        try:
            shape = split_options({"shape": "".join(self.shape.text().split()) or None})[0]
        except InputError as error:
            self._show(error)
            return
        chosen = {key: _CHOICES[key][2][box.currentText()] for key, box in self.choices.items()}
        chosen |= {"transpose": self.transpose.isChecked(), "as_is": self.as_is.isChecked()}
        self.origin = replace(self.origin, shape=shape.get("shape"), **chosen)
        self.title.setText("Reading the data…")
        plan = Plan.of(self._session, self._plans[self.plan.currentIndex()])
        self._job.ask(partial(plan.attempt, self.origin), self._show)

    def _show(self, outcome: Outcome) -> None:
        notes: tuple[str, ...] = ()
        if isinstance(outcome, AmbiguousData) and outcome.readings:
            self.title.setText(f"{outcome.problem} Click the right one.")
            self._ask(outcome.readings)
        elif isinstance(outcome, InputError):
            name = self.origin.source.name if isinstance(self.origin.source, Path) else "The data"
            self.title.setText(f"{name} cannot be used this way. Change the options below.")
            self.refusal.setText(str(outcome))
            self._body.setCurrentIndex(2)
        else:
            self.run, page = outcome
            notes = self.run.scene().data.notes
            self.title.setText(self.run.layout.description)
            self._body.setCurrentIndex(0)
            self.page.show_page(page)
        self.train.setEnabled(self.run is not None)
        self.notes.setText("\n".join(notes))
        self._notes.setFixedHeight(20 * min(4, sum(1 + len(note) // 120 for note in notes)))

    def _ask(self, readings: tuple[Reading, ...]) -> None:
        """Show a button for each reading, and then fill the buttons with its examples."""
        grid, pictures, self.readings = QGridLayout(), [], []
        origins = [replace(self.origin, **reading.changes) for reading in readings]
        columns = 2 if len(readings) in (2, 4) else 3
        for index, (reading, origin) in enumerate(zip(readings, origins, strict=True)):
            card = described(QPushButton(), reading.label, f"Read the data as {reading.label}.")
            card.setProperty("role", "card")
            card.setCursor(Qt.CursorShape.PointingHandCursor)
            card.setMinimumHeight(190 if index < _MOST_PICTURED else 70)
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
            card.clicked.connect(lambda _=False, origin=origin: self._choose(origin))
            pictures.append(Picture())
            card.setLayout(
                column(label(reading.label, "strong", True), (pictures[-1], 1), margin=10)
            )
            grid.addWidget(card, *divmod(index, columns))
            self.readings.append(card)
        refill(self._cards, grid)
        self._body.setCurrentIndex(1)
        self._job.stream(
            partial(_samples, origins[:_MOST_PICTURED]),
            lambda sample: pictures[sample[0]].show_tiles(sample[1]),
        )


def _samples(origins: list[Origin]) -> Iterator[tuple[int, Tiles]]:
    """Yield each reading's index and examples. One that is refused says why when it is chosen."""
    for index, origin in enumerate(origins):
        with suppress(InputError):
            yield index, reading_tiles(origin)
