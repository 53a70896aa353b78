"""Two to four pinned runs side by side, live or saved."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QHideEvent, QShowEvent

from uflviz import api
from uflviz.analysis.pages import Page
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import action, button, icon, tool
from uflviz.gui.widgets.dialogs import ask_to_open
from uflviz.gui.widgets.layouts import STRETCH, column, empty, row
from uflviz.gui.widgets.page_view import PageView
from uflviz.reports.comparison import LETTERS, MOST_RUNS, compare, steps_in_turn
from uflviz.reports.method_comparison import compare_methods
from uflviz.run import Run

_EMPTY = (
    "Press “Pin this run”. Then move a slider or open another run, to see the two side by side."
)


class ComparePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pinned: list[Run] = []
        self._shows_methods = False
        self.job, self._training = session.job(self, "Comparing"), session.job(self, "Training")
        self._loading = session.job(self, "Preparing the runs", awaited=True)
        self.page = PageView()
        self._chips = row(gap=6)
        pin = button("Pin this run", "Keep a copy of this run to compare with.", self.pin_current)
        ask = partial(ask_to_open, self, "Add a run", self.pin_file)
        saved = button("Add a saved run…", "Pin a run from a file.", ask)
        help = "Train the classic methods on the same whitened patches, and show their scores."
        self._methods = button("Compare the methods", help, self.run_methods)
        another = action(self, "Another example", "Show the next example.", session.next_example)
        save = self.page.save_button(lambda page: session.wants_export.emit(page, "comparison"))
        tools = self._chips, tool(another, "shuffle-variant", "quiet"), save
        self.setLayout(column(row(pin, saved, self._methods, STRETCH, *tools), (self.page, 1)))

    def pin_current(self) -> None:
        self.pin(self.session.selection.moment())

    def pin_file(self, path: Path) -> None:
        self._loading.ask(lambda: _with_data(api.load(path)), self.pin)

    def pin(self, run: Run) -> None:
        if len(self.pinned) < MOST_RUNS:
            self._set_pinned([*self.pinned, run])
        else:
            self.session.said.emit(f"At most {MOST_RUNS} runs fit. Unpin one first.", "error")

    def run_methods(self) -> None:
        run = self.session.run
        patch = run.layout.shape[0] if run.layout.patches else 8
        self._loading.ask(
            lambda: compare_methods(run.source.origin, run.seed, patch), self._show_methods
        )

    def _show_methods(self, page: Page) -> None:
        self.job.cancel()
        self._shows_methods = True
        self.page.show_page(page)

    def _set_pinned(self, runs: list[Run]) -> None:
        self.pinned, self._shows_methods = runs, False
        self._train_pinned()
        empty(self._chips)
        for letter, run in zip(LETTERS, runs, strict=False):
            rest = [other for other in runs if other is not run]
            chip = button(
                letter, f"Unpin {letter}: {run.experiment.title}.", partial(self._set_pinned, rest)
            )
            chip.setIcon(icon("close"))
            self._chips.addWidget(chip)
        self.refresh()

    def _train_pinned(self) -> None:
        """Go on training the unfinished pinned runs, while the panel shows."""
        self._training.cancel()
        runs = [run for run in self.pinned if run.source.loaded and not run.finished]
        if runs and self.isVisible():
            self._training.stream(lambda: steps_in_turn(runs), lambda _: self._follow())

    def rebuild(self) -> None:
        run = self.session.run
        self._methods.setVisible(run.source.exists and run.layout.kind == "picture")
        self._train_pinned()

    def showEvent(self, event: QShowEvent) -> None:
        self._train_pinned()
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._training.cancel()

    def refresh(self) -> None:
        if self._shows_methods:
            return
        if not self.pinned:
            self.job.cancel()
            self.page.clear(_EMPTY)
            return
        selection = self.session.selection
        runs, example = [*self.pinned, selection.moment()], selection.example
        busy = self.session.playback.training or self._training.busy
        self.job.ask(lambda: _page(runs, example).rendered(), self.page.show_page, busy)


def _page(runs: list[Run], example: int) -> Page:
    """Return the comparison. The last run is the one on screen, which shows if there is room."""
    return compare([run.copy() for run in runs[:MOST_RUNS]], example)


def _with_data(run: Run) -> Run:
    run.source.find()
    return run
