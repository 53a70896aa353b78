"""Two to four pinned runs side by side, live or saved."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from uflviz.analysis.pages import Page
from uflviz.errors import InputError
from uflviz.gui.dialogs import ask_to_open
from uflviz.gui.page_view import PageView
from uflviz.gui.panel import Panel
from uflviz.gui.session import Session
from uflviz.gui.widgets import STRETCH, action, button, column, empty, icon, row, tool
from uflviz.runs import api
from uflviz.runs.comparison import MOST_RUNS, check_comparable, compare, compare_methods
from uflviz.runs.run import Run

_EMPTY = "Pin this run, change a setting and restart: the two then stand side by side."


class ComparePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pinned: list[Run] = []
        self._shows_methods = False
        self.job, self._training = session.job(self), session.job(self)
        self._loading = session.job(self, awaited=True)
        self.page = PageView()
        self._chips = row(gap=6)
        pin = button("Pin this run", "Keep this run here, even after a restart.", self.pin_current)
        saved = button(
            "Add a saved run…",
            "Pin a run from a file.",
            lambda: ask_to_open(self, "Add a run", self.pin_file),
        )
        help = "Train the classic methods on the same whitened patches, and tabulate them."
        methods = button("Compare the methods", help, self.run_methods)
        another = action(self, "Another example", "Show the next example.", self._another)
        save = action(
            self,
            "Save this page",
            "Write this page to a file.",
            lambda: session.wants_export.emit(self.page.page, "comparison"),
        )
        tools = (tool(another, "shuffle-variant", "quiet"), tool(save, "tray-arrow-down", "quiet"))
        self.setLayout(
            column(row(pin, saved, methods, STRETCH, self._chips, *tools), (self.page, 1))
        )
        session.opened.connect(self._train_the_rest)

    def pin_current(self) -> None:
        self.pin(self.session.run)

    def pin_file(self, path: Path) -> None:
        self._loading.ask(lambda: _with_data(api.load(path)), self.pin)

    def pin(self, run: Run) -> None:
        try:
            if len(self.pinned) == MOST_RUNS:
                raise InputError(f"At most {MOST_RUNS} runs fit side by side. Unpin one first.")
            check_comparable(self.pinned[0] if self.pinned else run, run)
        except InputError as error:
            self.session.complain(error)
            return
        if run not in self.pinned:
            self._set_pinned([*self.pinned, run])

    def contrast(self, run: Run) -> None:
        """Start afresh with one run, which trains here, to set against the one on screen."""
        self._set_pinned([run])
        self._train_the_rest()

    def run_methods(self) -> None:
        run = self.session.run
        patch = run.layout.shape[0] if run.layout.patches else 8
        self._loading.ask(lambda: compare_methods(run.origin, run.seed, patch), self._show_methods)

    def _show_methods(self, page: Page) -> None:
        self.job.cancel()
        self._shows_methods = True
        self.page.show_page(page)

    def _set_pinned(self, runs: list[Run]) -> None:
        self.pinned, self._shows_methods = runs, False
        empty(self._chips)
        for letter, run in zip("ABCD", runs, strict=False):
            rest = [other for other in runs if other is not run]
            chip = button(
                letter, f"Unpin {letter}: {run.experiment.title}.", partial(self._set_pinned, rest)
            )
            chip.setIcon(icon("close"))
            self._chips.addWidget(chip)
        self.refresh()

    def _train_the_rest(self) -> None:
        """A pinned run that has left the screen trains on here, as a copy of its own."""
        self._training.cancel()
        current = self.session.run
        self._set_pinned([run if run is current else run.copy() for run in self.pinned])
        runs = [run for run in self.pinned if run is not current and run.dataset]

        def steps() -> Iterator[object]:
            for run in runs:
                yield from (None for _ in run.steps())

        self._training.stream(steps, lambda _: self._follow())

    def _another(self) -> None:
        self.session.example += 1

    def refresh(self) -> None:
        if self._shows_methods:
            return
        runs, current = list(self.pinned), self.session.run
        if runs and current not in runs and len(runs) < MOST_RUNS:
            runs += [current] * (current.layout.shape == runs[0].layout.shape)
        if len(runs) < 2:
            self.job.cancel()
            self.page.show_page(Page(_EMPTY))
        else:
            example, busy = self.session.example, self.session.training or self._training.busy
            self.job.ask(
                lambda: compare([run.copy() for run in runs], example), self.page.show_page, busy
            )


def _with_data(run: Run) -> Run:
    run.find_data()
    return run
