"""What comes into the window: data, saved runs and weights, by dialog or by drop."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from uflviz import api, methods
from uflviz.data.origin import AmbiguousData, Origin, Source
from uflviz.data.readers.source import read
from uflviz.errors import DataMissing, InputError
from uflviz.exchange.filters import filters_record
from uflviz.exchange.import_weights import UnknownSizes, names_in
from uflviz.gui.playback.session import Session
from uflviz.gui.shell.data_dialog import DataDialog, Outcome, Plan
from uflviz.gui.widgets.dialogs import ask_to_choose, ask_to_open, present
from uflviz.run import Run
from uflviz.training.matlab import MissingWeights

_LOST = (
    "This run's data has moved, so you can view and export the run, but not train it. "
    "Drop the data on this window, or open it from the File menu."
)


class Imports(QObject):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._job = session.job(self, "Reading the file", awaited=True)
        self._previewing = session.job(self, "Reading the data", awaited=True)
        self._path = Path()  # the last one taken, for when a question about it comes back
        session.failed.connect(self._explain)

    def ask(self, folder: bool = False) -> None:
        title = "Open a folder of pictures" if folder else "Open data, a saved run or weights"
        ask_to_open(self._window, title, self.take, folder)

    def take(self, path: Path) -> None:
        """Open a file or a folder. Whatever fails, the run on screen stays as it was."""
        self._path = path
        takers = {"run": self._take_run, "data": self.take_data}
        self._job.ask(
            lambda: api.identify(path), lambda kind: takers.get(kind, self._take_weights)(path)
        )

    def use_bundled(self) -> None:
        run = self._session.run
        self._session.restart(run.settings, run.seed, run.preset, Origin())

    def _take_run(self, path: Path) -> None:
        self._session.load(lambda: api.load(path))

    def _take_weights(self, path: Path, hidden: int | None = None, **reading: Any) -> None:
        session = self._session
        has_data = session.is_open and session.run.source.exists
        origin = session.run.source.origin if has_data else Origin()

        def imported() -> Run:
            """Return a run on the file's own examples, or else on those on screen."""
            if not reading and api.identify(path) == "weights":
                with suppress(MissingWeights):  # a part of a model can still be looked at
                    own = "patches" in names_in(path)
                    return api.import_weights(path, Origin() if own else origin, hidden)
            return Run.of(filters_record(path, Origin(**reading)))

        def show(run: Run) -> None:
            self._session.open(run)
            self._session.wants_tab.emit("Filters")  # where the verdict is

        self._session.load(imported, show)

    def take_data(self, source: Source) -> None:
        """Preview the data. If it is what the run on screen has lost, give it back to the run."""
        session = self._session
        if not session.is_open or session.run.source.loaded or not session.run.source.exists:
            self._preview(Origin(source))
            return
        moment = session.run.copy()

        def answered(same: bool) -> None:
            session.open(moment, playing=False) if same else self._preview(Origin(source))

        self._job.ask(lambda: _relocates(moment, source), answered)

    def _preview(self, origin: Origin) -> None:
        """Open the dialog on the data. A file that cannot be read at all only gets a message."""
        session = self._session
        plan = Plan.of(session, methods.preset_for(origin.source))

        def attempt() -> Outcome:
            outcome = plan.attempt(origin)
            if isinstance(outcome, InputError) and not isinstance(outcome, AmbiguousData):
                read(origin)
            return outcome

        def show(outcome: Outcome) -> None:
            dialog = DataDialog(self._window, session, self._previewing, origin, outcome)
            dialog.chose_filters.connect(lambda reading: self._take_weights(self._path, **reading))
            present(dialog)

        self._job.ask(attempt, show)

    def _explain(self, error: Exception) -> None:
        window, path = self._window, self._path
        if isinstance(error, UnknownSizes):
            question = f"How many hidden units does {path.name} have?"
            sizes = [str(size) for size in error.choices]
            ask_to_choose(window, question, sizes, lambda size: self._take_weights(path, int(size)))
        elif isinstance(error, AmbiguousData) and error.readings:
            ways = dict(error.readings)
            ask_to_choose(
                window, error.problem, [*ways], lambda way: self._take_weights(path, **ways[way])
            )
        elif isinstance(error, DataMissing) and self._session.run.source.exists:
            self._session.said.emit(_LOST, "note")
        else:
            self._session.complain(error)


def _relocates(run: Run, source: Source) -> bool:
    with suppress(InputError):
        run.relocate(source)
    return run.source.loaded is not None
