"""The tab that checks the user's own cost function whenever it is saved, and trains with it."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QLabel, QLayout

from uflviz.analysis.pages import Page, Table
from uflviz.errors import UflvizError
from uflviz.exchange.check_code import Checked, check_code
from uflviz.exchange.code_diagnosis import NOT_NEEDED, RIGHT
from uflviz.exchange.code_file import CodeFile, signature
from uflviz.exchange.train_code import SideBySide, run_for_assignment, train_code
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import button, label, short_label, text_box
from uflviz.gui.widgets.dialogs import ask_to_open
from uflviz.gui.widgets.layouts import STRETCH, column, refill, row, scrolling
from uflviz.gui.widgets.page_view import PageView
from uflviz.runs.options import Request

_SETTLING_MS = 200  # an editor may take several steps to save a file
_FRAME_SECONDS = 0.1
_MOST_HELPERS = 100  # files that are watched beside the user's own
_MOSAICS = {".jpg": "Mosaic as JPEG", ".png": "Mosaic as PNG"}
_CHECKING = "Checking your code…"
_WATCHING = "It is checked again whenever you save it."
_INVITATION = (
    "Choose a Python file, or a .m file if GNU Octave is installed. Its function takes the "
    "exercise's arguments, with an example in each column, and returns the cost and the gradient:"
    "\n\n{}\n\nThe terms of the cost are turned on one at a time, and each is compared with the "
    "right answer. Your file is run in a process of its own."
)


class MyCodePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.path: Path | None = None
        self.found: list[Checked] = []
        self.both: SideBySide | None = None
        self._experiment, self._is_stale = "", False
        self._checking = session.job(self, "Checking your code")
        self._training = session.job(self, "Training with your code")
        self._training.ended.connect(self._enable)
        self._checking.ended.connect(self._note_no_result)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._settling.timeout.connect(self._outdate_check)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda: self._settling.start())
        self._watcher.directoryChanged.connect(self._notice_return)

        help = "Choose a .py or .m file. It is run now, and again whenever you save it."
        self.choose = button("Choose my file…", help, self._ask_for_file)
        self._name = short_label(role="strong")
        self.function = text_box("Function", "The function's name, if the file has several.")
        self.function.setPlaceholderText("Function (optional)")
        self.function.setFixedWidth(190)
        self.function.returnPressed.connect(self._outdate_check)
        help = "Run your function and the reference under the same L-BFGS, from the same start."
        self.train = button("Train with my code", help, self._train)
        self.stop = button("Stop", "Stop training with your code.", self._training.cancel)
        help = "Write the filters that your code has learned as a picture."
        self.export = button("Export my weights.jpg", help, self._export)
        self.headline, self.detail = _selectable("headline"), _selectable("")
        self._tables, self.page = column(), PageView()
        words = column(self.headline, self.detail, STRETCH, gap=6)
        report = scrolling(row((words, 1), column(self._tables, STRETCH), gap=24))
        buttons = self.function, self.train, self.stop, self.export
        top = row(self.choose, (self._name, 1), *buttons)
        self.setLayout(column(top, (report, 2), (self.page, 3), gap=10))

    def rebuild(self) -> None:
        """Keep the file for another run of its experiment, and drop it for any other."""
        if self._experiment != self.session.run.experiment.name:
            self._experiment, self.path = self.session.run.experiment.name, None
            self.function.clear()
        self._is_stale = True

    def refresh(self) -> None:
        if self._is_stale:
            self._is_stale = False
            self._check()

    def take(self, path: Path) -> None:
        self.path = path
        self._outdate_check()

    def _ask_for_file(self) -> None:
        ask_to_open(self, "Choose your cost function: a .py or .m file", self.take)

    def _outdate_check(self) -> None:
        """Check again now or, if the tab is hidden, when it is next shown."""
        self._is_stale = True
        self._follow()

    def _notice_return(self) -> None:
        """Watch the file again when it reappears. Some editors save by deleting it first."""
        if self.path and str(self.path) not in self._watcher.files() and self.path.exists():
            self._settling.start()

    def _watch(self) -> None:
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        if path := self.path:
            helpers = islice(path.parent.glob(f"*{path.suffix}"), _MOST_HELPERS)
            self._watcher.addPaths([str(each) for each in {path, path.parent, *helpers}])

    def _code(self) -> CodeFile:
        return CodeFile(CodeFile.named(self.path or "").path, self.function.text().strip())

    def _check(self) -> None:
        self._checking.cancel()
        self._training.cancel()
        self._watch()
        self._name.setText(self.path.name if self.path else "")
        self._show_training(None)
        run = self.session.run
        if self.path is None:
            wanted = "\n".join(map(signature, run.experiment.assignments))
            self._say("Check the cost function that you wrote.", _INVITATION.format(wanted))
            return
        self._say(_CHECKING, "")
        try:
            code, experiment, settings = self._code(), run.experiment, run.settings
        except UflvizError as error:
            self._show_check(error)
            return

        def check() -> list[Checked] | UflvizError:
            try:
                return check_code(experiment, settings, code, run.seed)
            except UflvizError as error:
                return error

        self._checking.ask(check, self._show_check)

    def _show_check(self, found: list[Checked] | UflvizError) -> None:
        if isinstance(found, UflvizError):
            self._say("Your code could not be checked.", f"{found}\n\n{_WATCHING}")
            return
        lines = [line for each in found for line in each.findings()]
        headline = "\n".join(each.headline for each in found)
        self._say(headline, "\n\n".join([*lines, _WATCHING]), found)

    def _note_no_result(self) -> None:
        if self.headline.text() == _CHECKING:
            self._say("The check was stopped.", _WATCHING)

    def _say(self, headline: str, detail: str, found: list[Checked] | None = None) -> None:
        self.found = found or []
        self.headline.setText(headline)
        self.detail.setText(detail)
        refill(self._tables, column(*(_grid(each.table()) for each in self.found), gap=12))
        self._enable()

    def _enable(self) -> None:
        training = self._training.busy
        self.train.setEnabled(bool(self.found))
        self.train.setHidden(training)
        self.stop.setVisible(training)
        self.export.setEnabled(self.both is not None)

    def _train(self) -> None:
        run, checked, code = self.session.run, self.found[0], self._code()
        assignment, origin = checked.diagnosis.assignment, run.source.origin
        changes = run.settings.changes_from(run.experiment.defaults(run.preset))
        changes = changes if assignment.suits(run.settings) else {}
        request = Request(run.preset, changes, run.seed, origin)

        def frames() -> Iterator[tuple[SideBySide, Page]]:
            due = 0.0
            new = run_for_assignment(run.experiment, assignment, request)
            for both in train_code(new, code, checked):
                if both.finished or time.monotonic() > due:
                    due = time.monotonic() + _FRAME_SECONDS
                    yield both, both.page().rendered()

        self.session.playback.set_playing(False)  # or three trainings would share the cores
        self._training.stream(frames, self._show_training)
        self._enable()

    def _show_training(self, frame: tuple[SideBySide, Page] | None) -> None:
        self.both, page = frame or (None, Page(""))
        self.page.setVisible(frame is not None)
        self.page.show_page(page)
        self._enable()

    def _export(self) -> None:
        assert self.both is not None  # or the button is disabled
        self.session.wants_file.emit("weights.jpg", _MOSAICS, self.both.export)


def _selectable(role: str) -> QLabel:
    made = label(role=role, wrap=True)
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return made


def _grid(table: Table) -> QLayout:
    """Return the table as labels, with the wrong cells marked."""
    grid = QGridLayout()
    grid.setSpacing(4)
    for y, cells in enumerate((table.header, *table.rows)):
        for x, text in enumerate(cells):
            is_right = text in (RIGHT, NOT_NEEDED)
            cell = label(text, "strong" if not (x and y) else "muted" if is_right else "error")
            cell.setContentsMargins(6 if x else 0, 2, 6, 2)
            if x:
                cell.setAlignment(Qt.AlignmentFlag.AlignCenter)
            grid.addWidget(cell, y, x)
    return column(label(table.title, "heading"), grid, gap=4)
