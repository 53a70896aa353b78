"""The screen of one run: settings, the centre's tabs, curves, and the timeline."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from uflviz.gui.panels.curves import CurvesPanel, SolutionPanel, is_solved_at_once
from uflviz.gui.panels.preview import PreviewPanel
from uflviz.gui.panels.settings import SettingsPanel
from uflviz.gui.panels.stage_strip import StageStrip
from uflviz.gui.panels.timeline import Timeline
from uflviz.gui.panels.transport import Transport
from uflviz.gui.panels.verdict_line import VerdictLine
from uflviz.gui.playback.session import Session
from uflviz.gui.shell.tabs import Tabs
from uflviz.gui.widgets.controls import (
    STRETCH,
    choice,
    column,
    frame,
    offer,
    row,
    short_label,
    tooltip,
)
from uflviz.gui.widgets.theme import ASIDE
from uflviz.training.settings import Settings

_NARROW = 1180  # pixels


class Workbench(QFrame):
    def __init__(
        self, session: Session, back: QWidget, data: QWidget, export: QToolButton, menu: QWidget
    ) -> None:
        super().__init__()
        self._session = session
        self._title, self._export = short_label(role="title"), export
        self.preset = choice(
            "Preset", "Start again from another set of settings.", self._use_preset
        )
        self.settings = SettingsPanel(session, data)
        self.transport = Transport(session, self.settings)
        self.tabs, self.stages = Tabs(session), StageStrip(session)
        self.curves, self.preview = CurvesPanel(session), PreviewPanel(session)
        self.solution = SolutionPanel(session)
        self.verdict, self.timeline = VerdictLine(session), Timeline(session)
        self.tabs.changed.connect(self._arrange)
        session.lit.connect(self.preview.light)
        self.preview.mosaic.chosen.connect(lambda: self.tabs.show_tab("Unit"))
        self._presenting = False

        header = row(back, self._title, self.preset, STRETCH, self.transport, STRETCH, export, menu)
        centre = frame(column((self.tabs, 1), self.verdict, gap=2, margin=12), "card")
        self._right = frame(column((self.curves, 3), (self.solution, 3), (self.preview, 2), gap=10))
        body = row(self.settings, (column(self.stages, (centre, 1)), 1), self._right, gap=10)
        self.setLayout(column(header, (body, 1), self.timeline, gap=8))
        self._header_extras = (back, self.preset, export)
        session.opened.connect(self._follow)

    def expect(self, settings: Settings) -> None:
        """Build and draw unseen while a run loads, so that its opening has less to do."""
        self.settings.make_controls(settings)
        QTimer.singleShot(10, self, lambda: self.isVisible() or self.grab())

    def present(self, presenting: bool) -> None:
        """For a projector: only the mosaic, the live sliders and the verdict."""
        self._presenting = presenting
        if presenting:
            self.tabs.show_tab("Filters")
        for extra in (*self._header_extras, *self.tabs.extras):
            extra.setVisible(not presenting)
        self.settings.show_only_live(presenting)
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        narrow, style = self.width() < _NARROW, Qt.ToolButtonStyle
        self._right.setFixedWidth(250 if narrow else ASIDE)
        self._export.setToolButtonStyle(
            style.ToolButtonIconOnly if narrow else style.ToolButtonTextBesideIcon
        )

    def _follow(self) -> None:
        run = self._session.run
        self._title.setText(run.experiment.title)
        offer(self.preset, [preset.name for preset in run.experiment.presets])
        self.preset.setCurrentText(run.preset)
        self.preset.setToolTip(tooltip(f"Preset: {run.experiment.preset(run.preset).summary}"))
        self.stages.setVisible(len(run.stages) > 1)
        at_once = is_solved_at_once(run)
        self.curves.setVisible(not at_once)
        self.solution.setVisible(at_once)
        self._arrange()

    def _arrange(self) -> None:
        tab = self.tabs.current
        self._right.setVisible(not self._presenting and not tab.wide)
        self.verdict.setVisible(tab.title == "Filters")
        self.preview.set_mode(mosaic=tab.title != "Filters", marks_unit=tab.title == "Unit")

    def _use_preset(self) -> None:
        run, preset = self._session.run, self.preset.currentText()
        self.preset.setCurrentText(run.preset)  # until the new run has really opened
        self._session.restart(run.experiment.defaults(preset), run.seed, preset, run.source.origin)
