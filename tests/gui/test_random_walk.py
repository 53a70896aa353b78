"""Random walks over the real widgets. UFLVIZ_WALK sets the number of actions."""

import ctypes
import gc
import os
import platform
import random
import sys

import numpy as np
import psutil
import pytest
from driver import Driver, running_threads
from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QApplication
from small_runs import PRESETS, small_run
from walker import Walker, unpin_buttons

from uflviz.gui.playback.player import Player
from uflviz.gui.shell.tabs import TABS

ACTIONS = int(os.environ.get("UFLVIZ_WALK", "250"))
LONG = ACTIONS >= 2000  # enough to fill every cache in its first third


@pytest.fixture
def walker(ui, tmp_path, capfd):
    rng = random.Random(int(os.environ.get("UFLVIZ_WALK_SEED", "0")))
    presets = PRESETS if LONG else rng.sample(PRESETS, 5)
    ui.open().save(tmp_path / "out.npz")
    yield Walker(ui, rng, [small_run(*preset) for preset in presets], tmp_path)
    assert "Traceback" not in capfd.readouterr().err


class Mallinfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def megabytes_in_use():
    """By Python's arrays and Qt alike, without the freed room between. Only glibc tells."""
    if platform.libc_ver()[0] != "glibc":
        return 0
    (mallinfo := ctypes.CDLL(None).mallinfo2).restype = Mallinfo
    counts = mallinfo().counts
    return round((counts[4] + counts[7]) / 1e6, 1)  # hblkhd and uordblks


def census(ui):
    """What is alive, always with the same run in every panel, so that two counts compare."""
    ui.window.back.trigger()
    ui.window.resize(1280, 720)
    ui.open("rbm")
    for tab in TABS:
        ui.tab(tab.title)
    for title, name in (("Analysis", "view"), ("Step through", "walk")):
        box = getattr(ui.tab(title), name)
        ui.choose(box, box.itemText(0))
        ui.settle()
    comparison = ui.tab("Compare")
    while comparison.pinned:
        unpin_buttons(comparison)[0].click()
        ui.settle()
    gc.collect()
    QPixmapCache.clear()
    return {
        "MB": megabytes_in_use(),
        "widgets": len(QApplication.allWidgets()),
        "objects": sys.getallocatedblocks(),
        "threads": len(ui.window.findChildren(Player)),
    }


def test_no_order_of_actions_raises_hangs_or_leaks(walker):
    memory, counts = np.zeros(ACTIONS), []  # a list's floats would count as a leak
    for count in range(1, ACTIONS + 1):
        walker.act()
        memory[count - 1] = psutil.Process().memory_info().rss / 1e6
        if LONG and count in (ACTIONS * 3 // 10, ACTIONS):
            counts.append(census(walker.ui))
    assert all(walker.seen.values()), walker.seen
    if LONG:
        # The least of each tenth: the peaks depend on which run happens to be open.
        tenths = [round(min(memory[i * ACTIONS // 10 :][: ACTIONS // 10])) for i in range(10)]
        print("MB by tenths:", tenths, "Early and at the end:", counts, walker.seen)
        early, end = counts
        assert min(tenths[-2:]) < min(tenths[3:5]) + 75
        assert end["MB"] < early["MB"] + 15
        assert end["widgets"] < early["widgets"] + 50
        assert end["objects"] < early["objects"] + 20_000
        assert end["threads"] == 1  # the open run's


def test_closing_at_any_moment_ends_every_thread(walker):
    for _ in range(2 + ACTIONS // 500):
        ui = Driver(walker.ui.qtbot)
        brief = Walker(ui, walker.rng, walker.fresh, walker.folder)
        brief.switch()
        for _ in range(walker.rng.randrange(20)):
            brief.act()
        walker.ui.window.close()
        ui.window.close()
        ui.qtbot.wait(40)  # nothing that was queued may start another
        assert not running_threads(ui.window)
