import gc

import pytest
from driver import Driver, running_threads
from PySide6.QtCore import QTimer

from uflviz import process


@pytest.fixture
def ui(qtbot):
    """The real window. A test fails if a thread outlives it."""
    process.share_one_heap()
    # As in `launch`, before any widget: a collection must not delete one that Qt is visiting.
    process.stop_automatic_collection()
    collector = QTimer(interval=1000)
    collector.timeout.connect(process.collect_garbage)
    collector.start()
    driver = Driver(qtbot)
    driver.collector = collector
    yield driver
    collector.stop()
    driver.window.close()
    gc.enable()
    assert not running_threads(driver.window)
