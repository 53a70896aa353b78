"""The centre's tabs. Each is built when first shown, and offered by what the experiment can do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QStackedLayout, QTabBar, QWidget

from uflviz.gui.panels.analysis import AnalysisPanel, UnitPanel
from uflviz.gui.panels.classify import ClassifyPanel
from uflviz.gui.panels.compare import ComparePanel
from uflviz.gui.panels.explain import ExplainPanel
from uflviz.gui.panels.filters import FiltersPanel
from uflviz.gui.panels.stepper import Stepper
from uflviz.gui.panels.sweep import SweepPanel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import action, column, described, native
from uflviz.run import Run
from uflviz.sweeps.folder import SweepFolder
from uflviz.training.experiment import Capability


@dataclass(frozen=True)
class Tab:
    title: str
    build: Callable[[Session], QWidget]
    suits: Callable[[Run], bool] = lambda run: True
    on_request: bool = False  # absent until asked for, so that the first screen stays calm
    wide: bool = False  # takes the room of the right column too


def _classifies(run: Run) -> bool:
    return Capability.CLASSIFIES in run.experiment.capabilities and run.layout.classes is not None


TABS = (
    Tab("Filters", FiltersPanel),
    Tab("Step through", Stepper, lambda run: bool(run.experiment.walkthroughs)),
    Tab("Classify", ClassifyPanel, _classifies),
    Tab("Analysis", AnalysisPanel),
    Tab("Explain", ExplainPanel, lambda run: run.experiment.explanation is not None),
    Tab("Unit", UnitPanel, on_request=True),
    Tab("Compare", ComparePanel, on_request=True, wide=True),
    Tab("Sweep", SweepPanel, on_request=True, wide=True),
)


class Tabs(QFrame):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.bar = described(QTabBar(expanding=False), "Panels", "What the centre shows.")
        self.panels: dict[str, QWidget] = {}
        self._stack = QStackedLayout()
        for index, tab in enumerate(TABS):
            self.bar.addTab(tab.title)
            self._set_offered(index, not tab.on_request)
            keys = f"Ctrl+{index + 1}"
            self.bar.setTabToolTip(index, native(keys))
            action(self, tab.title, "", partial(self.show_tab, tab.title), keys)
        self.bar.currentChanged.connect(self._switch)
        self.setLayout(column(self.bar, (self._stack, 1)))
        self._switch()
        filters = self.panels["Filters"]
        assert isinstance(filters, FiltersPanel)
        self.extras = (self.bar, filters.footer)
        session.opened.connect(self._offer)
        session.wants_tab.connect(self.show_tab)
        session.wants_contrast.connect(self._contrast)
        session.wants_sweep.connect(self._reopen_sweep)

    @property
    def current(self) -> Tab:
        return TABS[self.bar.currentIndex()]

    def show_tab(self, title: str) -> None:
        index = [tab.title for tab in TABS].index(title)
        if TABS[index].suits(self._session.run) and not self.bar.isHidden():
            self._set_offered(index, True)
            self.bar.setCurrentIndex(index)
            self.panels[title].setFocus()

    def _contrast(self, run: Run) -> None:
        self.show_tab("Compare")
        comparison = self.panels["Compare"]
        assert isinstance(comparison, ComparePanel)
        comparison.contrast(run)

    def _reopen_sweep(self, folder: Path, sweep: SweepFolder) -> None:
        self.show_tab("Sweep")
        panel = self.panels["Sweep"]
        assert isinstance(panel, SweepPanel)
        panel.reopen(folder, sweep)

    def _offer(self) -> None:
        if not self.current.suits(self._session.run):
            self.bar.setCurrentIndex(0)
        for index, tab in enumerate(TABS):
            if not tab.on_request:
                self._set_offered(index, tab.suits(self._session.run))

    def _set_offered(self, index: int, offered: bool) -> None:
        # Qt forgets that the bar needs laying out if a later call changes nothing.
        if offered != self.bar.isTabVisible(index):
            self.bar.setTabVisible(index, offered)

    def _switch(self) -> None:
        tab = self.current
        if tab.title not in self.panels:
            self.panels[tab.title] = panel = tab.build(self._session)
            self._stack.addWidget(panel)
        self.changed.emit()
        self._stack.setCurrentWidget(self.panels[tab.title])
