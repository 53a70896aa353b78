"""The run in the window, with its playback and selection. Panels share this and nothing else."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from uflviz.analysis.pages import Page
from uflviz.data.origin import Origin
from uflviz.errors import plain_message
from uflviz.gui.playback.playback import Playback
from uflviz.gui.playback.selection import Selection
from uflviz.gui.playback.worker import AWAITED_DELAY, Job, Task, new_pool
from uflviz.reports.arrangement import PLAIN
from uflviz.run import Run
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings

_FRAME_MS = 28  # a little over 30 frames a second


class Session(QObject):
    """Opens runs, tells the panels when to draw, and passes messages between them."""

    opened = Signal()  # another run is on screen
    drawn = Signal()  # its screen has been drawn for the first time
    left = Signal()  # the gallery is on screen
    moved = Signal()  # another moment of it, or another unit or example
    ticked = Signal()  # every frame
    said = Signal(str, str)  # a message, and its kind: "error", "note", or "done", which fades
    wants_tab = Signal(str)
    wants_view = Signal(str)  # the name of a page in the Analysis tab
    wants_lesson = Signal(object)  # a Lesson of the run's experiment
    lesson_ended = Signal()
    wants_sweep = Signal(Path, object)  # the folder of a kept sweep, and its SweepFolder
    wants_export = Signal(Page, str)  # with a name for the file
    wants_file = Signal(str, object, object)  # a name, the formats, and a function that writes it
    wants_film = Signal(object, object)  # a Walkthrough and its Probe, to be saved as a GIF
    lit = Signal(object)  # how much to highlight each unit, or None
    failed = Signal(Exception)

    run: Run  # these four exist once `opened` has been emitted
    selection: Selection
    scene: Scene
    featured: Scene  # the same, up to the stage whose filters and curves show

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_open = False
        self.playback = Playback(self)
        self.playback.failed.connect(self.failed)
        self.drawn.connect(self.playback.begin)  # training would slow the first drawing down
        self._shown: tuple[object, ...] = ()
        self._pool, self._jobs, self._saving = new_pool(), list[Job](), list[Job]()
        self.loading = self.job(self, "Preparing the run", awaited=True)
        self._frames = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._tick)
        self._frames.start()  # it also lets Python see Ctrl-C

    def job(self, owner: QObject, doing: str, awaited: bool = False) -> Job:
        """Return a new job, whose errors reach the user and whose progress shows if it is slow."""
        self._jobs.append(job := Job(owner, self._pool, doing, awaited))
        job.failed.connect(self.failed)
        return job

    @property
    def settings(self) -> Settings:
        """The settings of the moment on screen."""
        return self.run.settings if self.selection.past is None else self.scene.settings

    def slow_task(self) -> Task | None:
        """Return the work that the user is waiting for, if there is any."""
        tasks = [job.task for job in self._jobs if job.is_slow]
        if (finding := self.playback.finding_data) and finding.seconds > AWAITED_DELAY:
            tasks.append(finding)
        return next((task for task in tasks if task and not task.cancelled), None)

    def next_example(self) -> None:
        self.selection.show_example(self.selection.example + 1)

    def complain(self, error: Exception) -> None:
        self.said.emit(plain_message(error), "error")

    def save(self, write: Callable[[], Path], then: Callable[[Path], object] | None = None) -> None:
        """Call `write` in a job of its own, and say where it wrote. Closing waits for it."""
        if all(job.busy for job in self._saving):  # a busy one would keep only its newest request
            self._saving.append(self.job(self, "Saving", awaited=True))
        idle = next(job for job in self._saving if not job.busy)
        idle.ask(write, then or (lambda path: self.said.emit(f"Saved {path}", "done")))

    def load(self, make: Callable[[], Run], then: Callable[[Run], object] | None = None) -> None:
        """Make a run in a job, and open it. If that fails, the present one stays."""

        def begun() -> Run:
            run = make()
            if not run.history.snapshots:
                run.step()
            return run

        self.loading.cancel()
        self.loading.ask(begun, then or self.open)

    def restart(self, settings: Settings, seed: int, preset: str, origin: Origin) -> None:
        """Open a new run of the same experiment."""
        run = self.run
        self.load(lambda: Run.new(run.experiment, preset, settings, seed, origin, after=run))

    def open(self, run: Run, playing: bool | None = None) -> None:
        """Show a run. A new one plays; a saved one, or one with imported weights, is paused."""
        if not run.history.snapshots:
            self.load(lambda: run, lambda begun: self.open(begun, playing))
            return
        self.close()
        if playing is None:
            is_ready = run.source.loaded is not None or not run.source.exists
            playing = is_ready and run.start is None and not run.finished
        self.selection = Selection(run, self.selection.arrangement if self._shown else PLAIN)
        self.run, self.scene, self.is_open, self._shown = run, run.scene(), True, ()
        self.featured = self.scene
        self.playback.start(self.selection, playing)
        self.said.emit(_welcome(run), "note")
        self.opened.emit()
        self._tick()

    def close(self) -> None:
        """Leave the run, without waiting for it to be added to the recent ones."""
        self.loading.cancel()
        self.playback.stop()
        self.is_open = False

    def shut_down(self) -> None:
        """Finish any saving, cancel all other work, and block until all threads have ended."""
        for job in self._saving:
            job.wait()
        self.close()
        for job in self._jobs:
            job.close()
        self.playback.wait()
        self._pool.shutdown()

    def _tick(self) -> None:
        """Emit `moved` if anything that the panels show has changed since the last frame."""
        if self.is_open:
            playback, selection = self.playback, self.selection
            playback.next_frame()
            state = selection.state
            selected = selection.stage, selection.unit, selection.example, selection.patch
            view = (*selected, playback.training, playback.has_orders, self.run.settings)
            if not self._shown or state is not self._shown[0] or view != self._shown[1:]:
                self._shown = (state, *view)
                self.scene = selection.scene(state)
                self.featured = self.scene.after_stage(selection.featured_stage(state))
                self.moved.emit()
        self.ticked.emit()


def _welcome(run: Run) -> str:
    if not (run.start and run.start.file) or run.state.step:
        return ""
    return f"These are the weights in {run.start.file.name}. Press Play to train them further."
