"""Where a run stands: its path so far, the paths left by rewinding, and its wanted settings."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from uflviz.errors import InputError
from uflviz.runs.history import BRANCH_BOUND, History
from uflviz.training.settings import Settings
from uflviz.training.state import Event, State
from uflviz.training.steering import Steering

# Yields the states that follow a state, or those of a new run, with the settings that are wanted.
Training = Callable[[Steering, State | None], Iterator[State]]


@dataclass(frozen=True)
class Replay:
    """What a replay has to repeat."""

    events: Mapping[int, Event]  # by step
    end: int  # the last step


class Timeline:
    """A run's paths and settings. Only the thread that trains changes it, but any may `steer`."""

    def __init__(
        self,
        settings: Settings,
        history: History | None = None,
        branches: Iterable[History] = (),
        replay: Replay | None = None,
        resumed: bool = False,
    ) -> None:
        self.history, self.branches = history or History(), list(branches)
        self.replay = replay  # until it ends, or the run is steered or rewound
        self.resumed = resumed  # since the last step
        self._steering = Steering(settings)
        self._posting = threading.Lock()  # so that no thread's change of settings undoes another's
        self._states: Iterator[State] | None = None

    @property
    def settings(self) -> Settings:
        """The settings that are wanted now. Each state holds those that it was made with."""
        return self._steering.wanted

    @property
    def state(self) -> State:
        if not self.history.snapshots:
            raise InputError("This run has not begun. Call step() or train() first.")
        return self.history.snapshots[-1]

    @property
    def finished(self) -> bool:
        """Whether there is nothing to train until a setting changes."""
        if not self.history.snapshots or self.resumed or self.replay:
            return False
        return self.state.finished and not self.settings.changes_from(self.state.settings)

    def steer(self, changes: Mapping[str, object], also: str = "") -> None:
        """Post new live settings, which end a replay. The setting named `also` may change too."""
        with self._posting:
            settings = self.settings.changed(changes)
            changed = settings.changes_from(self.settings)
            for name in changed:
                if not (settings.declared[name].live or name == also):
                    raise InputError(f"{name} cannot change during a run. Start a new one.")
            if changed:
                self.replay = None
                self._steering.post(settings)

    def resume(self, changes: Mapping[str, object]) -> None:
        """Go on from the present state as a reopened run does, even if it has finished."""
        self.steer(changes, also="iterations")
        self._states, self.resumed = None, True

    def step(self, training: Training) -> State:
        """Train one step, and record it."""
        with self._posting:
            replay = self.replay
            if replay and (event := replay.events.get(len(self.history.rows) - 1)):
                self._steering.post(self.settings.changed(event.changes))
                self._states = None if event.resumed else self._states
        start = self.state if self.history.snapshots else None
        # The generator is put back only after the step has worked, because an exception ends it.
        states, self._states = self._states or training(self._steering, start), None
        state = next(states)
        self._states = None if state.finished else states
        self.history.record(state)
        self.resumed = False
        if replay and state.step >= replay.end:
            self.replay = None
        return state

    def rewind(self, step: int) -> None:
        """Go back to the last kept state at or before `step`. The old path becomes a branch."""
        state = self.history.snapshot_at(step)
        if state is not self.state:
            self.branches.append(self.history.until(state))
            self.switch(len(self.branches) - 1)

    def switch(self, branch: int) -> None:
        """Swap the present path with one of the branches."""
        if branch not in range(-len(self.branches), len(self.branches)):
            raise InputError(f"There is no branch {branch}. This run has {len(self.branches)}.")
        self.history, self.branches[branch] = self.branches[branch], self.history
        with self._posting:
            self._steering.post(self.state.settings)
        self._states, self.replay, self.resumed = None, None, False
        for left in self.branches:
            left.thin(BRANCH_BOUND / len(self.branches))

    def copy(self) -> "Timeline":
        history, *branches = map(History.copy, (self.history, *self.branches))
        return Timeline(self.settings, history, branches, self.replay, self.resumed)

    def replayed(self) -> "Timeline":
        """Return a timeline that will repeat this one from its beginning."""
        replay = Replay({event.step: event for event in self.history.events}, self.state.step)
        return Timeline(self.history.snapshots[0].settings, replay=replay)
