"""What leaves the window: files, and the clipboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from uflviz.analysis.pages import Page, Table
from uflviz.errors import InputError
from uflviz.exchange.export import export
from uflviz.gui.playback.session import Session
from uflviz.gui.playback.worker import Job
from uflviz.gui.shell.dialogs import ask_to_save
from uflviz.reports.figures import export_page
from uflviz.reports.film import export_film
from uflviz.runs.reproduce import as_command, as_python, needs_replay
from uflviz.training.experiment import Walkthrough
from uflviz.training.scene import Probe

_RUN_KINDS = {
    ".jpg": "The filters as JPEG",
    ".png": "The filters as PNG",
    ".gif": "How the filters developed",
    ".svg": "Curves",
    ".csv": "Metrics",
    ".mat": "Weights for MATLAB or Octave",
}
_PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".svg")  # of the stage on screen; the rest have all


class Exports(QObject):
    """Each export is of the moment that was on screen when it was asked for."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._jobs: list[Job] = []

    def export(self, name: str = "weights.jpg") -> None:
        selection = self._session.selection
        whole, shown, arrangement = (
            selection.moment(),
            selection.moment(True),
            selection.arrangement,
        )

        def write(path: Path) -> None:
            export(shown if path.suffix.lower() in _PICTURES else whole, path, arrangement)

        self.ask_and_write(name, _RUN_KINDS, write)

    def save_run(self) -> None:
        self.ask_and_write(
            "run.npz", {".npz": "A run, to open again"}, self._session.run.copy().save
        )

    def export_page(self, page: Page, name: str) -> None:
        kinds = {".svg": "Vector picture", ".png": "Picture"}
        if any(isinstance(item, Table) for item in page.items):
            kinds = {".csv": "Table", **kinds}
        self.ask_and_write(name + next(iter(kinds)), kinds, lambda path: export_page(page, path))

    def export_film(self, walkthrough: Walkthrough, probe: Probe) -> None:
        write = partial(export_film, walkthrough, self._session.scene, probe)
        self.ask_and_write(f"{walkthrough.name}.gif", {".gif": "Animation"}, write)

    def copy_picture(self, widget: QWidget) -> None:
        QGuiApplication.clipboard().setPixmap(widget.grab())
        self._session.said.emit("Copied the panel to the clipboard.", "done")

    def copy_python(self) -> None:
        self._copy_text(lambda: as_python(self._session.selection.moment()))

    def copy_command(self) -> None:
        run = self._session.selection.moment()
        if not needs_replay(run):
            self._copy_text(lambda: as_command(run))
            return
        kinds = {".npz": "The steered run, for the command to replay"}
        self.ask_and_write(
            "run.npz", kinds, run.save, lambda path: self._copy_text(lambda: as_command(run, path))
        )

    def _copy_text(self, write: Callable[[], str]) -> None:
        try:
            QGuiApplication.clipboard().setText(write())
        except InputError as error:
            self._session.complain(error)
        else:
            self._session.said.emit("Copied to the clipboard.", "done")

    def ask_and_write(
        self,
        name: str,
        kinds: dict[str, str],
        write: Callable[[Path], object],
        then: Callable[[Path], object] | None = None,
    ) -> None:
        def chosen(path: Path) -> None:
            done = then or (lambda path: self._session.said.emit(f"Saved {path}", "done"))
            self._idle_job().ask(lambda: write(path), lambda _: done(path))

        ask_to_save(self._window, name, kinds, chosen)

    def _idle_job(self) -> Job:
        """Return a job that is not busy. A busy one would keep only its newest request."""
        if all(job.busy for job in self._jobs):
            self._jobs.append(self._session.job(self, "Saving", awaited=True))
        return next(job for job in self._jobs if not job.busy)

    def finish(self) -> None:
        """Wait for the files that are being written, before the window closes."""
        for job in self._jobs:
            job.wait()
