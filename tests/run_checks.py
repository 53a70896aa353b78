"""Runs with a past, and comparisons of them."""

import numpy as np
from small_runs import small_run

from uflviz.training.kinds import Linear, Log


def pictures(seed=0):
    """Scattered squares: they have edges, and are quicker to prepare than the bundled photos."""
    squares = np.random.default_rng(seed).random((3, 5, 5)) ** 4
    return squares.repeat(8, 1).repeat(8, 2)


def steered_run(name, seed, **options):
    """Steered, resumed and rewound at random, through every stage, and paused at the end."""
    run, rng = small_run(name, **options), np.random.default_rng(seed)
    live = [s for s in run.settings.in_use() if s.live and isinstance(s.kind, Linear | Log)]

    def advance():
        list(run.steps(until=len(run.history.rows) + rng.integers(3)))

    def steer():
        if live:
            setting = live[rng.integers(len(live))]
            value = 0.9 * run.settings[setting] + 0.1 * setting.kind.low
            run.steer(**{setting.name: value})

    def rewind():
        run.rewind(run.state.step - 2)

    for action in (steer, run.resume, rewind, steer, lambda: list(run.steps()), steer, run.resume):
        advance()
        action()
    advance()
    return run


def assert_same_arrays(state, other):
    for ours, theirs in zip(
        (*state.weights, state.optimiser_state),
        (*other.weights, other.optimiser_state),
        strict=True,
    ):
        assert ours.keys() == theirs.keys()
        for name in ours:
            np.testing.assert_array_equal(ours[name], theirs[name], strict=True)


def assert_same_path(run, other):
    assert [row.metrics for row in run.history.rows] == [row.metrics for row in other.history.rows]
    assert run.history.events == other.history.events
    assert_same_arrays(run.state, other.state)
