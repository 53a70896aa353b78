"""The Analysis and Unit tabs: pages of findings about the moment on screen."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from uflviz.analysis.pages import Page
from uflviz.errors import InputError
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import action, arrow_move, button, choice, offer, short_label, tool
from uflviz.gui.widgets.layouts import STRETCH, Part, column, row
from uflviz.gui.widgets.page_view import PageView
from uflviz.reports.views import UNIT, views_of
from uflviz.training.experiment import View
from uflviz.training.scene import Probe

GRADIENT = "gradient"  # the one finding that is not about the weights on screen
_MEASURING = Page("Measuring…")


class _FindingPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shown: View = UNIT
        self.page, self.job = PageView(), session.job(self, "Measuring")
        self.job.ended.connect(self._note_no_result)

    def _lay_out(self, *controls: Part) -> None:
        save = self.page.save_button(lambda it: self.session.wants_export.emit(it, self.shown.name))
        self.setLayout(column(row(*controls, STRETCH, save, gap=6), (self.page, 1), gap=6))

    def _begin(self, view: View) -> None:
        self.shown = view
        self.job.cancel()
        self.page.show_page(_MEASURING)

    def _note_no_result(self) -> None:
        if self.page.page is _MEASURING:
            self.page.show_page(Page("Nothing was measured."))

    def refresh(self) -> None:
        if not self.shown.on_demand:
            self._measure(
                unhurried=self.session.playback.training and self.page.page is not _MEASURING
            )

    def _measure(self, unhurried: bool = False) -> None:
        session, view = self.session, self.shown
        scene = session.featured if view is UNIT else session.scene
        probe = Probe(session.selection.example, unit=session.selection.unit)

        def page() -> Page:
            try:
                found = view.page(scene, probe).rendered()
            except InputError as reason:  # such as a stage that has not been reached
                return Page(str(reason))
            dated = view.on_demand and view.name != GRADIENT
            when = f" (Measured at iteration {scene.state.iteration:,}.)" * dated
            return replace(found, caption=found.caption + when)

        self.job.ask(page, self.page.show_page, unhurried)


class AnalysisPanel(_FindingPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._views: list[View] = []
        self.view = choice("Analysis", "Choose what to measure.", self._chosen)
        self.compute = button(
            "Measure again", "Measure the weights as they are now.", self._measure
        )
        self._lay_out(self.view, self.compute)

    def rebuild(self) -> None:
        self._views = [view for view in views_of(self.session.run.experiment) if view is not UNIT]
        offer(self.view, [view.title for view in self._views])
        if self._views[self.view.currentIndex()].on_demand:
            self.view.setCurrentIndex(0)
        self._begin(self._views[self.view.currentIndex()])

    def choose(self, name: str) -> None:
        self.view.setCurrentIndex([view.name for view in self._views].index(name))
        self._chosen()

    def _chosen(self) -> None:
        self._begin(self._views[self.view.currentIndex()])
        self._measure()

    def _begin(self, view: View) -> None:
        self.compute.setVisible(view.on_demand)
        super()._begin(view)


class UnitPanel(_FindingPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        before = action(
            self, "Previous unit", "Show the previous unit. (Left)", partial(self._move, -1)
        )
        after = action(self, "Next unit", "Show the next unit. (Right)", partial(self._move, 1))
        hint = short_label("The arrow keys also move from unit to unit.", "small")
        self._lay_out(tool(before, "chevron-left"), tool(after, "chevron-right"), hint)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def rebuild(self) -> None:
        self._begin(UNIT)

    def _move(self, by: int) -> None:
        selection = self.session.selection
        selection.unit = (selection.unit + by) % len(self.session.featured.filters)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := arrow_move(event):
            self._move(sum(move))
        else:
            super().keyPressEvent(event)
