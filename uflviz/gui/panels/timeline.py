"""The line under all panels: scrub through the run, and return to the paths left behind."""

from itertools import pairwise

from uflviz.analysis.pages import COLOURS
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import choice, described, label, offer
from uflviz.gui.widgets.layouts import row
from uflviz.gui.widgets.slider import Slider
from uflviz.optim.stop import Stop
from uflviz.reports.curves import event_marks
from uflviz.runs.history import History
from uflviz.training.state import State

_MOST_MARKS = 40


class Timeline(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        help = (
            "Drag back to see an earlier step. If you move a live slider there, "
            "training goes on from that step."
        )
        self.slider = described(Slider(), "Timeline", help)
        self.slider.actionTriggered.connect(
            lambda: session.playback.scrub(self.slider.sliderPosition())
        )
        self.place = label(role="muted")
        self.place.setStyleSheet("min-width: 13em")  # so that the slider keeps its length
        self.branches = choice(
            "Path",
            "Return to the path that training took before you went back and steered.",
            self._switch,
        )
        self.setLayout(
            row(label("Timeline", "heading"), (self.slider, 1), self.branches, self.place, gap=12)
        )
        self._read: tuple[History | None, int] = (None, 0)  # how many rows of which history
        self._stage_starts: list[int] = []

    def refresh(self) -> None:
        session, run = self.session, self.session.run
        history = run.history
        rows = history.rows
        self.slider.setMaximum(len(rows) - 1)
        self.slider.setPageStep(max(1, len(rows) // 20))
        if not self.slider.isSliderDown():
            self.slider.setValue(
                len(rows) - 1 if session.selection.past is None else session.selection.past
            )
        stages = [(step, None) for step in self._starts_of_stages(history)]
        events = [(int(x), COLOURS[1]) for x, _ in event_marks(history.events, run.settings)]
        self.slider.marks = [*stages, *events[-_MOST_MARKS:]]
        self.slider.update()
        self.place.setText(_place(session.selection.state))
        paths = [f"Path {index + 1}: {self._name(path)}" for index, path in enumerate(run.branches)]
        offer(self.branches, ["This path", *paths])
        self.branches.setVisible(bool(paths))

    def _starts_of_stages(self, history: History) -> list[int]:
        """Return the first step of each later stage. Only the history's new rows are read."""
        known, read = self._read
        if history is not known:
            self._stage_starts, read = [], 0
        rows = history.rows[read:]
        self._stage_starts += [b.step for a, b in pairwise(rows) if a.stage != b.stage]
        self._read = (history, rows[-1].step)
        return self._stage_starts

    def _name(self, path: History) -> str:
        marks = event_marks(path.events, self.session.run.settings)
        return f"{marks[-1][1] if marks else 'no changes'}, {len(path.rows) - 1} steps"

    def _switch(self) -> None:
        if index := self.branches.currentIndex():
            self.branches.setCurrentIndex(0)
            self.session.playback.switch_branch(index - 1)


def _place(state: State) -> str:
    place = f"Iteration {state.iteration:,}"
    place += f" of {state.budget.stop:,}" if state.budget.stop else ""
    return f"{place}: {state.stop}" if state.stop and state.stop is not Stop.BUDGET else place
