"""The centre of the screen: the mosaic of filters, or of the training examples."""

from dataclasses import dataclass
from functools import partial

from uflviz.analysis.pages import Tiles
from uflviz.analysis.units import filter_norms
from uflviz.arrays import Array
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import action, choice, label, offer, short_label, switch, tool
from uflviz.gui.widgets.layouts import STRETCH, column, frame, row
from uflviz.gui.widgets.mosaic_view import MosaicView
from uflviz.reports.arrangement import ORDERS, Arrangement, arranged_tiles
from uflviz.training.experiment import Capability
from uflviz.training.scene import Probe, Scene

PATCHES_SHOWN = 200


@dataclass(frozen=True)
class Drawn:
    """Tiles that are ready to show. For the filters, it also holds what describes each unit."""

    tiles: Tiles
    order: Array | None = None
    scene: Scene | None = None

    def __post_init__(self) -> None:
        _ = self.tiles.cells, self.scene and self.scene.dead  # computed here, off the GUI thread

    def describe(self, unit: int) -> str:
        """Return a sentence about a unit, or about an example."""
        if self.scene is None:
            return f"Example {unit + 1}"
        norm = filter_norms(self.scene.filters[unit : unit + 1])[0]
        name, dead = self.scene.unit_name(unit), self.scene.dead[unit]
        return f"{name}: norm {norm:.3g}{', dead' if dead else ''}. Click to inspect it."


def draw_filters(scene: Scene, arrangement: Arrangement) -> Drawn:
    return Drawn(*arranged_tiles(scene, arrangement), scene)


def _draw_examples(scene: Scene) -> Drawn:
    limits = None if scene.layout.kind == "picture" else scene.limits
    return Drawn(scene.tiles("", scene.examples(Probe(), PATCHES_SHOWN), limits=limits))


class FiltersPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.view = MosaicView(
            "Filters", "One tile for each unit. Arrow keys move, and Enter inspects."
        )
        self.view.fills = True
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
        self.order = choice("Order", "Sort the tiles. The filters do not change.", self.refresh)
        self.shared = switch(
            "Same scale",
            "Draw all tiles on one scale, so that weak units look weak.",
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
        self.patches.setVisible(self.session.run.source.exists)
        self._describe(-1)

    def refresh(self) -> None:
        session, scene = self.session, self.session.featured
        self.patches.setEnabled(scene.dataset is not None)
        if self.patches.isChecked():
            self._job.ask(lambda: _draw_examples(scene), self._show)
            return
        grouped = Capability.HAS_GROUPS in session.run.experiment.capabilities
        groups = getattr(scene.model, "groups") if grouped else None  # noqa: B009
        order = self.order.currentText()
        arrangement = Arrangement(order, not self.shared.isChecked(), self.tint.isChecked())
        session.selection.arrangement = arrangement
        unhurried = arrangement.is_costly and session.playback.training
        show = partial(self._show, groups=groups)
        self._job.ask(lambda: draw_filters(scene, arrangement), show, unhurried)

    def _show(self, drawn: Drawn, groups: Array | None = None) -> None:
        self.drawn, self.view.groups = drawn, groups
        self.view.show_units(drawn.tiles, drawn.order)
        self._describe(-1 if self.view.place is None else self.view.order[self.view.place])

    def _describe(self, unit: int) -> None:
        if self.drawn and unit >= 0:
            text = self.drawn.describe(unit)
        elif self.drawn and self.drawn.tiles.channel_key and not self.tint.isChecked():
            text = self.drawn.tiles.channel_key
        elif self.drawn and self.drawn.scene is None:
            text = "These are the examples as the model sees them, after preparation."
        else:
            text = "Each tile is the pattern that one unit responds to. Click one to inspect it."
        self._hint.setText(text)

    def _choose(self, index: int) -> None:
        if self.patches.isChecked():
            self.session.selection.show_example(index)
        else:
            self.session.selection.unit = index
            self.session.wants_tab.emit("Unit")

    def _toggle_options(self) -> None:
        self._options.setVisible(not self._options.isVisible())
