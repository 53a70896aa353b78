"""The panel with a classifier's confusion matrix, and a pad that it reads as the user draws."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar

from uflviz.analysis.confusion import Confusion
from uflviz.analysis.drawing import centre_like_mnist
from uflviz.arrays import Array
from uflviz.data.dataset import Split
from uflviz.errors import InputError
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.confusion_view import ConfusionView
from uflviz.gui.widgets.controls import button, label, short_label
from uflviz.gui.widgets.drawing_pad import DrawingPad
from uflviz.gui.widgets.layouts import STRETCH, column, frame, row
from uflviz.gui.widgets.page_view import TilesView
from uflviz.layers.softmax import Classifier
from uflviz.training.scene import Probe, Scene
from uflviz.words import counted

_GRIDS = {"picture": (24, 6), "signal": (12, 2), "record": (4, 2)}  # examples, and their columns
_GUESSES = 3


class ClassifyPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.job, self._reading = session.job(self, "Classifying"), session.job(self, "Reading")
        self.confusion: Confusion | None = None
        self._waiting = label("", "muted", wrap=True)
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._heading = label(role="heading", wrap=True)
        self.matrix, self.examples = ConfusionView(), TilesView()
        self.matrix.chosen.connect(self._show_examples)
        self.pad = DrawingPad("Drawing to classify")
        self.pad.setFixedSize(126, 126)
        self.pad.changed.connect(self._read_pad)
        self.guesses = [(short_label(), QProgressBar(textVisible=False)) for _ in range(_GUESSES)]
        guesses = column(*(part for pair in self.guesses for part in pair), STRETCH, gap=2)
        guesses.addWidget(button("Clear", "Start the drawing again.", self.pad.wipe))
        self._drawing = frame(
            column(label("Draw here", "heading"), row(self.pad, (guesses, 1)), gap=6)
        )
        right = column(self._drawing, (self.examples, 1), gap=6)
        self._body = frame(
            row((column(self._heading, (self.matrix, 1), gap=0), 3), (right, 2), gap=14)
        )
        self.setLayout(column(self._waiting, (self._body, 1)))

    def rebuild(self) -> None:
        self.matrix.cell = None
        self._drawing.setVisible(self.session.scene.layout.kind == "picture")
        self._show("Measuring…")

    def refresh(self) -> None:
        scene = self._scene()
        self.job.ask(
            lambda: _confusion(scene), self._show, unhurried=self.session.playback.training
        )

    def _scene(self) -> Scene:
        """Return the scene with every stage, even while an earlier one's filters are shown."""
        return self.session.run.scene(self.session.selection.state)

    def _names(self) -> list[str]:
        classes = self.session.scene.layout.classes
        return [] if classes is None else [str(name) for name in classes]

    def _show(self, found: Confusion | str) -> None:
        self.confusion = None if isinstance(found, str) else found
        self._body.setVisible(self.confusion is not None)
        self._waiting.setVisible(self.confusion is None)
        if isinstance(found, str):
            self._waiting.setText(found)
        else:
            name, _ = _judged_on(self._scene())
            self._heading.setText(f"{found.accuracy:.2%} of the {name} examples are right")
            self.matrix.show_counts(found.counts, self._names())
            self._show_examples()
            self._read_pad()

    def _show_examples(self) -> None:
        scene, names, cell = self.session.scene, self._names(), self.matrix.cell
        if self.confusion is None:
            return
        rows = self.confusion.examples(*cell) if cell else self.confusion.mistakes()
        title = counted(len(rows), "example" if cell else "mistake")
        if cell:
            title += f" of class {names[cell[0]]} classified as {names[cell[1]]}"
        count, columns = _GRIDS[scene.layout.kind]
        x = _judged_on(scene)[1].x
        self.examples.show_item(scene.tiles(title, x[rows[:count] if len(rows) else [0]], columns))
        if not len(rows):
            self.examples.picture.show_tiles(None)

    def _read_pad(self) -> None:
        scene, ink = self._scene(), self.pad.ink()
        self._reading.ask(lambda: _read(scene, ink), self._show_guesses)

    def _show_guesses(self, probabilities: Array) -> None:
        best, names = np.argsort(-probabilities), self._names()
        for place, (text, bar) in enumerate(self.guesses):
            index = best[place] if place < min(len(best), len(names)) else None
            guess = "" if index is None else f"{names[index][:10]}  {probabilities[index]:.0%}"
            text.setText(guess or f"Guess {place + 1}")
            text.setEnabled(bool(guess))
            bar.setValue(0 if index is None else round(100 * probabilities[index]))


def _judged_on(scene: Scene) -> tuple[str, Split]:
    return scene.stages[-1].judged_on(scene.data, scene.settings)


def _confusion(scene: Scene) -> Confusion | str:
    """Return the confusion matrix, or a sentence that says why there is none."""
    if scene.dataset is None:
        return "This needs the run's data, which is not loaded."
    try:
        return Confusion.of(scene.model, _judged_on(scene)[1])
    except InputError:
        return "The features are learned first. This tab fills in when the classifier is trained."


def _read(scene: Scene, ink: Array) -> Array:
    """Return each class's probability for a drawing, or none if there is nothing to classify."""
    if not (ink.any() and scene.layout.kind == "picture" and isinstance(scene.model, Classifier)):
        return np.empty(0)
    x = scene.input(Probe(drawing=centre_like_mnist(ink, scene.layout.shape).ravel()))
    probabilities: Array = scene.model.probabilities(x)[0]
    return probabilities
