"""The Help and About dialogs."""

import platform
from collections.abc import Iterable
from importlib.metadata import version

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from uflviz.gui.widgets.controls import button, label
from uflviz.gui.widgets.dialogs import present
from uflviz.gui.widgets.layouts import STRETCH, column, frame, row, scrolling

_GUIDE = {
    "Start": "Click a card in the gallery. Training begins at once, on the bundled data.",
    "Watch": "Each tile is one unit's filter: the pattern that the unit responds to. The sentence "
    "above the tiles says what has been learned, and the curves show the cost. Click a tile to "
    "inspect its unit.",
    "Steer": "The sliders on the left act on the model while it trains. The settings under "
    "“Model and data” take effect when you restart. Point at any control to read what it does.",
    "Go back": "Drag the timeline to see an earlier step. If you move a slider there, "
    "training goes on from that step, and the old path is kept.",
    "Learn": "The Explain tab gives the idea and the formula. Its lessons ask you to predict a "
    "result, and then run the experiment.",
    "Use your own data": "Drop a file or a folder of pictures on the window. You see how it was "
    "read before training starts. Saved runs and files of weights open in the same way.",
}
_OTHER_KEYS = (
    ("Tab", "Go to the next control"),
    ("Arrows", "Move among tiles or frames, or move a slider"),
    ("Enter", "Inspect the tile"),
    ("Delete", "Set a slider to its default"),
    ("Esc", "Close a message, or stop presenting"),
)


def show_help(parent: QWidget, keys: Iterable[tuple[str, str]]) -> None:
    """Show a short guide, beside the keys of the menus and of the controls."""
    steps = [
        column(label(name, "strong"), label(text, wrap=True), gap=2)
        for name, text in _GUIDE.items()
    ]
    names, actions = map("\n".join, zip(*keys, *_OTHER_KEYS, strict=True))
    table = row(label(names, "muted"), (label(actions), 1), gap=14)
    guide = scrolling(column(label("How to use uflviz", "title"), *steps, STRETCH, gap=12))
    listed = scrolling(column(label("Keys", "title"), frame(table), STRETCH, gap=12))
    _show(parent, "Help", row((guide, 1), (listed, 1), gap=28)).resize(900, 580)


def show_about(parent: QWidget) -> None:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "pyqtgraph"))
    parts = (
        label(f"uflviz {version('uflviz')}", "display"),
        label("Watch features being learned, and steer the learning by hand."),
        label(
            "The experiments follow the UFLDL tutorial, Hinton's course Neural Networks for "
            "Machine Learning, and the papers that each Explain tab names. The digits are from "
            "MNIST, by LeCun, Cortes and Burges.",
            wrap=True,
        ),
        label(
            f"Python {platform.python_version()}, Qt {qVersion()}, {libraries}",
            "small",
        ),
    )
    for part in parts:
        part.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    _show(parent, "About uflviz", column(*parts, gap=10))


def _show(parent: QWidget, title: str, content: QLayout) -> QDialog:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    close = button("Close", "Close this dialog.", dialog.accept, "primary")
    dialog.setLayout(column((content, 1), row(STRETCH, close), gap=14, margin=20))
    present(dialog)
    return dialog
