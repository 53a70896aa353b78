"""The right column: the formula with each term's value, and the curves."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel

from uflviz.analysis.pages import COLOURS, Chart, Page
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.chart_view import ChartView
from uflviz.gui.widgets.controls import choice, label, offer, short_label
from uflviz.gui.widgets.layouts import STRETCH, column, empty, row
from uflviz.gui.widgets.page_view import PageView
from uflviz.reports.curves import COST, curve_chart, curve_groups
from uflviz.run import Run
from uflviz.training.experiment import Capability
from uflviz.training.scene import Probe
from uflviz.training.stage import Term
from uflviz.training.state import State

_LONG_HISTORY = 2000  # rows; beyond this, reading them for every frame would slow the training


class CurvesPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._job = session.job(self, "Drawing the curves")
        self._title = label(role="heading")
        self.group = choice("Curve", "Choose which measurement to draw.", self.refresh)
        self._legend = QGridLayout()
        self._legend.setVerticalSpacing(2)
        self.group.setMaximumWidth(200)
        self.values: dict[str, QLabel] = {}
        self._terms: list[Term] = []
        self.chart = ChartView(heading=False)
        heading = row(self._title, STRETCH, self.group)
        self.setLayout(column(heading, self._legend, (self.chart, 1), gap=6, margin=12))
        self.setProperty("role", "card")

    def refresh(self) -> None:
        session, state = self.session, self.session.featured.state
        groups = curve_groups(session.run.stages[state.stage].terms)
        if not groups:
            return
        offer(self.group, [group[0].label for group in groups])
        self.group.setVisible(len(groups) > 1)
        terms = groups[self.group.currentIndex()]
        run, rewound = session.run.copy(), session.selection.past is not None
        self._job.ask(
            lambda: (
                curve_chart(run, state.stage, terms, state.step if rewound else None),
                [_latest(run, state, term.metric) for term in terms],
            ),
            lambda made: self._show(terms, *made),
            unhurried=session.playback.training and len(run.history.rows) > _LONG_HISTORY,
        )

    def _show(self, terms: list[Term], chart: Chart, values: Iterable[float | None]) -> None:
        if terms != self._terms:
            self._write_formula(terms)
        for shown, value in zip(self.values.values(), values, strict=True):
            shown.setText("" if value is None else f"{value:#.4g}".rstrip("."))
        self.chart.show_item(chart)

    def _write_formula(self, terms: list[Term]) -> None:
        """Write the legend as a sum: J, then = the first term, + the second, and so on."""
        self._terms = terms
        self._title.setText("Cost" if terms[0].formula or terms[0] is COST else "Progress")
        empty(self._legend)
        self.values = {}
        for index, term in enumerate(terms):
            dot, value = label("●"), label()
            dot.setStyleSheet(f"color: {COLOURS[index % len(COLOURS)]}")
            value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            value.setAccessibleName(term.label)
            value.setMinimumWidth(value.fontMetrics().horizontalAdvance("0.00000000"))
            sign = ("", "= ", "+ ")[min(index, 2)]
            cells = (dot, short_label(sign + term.label), short_label(term.formula, "small"), value)
            for place, cell in enumerate(cells):
                self._legend.addWidget(cell, index, place)
            self.values[term.metric] = value
        self._legend.setColumnStretch(2, 1)


def _latest(run: Run, state: State, metric: str) -> float | None:
    """Return the metric's last value up to this state. Not every step measures every metric."""
    rows = (row for row in run.history.rows[state.step :: -1] if row.stage == state.stage)
    return next((row.metrics[metric] for row in rows if metric in row.metrics), None)


def is_solved_at_once(run: Run) -> bool:
    """Return whether the run has a closed form. Its first view's charts then replace the curves."""
    return Capability.CLOSED_FORM in run.experiment.capabilities and bool(run.experiment.views)


class SolutionPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._job, self.page = session.job(self, "Measuring"), PageView()
        self.page.caption.hide()
        self.setLayout(column(self.page, margin=12))
        self.setProperty("role", "card")

    def refresh(self) -> None:
        view, scene = self.session.run.experiment.views[0], self.session.scene
        self._job.ask(lambda: _charts(view.page(scene, Probe())), self.page.show_page)


def _charts(page: Page) -> Page:
    return replace(page, rows=[[item] for item in page.items if isinstance(item, Chart)])
