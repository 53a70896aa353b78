"""The "Network" panel: the model's diagram, which follows the training."""

import math
import time
from dataclasses import replace

from PySide6.QtCore import Qt, Signal

from uflviz.analysis.diagram.parts import Network, Unit
from uflviz.errors import InputError
from uflviz.gui.panels.diagram_input import InputChoice, connect_to_selection
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import STRETCH, action, button, column, label, row, tool
from uflviz.gui.widgets.diagram_view import DiagramView
from uflviz.reports.diagrams import network_of
from uflviz.training.network import decodes
from uflviz.training.scene import Probe

NO_DATA = "The diagram needs the run's data, which is not loaded."
_COSTLY = 0.02  # seconds of computing; a slower diagram is made less often while training runs


class LiveDiagram(DiagramView):
    """The diagram of the scene on screen. It is computed in a job."""

    shown = Signal(Network)

    def __init__(self, session: Session, help: str, switches: bool) -> None:
        super().__init__(help)
        self._switches = switches
        self._session, self._probe, self._seconds = session, Probe(), 0.0
        self.job = session.job(self, "Drawing the network")
        connect_to_selection(self, session)
        self.pointed_changed.connect(self._follow_pointer)

    def _follow_pointer(self) -> None:
        if self.isVisible():
            self.follow(self._probe, urgent=True)

    def follow(self, probe: Probe, urgent: bool = False) -> None:
        """Ask for the diagram of this probe, with the unit under the pointer."""
        session, scene, featured = self._session, self._session.scene, self._session.featured
        if scene.dataset is None:
            self.show_message(NO_DATA)
            return
        is_new = probe.example != self._probe.example
        self._probe = probe = replace(probe, pointed=self.pointed)
        experiment, training = session.run.experiment, session.playback.training

        def work() -> Network | str:
            began = time.thread_time()
            # A stack's main stage has no output, so its diagram goes on to the classes.
            whole = featured.state.stage == scene.state.stage or not decodes(featured)
            try:
                network = network_of(experiment)(scene if whole else featured, probe)
            except InputError as error:  # such as an experiment whose own file is missing
                return str(error)
            self._seconds = time.thread_time() - began
            return network if self._switches else network.without_switches()

        def receive(network: Network | str) -> None:
            if isinstance(network, str):
                self.show_message(network)
                return
            if is_new:
                self.forget_places()
            self.show_network(network, fade=is_new)
            self.shown.emit(network)

        self.job.ask(work, receive, training and self._seconds > _COSTLY and not (urgent or is_new))


class NetworkPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.off: frozenset[Unit] = frozenset()
        self.view = LiveDiagram(
            session,
            "The input passes through the units from left to right. The arrow keys move among the "
            "units, Enter inspects one, and Delete switches it off or on.",
            switches=True,
        )
        self.view.switched.connect(lambda unit: self._switch(self.off ^ {unit}))
        self.view.shown.connect(self._describe)
        self.input = InputChoice(self, session, self._offer, self.refresh)
        self.all_on = button(
            "Switch all on",
            "Switch every unit on again.",
            lambda: self._switch(frozenset()),
            "quiet",
        )
        self.caption = label(wrap=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._hint = label("Point at a unit to see its part, or to switch it off.", "small")
        self._hint.setMinimumWidth(1)
        self.save = action(self, "Save the diagram", "Save it as an SVG or PNG file.", self._save)
        top = row(
            self.input.start,
            self.input.another,
            self.all_on,
            STRETCH,
            self._hint,
            tool(self.save, "tray-arrow-down", "quiet"),
            gap=6,
        )
        body = row(column(STRETCH, self.input.pad_holder, STRETCH), (self.view, 1))
        self.setLayout(column(top, (body, 1), self.caption, gap=6))
        self.setFocusProxy(self.view)

    def rebuild(self) -> None:
        self.off = frozenset()
        self.view.show_message("")
        self.caption.clear()
        self.input.offer(drawing=True)

    def _offer(self) -> None:
        self.input.offer(drawing=True)
        self.view.forget_places()
        self.refresh()

    def refresh(self) -> None:
        self.all_on.setVisible(bool(self.off))
        self._hint.setVisible(not self.off)
        self.view.flow_for(math.inf if self.session.playback.training else 0)
        self.view.follow(replace(self.input.probe(), off=self.off))

    def _switch(self, off: frozenset[Unit]) -> None:
        self.off = off
        self.refresh()

    def _describe(self, network: Network) -> None:
        # A caption that changed the diagram's height would move the units from under the pointer.
        self.caption.setFixedHeight(2 * self.caption.fontMetrics().lineSpacing() + 2)
        self.caption.setText(network.caption)
        self.session.lit.emit(network.lit)

    def _save(self) -> None:
        if self.view.network:
            self.session.wants_export.emit(self.view.network, "network")
