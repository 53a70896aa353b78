import gc

import pytest
from driver import Driver
from pyqtgraph.util.garbage_collector import GarbageCollector

from uflviz.gui.playback.worker import Worker
from uflviz.gui.shell.heap import share_one_heap


@pytest.fixture
def ui(qtbot):
    """The real window. A test fails if a thread outlives it."""
    share_one_heap()
    # As in `launch`, before any widget: a collection must not delete one that Qt is visiting.
    collector = GarbageCollector()
    driver = Driver(qtbot)
    driver.collector = collector
    yield driver
    collector.timer.stop()
    driver.window.close()
    gc.enable()
    assert not any(worker.isRunning() for worker in driver.window.findChildren(Worker))
