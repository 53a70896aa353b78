"""The centre's tabs. Each is built when first shown, and offered by what the experiment can do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QTabBar, QWidget

from uflviz.gui.panels.analysis import AnalysisPanel, UnitPanel
from uflviz.gui.panels.classify import ClassifyPanel
from uflviz.gui.panels.compare import ComparePanel
from uflviz.gui.panels.denoise import DenoisePanel
from uflviz.gui.panels.explain import ExplainPanel
from uflviz.gui.panels.filters import FiltersPanel
from uflviz.gui.panels.lesson import LessonPanel
from uflviz.gui.panels.my_code import MyCodePanel
from uflviz.gui.panels.network import NetworkPanel
from uflviz.gui.panels.stepper import Stepper
from uflviz.gui.panels.sweep import SweepPanel
from uflviz.gui.playback.session import Session
from uflviz.gui.shell.menus import any_run, has_data
from uflviz.gui.widgets.controls import described, tooltip
from uflviz.gui.widgets.layouts import column, stacked
from uflviz.run import Run
from uflviz.training.experiment import Capability


@dataclass(frozen=True)
class Tab:
    """One line of `TABS` gives a panel its tab, and its entry in the View menu."""

    title: str
    build: Callable[[Session], QWidget]
    help: str
    keys: str = ""
    suits: Callable[[Run], bool] = any_run
    on_request: bool = False  # absent until asked for, so that the first screen stays simple
    wide: bool = False  # takes the room of the right column too
    steered: bool = True  # the run's settings affect what it shows
    verdict: bool = False  # has the verdict above it
    plays: bool = False  # has a Play button of its own, which then is the prominent one


def _classifies(run: Run) -> bool:
    return Capability.CLASSIFIES in run.experiment.capabilities and run.layout.classes is not None


def _restores(run: Run) -> bool:
    return run.experiment.restorer is not None


def _has_explanation(run: Run) -> bool:
    return run.experiment.explanation is not None


def _has_lessons(run: Run) -> bool:
    return bool(run.experiment.lessons)


def _has_assignments(run: Run) -> bool:
    return bool(run.experiment.assignments)


TABS = (
    Tab("Filters", FiltersPanel, "See what each unit has learned.", "Ctrl+1", verdict=True),
    Tab("Network", NetworkPanel, "See an input pass through the model.", "Ctrl+2", has_data),
    Tab("Step through", Stepper, "Follow one input, step by step.", "Ctrl+3", has_data, plays=True),
    Tab("Classify", ClassifyPanel, "See which classes are confused.", "Ctrl+4", _classifies),
    Tab(
        "Denoise",
        DenoisePanel,
        "Remove a photo's noise, or fill in what you paint over.",
        "Ctrl+Shift+D",
        _restores,
        wide=True,
        steered=False,
    ),
    Tab("Analysis", AnalysisPanel, "Measure what has been learned.", "Ctrl+5"),
    Tab("Explain", ExplainPanel, "Read the idea, and take a lesson.", "Ctrl+6", _has_explanation),
    Tab("Compare", ComparePanel, "Put up to four runs side by side.", "Ctrl+7", wide=True),
    Tab(
        "Sweep",
        SweepPanel,
        "Train a grid of runs over two settings.",
        "Ctrl+8",
        has_data,
        wide=True,
    ),
    Tab(
        "Lesson",
        LessonPanel,
        "Predict a result, and test it.",
        "Ctrl+0",
        _has_lessons,
        on_request=True,
        wide=True,
    ),
    Tab(
        "Check my code",
        MyCodePanel,
        "Check the cost function that you wrote, and train with it.",
        "Ctrl+Shift+G",
        _has_assignments,
        on_request=True,
        wide=True,
    ),
    Tab("Unit", UnitPanel, "Inspect one unit.", "Ctrl+9", on_request=True),
)
_TITLES = [tab.title for tab in TABS]


class Tabs(QFrame):
    changed = Signal()

    def __init__(self, session: Session, verdict: QWidget) -> None:
        super().__init__()
        self._session, self._verdict = session, verdict
        self.bar = described(QTabBar(expanding=False), "Panels", "Choose what the centre shows.")
        self.filters = FiltersPanel(session)
        self.panels: dict[str, QWidget] = {"Filters": self.filters}
        self._stack = stacked(self.filters)
        for index, tab in enumerate(TABS):
            self.bar.addTab(tab.title)
            self._set_offered(index, not tab.on_request)
            self.bar.setTabToolTip(index, tooltip(tab.help, tab.keys))
        self.bar.currentChanged.connect(self._switch)
        # A large panel, even a hidden one, must not squeeze the others.
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(column(self.bar, verdict, (self._stack, 1)))
        session.opened.connect(self._offer)
        session.wants_tab.connect(self.show_tab)
        session.wants_view.connect(lambda name: self._opened("Analysis").choose(name))
        session.wants_lesson.connect(lambda lesson: self._opened("Lesson").begin(lesson))
        session.wants_sweep.connect(
            lambda folder, sweep: self._opened("Sweep").reopen(folder, sweep)
        )
        session.lesson_ended.connect(self._end_lesson)

    @property
    def current(self) -> Tab:
        return TABS[self.bar.currentIndex()]

    def show_tab(self, title: str) -> None:
        index = _TITLES.index(title)
        if TABS[index].suits(self._session.run):
            self._set_offered(index, True)
            self.bar.setCurrentIndex(index)
            self.panels[title].setFocus()

    def _opened(self, title: str) -> Any:
        """Show a tab, and return its panel."""
        self.show_tab(title)
        return self.panels[title]

    def _end_lesson(self) -> None:
        if self.current.title == "Lesson":
            self.show_tab("Filters")
        self._set_offered(_TITLES.index("Lesson"), False)

    def _offer(self) -> None:
        if not self.current.suits(self._session.run):
            self.bar.setCurrentIndex(0)
        for index, tab in enumerate(TABS):
            wanted = not tab.on_request or self.bar.isTabVisible(index)
            self._set_offered(index, wanted and tab.suits(self._session.run))

    def _set_offered(self, index: int, offered: bool) -> None:
        # Qt forgets that the bar needs laying out if a later call changes nothing.
        if offered != self.bar.isTabVisible(index):
            self.bar.setTabVisible(index, offered)

    def _switch(self) -> None:
        tab = self.current
        if tab.title not in self.panels:
            self.panels[tab.title] = panel = tab.build(self._session)
            self._stack.addWidget(panel)
        self._verdict.setVisible(tab.verdict)
        self.changed.emit()
        self._stack.setCurrentWidget(self.panels[tab.title])
