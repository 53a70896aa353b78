"""Play, pause, single step, restart, a new seed, and the pace."""

from PySide6.QtWidgets import QFrame, QLayout

from uflviz.gui.panels.settings import SettingsPanel
from uflviz.gui.playback.playback import DEFAULT_PACE
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import action, described, icon, label, tool, with_role
from uflviz.gui.widgets.layouts import frame, row
from uflviz.gui.widgets.slider import Slider

_PACES = (60.0, 30.0, 15.0, DEFAULT_PACE, 4.0, 2.0)  # seconds for a whole run


class Transport(QFrame):
    def __init__(self, session: Session, settings: SettingsPanel) -> None:
        super().__init__()
        self._session = session
        self.play = action(
            self, "Play", "Play or pause. A finished run trains further. (Space)", self._toggle
        )
        self.step = action(self, "Step", "Train a single step.", session.playback.step, "Ctrl+K")
        self.restart = action(
            self, "Restart", "Train again from the same random weights.", settings.restart, "Ctrl+R"
        )
        help = "Train again from other random weights and examples."
        self.reseed = action(self, "New seed", help, lambda: settings.restart(True), "Ctrl+N")
        self.full_speed = action(
            self, "Full speed", "Train as fast as possible.", self._set_pace, "Ctrl+F"
        )
        self.full_speed.setCheckable(True)
        help = (
            "How long a run takes to watch, from a minute to two seconds. The result is the same."
        )
        self.pace = described(Slider(), "Pace", help)
        self.pace.setRange(0, len(_PACES) - 1)
        self.pace.setValue(_PACES.index(DEFAULT_PACE))
        self.pace.setPageStep(1)
        self.pace.marks = [(self.pace.value(), None)]
        self.pace.setFixedWidth(70)
        self.pace.valueChanged.connect(self._set_pace)
        self._button = play = tool(self.play, "play", "primary", text=True)
        play.setStyleSheet("min-width: 3.6em")
        buttons = [
            tool(self.step, "step-forward"),
            tool(self.restart, "restart"),
            tool(self.reseed, "dice-5-outline"),
        ]
        pace = row(label(" Pace", "muted"), self.pace, tool(self.full_speed, "fast-forward"))
        self.training = frame(row(*buttons, pace, gap=6))  # of no use to a run without data
        self.setLayout(layout := row(play, self.training, gap=6))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)  # even in a crowded header
        session.ticked.connect(self._show_playing)

    def _toggle(self) -> None:
        self._session.playback.set_playing(not self._session.playback.playing)

    def _set_pace(self) -> None:
        self.pace.setEnabled(not self.full_speed.isChecked())
        self._session.playback.set_pace(
            0 if self.full_speed.isChecked() else _PACES[self.pace.value()]
        )

    def _show_playing(self) -> None:
        text = "Pause" if self._session.playback.playing else "Play"
        if text != self.play.text():
            self.play.setText(text)
            self.set_prominent(self._button.property("role") == "primary")

    def set_prominent(self, prominent: bool) -> None:
        with_role(self._button, "primary" if prominent else "")
        self.play.setIcon(icon(self.play.text().lower(), on_fill=prominent))
