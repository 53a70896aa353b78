import pytest
from driver import Driver

from uflviz.gui.worker import Worker


@pytest.fixture
def ui(qtbot):
    """The real window. A test fails if a thread outlives it."""
    driver = Driver(qtbot)
    yield driver
    driver.window.close()
    assert not any(worker.isRunning() for worker in driver.window.findChildren(Worker))
