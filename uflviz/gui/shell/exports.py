"""What leaves the window: files, and the clipboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from uflviz.analysis.pages import Page, Table
from uflviz.errors import InputError
from uflviz.exchange.export import export
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.dialogs import ask_to_save
from uflviz.reports.figures import export_page
from uflviz.reports.film import export_film
from uflviz.runs.reproduce import as_command, as_python, needs_replay
from uflviz.training.experiment import Walkthrough
from uflviz.training.scene import Probe

_RUN_KINDS = {
    ".jpg": "The filters as JPEG",
    ".png": "The filters as PNG",
    ".gif": "How the filters developed",
    ".pdf": "The filters as a figure for a paper",
    ".svg": "Curves",
    ".csv": "Metrics",
    ".mat": "Weights for MATLAB or Octave",
}
_OF_ALL_STAGES = (".csv", ".mat")  # a picture is of the stage on screen
_FINAL_FILTERS = (
    "An export has the final filters, which are now on screen. "
    "To export those of an earlier stage, click that stage first."
)


class Exports(QObject):
    """Each export is of the moment that was on screen when it was asked for."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        session.wants_export.connect(self._export_page)
        session.wants_file.connect(self._ask_and_write)
        session.wants_film.connect(self._export_film)

    def export(self, name: str = "weights.jpg") -> None:
        """Write what `Run.export` would write. A finished stack first shows its final filters."""
        session, selection = self._session, self._session.selection
        if not np.array_equal(session.featured.filters, session.scene.filters):
            selection.stage = session.scene.state.stage
            session.said.emit(_FINAL_FILTERS, "done")
        whole, shown = selection.moment(), selection.moment(selection.stage)
        arrangement = selection.arrangement

        def write(path: Path) -> None:
            export(whole if path.suffix.lower() in _OF_ALL_STAGES else shown, path, arrangement)

        self._ask_and_write(name, _RUN_KINDS, write)

    def save_run(self) -> None:
        run = self._session.run.copy()
        self._ask_and_write("run.npz", {".npz": "A run, to open again"}, run.save)

    def _export_page(self, page: Page, name: str) -> None:
        kinds = {".svg": "Vector picture", ".png": "Picture", ".pdf": "PDF"}
        if any(isinstance(item, Table) for item in page.items):
            kinds = {".csv": "Table", **kinds}
        self._ask_and_write(name + next(iter(kinds)), kinds, lambda path: export_page(page, path))

    def _export_film(self, walkthrough: Walkthrough, probe: Probe) -> None:
        write = partial(export_film, walkthrough, self._session.scene, probe)
        self._ask_and_write(f"{walkthrough.name}.gif", {".gif": "Animation"}, write)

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
        self._ask_and_write(
            "run.npz", kinds, run.save, lambda path: self._copy_text(lambda: as_command(run, path))
        )

    def _copy_text(self, write: Callable[[], str]) -> None:
        try:
            QGuiApplication.clipboard().setText(write())
        except InputError as error:
            self._session.complain(error)
        else:
            self._session.said.emit("Copied to the clipboard.", "done")

    def _ask_and_write(
        self,
        name: str,
        kinds: dict[str, str],
        write: Callable[[Path], object],
        then: Callable[[Path], object] | None = None,
    ) -> None:
        def written(path: Path) -> Path:
            write(path)
            return path

        session = self._session
        ask_to_save(self._window, name, kinds, lambda at: session.save(partial(written, at), then))
