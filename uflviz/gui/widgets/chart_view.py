"""A `Chart` drawn by pyqtgraph."""

import html
import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QShowEvent
from PySide6.QtWidgets import QGraphicsGridLayout, QSizePolicy, QWidget

from uflviz.analysis.pages import COLOURS, Chart, Series
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import label, tooltip
from uflviz.gui.widgets.layouts import column

_LINES = 4  # of text, for the labels of marks
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class _Axis(pg.AxisItem):  # type: ignore[misc]
    whole = False  # it counts things, so no tick lies between two integers

    def tickSpacing(self, low: float, high: float, size: float) -> Any:
        levels = super().tickSpacing(low, high, size)
        return [(math.ceil(gap) if self.whole else gap, offset) for gap, offset in levels]

    def logTickValues(self, low: float, high: float, size: float, linear: Any) -> Any:
        """Return round ticks that do not crowd: decades, or 1, 2, 5 within a narrow span."""
        if not 0 < high - low < 600:
            return []
        if high - low < 0.7:
            spacing = self.tickSpacing(10**low, 10**high, size)[0][0]
            multiples = np.arange(math.ceil(10**low / spacing), 10**high / spacing)
            return [(None, list(np.log10(spacing * multiples)))]
        room = 17 if self.orientation == "left" else 48  # pixels that a label needs
        stride = math.ceil((high - low) * room / max(size, 1))
        leads = (1, 2, 5) if (high - low) * room / 0.3 < size else (1,)
        decades = range(math.floor(low) // stride * stride, math.ceil(high) + 1, stride)
        return [(None, [decade + math.log10(lead) for decade in decades for lead in leads])]

    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        def short(value: float) -> str:
            if -3.01 < value < 4.5:
                return f"{10**value:.5g}"
            lead, power = f"{10**value:.1e}".split("e")
            exponent = str(int(power)).translate(_SUPERSCRIPT)
            return f"{float(lead):g}·10{exponent}".removeprefix("1·")

        return [short(value) for value in values]


class ChartView(QWidget):
    def __init__(self, parent: QWidget | None = None, heading: bool = True) -> None:
        """Without a heading it shows neither title nor legend: its owner does."""
        super().__init__(parent)
        self._title, self._legend = label(role="heading", wrap=True), label(role="small", wrap=True)
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._heading = heading
        self._catch_up = QTimer(self, singleShot=True)
        self._catch_up.timeout.connect(self._follow_theme)
        axes = {side: _Axis(side, maxTickLength=-3) for side in ("left", "bottom")}
        # Not a PlotWidget, whose hidden menu takes longer to build than all of this.
        self._view, self._plot = pg.GraphicsView(background=None), pg.ViewBox(enableMenu=False)
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._view.setAcceptDrops(False)  # they are the window's
        self._view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._plot.disableAutoRange()
        grid = QGraphicsGridLayout()
        grid.setContentsMargins(0, 7, 14, 0)
        grid.setSpacing(0)
        for item, place in ((axes["left"], (0, 0)), (self._plot, (0, 1)), (axes["bottom"], (1, 1))):
            grid.addItem(item, *place)
        whole = pg.GraphicsWidget()
        whole.setLayout(grid)
        self._view.setCentralItem(whole)
        for axis in axes.values():
            axis.linkToView(self._plot)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTextLevel=0, maxTickLevel=0, hideOverlappingLabels=False)
            axis.setTickDensity(1.3)
        self._axes = axes
        self._curves: list[Any] = []
        self._lines: list[Any] = []
        self._plot.sigResized.connect(self._place_labels)
        self._form: tuple[object, ...] = ()
        self._chart: Chart | None = None
        self._extent: Chart | None = None
        self.setLayout(column(self._title, self._legend, (self._view, 1), gap=2))
        self._title.setVisible(heading)
        self.setMinimumSize(130, 100)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(200, 120)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.StyleChange and self.isVisible():
            self._catch_up.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up.start()

    def _follow_theme(self) -> None:
        if self._chart and self._form[-2:] != (theme.colours(), theme.enlargement(self)):
            self.show_item(self._chart, self._extent)

    def show_item(self, chart: Chart, extent: Chart | None = None) -> None:
        """Show a chart. The axes also cover `extent`, so that they stay still as it grows."""
        self._chart, self._extent = chart, extent
        looks = [(series.label, series.style, series.colour) for series in chart.series]
        widths = chart.line_widths()
        axes = chart.x_label, chart.y_label, chart.log_x, chart.log_y
        form = axes, looks, widths, theme.colours(), theme.enlargement(self)
        if form != self._form:
            self._form = form
            self._restyle(chart, widths)
        self._title.setText(chart.title)
        self.setAccessibleName(chart.title)
        points = [_visible(series, chart) for series in chart.series]
        for curve, series, (x, y) in zip(self._curves, chart.series, points, strict=True):
            if series.style == "bars":
                base = min((y.min() - 0.3 for _, y in points if len(y)), default=0) * chart.log_y
                width = 0.85 * (np.diff(np.sort(x)).min() if len(x) > 1 else 1)
                curve.setOpts(x=x, y0=np.full(len(x), base), y1=y, width=width)
            else:
                curve.setData(x, y)
        self._set_range(chart, extent or chart)
        self._mark(chart)

    def _set_range(self, chart: Chart, extent: Chart) -> None:
        points = [_visible(series, chart) for series in (*chart.series, *extent.series)]
        xs, ys = (np.concatenate([np.empty(0), *(pair[i] for pair in points)]) for i in (0, 1))
        if not len(xs):
            return
        self._axes["bottom"].whole = not chart.log_x and not (xs % 1).any()
        reached = max((x.max() for x, _ in points[: len(chart.series)] if len(x)), default=0)
        xs = np.minimum(xs, 8 * 4 ** math.ceil(math.log(max(reached / 8, 1), 4)))  # grows by leaps
        if any(series.style == "bars" for series in chart.series):
            half = np.ptp(xs) / max(1, len(np.unique(xs)) - 1) / 2
            xs = np.array([xs.min() - half, xs.max() + half])
            ys = np.append(ys, ys.min() - 0.3 if chart.log_y else 0)
        if chart.y_range:
            ys = np.log10(chart.y_range) if chart.log_y else np.array(chart.y_range)
        x_span, y_span = (_span(values) for values in (xs, ys))
        self._plot.setRange(xRange=x_span, yRange=y_span, padding=0.03)

    def _restyle(self, chart: Chart, widths: list[int]) -> None:
        colours, font = theme.colours(), QFont(self.font())
        font.setPixelSize(size := round(11 * theme.enlargement(self)))
        for item in (*self._curves, *self._lines):
            self._plot.removeItem(item)
        self._lines, self._curves, legend = [], [], []
        for axis, text, log in (
            (self._axes["bottom"], chart.x_label, chart.log_x),
            (self._axes["left"], chart.y_label, chart.log_y),
        ):
            axis.logMode, axis.picture = log, None
            axis.setStyle(tickFont=font)
            axis.setPen(colours.faint)
            axis.setTextPen(colours.muted)
            axis.setLabel(tooltip(text), **{"color": colours.muted, "font-size": f"{size}px"})
            axis.resizeEvent()  # which alone centres a new label
        for index, series in enumerate(chart.series):
            colour = COLOURS[(index if series.colour is None else series.colour) % len(COLOURS)]
            self._curves.append(
                _curve(series, QColor(colour), widths[index] * self.devicePixelRatioF() * size / 11)
            )
            self._plot.addItem(self._curves[-1])
            if series.label:
                name = html.escape(series.label).replace(" ", "&nbsp;")
                legend.append(f'<span style="color:{colour}">●</span>&nbsp;{name}')
        self._legend.setText(" &nbsp; ".join(legend))
        self._legend.setVisible(self._heading and len(legend) > 1)

    def _mark(self, chart: Chart) -> None:
        colours = theme.colours()
        marks = [(x, text, False) for x, text in sorted(chart.events)]
        if chart.marker is not None and (chart.marker > 0 or not chart.log_x):
            marks.append((chart.marker, "", True))
        while len(self._lines) < len(marks):
            line = pg.InfiniteLine(
                label=" ", labelOpts={"color": colours.muted, "fill": colours.surface + "c0"}
            )
            line.label.textItem.document().setDocumentMargin(1)
            line.label.setFont(self._axes["left"].style["tickFont"])
            self._plot.addItem(line, ignoreBounds=True)
            self._lines.append(line)
        for index, line in enumerate(self._lines):
            line.setVisible(index < len(marks))
        for line, (x, text, cursor) in zip(self._lines, marks, strict=False):
            style = Qt.PenStyle.SolidLine if cursor else Qt.PenStyle.DashLine
            line.setPen(colours.text if cursor else colours.faint, style=style)
            line.setPos(math.log10(x) if chart.log_x else x)
            line.label.setVisible(bool(text))  # a hidden label ignores a new text
            line.label.setFormat(text)
        self._place_labels()

    def _place_labels(self) -> None:
        """Put each mark's label on the highest free line. Where they crowd, the latest get one."""
        (low, high), plot = self._plot.viewRange()[0], self._plot.size()
        taken: list[QRectF] = []
        for line in reversed([x for x in self._lines if x.isVisible() and x.label.format]):
            size = line.label.textItem.boundingRect().size()
            x = plot.width() * (line.value() - low) / (high - low)
            x -= size.width() * (x > plot.width() / 2)  # a label faces the middle
            boxes = (QRectF(QPointF(x, i * size.height()), size) for i in range(_LINES))
            free = [
                box
                for box in boxes
                if box.bottom() < plot.height() and not any(map(box.intersects, taken))
            ]
            line.label.setVisible(bool(free))
            if free:
                taken.append(free[0])
                line.label.setPosition(1 - free[0].center().y() / plot.height())


def _span(values: Any) -> tuple[float, float]:
    room = 0 if np.ptp(values) else abs(values[0]) / 10 or 1
    return values.min() - room * bool(values[0]), values.max() + room


def _visible(series: Series, chart: Chart) -> tuple[Any, Any]:
    """Return the finite points in the axes' units. pyqtgraph's log mode would skip bare curves."""
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    with np.errstate(all="ignore"):
        x, y = np.log10(x) if chart.log_x else x, np.log10(y) if chart.log_y else y
    finite = np.isfinite(x) & np.isfinite(y)
    return x[finite], y[finite]


def _curve(series: Series, colour: QColor, width: float) -> Any:
    if series.style == "bars":
        colour.setAlpha(170)
        return pg.BarGraphItem(x=[0], y0=[0], y1=[0], width=1, brush=colour, pen=pg.mkPen(None))
    if series.style == "points":
        return pg.ScatterPlotItem(size=6, brush=colour, pen=None)
    if series.style == "faint":
        colour.setAlpha(80)
    style = Qt.PenStyle.DashLine if series.style == "dashed" else Qt.PenStyle.SolidLine
    curve = pg.PlotCurveItem(pen=pg.mkPen(colour, width=width, style=style), antialias=True)
    if series.style != "dashed":
        curve.setSegmentedLineMode("on")  # five times faster for wide antialiased lines
    return curve
