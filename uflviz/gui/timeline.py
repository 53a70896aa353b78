"""The line under all panels: scrub through the run, and return to the paths left behind."""

from itertools import pairwise

from uflviz.analysis.pages import COLOURS
from uflviz.gui.panel import Panel
from uflviz.gui.session import Session
from uflviz.gui.slider import Slider
from uflviz.gui.widgets import choice, described, label, offer, row
from uflviz.optim.stop import Stop
from uflviz.runs.curves import event_marks
from uflviz.runs.history import History
from uflviz.training.state import State


class Timeline(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        help = "Drag back to see an earlier moment. Moving a live slider there starts a branch."
        self.slider = described(Slider(), "Timeline", help)
        self.slider.actionTriggered.connect(lambda: session.scrub(self.slider.sliderPosition()))
        self.place = label(role="muted")
        self.place.setMinimumWidth(250)
        self.branches = choice("Path", "Return to a path that a branch left behind.", self._switch)
        self.setLayout(
            row(label("Timeline", "heading"), (self.slider, 1), self.branches, self.place, gap=12)
        )

    def refresh(self) -> None:
        session, run = self.session, self.session.run
        rows = run.history.rows
        self.slider.setMaximum(len(rows) - 1)
        if not self.slider.isSliderDown():
            self.slider.setValue(len(rows) - 1 if session.past is None else session.past)
        stages = [(row.step, None) for before, row in pairwise(rows) if row.stage != before.stage]
        events = [(int(x), COLOURS[1]) for x, _ in event_marks(run.history.events, run.settings)]
        self.slider.marks = [*stages, *events]
        self.slider.update()
        self.place.setText(_place(session.state))
        paths = [f"Path {index + 1}: {self._name(path)}" for index, path in enumerate(run.branches)]
        offer(self.branches, ["This path", *paths])
        self.branches.setVisible(bool(paths))

    def _name(self, path: History) -> str:
        marks = event_marks(path.events, self.session.run.settings)
        return f"{marks[-1][1] if marks else 'unsteered'}, {len(path.rows) - 1} steps"

    def _switch(self) -> None:
        if index := self.branches.currentIndex():
            self.branches.setCurrentIndex(0)
            self.session.switch_branch(index - 1)


def _place(state: State) -> str:
    place = f"iteration {state.iteration:,} of {state.budget.stop:,}"
    return f"{place}: {state.stop}" if state.stop and state.stop is not Stop.BUDGET else place
