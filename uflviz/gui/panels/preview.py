"""Under the curves: inputs beside their reconstructions, or the mosaic while another tab is up."""

import numpy as np
from PySide6.QtWidgets import QStackedLayout

from uflviz.analysis.pages import Tiles
from uflviz.arrays import Array
from uflviz.gui.panels.filters import Drawn, draw_filters
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import column, frame, label
from uflviz.gui.widgets.mosaic_view import MosaicView
from uflviz.gui.widgets.page_view import TilesView
from uflviz.reports.arrangement import PLAIN
from uflviz.training.experiment import Capability, Experiment
from uflviz.training.scene import Probe, Scene

_PAIRS = 7


class PreviewPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._job = session.job(self, "Reconstructing")
        self.pairs = TilesView()
        self.mosaic = MosaicView("Filters", "Choose a unit to inspect.")
        self.mosaic.chosen.connect(lambda unit: setattr(session.selection, "unit", unit))
        self._marks_unit = False
        self._pages = QStackedLayout()
        self._pages.addWidget(self.pairs)
        self._pages.addWidget(frame(column(label("Filters", "heading"), (self.mosaic, 1), gap=4)))
        self.setLayout(column(self._pages, margin=12))
        self.setProperty("role", "card")

    def set_mode(self, mosaic: bool, marks_unit: bool) -> None:
        self._job.cancel()
        self._pages.setCurrentIndex(mosaic)
        self._marks_unit = marks_unit
        self.light(None)
        self.setMaximumHeight(330 if mosaic else 140)
        self._follow()

    def light(self, units: Array | None) -> None:
        self.mosaic.lit = units
        self.mosaic.update()

    def refresh(self) -> None:
        session, scene = self.session, self.session.scene
        if self._pages.currentIndex():
            self.mosaic.selected = session.selection.unit if self._marks_unit else None
            self._job.ask(lambda: draw_filters(scene, PLAIN), self._show_mosaic)
        elif scene.dataset is None:
            self.pairs.show_item(
                Tiles("The data is not loaded", np.zeros((_PAIRS, 4, 4)), None, _PAIRS)
            )
        else:
            experiment = session.run.experiment
            probe = Probe(session.selection.example)
            self._job.ask(
                lambda: _preview(experiment, scene, probe),
                self.pairs.show_item,
                session.playback.training,
            )

    def _show_mosaic(self, drawn: Drawn) -> None:
        self.mosaic.show_tiles(drawn.tiles)


def _preview(experiment: Experiment, scene: Scene, probe: Probe) -> Tiles:
    """Return the experiment's own preview, or else examples over any reconstructions."""
    one = scene.tiles("", scene.input(probe))
    height, width = one.cells.shape[1:3] if one.kind == "picture" else (1, 1.5)
    count = int(np.clip(round(_PAIRS * height / width), 2, 2 * _PAIRS))
    if experiment.preview:
        return experiment.preview(scene, count)
    if Capability.RECONSTRUCTS not in experiment.capabilities:
        return scene.tiles("Some training examples", scene.examples(probe, 2 * count), count)
    x = scene.examples(probe, count)
    rows = np.concatenate([x, scene.model.reconstruct(x)])
    return scene.tiles("Inputs over reconstructions", rows, len(x))
