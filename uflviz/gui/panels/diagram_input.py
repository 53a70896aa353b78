"""The choice of a diagram's input: an example, noise, a drawing, or a patch of a photo."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import action, button, choice, label, native, offer, tool
from uflviz.gui.widgets.diagram_view import DiagramView
from uflviz.gui.widgets.drawing_pad import DrawingPad
from uflviz.gui.widgets.layouts import column, frame
from uflviz.training.scene import Probe

EXAMPLE, NOISE, DRAWING = "From an example", "From noise", "From a drawing"


def titled_pad(pad: DrawingPad, title: str, changed: Callable[[], object]) -> QWidget:
    """Return the pad under its title, with a button that wipes it."""
    pad.setFixedWidth(112)
    pad.setMaximumHeight(112)
    pad.changed.connect(changed)
    wipe = button("Wipe", "Start this picture again.", pad.wipe)
    holder = frame(column(label(title, "heading"), (pad, 1), wipe, gap=4))
    holder.setMaximumHeight(holder.minimumSizeHint().height() + 112 - pad.minimumHeight())
    return holder


def connect_to_selection(view: DiagramView, session: Session) -> None:
    """Let a click in the view inspect a unit, and a drag in its photo choose the patch."""

    def inspect(unit: int, stage: int | None) -> None:
        session.selection.unit = unit
        if stage is not None:
            session.selection.stage = stage
        session.wants_tab.emit("Unit")

    def move_patch(x: float, y: float, in_shares: bool) -> None:
        scene, selection = session.scene, session.selection
        if scene.dataset is None or not scene.photos:
            return
        index, *corner = scene.patch_place(selection.probe) or (0, 0, 0)
        sides, patch = np.array(scene.photos[index].shape[:2]), np.array(scene.layout.shape[:2])
        wanted = sides * (y, x) - patch / 2 if in_shares else np.add(corner, (y, x))
        top, left = np.clip(wanted, 0, sides - patch).astype(int).tolist()
        selection.patch = index, top, left

    view.inspected.connect(inspect)
    view.patch_dragged.connect(lambda x, y: move_patch(x, y, True))
    view.patch_moved.connect(lambda x, y: move_patch(x, y, False))


class InputChoice:
    """The controls that a panel places: `start`, `another` and `pad_holder`."""

    def __init__(
        self,
        panel: QWidget,
        session: Session,
        chosen: Callable[[], object],
        drawn: Callable[[], object],
    ) -> None:
        self._session = session
        self.start = choice("Input", "Where the input comes from.", chosen)
        help = f"Take the next example, or new noise. ({native('Ctrl+J')})"
        another = action(panel, "Another example", help, session.next_example)
        self.another = tool(another, "shuffle-variant", "quiet", text=True)
        self.pad = DrawingPad("Drawing")
        self.pad_holder = titled_pad(self.pad, "Draw here", drawn)

    def offer(self, drawing: bool, noise: bool = False) -> None:
        drawing = drawing and self._session.scene.layout.kind == "picture"
        offer(self.start, [EXAMPLE] + [NOISE] * noise + [DRAWING] * drawing)
        self.start.setVisible(self.start.count() > 1)
        self.pad_holder.setVisible(self.start.currentText() == DRAWING)

    def probe(self) -> Probe:
        start, selection = self.start.currentText(), self._session.selection
        shape = self._session.scene.layout.shape
        drawing = self.pad.ink(shape).ravel() if start == DRAWING else None
        return replace(
            selection.probe, drawing=drawing, noise=start == NOISE, seed=selection.example
        )
