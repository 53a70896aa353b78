"""The "Network" panel: the model's diagram, which follows the training."""

import math
import time
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer, Signal

from uflviz.analysis.diagram.parts import Network, Unit
from uflviz.errors import InputError
from uflviz.gui.panels.diagram_input import InputChoice, connect_to_selection
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import Caption, action, button, short_label, tool
from uflviz.gui.widgets.diagram_view import DiagramView
from uflviz.gui.widgets.layouts import STRETCH, column, row
from uflviz.methods.shared.diagram import decodes
from uflviz.reports.diagrams import network_of
from uflviz.training.experiment import Experiment
from uflviz.training.scene import Probe, Scene

NO_DATA = "The diagram needs the run's data, which is not loaded."
_REST = 4  # times as long as a diagram took, before the next one while training runs


class LiveDiagram(DiagramView):
    """The diagram of the scene on screen. It is computed in a job."""

    shown = Signal(Network)

    def __init__(self, session: Session, help: str, switches: bool) -> None:
        super().__init__(help)
        self._session, self._switches, self._probe = session, switches, Probe()
        self._input: object = None  # that of the diagram on screen
        self._waiting = False
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(lambda: self._ask() if self._waiting else None)
        self.job = session.job(self, "Drawing the network")
        self.pointed_changed.connect(self._ask)
        connect_to_selection(self, session)

    def follow(self, probe: Probe) -> None:
        """Show the diagram of this probe. While training runs, it leaves most time to that."""
        self._probe, self._waiting = probe, True
        if not (self._session.playback.training and self._rest.isActive()):
            self._ask()

    def _ask(self) -> None:
        session, self._waiting = self._session, False
        if not (session.is_open and self.isVisible()):
            return
        if session.scene.dataset is None:
            self.show_message(NO_DATA)
            return
        probe = replace(self._probe, pointed=self.pointed)
        build = partial(_build, session.run.experiment, session.scene, session.featured, probe)
        self.job.ask(build, lambda built: self._receive(probe, *built))

    def _receive(self, probe: Probe, network: Network | str, seconds: float) -> None:
        self._rest.start(int(1000 * _REST * seconds))
        if isinstance(network, str):
            self.show_message(network)
            return
        before, self._input = self._input, (probe.example, probe.drawing is None)
        if before != self._input:
            self.forget_places()
        shown = network if self._switches else network.without_switches()
        self.show_network(shown, fade=before != self._input)
        self.shown.emit(shown)


def _build(
    experiment: Experiment, whole: Scene, featured: Scene, probe: Probe
) -> tuple[Network | str, float]:
    """Return the diagram, or why there is none, and the processor seconds that it took.

    It is of the featured stage if that has an output, as an RBM has. A stack's goes on to the
    classes.
    """
    began = time.thread_time()
    own = featured.state.stage < whole.state.stage and decodes(featured)
    try:
        return network_of(experiment)(featured if own else whole, probe), time.thread_time() - began
    except InputError as error:  # such as an experiment whose own file is missing
        return str(error), 0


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
        self.caption = Caption()
        self._hint = short_label("Point at a unit to trace it or switch it off.", "small")
        self.save = action(self, "Save the diagram", "Save it as a picture.", self._save)
        top = row(
            self.input.start,
            self.input.another,
            self.all_on,
            STRETCH,
            (self._hint, 99),  # it is cut short before any control is
            tool(self.save, "tray-arrow-down", "quiet"),
            gap=6,
        )
        body = row(column(STRETCH, (self.input.pad_holder, 99), STRETCH), (self.view, 1))
        self.setLayout(column(top, (body, 1), self.caption, gap=6))
        self.setFocusProxy(self.view)

    def rebuild(self) -> None:
        self.off = frozenset()
        self.view.show_message("")
        self.caption.clear()
        self.input.offer(drawing=True)

    def _offer(self) -> None:
        self.input.offer(drawing=True)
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
        self.caption.setText(network.caption)
        self.session.lit.emit(network.lit)

    def _save(self) -> None:
        if self.view.network:
            self.session.wants_export.emit(self.view.network, "network")
