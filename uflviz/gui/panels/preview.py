"""Under the curves: the network's diagram, small, or the mosaic while another tab is up."""

from functools import partial

import numpy as np

from uflviz.analysis.diagram.canvas import aspect
from uflviz.arrays import Array
from uflviz.gui.panels.filters import Drawn, draw_filters
from uflviz.gui.panels.network import LiveDiagram
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import label
from uflviz.gui.widgets.layouts import column, frame, stacked
from uflviz.gui.widgets.mosaic_view import MosaicView
from uflviz.gui.widgets.page_view import TilesView
from uflviz.reports.arrangement import PLAIN

_COLUMNS = 10  # of an experiment's own strip, if its examples are square
_STRIP, _TALL_STRIP = 82, 110  # pixels of its height, beside the diagram and alone
_MARGIN = 12


class PreviewPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._job = session.job(self, "Drawing the preview")
        self.diagram = LiveDiagram(
            session,
            "One example passes through the network. Click, or press Enter, to enlarge it.",
            switches=False,
        )
        self.diagram.setMinimumHeight(160)
        self.diagram.opened.connect(lambda: session.wants_tab.emit("Network"))
        self.strip = TilesView()
        self.mosaic = MosaicView("Filters", "Choose a unit to inspect.")
        self.mosaic.chosen.connect(lambda unit: setattr(session.selection, "unit", unit))
        self._marks_unit = False
        self._pages = stacked(
            frame(column((self.diagram, 1), self.strip, gap=4)),
            frame(column(label("Filters", "heading"), (self.mosaic, 1), gap=4)),
        )
        self.setLayout(column(self._pages, margin=_MARGIN))
        self.setProperty("role", "card")
        self.show_only_strip(False)

    def set_mode(self, mosaic: bool, marks_unit: bool) -> None:
        self._job.cancel()
        self._pages.setCurrentIndex(mosaic)
        self._marks_unit = marks_unit
        self.light(None)
        self._follow()

    def show_only_strip(self, alone: bool) -> None:
        """Leave out the diagram, and draw the strip wider and taller."""
        self.diagram.setHidden(alone)
        self.strip.setFixedHeight(_TALL_STRIP if alone else _STRIP)
        self.setMaximumHeight(_TALL_STRIP + 2 * _MARGIN if alone else 330)

    def light(self, units: Array | None) -> None:
        self.mosaic.lit = units
        self.mosaic.update()

    def rebuild(self) -> None:
        self.diagram.show_message("")
        self.strip.hide()

    def refresh(self) -> None:
        session, scene = self.session, self.session.scene
        if self._pages.currentIndex():
            self.mosaic.selected = session.selection.unit if self._marks_unit else None
            featured = session.featured
            self._job.ask(lambda: draw_filters(featured, PLAIN), self._show_mosaic)
            return
        if not (alone := self.diagram.isHidden()):
            self.diagram.follow(session.selection.probe)
        if (preview := session.run.experiment.preview) and scene.dataset is not None:
            self.strip.show()
            one = scene.tiles("", scene.data.train.x[:1], limits=None)
            columns = int(np.clip(round(_COLUMNS / aspect(one)), 2, 2 * _COLUMNS)) * (1 + alone)
            work = partial(preview, scene, columns)
            self._job.ask(work, self.strip.show_item, session.playback.training)

    def _show_mosaic(self, drawn: Drawn) -> None:
        self.mosaic.show_units(drawn.tiles)
