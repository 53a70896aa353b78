"""The "Step through" panel: a model's diagram, or another page, one frame at a time."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent

from uflviz.analysis.diagram.parts import Network
from uflviz.analysis.pages import Page
from uflviz.arrays import Array
from uflviz.errors import InputError
from uflviz.gui.panels.diagram_input import InputChoice, connect_to_selection, titled_pad
from uflviz.gui.panels.network import NO_DATA
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import Caption, action, choice, described, icon, label, offer, tool
from uflviz.gui.widgets.diagram_view import DiagramView
from uflviz.gui.widgets.drawing_pad import DrawingPad
from uflviz.gui.widgets.layouts import STRETCH, column, row, stacked
from uflviz.gui.widgets.page_view import PageView
from uflviz.gui.widgets.slider import Slider
from uflviz.reports.diagrams import walkthroughs_of
from uflviz.reports.film import FRAME_MS
from uflviz.training.experiment import Walkthrough
from uflviz.training.scene import Probe

_CLAMPS = ("No clamp", "Clamp the top", "Clamp the left", "Clamp at random", "Clamp what I paint")
_ROW_CLAMPS = ("No clamp", "Clamp the first half", "Clamp the second half", "Clamp at random")
_FLOW = 3.0  # seconds for which dots move along the links of a frame
_AHEAD = 40  # frames made beyond the one shown while training runs, since they are soon outdated


class Stepper(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.frames: list[Page] = []
        self.index = 0
        self._example = 0  # that of the frames on screen
        self.job = session.job(self, "Making the frames")
        self.view = DiagramView(
            "One frame of the walkthrough. Left and Right change the frame, Up and Down move among "
            "the units, and Enter inspects one."
        )
        connect_to_selection(self.view, session)
        self.page = PageView()
        self.page.caption.hide()
        self._pages = stacked(self.view, self.page)
        self.caption = Caption()
        self.walk = choice("Walkthrough", "What to step through.", self._begin)
        self.input = InputChoice(self, session, self._begin, self.refresh)
        help = "Hold part of the input fixed, and watch the model fill in the rest."
        self.clamp = choice("Clamp", help, self._begin, *_CLAMPS)
        self.painted = DrawingPad("Clamped pixels")
        self._clamp_pad = titled_pad(self.painted, "Paint the clamp", self.refresh)
        help = "Show the frame before. (Left)"
        self.back = action(self, "Back", help, lambda: self.go(self.index - 1))
        help = "Show the next frame. (Right)"
        self.forward = action(self, "Forward", help, lambda: self.go(self.index + 1))
        help = "Show the frames one after another. (Space)"
        self.play = action(self, "Play the steps", help, self._toggle)
        self.save = action(self, "Save as a GIF", "Save the frames as an animated GIF.", self._save)
        self._clock = QTimer(self, interval=FRAME_MS)
        self._clock.timeout.connect(self._advance)
        self.scrubber = described(Slider(), "Frame", "Drag through the frames.")
        self.scrubber.actionTriggered.connect(lambda: self.go(self.scrubber.sliderPosition()))
        self._count = label(role="muted")
        self._lay_out()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _lay_out(self) -> None:
        play = tool(self.play, "play", "primary", text=True)
        play.setMinimumWidth(play.sizeHint().width())
        buttons = play, tool(self.back, "chevron-left"), tool(self.forward, "chevron-right")
        save = tool(self.save, "tray-arrow-down", "quiet")
        for box in (self.walk, self.input.start, self.clamp):
            box.setMinimumWidth(70)
        top = row(self.walk, self.input.start, self.clamp, self.input.another, STRETCH, save, gap=6)
        pads = column(STRETCH, (self.input.pad_holder, 99), (self._clamp_pad, 99), STRETCH, gap=4)
        bottom = row(*buttons, (self.scrubber, 1), self._count, gap=6)
        self.setLayout(column(top, (row(pads, (self._pages, 1)), 1), self.caption, bottom, gap=6))

    def _chosen(self) -> Walkthrough:
        return walkthroughs_of(self.session.run.experiment)[self.walk.currentIndex()]

    def rebuild(self) -> None:
        offer(self.walk, [walk.title for walk in walkthroughs_of(self.session.run.experiment)])
        self.walk.setVisible(self.walk.count() > 1)
        self.view.show_message("")
        self.page.clear()
        self._begin()

    def _begin(self) -> None:
        walk, pictures = self._chosen(), self.session.scene.layout.kind == "picture"
        self.input.offer(walk.takes_drawing, walk.takes_noise)
        offer(self.clamp, list(_CLAMPS if pictures else _ROW_CLAMPS))
        self.clamp.setVisible(walk.takes_clamp)
        style = Qt.ToolButtonStyle
        self.input.another.setToolButtonStyle(
            style.ToolButtonIconOnly if walk.takes_clamp else style.ToolButtonTextBesideIcon
        )
        self._clamp_pad.setVisible(walk.takes_clamp and self.clamp.currentText() == _CLAMPS[-1])
        self.job.cancel()
        self.view.forget_places()
        self.index, self.frames = 0, []
        self.refresh()

    def _probe(self) -> Probe:
        clamp = self._clamped(self.session.scene.layout.shape)
        return replace(self.input.probe(), clamp=clamp if self._chosen().takes_clamp else None)

    def _clamped(self, shape: tuple[int, ...]) -> Array | None:
        y, *others = np.indices(shape)
        top, rng = y < shape[0] / 2, np.random.default_rng(self.session.selection.example)
        scattered = rng.random(shape) < 0.3
        masks = [None, top, others[0] < shape[1] / 2 if others else ~top, scattered]
        if others:
            masks.append(self.painted.ink(shape) > 0.5)
        mask = masks[self.clamp.currentIndex()]
        return None if mask is None else mask.ravel()

    def refresh(self) -> None:
        scene, probe, walk = self.session.scene, self._probe(), self._chosen()
        if scene.dataset is None:
            self._pages.setCurrentWidget(self.view)
            self.view.show_message(NO_DATA)
            self.caption.clear()
            return
        training = self.session.playback.training
        most = self.index + _AHEAD if training else None
        if not training:
            self.job.cancel()

        def frames() -> Iterator[Page | None]:
            try:
                yield from map(Page.rendered, islice(walk.frames(scene, probe), most))
            except InputError as error:  # such as an experiment whose own file is missing
                yield Page(str(error))
            yield None

        made: list[Page] = []
        self.job.stream(
            frames, lambda page: self._receive(made, page), unhurried=training and bool(self.frames)
        )

    def _receive(self, made: list[Page], page: Page | None) -> None:
        """Keep a new frame. The new replace the old when they reach the one shown, or end."""
        made += [page] if page else []
        if made is self.frames:
            self._show_count()
        elif len(made) > self.index or page is None:
            self.frames = made
            if self._example != (example := self.session.selection.example):
                self._example = example
                self.view.forget_places()
            self.go(self.index)

    def go(self, index: int) -> None:
        """Show the frame with this index, or the nearest that there is."""
        if not self.frames:
            return
        before, self.index = self.index, min(max(index, 0), len(self.frames) - 1)
        page = self.frames[self.index]
        if isinstance(page, Network):
            self.view.show_network(page, fade=self.index != before)
            self._pages.setCurrentWidget(self.view)
        else:
            self.page.show_page(page, self.frames[-1])
            self._pages.setCurrentWidget(self.page)
        self.view.flow_for(_FLOW * (isinstance(page, Network) and page.flow is not None))
        self.caption.setText(page.caption)
        self.session.lit.emit(page.lit)
        self._show_count()

    def _show_count(self) -> None:
        self.scrubber.setMaximum(len(self.frames) - 1)
        self.scrubber.setValue(self.index)
        self._count.setText(f"{self.index + 1} of {len(self.frames)}")

    def _save(self) -> None:
        self.session.wants_film.emit(self._chosen(), self._probe())

    def _toggle(self) -> None:
        self._set_playing(not self._clock.isActive())
        if self._clock.isActive():
            self.go((self.index + 1) % max(1, len(self.frames)))

    def _set_playing(self, playing: bool) -> None:
        self._clock.start() if playing else self._clock.stop()
        self.play.setIcon(icon("pause" if playing else "play", on_fill=True))
        self.play.setText("Pause" if playing else "Play the steps")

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
