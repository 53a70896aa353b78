import gc

import pytest
from driver import Driver
from pyqtgraph.util.garbage_collector import GarbageCollector

from uflviz.gui.worker import Worker


@pytest.fixture
def ui(qtbot):
    """The real window. A test fails if a thread outlives it."""
    driver = Driver(qtbot)
    collector = GarbageCollector()  # as `launch` has it: only on the GUI thread
    yield driver
    collector.timer.stop()
    driver.window.close()
    gc.enable()
    assert not any(worker.isRunning() for worker in driver.window.findChildren(Worker))
