"""What comes into the window: data, saved runs and weights, by dialog or by drop."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QWidget

from uflviz import api, methods
from uflviz.data.origin import AmbiguousData
from uflviz.data.prepare import Origin, Source
from uflviz.errors import DataMissing, InputError
from uflviz.exchange.import_weights import UnknownSizes, names_in
from uflviz.gui.playback.session import Session
from uflviz.gui.shell.data_dialog import CHANGED, DataDialog
from uflviz.gui.shell.dialogs import ask_to_choose, ask_to_open, present
from uflviz.run import Run
from uflviz.runs.options import SEED
from uflviz.training.experiment import Experiment

_LOST = (
    "This run's data is not where it was, so the run can be viewed and exported but not trained. "
    "Drop the data on this window, or open it under Change, to go on."
)


class Imports(QObject):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._job = session.job(self, "Reading the file", awaited=True)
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
        origin = self._session.run.source.origin if self._session.is_open else Origin()

        def imported() -> Run:
            """On the file's own examples if it has any, and otherwise on those on screen."""
            own = "patches" in names_in(path)
            return api.import_weights(path, Origin() if own else origin, hidden)

        def show(run: Run) -> None:
            self._session.open(run)
            self._session.wants_tab.emit("Filters")  # where the verdict is

        self._session.load(imported, show)

    def take_data(self, source: Source) -> None:
        """If the run on screen has lost its data, and this is it, the run gets it back."""
        session = self._session
        if not session.is_open or session.run.source.loaded:
            self._preview(Origin(source))
            return
        moment = session.run.copy()

        def answered(same: bool) -> None:
            session.open(moment, playing=False) if same else self._preview(Origin(source))

        self._job.ask(lambda: _relocates(moment, source), answered)

    def _preview(self, origin: Origin, plan: tuple[Experiment, str] | None = None) -> None:
        """For the run on screen, with its settings, unless `plan` names another preset."""
        session = self._session
        shown = (session.run.experiment, session.run.preset) if session.is_open else None
        first = methods.every()[0]
        experiment, preset = plan = plan or shown or (first, first.preset().name)
        settings, seed = experiment.defaults(preset), SEED.default
        if plan == shown:
            settings, seed = session.run.settings, session.run.seed
        session.load(lambda: Run.new(experiment, preset, settings, seed, origin), self._confirm)

    def _confirm(self, run: Run) -> None:
        def answered(answer: int) -> None:
            if answer == CHANGED:
                origin = replace(run.source.origin, as_is=dialog.as_is.isChecked())
                self._preview(origin, dialog.plans[dialog.plan.currentIndex()])
            elif answer == QDialog.DialogCode.Accepted:
                self._session.open(run)

        dialog = DataDialog(self._window, run)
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
            self._session.said.emit(_LOST, "note")
        else:
            self._session.complain(error)


def _relocates(run: Run, source: Source) -> bool:
    with suppress(InputError):
        run.relocate(source)
    return run.source.loaded is not None
