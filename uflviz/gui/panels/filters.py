"""The centre of the screen: the mosaic of filters, or of the training examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QImage

from uflviz.analysis.mosaic import Grid, mosaic
from uflviz.analysis.units import dead_units, filter_norms
from uflviz.arrays import Array
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import (
    STRETCH,
    action,
    choice,
    column,
    frame,
    label,
    offer,
    row,
    short_label,
    switch,
    tool,
)
from uflviz.gui.widgets.mosaic_view import MosaicView
from uflviz.gui.widgets.picture import image_of
from uflviz.reports.arrangement import ORDERS, Arrangement, arranged_mosaic
from uflviz.training.experiment import Capability
from uflviz.training.scene import Probe, Scene

PATCHES_SHOWN = 200


@dataclass(frozen=True)
class Drawn:
    image: QImage
    grid: Grid
    order: Array | None = None
    norms: Array | None = None
    dead: Array | None = None
    names: Sequence[str] = ()


def draw_filters(scene: Scene, arrangement: Arrangement) -> Drawn:
    canvas, order = arranged_mosaic(scene, arrangement)
    filters = scene.filters
    health = filter_norms(filters), dead_units(filters)
    names = [scene.unit_name(unit) for unit in range(len(filters))]
    return Drawn(image_of(canvas), Grid.of(filters), order, *health, names)


def _draw_examples(scene: Scene) -> Drawn:
    tiles = scene.examples(Probe(), PATCHES_SHOWN).reshape(-1, *scene.layout.shape)
    return Drawn(image_of(mosaic(tiles)), Grid.of(tiles))


class FiltersPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.view = MosaicView("Filters", "A tile a unit. Arrow keys move, and Enter inspects.")
        self.view.hovered.connect(self._describe)
        self.view.chosen.connect(self._choose)
        self._job = session.job(self, "Arranging the filters")
        self.drawn: Drawn | None = None
        self._hint = short_label(role="small")
        self.patches = switch(
            "Training examples",
            "Show 200 of the examples that the filters learn from.",
            self.refresh,
        )
        self.order = choice("Order", "Sort the tiles. It changes no filter.", self.refresh)
        self.shared = switch(
            "One scale",
            "Draw all tiles on one grey scale, so that weak units look weak.",
            self.refresh,
        )
        self.tint = switch("Tint by orientation", "Colour each edge by its angle.", self.refresh)
        self._options = frame(
            row(label("Order", "muted"), self.order, self.shared, self.tint, STRETCH, gap=12)
        )
        self._options.hide()
        arrange = action(self, "Arrange", "Sort, scale or tint the tiles.", self._toggle_options)
        arrange.setCheckable(True)
        hints = row((self._hint, 1), self.patches, tool(arrange, "tune-variant", "quiet"))
        self.footer = frame(column(self._options, hints, gap=4))
        self.setLayout(column((self.view, 1), self.footer, gap=4))
        self.setFocusProxy(self.view)

    def rebuild(self) -> None:
        edges = self.session.run.learns_edges
        offer(
            self.order, [name for name, needs_edges in ORDERS.items() if edges or not needs_edges]
        )
        self.tint.setVisible(edges)
        self.tint.setChecked(edges and self.tint.isChecked())
        self.patches.setChecked(False)
        self._describe(-1)

    def refresh(self) -> None:
        session, scene = self.session, self.session.scene
        self.patches.setEnabled(scene.dataset is not None)
        if self.patches.isChecked():
            self._job.ask(lambda: _draw_examples(scene), self._show)
            return
        grouped = Capability.HAS_GROUPS in session.run.experiment.capabilities
        groups = getattr(scene.model, "groups") if grouped else None  # noqa: B009
        order = self.order.currentText()
        arrangement = Arrangement(order, not self.shared.isChecked(), self.tint.isChecked())
        session.arrangement = arrangement
        unhurried = arrangement.is_costly and session.training
        show = partial(self._show, groups=groups)
        self._job.ask(lambda: draw_filters(scene, arrangement), show, unhurried)

    def _show(self, drawn: Drawn, groups: Array | None = None) -> None:
        self.drawn, self.view.groups = drawn, groups
        self.view.show_tiles(drawn.image, drawn.grid, drawn.order)
        self._describe(-1 if self.view.place is None else self.view.order[self.view.place])

    def _describe(self, unit: int) -> None:
        drawn = self.drawn
        if drawn and drawn.norms is None:
            text = f"Example {unit + 1}" if unit >= 0 else "What the model sees, after preparation."
        elif drawn and drawn.norms is not None and drawn.dead is not None and unit >= 0:
            health = ", dead" if drawn.dead[unit] else ""
            text = (
                f"{drawn.names[unit]}: norm {drawn.norms[unit]:.3g}{health}. Click to inspect it."
            )
        else:
            text = "Each tile is the pattern that one unit responds to."
        self._hint.setText(text)

    def _choose(self, index: int) -> None:
        if self.patches.isChecked():
            self.session.example = index
        else:
            self.session.unit = index
            self.session.wants_tab.emit("Unit")

    def _toggle_options(self) -> None:
        self._options.setVisible(not self._options.isVisible())
