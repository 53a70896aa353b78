"""A seeded user who presses everything."""

from collections import Counter
from dataclasses import replace

from driver import LEFT
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QPushButton

from uflviz.gui.shell.tabs import TABS
from uflviz.gui.widgets.diagram_view import DiagramView
from uflviz.gui.widgets.slider import Slider

KEYS = [Qt.Key[f"Key_{name}"] for name in ("Left", "Right", "Down", "Return", "Space", "End")]


def unpin_buttons(comparison):
    buttons = comparison.findChildren(QPushButton)
    return [each for each in buttons if len(each.text()) == 1 and not each.isHidden()]


class Walker:
    def __init__(self, ui, rng, fresh, folder):
        """It switches among copies of the `fresh` runs, and keeps its files in `folder`."""
        self.ui, self.rng, self.fresh, self.folder = ui, rng, fresh, folder
        self.window, self.bench, self.session = ui.window, ui.bench, ui.session
        self.seen = Counter()  # what the window was really doing after each action
        transport = self.bench.transport
        self.weights = {
            self.drag: 20,
            self.show_tab: 12,
            transport.play.trigger: 10,
            self.choose: 8,
            self.poke: 8,
            self.use_diagram: 8,
            transport.step.trigger: 5,
            self.scrub: 4,
            self.stage: 4,
            self.switch: 4,
            self.pin: 3,
            self.paint: 2,
            self.branch: 2,
            self.resize: 2,
            transport.full_speed.trigger: 2,
            transport.reseed.trigger: 1,
            self.menu: 4,
            self.lesson: 4,
            self.suggestion: 2,
            self.bench.settings.unfold.click: 1,
            self.export: 1,
            self.load: 1,
            self.window.dark.trigger: 0.5,
            self.window.present.trigger: 0.5,
        }

    def act(self):
        self.rng.choices(list(self.weights), list(self.weights.values()))[0]()
        self.ui.qtbot.wait(self.rng.choice([1, 1, 5, 30]))
        assert not any(dialog.isVisible() for dialog in self.window.findChildren(QDialog))
        self.seen["playing" if self.session.playback.playing else "paused"] += 1
        self.seen["in the past"] += self.session.selection.past is not None
        self.seen["branched"] += bool(self.ui.run.branches)
        self.seen["steered"] += bool(self.ui.run.history.events)

    def usable(self, owner, kind):
        return [each for each in owner.findChildren(kind) if each.isVisible() and each.isEnabled()]

    def drag(self, owner=None):
        """Press anywhere on a slider, pull it on, and let go."""
        if sliders := self.usable(owner or self.bench, Slider):
            slider, qtbot = self.rng.choice(sliders), self.ui.qtbot
            start, end = (
                QPoint(self.rng.randrange(slider.width()), slider.height() // 2) for _ in range(2)
            )
            qtbot.mousePress(slider, LEFT, pos=start)
            qtbot.mouseMove(slider, end)
            qtbot.mouseRelease(slider, LEFT, pos=end)

    def scrub(self):
        self.drag(self.bench.timeline)

    def branch(self):
        self.scrub()
        self.drag(self.bench.settings)

    def show_tab(self):
        self.bench.tabs.show_tab(self.rng.choice(TABS).title)

    def resize(self):
        self.window.resize(self.rng.randint(900, 1500), self.rng.randint(600, 900))

    def choose(self):
        # Not the settings' own choices, or the presets: their full-size runs would be slow.
        bench = self.bench
        boxes = [*self.usable(bench.tabs, QComboBox), bench.curves.group, bench.timeline.branches]
        if (box := self.rng.choice(boxes)).count():
            self.ui.choose(box, box.itemText(self.rng.randrange(box.count())))

    def poke(self):
        tabs, anywhere = self.bench.tabs, self.rng.randrange
        centre = tabs.panels["Filters"].view
        self.ui.click(centre, QPoint(anywhere(centre.width()), anywhere(centre.height())))
        self.ui.qtbot.keyClick(tabs.panels[tabs.current.title], self.rng.choice(KEYS))

    def use_diagram(self):
        """Point at or click a unit, its switch or the photo, and press one of the keys."""
        rng, qtbot = self.rng, self.ui.qtbot
        if not (views := self.usable(self.bench, DiagramView)) or rng.random() < 0.3:
            self.bench.tabs.show_tab(rng.choice(["Network", "Step through"]))
            return
        view = rng.choice(views)
        for press in (False, rng.random() < 0.4):
            canvas = view.canvas
            boxes = [*canvas.units.values(), *[*canvas.switches.values(), canvas.photo] * 4]
            box = rng.choice(boxes)
            at = QPoint(*(int(view.zoom * x) for x in box.centre)) if box else QPoint(1, 1)
            qtbot.mouseClick(view, LEFT, pos=at) if press else qtbot.mouseMove(view, at)
        held = rng.choice(
            [Qt.KeyboardModifier.NoModifier] * 3 + [Qt.KeyboardModifier.ShiftModifier]
        )
        qtbot.keyClick(view, rng.choice([*KEYS[:3], Qt.Key.Key_Up, Qt.Key.Key_Delete]), held)
        if (panel := self.bench.tabs.panels.get("Network")) and rng.random() < 0.2:
            rng.choice([panel.input.another, panel.all_on]).click()

    def paint(self):
        """In the Denoise tab: choose any task, and drag across the photo."""
        if not self.ui.run.experiment.restorer:
            self.ui.open("sparse-coding", playing=False)
        self.bench.tabs.show_tab("Denoise")
        panel, qtbot, anywhere = (
            self.bench.tabs.panels["Denoise"],
            self.ui.qtbot,
            self.rng.randrange,
        )
        self.ui.choose(panel.task, panel.task.itemText(anywhere(panel.task.count())))
        start, end = (QPoint(anywhere(-20, 700), anywhere(-20, 500)) for _ in range(2))
        qtbot.mousePress(panel.view, LEFT, pos=start)
        qtbot.mouseMove(panel.view, end)
        qtbot.mouseRelease(panel.view, LEFT, pos=end)
        self.drag(panel)

    def stage(self):
        if self.bench.stages.isVisible():
            self.ui.click(self.rng.choice(self.bench.stages.buttons))

    def pin(self):
        """Or unpin."""
        if self.bench.tabs.current.title == "Compare":
            panel = self.bench.tabs.panels["Compare"]
            unpins = [each.click for each in unpin_buttons(panel)]
            self.rng.choice([panel.pin_current] * 2 + unpins)()

    def menu(self):
        """Any action that opens no dialog, and starts nothing slow."""
        menus = self.window.menus.named
        actions = [*menus["View"].actions(), *menus["Run"].actions(), self.window.help]
        slow = {view.button for view in self.ui.run.experiment.views}
        chosen = self.rng.choice([each for each in actions if each.text() not in slow])
        chosen.trigger()
        if chosen is self.window.help:
            self.ui.dialog(QDialog).accept()

    def suggestion(self):
        self.bench.tabs.show_tab("Filters")
        if self.bench.verdict.button.isVisible():
            self.bench.verdict.button.click()

    def lesson(self):
        """Begin a lesson on a small run, or press any of its buttons."""
        if self.bench.tabs.current.title == "Lesson":
            self.rng.choice(self.usable(self.bench.tabs.panels["Lesson"], QPushButton)).click()
        else:
            lesson, small = self.rng.choice(self.ui.run.experiment.lessons), self.ui.run.settings
            settings = dict(small.values)
            changes = {"preset": self.ui.run.preset, "settings": settings, "contrast": settings}
            self.session.wants_lesson.emit(replace(lesson, **changes, pictures=None))

    def switch(self):
        self.window.back.trigger()
        self.session.open(self.rng.choice(self.fresh).copy())
        self.ui.until(lambda: self.session.is_open)

    def export(self):
        """A run that it saves is the next that it loads."""
        suffix = self.rng.choice([".jpg", ".csv", ".gif", ".mat", ".svg", ".npz"])
        (path := self.folder / f"out{suffix}").unlink(True)  # or the dialog would ask
        self.window.exports.save_run() if suffix == ".npz" else self.window.export.trigger()
        self.session.playback.set_playing(False)
        self.ui.answer_with_file(path)
        assert path.exists(), self.ui.message

    def load(self):
        self.window.imports.take(self.folder / "out.npz")
