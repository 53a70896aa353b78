"""A seeded user who presses everything. UFLVIZ_WALK sets the number of actions."""

import os
import random

import psutil
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QComboBox, QDialog
from small_runs import PRESETS, small_run

from uflviz.gui.slider import Slider
from uflviz.gui.tabs import TABS

ACTIONS = int(os.environ.get("UFLVIZ_WALK", "250"))
KEYS = [Qt.Key[f"Key_{name}"] for name in ("Left", "Right", "Down", "Return", "Space", "End")]


def test_no_order_of_actions_raises_hangs_or_leaks(ui, tmp_path, capfd):
    rng = random.Random(int(os.environ.get("UFLVIZ_WALK_SEED", "0")))
    window, bench, transport = ui.window, ui.bench, ui.bench.transport
    presets = PRESETS if ACTIONS > 1000 else rng.sample(PRESETS, 5)
    fresh = [small_run(*preset) for preset in presets]
    ui.open().save(tmp_path / "run.npz")

    def visible(kind):
        return [each for each in bench.findChildren(kind) if each.isVisible() and each.isEnabled()]

    def drag():
        slider = rng.choice(visible(Slider))
        ui.slide(slider, rng.randint(slider.minimum(), slider.maximum()))

    def choose():
        # Not the settings' own choices, or the presets: their full-size runs would be slow.
        boxes = [box for box in visible(QComboBox) if bench.tabs.isAncestorOf(box)]
        for box in rng.sample([*boxes, bench.curves.group, bench.timeline.branches], 1):
            if box.count():
                ui.choose(box, box.itemText(rng.randrange(box.count())))

    def poke():
        centre = bench.tabs.panels["Filters"].view
        ui.click(centre, QPoint(rng.randrange(centre.width()), rng.randrange(centre.height())))
        ui.qtbot.keyClick(bench.tabs.panels[bench.tabs.current.title], rng.choice(KEYS))

    def stage():
        if bench.stages.isVisible():
            ui.click(rng.choice(bench.stages.buttons))

    def export():
        window.export.trigger()
        ui.session.set_playing(False)
        (path := tmp_path / f"out{rng.choice(['.jpg', '.csv', '.gif', '.mat'])}").unlink(True)
        ui.answer_with_file(path)

    def switch():
        window.back.trigger()
        ui.session.open(rng.choice(fresh).copy())
        ui.until(lambda: ui.session.is_open)

    def pin():
        if bench.tabs.current.title == "Compare":
            bench.tabs.panels["Compare"].pin_current()

    weights = {
        drag: 25,
        choose: 8,
        poke: 8,
        stage: 4,
        pin: 3,
        switch: 4,
        export: 1,
        transport.play.trigger: 10,
        transport.step.trigger: 5,
        transport.full_speed.trigger: 2,
        transport.reseed.trigger: 1,
        window.dark.trigger: 0.5,
        window.present.trigger: 0.5,
        lambda: bench.tabs.show_tab(rng.choice(TABS).title): 12,
        lambda: window.resize(rng.randint(900, 1500), rng.randint(600, 900)): 2,
        lambda: window.imports.take(tmp_path / "run.npz"): 1,
    }
    memory = []
    for count in range(ACTIONS):
        rng.choices(list(weights), list(weights.values()))[0]()
        ui.qtbot.wait(rng.choice([1, 1, 5, 30]))
        assert not any(dialog.isVisible() for dialog in window.findChildren(QDialog))
        if count % 100 == 0:
            memory.append(psutil.Process().memory_info().rss)
    assert "Traceback" not in capfd.readouterr().err
    quarter = len(memory) // 4
    if quarter > 4:
        assert min(memory[-quarter:]) < min(memory[quarter : 2 * quarter]) + 100e6, memory[::10]
