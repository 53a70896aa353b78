"""The run in the window, and which moment of it is shown. Panels read this and nothing else."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from uflviz.analysis.pages import Page
from uflviz.data.prepare import Origin
from uflviz.errors import plain_message
from uflviz.gui.playback.player import Player
from uflviz.gui.playback.worker import PATIENCE, Job, Worker
from uflviz.reports.arrangement import PLAIN
from uflviz.run import Run
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings
from uflviz.training.state import State

DEFAULT_PACE = 8.0
_FRAME_MS = 28  # a little over 30 frames a second


class Session(QObject):
    opened = Signal()  # another run is on screen
    moved = Signal()  # another moment of it, or another unit or example
    ticked = Signal()  # every frame
    said = Signal(str, str)  # a message, and its kind: "error", "note", or "done", which fades
    wants_tab = Signal(str)
    wants_contrast = Signal(Run)  # to stand beside the run on screen
    wants_export = Signal(Page, str)  # with a name for the file
    lit = Signal(object)  # how much to light each unit, or None
    kept = Signal()  # a run has been put away, and may be among the recent ones
    failed = Signal(Exception)

    run: Run  # these two exist once `opened` has been emitted
    scene: Scene

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_open = False
        self.unit = 0
        self.example = 0
        self.past: int | None = None  # the step shown, if not the newest
        self.stage: int | None = None  # the stage shown, if not the moment's own
        self.arrangement = PLAIN  # of the mosaic
        self.pace = DEFAULT_PACE
        self._replaying = False
        self._may_wake = False  # a steer that is still waiting must not undo a later pause
        self._player: Player | None = None
        self._worker: Worker | None = None
        self._shown: tuple[object, ...] = ()
        self._jobs: list[Job] = []
        self.loading = self.job(self, "Preparing the run", awaited=True)
        self._frames = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._tick)
        self._frames.start()  # it also lets Python see Ctrl-C

    def job(self, owner: QObject, doing: str, awaited: bool = False) -> Job:
        """A job whose errors reach the user, and whose progress shows if it is slow."""
        self._jobs.append(job := Job(owner, doing, awaited))
        job.failed.connect(self.failed)
        return job

    def slow_work(self) -> Worker | None:
        """What the user is waiting for."""
        workers = [job.worker for job in self._jobs if job.is_slow]
        if self._worker and self.run.source.loaded is None and self.has_orders:
            workers += [self._worker] * (self._worker.seconds > PATIENCE)
        return next((each for each in workers if each and not each.cancelled.is_set()), None)

    def complain(self, error: Exception) -> None:
        self.said.emit(plain_message(error), "error")

    # Which run

    def load(self, make: Callable[[], Run], then: Callable[[Run], object] | None = None) -> None:
        """Make a run off the GUI thread, and open it. If that fails, the present one stays."""

        def begun() -> Run:
            run = make()
            if not run.history.snapshots:
                run.step()
            return run

        self.loading.cancel()
        self.loading.ask(begun, then or self.open)

    def restart(self, settings: Settings, seed: int, preset: str, origin: Origin) -> None:
        run = self.run
        self.load(lambda: Run.new(run.experiment, preset, settings, seed, origin, after=run))

    def open(self, run: Run, playing: bool | None = None) -> None:
        """A new run plays; a saved one, or one with imported weights, opens paused."""
        if not run.history.snapshots:
            self.load(lambda: run, lambda begun: self.open(begun, playing))
            return
        self.close()
        if playing is None:
            playing = run.source.loaded is not None and run.start is None and not run.finished
        self.run, self.scene, self.is_open = run, run.scene(), True
        self.past = self.stage = None
        self.unit = self.example = 0
        self._player, self._shown = Player(run, playing, self.pace), ()
        self._player.hold()
        self._drive()
        self.said.emit(_welcome(run), "note")
        self.opened.emit()
        self._tick()

    def close(self) -> None:
        """Stop training, without waiting: the thread keeps the run among the recent ones."""
        self.loading.cancel()
        if self._worker and self._player:
            self._worker.cancelled.set()
            self._player.order()
        self._worker, self.is_open, self._replaying = None, False, False

    def _drive(self) -> Player:
        """The player, with a thread: after an error, that means a new one."""
        assert self._player is not None
        if self._worker is None:
            self._worker = Worker(self, self._player.serve, "Finding the run's data")
            self._worker.finished.connect(self._retire)
            self._worker.start()
        return self._player

    def _retire(self) -> None:
        worker = self.sender()
        assert isinstance(worker, Worker)
        if worker is self._worker and self._player:
            # Play may have been pressed since the thread failed, and nothing would be playing.
            self._worker, self._player.playing = None, False
        error = worker.retire()
        self.kept.emit()
        if error:
            self.failed.emit(error)

    # Playing and steering

    @property
    def training(self) -> bool:
        return self.is_open and self._player is not None and self._player.playing

    @property
    def has_orders(self) -> bool:
        """Whether the run has yet to catch up with what the user has asked for."""
        return bool(self._worker and self._player and self._player.has_orders)

    @property
    def busy(self) -> bool:
        return self.training or self.has_orders or bool(self._player and self._player.is_working)

    @property
    def playing(self) -> bool:
        return self.training or self._replaying

    def set_playing(self, playing: bool) -> None:
        """In the past, playing shows the way back to the present."""
        assert self._player is not None
        self.stage = None if playing else self.stage
        self._may_wake = False
        self._replaying = playing and self.past is not None
        self._player.playing = playing and not self._replaying
        if self._player.playing:
            self._drive().order()

    def set_pace(self, seconds: float) -> None:
        self.pace = seconds
        if self._player:
            self._player.pace = seconds
            self._player.order()

    def step(self) -> None:
        self.set_playing(False)
        self.stage = None
        if self.past is None:
            self._drive().order_step()
        else:
            self._show_next()

    def steer(self, name: str, value: object) -> None:
        """It wakes a finished run, and in the past it starts a branch."""
        run, past, player = self.run, self.past, self._drive()

        # The step under way need not be waited for, unless an earlier order is waiting too.
        overtakes = (
            player.playing and past is None and not (player.has_orders or run.timeline.replay)
        )
        if overtakes:
            run.steer(**{name: value})

        def change() -> None:
            if past is not None:
                run.rewind(past)
            asleep = overtakes or past is not None or run.finished
            run.steer(**{name: value})
            if asleep and self._may_wake and not run.finished:
                player.playing = True

        self.past, self.stage, self._replaying, self._may_wake = None, None, False, True
        player.order(change)

    def switch_branch(self, index: int) -> None:
        self.past = self.stage = None
        self.set_playing(False)
        run = self.run
        self._drive().order(lambda: run.switch(index))

    # Which moment

    def scrub(self, step: int) -> None:
        self.set_playing(False)
        self.past, self.stage = (None if step >= self.run.state.step else step), None

    def _show_next(self) -> None:
        later = [kept.step for kept in self.run.history.snapshots if kept.step > (self.past or 0)]
        self.past = later[0] if len(later) > 1 else None
        self._replaying &= self.past is not None

    def moment(self) -> Run:
        """A copy of the run that ends at what is on screen, to hand to another thread."""
        run = self.run.copy()
        if self.past is not None:
            run.rewind(self.past)
        if self.stage is not None and self.stage < run.state.stage:
            run.rewind(run.history.of_stage(self.stage)[-1].step)
        return run

    @property
    def state(self) -> State:
        """That of the moment on screen, with all its stages."""
        return self.run.state if self.past is None else self.run.history.snapshot_at(self.past)

    def _tick(self) -> None:
        if self.is_open:
            if self._replaying:
                self._show_next()
            run, state = self.run, self.state
            view = (
                self.stage,
                self.unit,
                self.example,
                self.training,
                self.has_orders,
                run.settings,
            )
            if not self._shown or state is not self._shown[0] or view != self._shown[1:]:
                self._shown = (state, *view)
                if self.stage is not None and self.stage < state.stage:
                    kept = slice(self.stage + 1)
                    state = replace(
                        state,
                        weights=state.weights[kept],
                        results=state.results[kept],
                        finished=False,
                    )
                self.scene = run.scene(state)
                self.moved.emit()
        self.ticked.emit()


def _welcome(run: Run) -> str:
    if not (run.start and run.start.file) or run.state.step:
        return ""
    return f"These are the weights in {run.start.file.name}, with their cost. Play trains them on."
