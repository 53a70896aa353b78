"""A grid of runs over one or two settings, filling in as they finish."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy

from uflviz import api
from uflviz.analysis.pages import COLOURS, Tiles
from uflviz.errors import InputError
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import (
    button,
    choice,
    described,
    label,
    offer,
    short_label,
    text_box,
    tooltip,
)
from uflviz.gui.widgets.dialogs import ask_to_open
from uflviz.gui.widgets.layouts import STRETCH, Part, column, frame, refill, row
from uflviz.gui.widgets.picture import Picture
from uflviz.runs.options import SEED
from uflviz.sweeps.folder import CellResult, Grid, SweepFolder, cells_of
from uflviz.sweeps.grid import Sweep
from uflviz.sweeps.recent import clear_old_sweeps, copy_sweep, new_sweep_folder
from uflviz.sweeps.values import suggested_values
from uflviz.training.experiment import Experiment
from uflviz.training.kinds import show
from uflviz.training.settings import Setting

_NONE = "(none)"
_MOST_VALUES = 10
# Results that any experiment may have, with 1 where more is better and -1 where less is.
_SCORES = {"test_accuracy": 1, "dead_units": -1, "cost": -1}


class _Cell(QPushButton):
    def __init__(self, name: str) -> None:
        super().__init__(autoDefault=True)
        self.setEnabled(False)
        described(self, name, f"{name}. Click to open it as a live run.")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.result: CellResult | None = None
        self.shade = 0.0

    def fill(self, result: CellResult) -> None:
        self.result, picture, self._value = result, Picture(), label()
        if result.filters is not None:
            picture.show_tiles(Tiles.of_filters(result.filters, result.layout))
        self.setLayout(row((picture, 1), self._value, margin=5))
        self.setEnabled(result.filters is not None)
        if result.error:
            self.setToolTip(tooltip(result.error))

    def show_value(self, text: str, shade: float) -> None:
        self._value.setText(text)
        if shade != self.shade:
            self.shade = shade
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        colour = QColor(COLOURS[0])
        colour.setAlphaF(0.45 * self.shade)
        with QPainter(self) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 6, 6)


class SweepPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.job = session.job(self, "Sweeping", awaited=True)
        self.cells: list[_Cell] = []
        self._folder: Path | None = None  # that of the sweep on screen
        self._offered: object = None
        self._scores: dict[str, int] = {}
        self._subject = ""
        self._settings: dict[str, Setting[Any]] = {}  # those that can vary, by their titles
        self.axes, top = [], list[Part]()
        for index, name in enumerate(("Rows", "Columns")):
            setting = choice(
                name,
                f"Choose the setting that the {name.lower()} vary.",
                partial(self._suggest, index),
            )
            values = text_box(
                f"Values of the {name.lower()}", "Type values with spaces or commas between them."
            )
            values.returnPressed.connect(self.start)
            values.textEdited.connect(self._preview)
            top += [label(name, "muted"), setting, (values, 1)]
            self.axes.append((setting, values))
        self.shade_by = choice("Shade by", "Choose the result that shades the cells.", self._shade)
        run = button(
            "Sweep",
            "Train a run for each cell, with the other settings as they are.",
            self.start,
            "primary",
        )
        self._keep = button(
            "Save…", "Copy the sweep's runs, table and picture to a folder.", self._ask_to_keep
        )
        self._hint = label(
            "Choose the values and press Sweep. Each cell is a whole run.", "muted", wrap=True
        )
        self._shading = frame(row(label("Shade by", "muted"), self.shade_by, self._keep))
        self._shading.hide()
        foot = row((self._hint, 1), self._shading)
        self._body = column(STRETCH)
        self.setLayout(column(row(*top, run, gap=6), (self._body, 1), foot))

    def rebuild(self) -> None:
        run = self.session.run
        if self._offered != (run.experiment.name, run.preset):
            self._offered = (run.experiment.name, run.preset)
            settings = [*sorted(run.settings.in_use(), key=lambda each: not each.live), SEED]
            self._settings = {each.title: each for each in settings}
            for index, (setting, _) in enumerate(self.axes):
                offer(setting, [*self._settings] + [_NONE] * index)
                setting.setCurrentIndex(index)
                self._suggest(index, preview=bool(index))

    def _suggest(self, index: int, preview: bool = True) -> None:
        setting, values = self.axes[index]
        chosen = self._settings.get(setting.currentText())
        values.setText(" ".join(map(show, suggested_values(chosen))) if chosen else "")
        if preview:
            self._preview()

    def _preview(self) -> None:
        """Show the grid that Sweep would fill, unless an earlier sweep's results are on screen."""
        if self._folder is None:
            with suppress(InputError):  # it is half typed
                self._lay_out(self._sweep().grid)

    def start(self) -> None:
        try:
            sweep = self._sweep()
        except InputError as error:
            self.session.complain(error)
            return
        self.job.cancel()
        self.session.said.emit("", "note")
        self._lay_out(sweep.grid)
        self._prepare_shading(sweep.experiment, sweep.preset)
        self._folder = folder = new_sweep_folder()
        self.job.stream(lambda: _trained(sweep, folder), self._fill)

    def reopen(self, folder: Path, sweep: SweepFolder) -> None:
        """Show a kept sweep, one of whose cells is the run on screen."""
        self.job.cancel()
        self._folder = folder
        self._lay_out(sweep.grid)
        self._prepare_shading(self.session.run.experiment, self.session.run.preset)
        for result in sweep.results.values():
            self._fill(result)
        for (setting, values), name in zip_longest(self.axes, sweep.grid):
            setting.setCurrentText(self._title(name) if name else _NONE)
            values.setText(" ".join(map(show, sweep.grid.get(name, ()))))

    def _prepare_shading(self, experiment: Experiment, preset: str) -> None:
        """Prepare to shade a new sweep by the result that best tells good runs from poor ones."""
        self._scores = {"edge_detectors": 1, **experiment.scores, **_SCORES}
        self._subject = f"{experiment.title}, preset {preset}."
        self.shade_by.clear()
        self._hint.setText(self._subject)

    def _sweep(self) -> Sweep:
        run = self.session.run
        typed = [(self._settings.get(box.currentText()), text.text()) for box, text in self.axes]
        chosen = [(setting.name, text) for setting, text in typed if setting]
        grid = {name: _words(text, run.settings.values.get(name)) for name, text in chosen}
        if len(grid) < len(chosen):
            raise InputError("The rows and the columns must vary different settings.")
        if max(map(len, grid.values())) > _MOST_VALUES:
            raise InputError(
                f"At most {_MOST_VALUES} rows and columns fit here. `uflviz sweep` takes more."
            )
        return Sweep(run.experiment, run.preset, run.settings, run.seed, run.source.origin, grid)

    def _title(self, name: str, short: bool = False) -> str:
        settings = self.session.run.settings
        if name not in settings.declared:
            return name if short else SEED.title
        return settings.short_name(name) if short else settings.declared[name].title

    def _lay_out(self, varied: Grid) -> None:
        grid = QGridLayout()
        grid.setSpacing(4)
        *rows, columns = (
            [f"{self._title(name, short=True)} = {show(value)}" for value in values]
            for name, values in varied.items()
        )
        for index, text in enumerate(columns, 1):
            heading = short_label(text, "heading")
            heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
            heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(heading, 0, index)
            grid.setColumnStretch(index, 1)
        for index, text in enumerate(rows[0] if rows else [""], 1):
            grid.addWidget(label(text, "heading"), index, 0)
            grid.setRowStretch(index, 1)
        self.cells = [
            _Cell(", ".join(f"{k} {show(v)}" for k, v in cell.items())) for cell in cells_of(varied)
        ]
        for index, cell in enumerate(self.cells):
            grid.addWidget(cell, 1 + index // len(columns), 1 + index % len(columns))
            cell.clicked.connect(partial(self._open, cell))
        refill(self._body, grid)

    def _fill(self, result: CellResult) -> None:
        self.cells[result.index].fill(result)
        if result.results:
            names = dict.fromkeys(
                name for name in (*self._scores, *result.results) if name in result.results
            )
            offer(self.shade_by, [name.replace("_", " ") for name in names])
        self._shading.show()
        self._shade()

    def _shade(self) -> None:
        metric = self.shade_by.currentText().replace(" ", "_")
        done = [(cell, cell.result) for cell in self.cells if cell.result]
        values = np.array([np.nan if r.error else r.results.get(metric, np.nan) for _, r in done])
        values = np.array([float(f"{value:.4g}") for value in values])  # as the cells show them
        sign = self._scores.get(metric, 1)
        known = np.unique(sign * values[np.isfinite(values)])
        meaning = "better" if metric in self._scores else "higher"
        self._hint.setText(
            f"{self._subject} The stronger the blue, the {meaning} the result. "
            "Click a cell to open it."
        )
        for (cell, result), value in zip(done, values, strict=True):
            # By rank, so that one extreme cell does not make the others look alike.
            rank = np.searchsorted(known, sign * value) if np.isfinite(value) else 0
            share = rank / max(1, len(known) - 1)
            text = "failed" if result.error else f"{value:.4g}".replace("nan", "")
            cell.show_value(text, float(share))

    def _open(self, cell: _Cell) -> None:
        if result := cell.result:
            own = self.session.run.experiment
            self.session.load(lambda: api.load(result.folder, own))
            self.session.wants_tab.emit("Filters")

    def _ask_to_keep(self) -> None:
        def keep(place: Path) -> None:
            assert self._folder is not None  # the button shows only after a sweep
            self.session.save(partial(copy_sweep, self._folder, place))

        ask_to_open(self, "Choose where the sweep's folder goes", keep, folder=True)


def _words(text: str, like: object) -> list[str]:
    """Return the typed values. Commas separate them, except in a list of layers' sizes."""
    spaced = text.replace(";", " ") if isinstance(like, tuple) else re.sub("[,;]", " ", text)
    return [word.strip(",") for word in spaced.split()]


def _trained(sweep: Sweep, folder: Path) -> Iterator[CellResult]:
    clear_old_sweeps()
    with closing(sweep.run(folder)) as results:
        yield from results
