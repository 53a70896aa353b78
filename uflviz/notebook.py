"""Runs and pages as pictures and tables in a notebook, and a progress bar for its kernel."""

import base64
import io
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from html import escape

from uflviz.analysis.diagram.parts import Network
from uflviz.analysis.images import picture
from uflviz.analysis.pages import Page, Table
from uflviz.reports.figures import draw_page
from uflviz.reports.verdict import judge
from uflviz.runs.record import Record

_MOST_ROWS = 40  # of a table
_REDRAW_SECONDS = 0.2


class Report(Page):
    """A page of findings that a notebook shows as pictures and tables."""

    def _repr_html_(self) -> str:
        drawn = [[item for item in row if not isinstance(item, Table)] for row in self.rows]
        tables = [_table(item) for item in self.items if isinstance(item, Table)]
        if any(drawn):
            draw_page(replace(self, caption="", rows=drawn), png := io.BytesIO(), "png")
            tables.insert(0, _image(png, "The pictures and charts", 720))
        return f"{''.join(tables)}<p>{escape(self.caption)}</p>"


class NetworkReport(Network):
    """A diagram that a notebook shows as a picture."""

    def _repr_html_(self) -> str:
        draw_page(self, png := io.BytesIO(), "png")
        return _image(png, "The network", 900)


def as_report(page: Page) -> Page:
    """Return the same page, able to show itself in a notebook."""
    kind: type[Page] = NetworkReport if isinstance(page, Network) else Report
    return kind(**{field.name: getattr(page, field.name) for field in fields(page)})


def run_html(run: Record) -> str:
    """Return the run's mosaic, verdict and results."""
    heading = f"<b>{escape(run.experiment.title)}</b>: {escape(run.layout.description)}"
    if not run.history.snapshots:
        return f"<p>{heading}. It has not begun.</p>"
    picture(run.scene().filter_tiles(), 400, 1000).save(png := io.BytesIO(), "PNG")
    results = [(name.replace("_", " "), f"{value:.6g}") for name, value in run.results().items()]
    parts = _image(png, "The filters", 480), _table(Table("", ("result", "value"), results))
    return (
        f"<p>{heading}</p><p>{escape(judge(run).text)}</p>"
        f'<div style="display:flex;flex-wrap:wrap;gap:2em;align-items:start">{"".join(parts)}</div>'
    )


def _image(png: io.BytesIO, words: str, width: int) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<img alt="{words}" style="max-width:min(100%,{width}px)" src="{source}">'


def _table(table: Table) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    lines = [line("th", table.header), *(line("td", row) for row in table.rows[:_MOST_ROWS])]
    if (more := len(table.rows) - _MOST_ROWS) > 0:
        lines.append(line("td", [f"{more:,} more rows"]))
    return f"<table><caption>{escape(table.title)}</caption>{''.join(lines)}</table>"


def progress_bar() -> Callable[[str, float], None]:
    """Return a function that redraws a bar, given words and a fraction. Only a kernel shows it."""
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        return lambda words, fraction: None
    handle, drawn = ipython.display.DisplayHandle(), 0.0

    def draw(words: str, fraction: float) -> None:
        nonlocal drawn
        if fraction == 1 or time.perf_counter() - drawn > _REDRAW_SECONDS:
            html = f'<progress value="{fraction:.3f}"></progress> {escape(words)}'
            bundle = {"text/html": html, "text/plain": f"{words} {fraction:.0%}"}
            (handle.update if drawn else handle.display)(bundle, raw=True)
            drawn = time.perf_counter()

    return draw
