"""What a run remembers of its path: every step's metrics, its events, and some whole states."""

import bisect
from dataclasses import dataclass, field

import numpy as np

from uflviz.training.state import Event, Metrics, State

MEMORY_BOUND = 96e6  # bytes of snapshots that a history keeps
BRANCH_BOUND = 64e6  # and that all the paths left by rewinding share
MOST_SNAPSHOTS = 600


@dataclass(frozen=True, slots=True)
class Row:
    stage: int
    step: int
    iteration: int
    seconds: float
    metrics: Metrics


@dataclass(repr=False)
class History:
    """One path of a run. Any thread may read it: its lists only grow, or are replaced whole."""

    rows: list[Row] = field(default_factory=list)  # a row a step, so rows[step] is that step's
    events: list[Event] = field(default_factory=list)
    snapshots: list[State] = field(default_factory=list)  # the last is the newest state

    def __post_init__(self) -> None:
        self._bytes = sum(map(_size, self.snapshots))

    def __repr__(self) -> str:
        return f"<History of {len(self.rows):,} steps, {len(self.snapshots):,} of them kept whole>"

    def record(self, state: State) -> None:
        if state.event:
            self.events.append(state.event)
        row = Row(state.stage, state.step, state.iteration, state.seconds, state.metrics)
        self.rows[state.step :] = [row]  # Ctrl-C may have left a row without its state
        self.snapshots.append(state)
        self._bytes += _size(state)
        if self._bytes > MEMORY_BOUND or len(self.snapshots) > MOST_SNAPSHOTS:
            # Well below the bounds, so that thinning is rare.
            self.thin(0.9 * MEMORY_BOUND, MOST_SNAPSHOTS - 100)

    def thin(self, most_bytes: float, most: int = MOST_SNAPSHOTS) -> None:
        self.snapshots = thinned(self.snapshots, most_bytes, most)
        self._bytes = sum(map(_size, self.snapshots))

    def snapshot_at(self, step: int) -> State:
        """Return the last kept state that is not later than `step`."""
        snapshots = self.snapshots
        return snapshots[max(0, bisect.bisect(snapshots, step, key=lambda kept: kept.step) - 1)]

    def of_stage(self, stage: int) -> list[Row]:
        """Return a stage's rows since it last began. Steering an earlier stage begins it anew."""
        rows = [row for row in self.rows if row.stage == stage]
        if not rows and self.rows and stage < self.rows[0].stage:  # its weights were imported
            return [Row(stage, 0, 0, 0.0, {})]
        starts = [i for i, row in enumerate(rows) if self.rows[max(0, row.step - 1)].stage < stage]
        return rows[max(starts, default=0) :]

    def copy(self) -> "History":
        return self.until(self.snapshots[-1]) if self.snapshots else History()

    def until(self, state: State) -> "History":
        """Return a copy that ends at one of its states."""
        return History(
            self.rows[: state.step + 1],
            [event for event in self.events if event.step < state.step],
            [*(kept for kept in self.snapshots if kept.step < state.step), state],
        )


def thinned(states: list[State], most_bytes: float, most: int) -> list[State]:
    """Keep states evenly in the logarithm of the step, because most happens early.

    The first and the last state always stay, and the ends of stages go last.
    """
    kept = np.arange(len(states))
    sizes = np.array([_size(state) for state in states])
    places = np.log([state.step + 20 for state in states])  # from 20, or few late states would stay
    bonus = np.array([100.0 * (state.stop is not None) for state in states])
    while len(kept) > 2 and (len(kept) > most or sizes[kept].sum() > most_bytes):
        worth = places[kept[2:]] - places[kept[:-2]] + bonus[kept[1:-1]]
        kept = np.delete(kept, 1 + worth.argmin())
    return [states[index] for index in kept]


def _size(state: State) -> int:
    """Return a state's bytes. Earlier stages' weights are shared, and counted where they ended."""
    return sum(
        array.nbytes for array in (*state.weights[-1].values(), *state.optimiser_state.values())
    )
