"""The gallery's list of recent runs and sweeps, each of which can be reopened or kept for good."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QSizePolicy, QWidget

from uflviz import api
from uflviz.errors import InputError
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import button, described, icon, label
from uflviz.gui.widgets.layouts import STRETCH, column, frame, refill, row
from uflviz.run import Run
from uflviz.runs.recent import Recent, keep_for_good, recent_runs
from uflviz.sweeps.folder import SweepFolder
from uflviz.sweeps.recent import recent_sweeps

_COLUMNS = 4


class RecentList(QFrame):
    """It shows the newest in one row, and all of them on request. While empty, it is hidden."""

    def __init__(self, session: Session, open_run: Callable[[Path], object]) -> None:
        super().__init__()
        self._session, self._open_run = session, open_run
        self._entries: list[Recent] = []
        self.buttons: list[QPushButton] = []
        self.pins: list[QPushButton] = []
        self._listing = session.job(self, "Listing the recent runs")
        self._opening = session.job(self, "Opening the sweep", awaited=True)
        self.show_all = button("Show all", "List every kept run and sweep.", self._lay_out, "quiet")
        self.show_all.setCheckable(True)
        self._body = column()
        heading = row(label("Recent runs and sweeps", "heading"), self.show_all, STRETCH)
        self.setLayout(column(heading, self._body, gap=6))
        self.hide()
        session.playback.kept.connect(self.refresh)

    def refresh(self) -> None:
        self._listing.ask(lambda: [*recent_runs(), *recent_sweeps()], self._show)

    def _show(self, entries: list[Recent]) -> None:
        self._entries = sorted(entries, key=lambda entry: entry.when, reverse=True)
        self.setVisible(bool(entries))
        self.show_all.setVisible(len(entries) > _COLUMNS)
        self.show_all.setText(f"Show all {len(entries)}")
        self._lay_out()

    def _lay_out(self) -> None:
        grid, self.buttons, self.pins = QGridLayout(), [], []
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(20)
        shown = self._entries if self.show_all.isChecked() else self._entries[:_COLUMNS]
        for index, entry in enumerate(shown):
            grid.addWidget(self._item(entry), *divmod(index, _COLUMNS))
        for index in range(_COLUMNS):
            grid.setColumnStretch(index, 1)
        refill(self._body, grid)

    def _item(self, entry: Recent) -> QWidget:
        """Return the button that reopens an entry, with the one that keeps it for good."""
        experiment, _, rest = entry.title.partition(", ")
        text = f"{experiment}\n{rest}\n{entry.when:%d %b, %H:%M}"
        opener = self._open_sweep if entry.path.is_dir() else self._open_run
        reopen = button(text, f"Open this again: {text}", partial(opener, entry.path), "recent")
        reopen.setIcon(QIcon(str(entry.picture)))
        reopen.setIconSize(QSize(42, 42))
        reopen.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        pin = button("", "", partial(self._toggle_pin, entry, len(self.pins)), "recent")
        pin.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        described(pin, "Keep for good", "Keep for good: this is never removed to make room.")
        pin.setCheckable(True)
        _show_pin(pin, entry)
        self.buttons.append(reopen)
        self.pins.append(pin)
        return frame(row((reopen, 1), pin, gap=2))

    def _toggle_pin(self, entry: Recent, index: int) -> None:
        try:
            keep_for_good(entry.path, self.pins[index].isChecked())
        except (InputError, OSError) as error:
            self._session.complain(error)
        _show_pin(self.pins[index], entry)

    def _open_sweep(self, folder: Path) -> None:
        """Open the sweep's first cell as the run on screen, and the sweep in its tab."""

        def read() -> tuple[SweepFolder, Run]:
            sweep = SweepFolder.read(folder)
            return sweep, api.load(next(iter(sweep.results.values())).folder)

        def show(opened: tuple[SweepFolder, Run]) -> None:
            sweep, run = opened
            self._session.open(run)
            self._session.wants_sweep.emit(folder, sweep)

        self._opening.ask(read, show)


def _show_pin(pin: QPushButton, entry: Recent) -> None:
    pin.setChecked(entry.for_good)
    pin.setIcon(icon("pin" if entry.for_good else "pin-outline"))
