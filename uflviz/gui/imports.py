"""What comes into the window: data, saved runs and weights, by dialog or by drop."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QWidget

from uflviz import experiments
from uflviz.data.contents import AmbiguousData
from uflviz.data.prepare import Origin, Source
from uflviz.gui.data_dialog import CHANGED_AS_IS, DataDialog
from uflviz.gui.dialogs import ask_to_choose, ask_to_open, present
from uflviz.gui.session import Session
from uflviz.runs import api
from uflviz.runs.run import DataMissing, Run
from uflviz.runs.weights import UnknownSizes


class Imports(QObject):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._job = session.job(self, awaited=True)
        self._path = Path()  # the last one taken, for when a question about it comes back
        session.failed.connect(self._explain)

    def ask(self, folder: bool = False) -> None:
        title = "Open a folder of pictures" if folder else "Open data, a saved run or weights"
        ask_to_open(self._window, title, self.take, folder)

    def take(self, path: Path) -> None:
        """Whatever fails here, the run on screen stays as it was."""
        self._path = path
        takers = {"run": self._take_run, "weights": self._take_weights, "data": self.take_data}
        self._job.ask(lambda: api.identify(path), lambda kind: takers[kind](path))

    def use_bundled(self) -> None:
        run = self._session.run
        self._session.restart(run.settings, run.seed, run.preset, Origin())

    def _take_run(self, path: Path) -> None:
        self._session.load(lambda: api.load(path))

    def _take_weights(self, path: Path, hidden: int | None = None) -> None:
        origin = self._session.run.origin if self._session.is_open else Origin()
        self._session.load(lambda: api.import_weights(path, origin, hidden))

    def take_data(self, source: Source) -> None:
        session = self._session
        if session.is_open and session.run.dataset is None:
            moment = session.run.copy()
            session.load(lambda: _relocated(moment, source), lambda run: session.open(run, False))
        else:
            self._preview(Origin(source))

    def _preview(self, origin: Origin) -> None:
        session = self._session
        if session.is_open:
            run = session.run
            plan = (run.experiment, run.preset, run.settings, run.seed)
        else:
            first = experiments.every()[0]
            plan = (first, first.preset().name, first.defaults(), api.SEED.default)
        session.load(lambda: api.new_run(*plan, origin), self._confirm)

    def _confirm(self, run: Run) -> None:
        def answered(answer: int) -> None:
            if answer == CHANGED_AS_IS:
                self._preview(replace(run.origin, as_is=not run.origin.as_is))
            elif answer == QDialog.DialogCode.Accepted:
                self._session.open(run)

        dialog = DataDialog(self._window, run.load_data(), run.origin.as_is)
        dialog.finished.connect(answered)
        present(dialog)

    def _explain(self, error: Exception) -> None:
        window, path = self._window, self._path
        if isinstance(error, AmbiguousData):
            question = f"Which part of {path.name} do you mean?"
            ask_to_choose(
                window,
                question,
                error.choices,
                lambda name: self._preview(Origin(path, variable=name)),
            )
        elif isinstance(error, UnknownSizes):
            question, sizes = (
                f"How many hidden units has {path.name}?",
                [str(n) for n in error.choices],
            )
            ask_to_choose(window, question, sizes, lambda size: self._take_weights(path, int(size)))
        elif isinstance(error, DataMissing):
            self._session.said.emit(f"{error} Drop the data on this window to go on.", "note")
        else:
            self._session.complain(error)


def _relocated(run: Run, source: Source) -> Run:
    run.relocate(source)
    return run
