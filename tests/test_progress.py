"""Pausing, resuming, cancelling and restarting work from another thread."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from uflviz import progress
from uflviz.errors import Cancelled


def paused_work(pool, control):
    """Return the future of work that is paused under a child of the control, with its seconds."""

    def work():
        with progress.controlled_by(progress.Control(parent=control)):
            began, wall = progress.clock(), time.perf_counter()
            progress.report("Working", 0.5)
            return progress.clock() - began, time.perf_counter() - wall

    control.pause()
    future = pool.submit(work)
    while not control.is_waiting:
        time.sleep(0.001)
    return future


def test_a_pause_stops_the_work_and_its_clock():
    with ThreadPoolExecutor(1) as pool:
        work = paused_work(pool, control := progress.Control())
        time.sleep(0.05)
        reported = control.latest
        control.resume()
        counted, passed = work.result()
    assert (reported, control.latest) == (None, ("Working", 0.5))
    assert passed - counted > 0.04


def test_cancelling_ends_a_pause():
    with ThreadPoolExecutor(1) as pool:
        work = paused_work(pool, control := progress.Control())
        control.cancel()
        assert isinstance(work.exception(), Cancelled)


def test_a_restart_carries_its_arguments_spares_the_parent_and_yields_to_cancelling():
    parent = progress.Control()
    (step := progress.Control(parent=parent)).restart("new settings")
    with pytest.raises(progress.Restart, match="new settings"):
        step.check()
    parent.check()
    parent.cancel()
    with pytest.raises(Cancelled):
        step.check()
