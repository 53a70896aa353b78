"""The "Step through" panel: one stepper for the frames of every model."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from uflviz.analysis.pages import Page
from uflviz.arrays import Array
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import (
    STRETCH,
    action,
    button,
    choice,
    column,
    described,
    frame,
    icon,
    label,
    offer,
    row,
    tool,
)
from uflviz.gui.widgets.drawing_pad import DrawingPad
from uflviz.gui.widgets.page_view import PageView
from uflviz.gui.widgets.slider import Slider
from uflviz.training.experiment import Walkthrough
from uflviz.training.scene import Probe

_EXAMPLE, _NOISE, _DRAWING = "From an example", "From noise", "From a drawing"
_CLAMPS = ("No clamp", "Clamp the top", "Clamp the left", "Clamp at random", "Clamp what I paint")
_ROW_CLAMPS = ("No clamp", "Clamp the first half", "Clamp the second half", "Clamp at random")
_PLAY_MS = 550
_AHEAD = 40  # frames made beyond the one shown while training runs, since they are soon outdated


class Stepper(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.frames: list[Page] = []
        self.index = 0
        self._seed = 0
        self.job = session.job(self, "Making the frames")
        self.page = PageView()
        self.walk = choice("Walk", "What to step through.", self._begin)
        self.start = choice("Start", "Where the first frame comes from.", self._begin)
        help = "Hold part of the input fixed, and watch the model fill in the rest."
        self.clamp = choice("Clamp", help, self._begin, *_CLAMPS)
        another = action(
            self, "Another example", "Take the next example, or new noise.", self._another, "Ctrl+J"
        )
        self.drawing, self.painted = DrawingPad("Drawing"), DrawingPad("Clamped pixels")
        self._pads = [
            self._pad(self.drawing, "Draw here"),
            self._pad(self.painted, "Paint the clamp"),
        ]
        self.back = action(
            self, "Back", "The frame before. (Left)", lambda: self.go(self.index - 1)
        )
        self.forward = action(
            self, "Forward", "The next frame. (Right)", lambda: self.go(self.index + 1)
        )
        self.play = action(
            self, "Play frames", "Show the frames one after another. (Space)", self._toggle
        )
        self._clock = QTimer(self, interval=_PLAY_MS)
        self._clock.timeout.connect(self._advance)
        self.scrubber = described(Slider(), "Frame", "Drag through the frames.")
        self.scrubber.actionTriggered.connect(lambda: self.go(self.scrubber.sliderPosition()))
        self._count = label(role="muted")
        buttons = (
            tool(self.back, "chevron-left"),
            tool(self.play, "play"),
            tool(self.forward, "chevron-right"),
        )
        top = row(
            self.walk,
            self.start,
            self.clamp,
            STRETCH,
            tool(another, "shuffle-variant", "quiet"),
            gap=6,
        )
        body = row(column(*((pad, 9) for pad in self._pads), STRETCH), (self.page, 1))
        self.setLayout(
            column(top, (body, 1), row(*buttons, (self.scrubber, 1), self._count, gap=6))
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _pad(self, pad: DrawingPad, title: str) -> QWidget:
        pad.setFixedWidth(112)
        pad.changed.connect(self.refresh)
        wipe = button("Wipe", "Start this picture again.", pad.wipe)
        holder = frame(column(label(title, "heading"), (pad, 1), wipe, gap=4))
        holder.setMaximumHeight(168)
        return holder

    def _chosen(self) -> Walkthrough:
        return self.session.run.experiment.walkthroughs[self.walk.currentIndex()]

    def rebuild(self) -> None:
        offer(self.walk, [walk.title for walk in self.session.run.experiment.walkthroughs])
        self.walk.setVisible(self.walk.count() > 1)
        self._begin()

    def _begin(self) -> None:
        walk = self._chosen()
        pictures = self.session.scene.layout.kind == "picture"
        draws, clamps = walk.takes_drawing and pictures, _CLAMPS if pictures else _ROW_CLAMPS
        offer(self.start, [_EXAMPLE] + [_NOISE] * walk.takes_noise + [_DRAWING] * draws)
        offer(self.clamp, list(clamps))
        self.start.setVisible(self.start.count() > 1)
        self.clamp.setVisible(walk.takes_clamp)
        self._pads[0].setVisible(self.start.currentText() == _DRAWING)
        self._pads[1].setVisible(walk.takes_clamp and self.clamp.currentText() == _CLAMPS[-1])
        self.job.cancel()
        self.index, self.frames = 0, []
        self.refresh()

    def _probe(self) -> Probe:
        shape, start = self.session.scene.layout.shape, self.start.currentText()
        drawing = self.drawing.ink(shape).ravel() if start == _DRAWING else None
        clamp = self._clamped(shape) if self._chosen().takes_clamp else None
        return Probe(self.session.selection.example, drawing, start == _NOISE, clamp, self._seed)

    def _clamped(self, shape: tuple[int, ...]) -> Array | None:
        y, *others = np.indices(shape)
        top, scattered = y < shape[0] / 2, np.random.default_rng(self._seed).random(shape) < 0.3
        masks = [None, top, others[0] < shape[1] / 2 if others else ~top, scattered]
        if others:
            masks.append(self.painted.ink(shape) > 0.5)
        mask = masks[self.clamp.currentIndex()]
        return None if mask is None else mask.ravel()

    def refresh(self) -> None:
        scene, probe, walk = self.session.scene, self._probe(), self._chosen()
        if scene.dataset is None:
            self.page.show_page(Page("Stepping needs the run's data, which is not loaded."))
            return
        training = self.session.playback.training
        most = self.index + _AHEAD if training else None
        if not training:
            self.job.cancel()

        def frames() -> Iterator[Page | None]:
            yield from map(Page.rendered, islice(walk.frames(scene, probe), most))
            yield None

        made: list[Page] = []
        self.job.stream(
            frames, lambda page: self._receive(made, page), unhurried=training and bool(self.frames)
        )

    def _receive(self, made: list[Page], page: Page | None) -> None:
        """New frames replace the old once they reach the one on screen, or end (with None)."""
        made += [page] if page else []
        if made is self.frames:
            self._show_count()
        elif len(made) > self.index or page is None:
            self.frames = made
            self.go(self.index)

    def go(self, index: int) -> None:
        if self.frames:
            self.index = min(max(index, 0), len(self.frames) - 1)
            self.page.show_page(self.frames[self.index], self.frames[-1])
            self.session.lit.emit(self.frames[self.index].lit)
            self._show_count()

    def _show_count(self) -> None:
        self.scrubber.setMaximum(len(self.frames) - 1)
        self.scrubber.setValue(self.index)
        self._count.setText(f"{self.index + 1} of {len(self.frames)}")

    def _another(self) -> None:
        self._seed += 1
        self.session.selection.example += 1

    def _toggle(self) -> None:
        self._set_playing(not self._clock.isActive())
        if self._clock.isActive():
            self.go((self.index + 1) % max(1, len(self.frames)))

    def _set_playing(self, playing: bool) -> None:
        self._clock.start() if playing else self._clock.stop()
        self.play.setIcon(icon("pause" if playing else "play"))

    def _advance(self) -> None:
        if self.index + 1 >= len(self.frames) and not self.job.busy:
            self._set_playing(False)
        self.go(self.index + 1)

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)
        self.job.cancel()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        moves = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Home: -(10**6), key.Key_End: 10**6}
        if move := moves.get(key(event.key())):
            self.go(self.index + move)
        elif event.key() == key.Key_Space:
            self._toggle()
        else:
            super().keyPressEvent(event)
