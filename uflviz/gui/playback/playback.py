"""Play, pause, step and steer: what the window's controls do to the run on screen."""

from PySide6.QtCore import QObject, Signal

from uflviz.gui.playback.player import Player
from uflviz.gui.playback.selection import Selection
from uflviz.gui.playback.worker import Task

DEFAULT_PACE = 8.0  # seconds for a whole run


class Playback(QObject):
    """At the newest step the controls drive the training thread, and earlier the selection."""

    kept = Signal()  # a run's thread has ended, and the run may be among the recent ones
    failed = Signal(Exception)

    _selection: Selection  # exists once a run has been started

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pace = DEFAULT_PACE
        self._player: Player | None = None
        self._showing_past = False  # playing through kept states, toward the newest

    def start(self, selection: Selection, playing: bool) -> None:
        """Give the selection's run a training thread, which waits for `begin`."""
        self._selection = selection
        self._player = Player(self, selection.run, playing, self._pace)
        self._player.failed.connect(self.failed)
        self._player.finished.connect(self._delete_player)
        self._player.start()

    def begin(self) -> None:
        if self._player:
            self._player.begin()

    def stop(self) -> None:
        """End the training thread, without waiting for it to save the run."""
        if self._player:
            self._player.cancel()
        self._player, self._showing_past = None, False

    def wait(self) -> None:
        """Block until the stopped threads have ended. Destroying one that runs would abort."""
        for player in self.findChildren(Player):
            player.wait()

    def _delete_player(self) -> None:
        player = self.sender()
        assert isinstance(player, Player)
        player.wait()
        player.deleteLater()
        self.kept.emit()

    @property
    def training(self) -> bool:
        return bool(self._player and self._player.playing)

    @property
    def playing(self) -> bool:
        return self.training or self._showing_past

    @property
    def has_orders(self) -> bool:
        """Whether the run has yet to catch up with what the user has asked for."""
        return bool(self._player and self._player.has_orders)

    @property
    def busy(self) -> bool:
        return bool(self._player and self._player.busy)

    @property
    def finding_data(self) -> Task | None:
        return self._player.finding_data if self._player else None

    def set_playing(self, playing: bool) -> None:
        """Play or pause. At an earlier step, playing shows the way to the newest one."""
        if self._player:
            if playing:
                self._selection.stage = None
            self._showing_past = playing and self._selection.past is not None
            self._player.set_playing(playing and not self._showing_past)

    def set_pace(self, seconds: float) -> None:
        self._pace = seconds
        if self._player:
            self._player.set_pace(seconds)

    def step(self) -> None:
        """Pause, and train one step or show the next kept one."""
        self.set_playing(False)
        self._selection.stage = None
        if self._selection.past is not None:
            self._selection.show_next()
        elif self._player:
            self._player.step_once()

    def steer(self, name: str, value: object) -> None:
        """Change a live setting at the step on screen, and follow the newest step from then on."""
        if self._player:
            self._player.steer(name, value, self._selection.past)
            self._selection.show_step(None)
            self._showing_past = False

    def switch_branch(self, index: int) -> None:
        self.scrub(None)
        if self._player:
            self._player.switch_branch(index)

    def scrub(self, step: int | None) -> None:
        """Pause, and show a step."""
        self.set_playing(False)
        self._selection.show_step(step)

    def next_frame(self) -> None:
        """Move on by one kept state, if the past is being played."""
        if self._showing_past:
            self._selection.show_next()
            self._showing_past = self._selection.past is not None
