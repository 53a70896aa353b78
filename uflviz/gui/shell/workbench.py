"""The screen of one run: settings, the centre's tabs, curves, and the timeline."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from uflviz.gui.panels.curves import CurvesPanel, SolutionPanel, is_solved_at_once
from uflviz.gui.panels.preview import PreviewPanel
from uflviz.gui.panels.settings import SettingsPanel
from uflviz.gui.panels.source import SourcePanel
from uflviz.gui.panels.stage_strip import StageStrip
from uflviz.gui.panels.timeline import Timeline
from uflviz.gui.panels.transport import Transport
from uflviz.gui.panels.verdict_line import VerdictLine
from uflviz.gui.playback.session import Session
from uflviz.gui.shell.tabs import Tabs
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import choice, offer, short_label, tooltip
from uflviz.gui.widgets.layouts import STRETCH, column, frame, row
from uflviz.training.settings import Settings

_NARROW = 1180  # pixels


class Workbench(QFrame):
    def __init__(
        self,
        session: Session,
        back: QToolButton,
        data: QWidget,
        export: QToolButton,
        present: QToolButton,
    ) -> None:
        super().__init__()
        self._session, self._presenting, self._has_curves = session, False, False
        self._title, self._labelled = short_label(role="title"), (back, export, present)
        self._title.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Preferred)
        self.preset = choice("Preset", "Start again with other settings.", self._use_preset)
        self.preset.setMinimumWidth(90)
        self.preset.setMaximumWidth(330)  # or in large type it would cut a long title short
        self.settings = SettingsPanel(session, data, SourcePanel(session))
        self.transport = Transport(session, self.settings)
        self.verdict, self.timeline = VerdictLine(session, self.settings.apply), Timeline(session)
        self.tabs, self.stages = Tabs(session, self.verdict), StageStrip(session)
        self.curves, self.preview = CurvesPanel(session), PreviewPanel(session)
        self.solution = SolutionPanel(session)
        self.tabs.changed.connect(self._arrange)
        session.lit.connect(self.preview.light)
        self.preview.mosaic.chosen.connect(lambda: self.tabs.show_tab("Unit"))

        header = row(
            back, self._title, self.preset, STRETCH, self.transport, STRETCH, export, present, gap=6
        )
        centre = column(self.stages, (frame(column(self.tabs, margin=10), "card"), 1))
        self._charts = frame(column(self.curves, self.solution))
        self._left = frame(column((self.settings, 2), gap=10))
        self._right = frame(column((self._charts, 3), (self.preview, 2), gap=10))
        body = row(self._left, (centre, 1), self._right, gap=10)
        self.setLayout(column(header, (body, 1), self.timeline, gap=6))
        self._back, self._export, self._centre = back, export, centre
        session.opened.connect(self._follow)
        # Qt runs a timer of no length once it has laid out and painted all that is waiting.
        self._drawing = QTimer(self, singleShot=True, interval=0)
        self._drawing.timeout.connect(self._finish_drawing)
        session.opened.connect(self._drawing.start)
        session.moved.connect(self._follow_curves)

    def expect(self, settings: Settings) -> None:
        """Build and draw the screen while a run loads, so that opening it has less to do."""
        self.settings.make_controls(settings)
        self._drawing.start()

    def _finish_drawing(self) -> None:
        if not self.isVisible():
            self.grab()  # draws it all the same
        self._session.drawn.emit()

    def present(self, presenting: bool) -> None:
        """Lay out for a projector: the live sliders above the curves, and the rest for the tab.

        Of the preview there remains only the experiment's own strip, under the filters.
        """
        self._presenting = presenting
        for extra in (self._export, self.tabs.filters.footer):
            extra.setVisible(not presenting)
        self.settings.show_only_live(presenting)
        self.preview.show_only_strip(presenting)
        left, right = self._left.layout(), self._right.layout()
        assert isinstance(left, QVBoxLayout) and isinstance(right, QVBoxLayout)
        (left if presenting else right).insertWidget(int(presenting), self._charts, 3)
        (self._centre if presenting else right).addWidget(self.preview, 0 if presenting else 2)
        self._charts.show()
        self._fit()
        if self._session.is_open:
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.StyleChange:
            self._fit()

    def _fit(self) -> None:
        """Size the side columns, and drop the buttons' texts in a narrow or presented window."""
        narrow, style = self.width() < _NARROW, Qt.ToolButtonStyle
        is_large = theme.enlargement(self) > 1
        self._title.setMinimumWidth(60 * is_large)  # so that it gives way to the buttons
        self._left.setFixedWidth(max(400, self.width() // 4) if self._presenting else 252)
        self._right.setFixedWidth(250 if narrow else max(330, self.width() // 4))
        for each in self._labelled:
            bare = self._presenting or is_large or (narrow and each is not self._back)
            each.setToolButtonStyle(
                style.ToolButtonIconOnly if bare else style.ToolButtonTextBesideIcon
            )

    def _follow(self) -> None:
        run = self._session.run
        presets = run.experiment.presets
        self._title.setText(run.experiment.title)
        offer(self.preset, [preset.summary for preset in presets])
        for index, preset in enumerate(presets):
            help = tooltip(f"{preset.summary}.\nOn the command line: --preset {preset.name}")
            self.preset.setItemData(index, help, Qt.ItemDataRole.ToolTipRole)
        self._show_preset()
        self.stages.setVisible(len(run.stages) > 1)
        self._has_curves = self._stage_has_curves()
        # Filters from another program have one state, so there is nothing to play or rewind.
        moves = run.source.exists or not run.finished or len(run.history.rows) > 1
        self.transport.play.setEnabled(moves)
        self.transport.setVisible(moves)
        self.timeline.setVisible(moves)
        at_once = is_solved_at_once(run)
        self.curves.setVisible(self._has_curves and not at_once)
        self.solution.setVisible(at_once)
        self._arrange()

    def _stage_has_curves(self) -> bool:
        return bool(self._session.run.stages[self._session.featured.state.stage].terms)

    def _follow_curves(self) -> None:
        """Follow a stage without curves, or a watched training loop that names its first late."""
        if self._has_curves != self._stage_has_curves():
            self._follow()

    def _show_preset(self) -> None:
        run = self._session.run
        summary = run.experiment.preset(run.preset).summary
        self.preset.setCurrentText(summary)
        self.preset.setToolTip(tooltip(f"Preset: {summary}. Choose another to start again."))

    def _arrange(self) -> None:
        """Show the parts that suit the tab and the run. Filters without data have no settings."""
        tab, has_data = self.tabs.current, self._session.run.source.exists
        self.preset.setVisible(has_data)
        self.settings.setVisible(has_data)
        self.settings.setEnabled(tab.steered)
        self._left.setVisible(tab.steered if self._presenting else has_data)
        self.transport.training.setVisible(has_data)
        if self._presenting:
            has_strip = has_data and self._session.run.experiment.preview is not None
            self.preview.setVisible(has_strip and tab.title == "Filters")
        else:
            self.preview.setVisible(has_data or tab.title != "Filters")
        in_use = self._has_curves or not self.preview.isHidden()
        self._right.setVisible(in_use and not self._presenting and not tab.wide)
        self.transport.set_prominent(not tab.plays)
        self.preview.set_mode(mosaic=tab.title != "Filters", marks_unit=tab.title == "Unit")

    def _use_preset(self) -> None:
        run = self._session.run
        preset = run.experiment.presets[self.preset.currentIndex()].name
        self._show_preset()  # until the new run has really opened
        self._session.restart(run.experiment.defaults(preset), run.seed, preset, run.source.origin)
