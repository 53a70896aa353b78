"""The right column: the formula with each term's value, and the curves."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel

from uflviz.analysis.pages import COLOURS
from uflviz.gui.chart_view import ChartView
from uflviz.gui.panel import Panel
from uflviz.gui.session import Session
from uflviz.gui.widgets import STRETCH, choice, column, empty, label, offer, row
from uflviz.runs.curves import COST, curve_chart, curve_groups
from uflviz.training.stage import Term


class CurvesPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._title = label(role="heading")
        self.group = choice("Curve", "Which measurement to draw.", self.refresh)
        self._legend = QGridLayout()
        self._legend.setVerticalSpacing(2)
        self.values: dict[str, QLabel] = {}
        self._terms: list[Term] = []
        self.chart = ChartView(heading=False)
        heading = row(self._title, STRETCH, self.group)
        self.setLayout(column(heading, self._legend, (self.chart, 1), gap=6, margin=12))
        self.setProperty("role", "card")

    def refresh(self) -> None:
        session, state = self.session, self.session.scene.state
        groups = curve_groups(session.run.stages[state.stage].terms)
        offer(self.group, [group[0].label for group in groups])
        self.group.setVisible(len(groups) > 1)
        terms = groups[self.group.currentIndex()]
        if terms != self._terms:
            self._write_formula(terms)
        rows = session.run.history.rows[: state.step + 1]
        for metric, shown in self.values.items():
            own = (r.metrics for r in reversed(rows) if r.stage == state.stage)
            value = next((metrics[metric] for metrics in own if metric in metrics), None)
            shown.setText("" if value is None else f"{value:#.4g}".rstrip("."))
        cursor = None if session.past is None else state.step
        self.chart.show_item(curve_chart(session.run, state.stage, terms, cursor))

    def _write_formula(self, terms: list[Term]) -> None:
        """The formula runs down the legend: J, then = the first term, + the second, and so on."""
        self._terms = terms
        self._title.setText("Cost" if terms[0].formula or terms[0] is COST else "Progress")
        empty(self._legend)
        self.values = {}
        for index, term in enumerate(terms):
            dot, value = label("●"), label()
            dot.setStyleSheet(f"color: {COLOURS[index % len(COLOURS)]}")
            value.setAlignment(Qt.AlignmentFlag.AlignRight)
            value.setAccessibleName(term.label)
            value.setMinimumWidth(value.fontMetrics().horizontalAdvance("0.00000000"))
            sign = ("", "= ", "+ ")[min(index, 2)]
            cells = (dot, label(sign + term.label), label(term.formula, "small"), value)
            for place, cell in enumerate(cells):
                self._legend.addWidget(cell, index, place)
            self.values[term.metric] = value
        self._legend.setColumnStretch(2, 1)
