"""The stages of a run that has several: their progress and accuracy. Choosing one shows it."""

from functools import partial

from PySide6.QtWidgets import QProgressBar, QPushButton, QSizePolicy

from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import button
from uflviz.gui.widgets.layouts import column, empty, row

_ACCURACY = "  100.0%"  # a button's share of the row allows for this after its name


class StageStrip(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._row = row(gap=6)
        self.setLayout(self._row)
        self.buttons: list[QPushButton] = []
        self._bars: list[QProgressBar] = []

    def rebuild(self) -> None:
        empty(self._row)
        self.buttons, self._bars = [], []
        for index, stage in enumerate(self.session.run.stages):
            help = f"Show the curves and filters of this stage: {stage.name}."
            chosen = button(stage.name, help, partial(self._choose, index))
            chosen.setCheckable(True)
            chosen.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            bar = QProgressBar(textVisible=False)
            bar.setAccessibleName(f"Progress of {stage.name}")
            self._row.addLayout(column(chosen, bar, gap=3), len(stage.name + _ACCURACY))
            self.buttons.append(chosen)
            self._bars.append(bar)

    def refresh(self) -> None:
        session, run = self.session, self.session.run
        state = session.selection.state
        for index, (chosen, bar) in enumerate(zip(self.buttons, self._bars, strict=True)):
            results = state.results[index] if index < len(state.results) else {}
            accuracy = f"  {results['test_accuracy']:.1%}" if "test_accuracy" in results else ""
            chosen.setText(run.stages[index].name + accuracy)
            chosen.setEnabled(index <= state.stage)
            chosen.setChecked(index == session.featured.state.stage)
            done = state.budget_used if index == state.stage else index < state.stage
            bar.setValue(round(100 * done))

    def _choose(self, index: int) -> None:
        """Show a stage. Choosing the one that is being trained follows the training again."""
        state = self.session.run.state
        self.session.selection.stage = (
            None if index == state.stage and not state.finished else index
        )
        self.refresh()
