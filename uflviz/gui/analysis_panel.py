"""The Analysis and Unit tabs: pages of findings about the moment on screen."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from uflviz.analysis.pages import Page
from uflviz.errors import InputError
from uflviz.gui.page_view import PageView
from uflviz.gui.panel import Panel
from uflviz.gui.session import Session
from uflviz.gui.widgets import STRETCH, action, button, choice, column, offer, row, tool
from uflviz.runs.run import Run
from uflviz.training.experiment import View
from uflviz.training.scene import Probe

_MEASURING = Page("Measuring…")


class AnalysisPanel(Panel):
    def __init__(self, session: Session, views_of: Callable[[Run], Sequence[View]]) -> None:
        super().__init__(session)
        self._views_of = views_of
        self._views: Sequence[View] = ()
        self.job, self._costly_job = session.job(self), session.job(self, awaited=True)
        self._costly_job.ended.connect(self._note_no_result)
        session.opened.connect(self._costly_job.cancel)
        self.page = PageView()
        self.view = choice("Finding", "What to measure.", self._begin)
        self.compute = button(
            "Measure again", "Measure the weights as they are now.", self._measure
        )
        help = "Write this page as a picture, or its table as CSV."
        save = action(
            self,
            "Save this page",
            help,
            lambda: session.wants_export.emit(self.page.page, self._chosen().name),
        )
        top = row(self.view, self.compute, STRETCH, tool(save, "tray-arrow-down", "quiet"))
        self.setLayout(column(top, (self.page, 1), gap=6))

    def _chosen(self) -> View:
        return self._views[self.view.currentIndex()]

    def rebuild(self) -> None:
        self._views = self._views_of(self.session.run)
        offer(self.view, [view.title for view in self._views])
        self.view.setVisible(len(self._views) > 1)
        if self._chosen().on_demand:
            self.view.setCurrentIndex(0)
        self._begin()

    def choose(self, name: str) -> None:
        self.view.setCurrentIndex([view.name for view in self._views].index(name))
        self._begin()

    def _begin(self) -> None:
        self.job.cancel()
        self.compute.setVisible(self._chosen().on_demand)
        self.page.show_page(_MEASURING)
        self._costly_job.cancel()
        self._measure()

    def _note_no_result(self) -> None:
        if self._chosen().on_demand and self.page.page is _MEASURING:
            self.page.show_page(Page("Nothing was measured."))

    def refresh(self) -> None:
        if not self._chosen().on_demand:
            self._measure(unhurried=self.session.training)

    def _measure(self, unhurried: bool = False) -> None:
        session, view = self.session, self._chosen()
        scene, probe = session.scene, Probe(session.example, unit=session.unit)

        def page() -> Page:
            try:
                found = view.page(scene, probe).rendered()
            except InputError as reason:  # such as a stage that has not been reached
                return Page(str(reason))
            when = f" (Measured at iteration {scene.state.iteration:,}.)" * view.on_demand
            return replace(found, caption=found.caption + when)

        (self._costly_job if view.on_demand else self.job).ask(page, self.page.show_page, unhurried)
